#include "collect/ingest/host_importer.h"

#include "collect/ingest/known_ids.h"

namespace kprof::collect {
namespace {

using store::Id;

store::Message explain_refusal(const std::string& why) {
  return {
      store::Severity::warning, "cpu_not_recorded",
      "the CPU is not recorded, because perf_event_open failed: " + why,
      "The rest of the trace is whole. Allow it with sudo sysctl kernel.perf_event_paranoid=1, and start a\n"
      "container with --cap-add PERFMON. gVisor does not have it."};
}

store::Nanoseconds since(std::uint64_t epoch, std::uint64_t time) {
  return static_cast<store::Nanoseconds>(time - epoch);
}

}  // namespace

void HostImporter::define(const wire::HostEvents& events, std::uint64_t epoch) {
  for (const std::string& text : events.names) names_.push_back(writer_.add_name(text));
  for (const wire::HostStack& stack : events.stacks) {
    stacks_.push_back(
        rows_->add(store::HostStack{known(stacks_, stack.caller), known(names_, stack.function),
                                    known(names_, stack.module), known(names_, stack.file), stack.line}));
  }
  for (const wire::HostThread& thread : events.threads) {
    if (thread.id == threads_.size()) threads_.push_back(0);
    const Id id =
        rows_->put(known(threads_, thread.id),
                   {0, thread.pid, thread.tid, thread.parent_pid, thread.name, since(epoch, thread.start),
                    thread.end != 0 ? std::optional(since(epoch, thread.end)) : std::nullopt});
    threads_[thread.id] = id;
  }
}

void HostImporter::add(const wire::HostEvents& events) {
  if (!events.refusal.empty()) return log_.say(explain_refusal(events.refusal));
  const wire::Settings& settings = log_.job().settings;
  const std::uint64_t epoch = settings.epoch;
  const std::uint64_t from = epoch + settings.spans.from;
  const std::uint64_t until = epoch + std::min(settings.spans.until, UINT64_MAX - epoch);
  const auto batch = writer_.batch();
  if (!rows_) rows_.emplace(writer_, events.cores, events.sees_kernel);
  rows_->add_losses(events.lost);
  define(events, epoch);
  for (const wire::ThreadSpan& span : events.spans) {
    if (span.state > ThreadState::brief) throw wire::Malformed("a thread is in an unknown state");
    const std::uint64_t start = std::max(span.start, from);
    const std::uint64_t end = std::min(span.end, until);
    if (start >= end) continue;
    rows_->add(store::ThreadSpan{known(threads_, span.thread), since(epoch, start), since(epoch, end),
                                 span.state, span.core, known(stacks_, span.stack),
                                 known(stacks_, span.python_stack), known(threads_, span.waker)});
  }
  for (const auto* samples : {&events.samples, &events.python_samples}) {
    for (const wire::CpuSample& sample : *samples) {
      if (sample.time < from || sample.time >= until) continue;
      rows_->add(store::CpuSample{known(threads_, sample.thread), since(epoch, sample.time),
                                  static_cast<store::Nanoseconds>(sample.cpu_ns),
                                  known(stacks_, sample.stack), samples == &events.python_samples});
    }
  }
  for (const wire::LoadedLibrary& library : events.libraries) {
    rows_->add(store::LoadedLibrary{known(threads_, library.thread), since(epoch, library.start),
                                    since(epoch, library.end), known(names_, library.path)});
  }
  for (const wire::SystemUse& use : events.system) {
    if (use.end <= from || use.start >= until) continue;
    rows_->add(store::SystemUse{0, since(epoch, use.start), since(epoch, use.end),
                                static_cast<store::Nanoseconds>(use.busy_ns)});
  }
}

}  // namespace kprof::collect
