#include "agent/trace/tracer.h"

#include <dlfcn.h>
#include <pthread.h>

#include <thread>

#include "agent/host/process.h"
#include "agent/host/threads.h"
#include "agent/origin/journal.h"
#include "agent/trace/cuda_tracer.h"

namespace kprof::agent {
namespace {

constexpr std::chrono::milliseconds kTick{50};
constexpr std::size_t kMostWaitingEvents = 1 << 17;

// A forked child starts with a new one.
struct Start {
  std::once_flag once;
  std::atomic<Tracer*> tracer = nullptr;
};
Start* start = new Start;

__attribute__((constructor)) void start_afresh_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    Tracer* inherited = start->tracer;
    if (inherited != nullptr && !inherited->link.is_broken()) inherited->link.abandon();
    start = new Start;
  });
}

}  // namespace

Tracer::Tracer(Link& kprof_link, wire::Settings given)
    : link(kprof_link),
      settings(std::move(given)),
      shim(static_cast<const KprofShim*>(dlsym(RTLD_DEFAULT, kShimSymbol))),
      os_calls_(static_cast<const KprofOsCalls*>(dlsym(RTLD_DEFAULT, kOsCallsSymbol))) {}

Tracer* Tracer::of_this_process() {
  std::call_once(start->once, [] {
    const char* socket = std::getenv(wire::kSocketVariable);
    const char* kprof = std::getenv(wire::kTraceVariable);
    if (socket == nullptr || kprof == nullptr) return;
    try {
      Link& link = *new Link(wire::Channel::connect(socket));
      auto* tracer = new Tracer(link, link.ask<wire::Settings>(describe_process()));
      start->tracer = tracer;
      if (tracer->settings.enabled) {
        tracer->begin(static_cast<pid_t>(std::strtol(kprof, nullptr, 10)));
      } else {
        tracer->link.abandon();
      }
    } catch (const std::exception&) {
      return;  // kprof has gone, so nobody is left to tell
    }
  });
  return start->tracer;
}

Tracer& Tracer::begin_block(Link& link, const wire::Settings& settings, std::uint32_t first_call) {
  auto* tracer = new Tracer(link, settings);
  start->tracer = tracer;
  tracer->begin(getppid(), first_call);
  return *tracer;
}

void Tracer::end_block() {
  Journal::open()->record_ranges(false);
  if (CudaTracer* cuda = cuda_.load()) cuda->leave_cupti();
  finish();
  finished_ = true;
  start->tracer = nullptr;
  const std::lock_guard lock(sending_);
  owns_journal_ = false;
}

bool Tracer::add(EventSource& source) {
  if (!source.start()) return false;
  const std::lock_guard lock(listing_);
  sources_.insert(sources_.begin(), &source);
  return true;
}

std::vector<EventSource*> Tracer::sources() const {
  const std::lock_guard lock(listing_);
  return sources_;
}

void Tracer::begin(pid_t kprof, std::uint32_t first_call) {
  add(new_task_source(kprof));
  if (os_calls_ != nullptr) add(new_os_call_source(*this, *os_calls_));
  spans.set(settings.profile_from_start, 0, first_call);
  Journal::open()->record_ranges(settings.profile_from_start);
  flush();
  finish_first_at_exit();
  start_agent_thread([this] { run(); });
  if (shim == nullptr) return;
  shim->attach([](const char* function, void* real) {
    const Tracer* tracer = start->tracer;
    if (CudaTracer* cuda = tracer != nullptr ? tracer->cuda_.load() : nullptr) cuda->step_aside(function);
    return real;
  });
  start_agent_thread([this] { shim->serve_sudden_exit(finish); });
}

void Tracer::start_cuda(const Driver& driver, const SharedLibrary& library, const Cupti& cupti,
                        Earlier earlier) {
  cupti_code_ = new LoadedModule(module_at(library.require("cuptiSubscribe")));
  auto* cuda = new CudaTracer(*this, driver, library, cupti, std::move(earlier));
  if (add(*cuda)) cuda_ = cuda;
  finish_first_at_exit();
}

const NvtxListener& Tracer::nvtx_listener() {
  // A thread that a signal stops in the journal would keep the last events from being sent.
  static constexpr NvtxListener kListener{
      [] {
        const Tracer* tracer = of_this_process();
        if (tracer != nullptr && tracer->shim != nullptr) tracer->shim->enter_cuda();
      },
      [] {
        Tracer* tracer = start->tracer;
        if (tracer == nullptr) return;
        std::size_t size = 0;
        {
          const Journal::Access journal = Journal::open();
          size = journal->events.count();
          if (tracer->os_calls_ != nullptr) {
            tracer->os_calls_->set_scopes(journal->ranges.thread_scope(this_thread()),
                                          journal->ranges.process_scope());
          }
        }
        tracer->follow_span_range();
        tracer->keep_up(size);
        if (tracer->shim != nullptr) tracer->shim->leave_cuda();
      },
      [](void* stream, const std::string& name) {
        const Tracer* tracer = start->tracer;
        if (CudaTracer* cuda = tracer != nullptr ? tracer->cuda_.load() : nullptr)
          cuda->name_stream(stream, name);
      }};
  return kListener;
}

void Tracer::set_profiler(bool on, std::uint32_t call) {
  if (settings.profile_from_start || !settings.spans.range.empty()) return;
  const std::lock_guard lock(switching_);
  switch_span(on, call);
}

void Tracer::follow_span_range() {
  const wire::Spans& wanted = settings.spans;
  if (wanted.range.empty() || link.is_broken()) return;
  const std::lock_guard lock(switching_);
  bool is_open = false;
  {
    const Journal::Access journal = Journal::open();
    const wire::NameId name = journal->dictionary.range_name(wanted.range);
    const wire::NameId domain = journal->dictionary.range_name(wanted.domain);
    journal->ranges.each([&](const OpenRanges::Range& range) {
      is_open |= range.label.name == name && (wanted.any_domain || range.label.domain == domain);
    });
  }
  switch_span(is_open, latest_call_ + 1);
}

void Tracer::switch_span(bool on, std::uint32_t call) {
  const bool was_last = spans_begun_ == settings.spans.most;
  if (on == spans.is_on() || (on ? was_last : !settings.spans.have_ends)) return;
  spans.set(on, now(), call);
  Journal::open()->record_ranges(on);
  if (on ? spans_begun_++ == 0 : was_last) link.send(wire::SpanState{.is_over = !on});
}

void Tracer::keep_up(std::size_t journal_size) {
  // Exit handlers that run after finish() may still make calls.
  if (journal_size >= kMostWaitingEvents || (finished_ && journal_size > 0)) flush();
}

void Tracer::run() {
  for (unsigned tick = 1; !finished_; ++tick) {
    std::this_thread::sleep_for(kTick);
    for (EventSource* source : sources()) {
      if (tick % std::max<std::int64_t>(source->drain_interval() / kTick, 1) == 0) source->drain();
    }
    flush();
  }
}

void Tracer::flush() {
  const std::lock_guard lock(sending_);
  if (!owns_journal_) return;
  wire::Events events = Journal::open()->take();
  if (!events.is_empty()) link.send(std::move(events));
}

bool Tracer::is_own_code(void* address) const {
  static const LoadedModule agent_code = module_at(&start);
  static const LoadedModule shim_code = module_at(shim);
  const LoadedModule* cupti = cupti_code_;
  return agent_code.contains(address) || shim_code.contains(address) ||
         (cupti != nullptr && cupti->contains(address));
}

void Tracer::finish_first_at_exit() { std::atexit(finish); }

void Tracer::finish() {
  Tracer* tracer = start->tracer;
  if (tracer == nullptr) return;
  // Even if kprof has gone, no thread may be within CUPTI as it is torn down.
  if (CudaTracer* cuda = tracer->cuda_.load()) cuda->stop_sampling();
  if (tracer->link.is_broken() || tracer->finished_.exchange(true)) return;
  for (EventSource* source : tracer->sources()) source->stop();
  Journal::open()->events.ended_at = now();
  tracer->flush();
  tracer->link.send(wire::Goodbye{.profiler_started = tracer->spans_begun_ > 0});
}

}  // namespace kprof::agent
