#include "agent/trace/api_call.h"

#include "agent/host/in_agent.h"
#include "agent/origin/journal.h"

namespace kprof::agent {
namespace {

constexpr std::size_t kLongestName = 1024;

std::atomic<std::uint32_t> last_correlation = 0;

thread_local int depth = 0;

Tracer* connected_tracer() {
  const InAgent in_agent;
  return Tracer::of_this_process();
}

bool is_recording(Tracer* tracer) {
  return tracer != nullptr && !tracer->link.is_broken() && tracer->spans.is_on();
}

template <class Change>
void change_journal(Change change) {
  const InAgent in_agent;
  Tracer* tracer = Tracer::of_this_process();
  if (tracer == nullptr || tracer->link.is_broken()) return;
  std::size_t size = 0;
  {
    const Journal::Access journal = Journal::open();
    change(*journal.operator->());
    size = journal->events.count();
  }
  tracer->keep_up(size);
}

}  // namespace

ApiCall::ApiCall(Api api, std::string_view name) : ApiCall(api, name, connected_tracer()) {}

ApiCall::ApiCall(Api api, std::string_view name, Tracer* connected)
    : tracer(is_recording(connected) ? connected : nullptr),
      correlation(++last_correlation),
      start(now()),
      api_(api),
      name_(name) {
  if (depth++ == 0 && connected != nullptr) shim_ = connected->shim;
  if (shim_ != nullptr) shim_->enter_cuda();
}

ApiCall::~ApiCall() {
  --depth;
  if (shim_ != nullptr) shim_->leave_cuda();
}

void ApiCall::finish(std::string_view error) {
  end = now();
  if (!is_recorded()) return;
  const CallStack stack = error.empty() ? CallStack() : whole_stack();
  change_journal([&](Journal& journal) {
    journal.note_this_thread();
    Dictionary& dictionary = journal.dictionary;
    (api_ == Api::opencl ? journal.events.opencl_calls : journal.events.opengl_calls)
        .push_back({start, end, dictionary.name(name_), this_thread(), correlation,
                    journal.scope_of(this_thread()), error.empty() ? 0 : dictionary.stack(stack),
                    dictionary.name(error)});
  });
}

void record_work(wire::ApiWork work, std::string_view name, std::string_view device) {
  change_journal([&](Journal& journal) {
    work.name = journal.dictionary.range_name(name.substr(0, kLongestName));
    work.device = journal.dictionary.name(device);
    journal.events.api_work.push_back(work);
  });
}

void count_untimed_work(std::uint64_t count) {
  if (count > 0) change_journal([&](Journal& journal) { journal.events.untimed_work += count; });
}

}  // namespace kprof::agent
