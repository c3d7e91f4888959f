#include "agent/opengl/context.h"

#include <dlfcn.h>
#include <pthread.h>

#include <map>
#include <memory>
#include <utility>

#include "agent/origin/journal.h"

namespace kprof::agent::opengl {
namespace {

constexpr std::size_t kDeepestGroup = 256;

struct Process {
  std::mutex mutex;
  std::map<std::uint64_t, std::shared_ptr<Context>> contexts;
  std::map<std::uint64_t, std::uint64_t> last_swaps;
};
Process* process = new Process;

// Exit handlers run after a thread's own objects are gone, so it is freed only as its context is released.
thread_local std::shared_ptr<Context>* entered = nullptr;

__attribute__((constructor)) void start_afresh_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    process = new Process;
    entered = nullptr;
    Timer::outstanding = 0;
  });
}

// Only its own thread can ask a context for results.
class Source : public EventSource {
 public:
  void drain() override {}
  void stop() override {
    if (Context* context = Context::current(); context != nullptr && context->is_alive()) context->finish();
    count_untimed_work(Timer::outstanding);
  }
};

}  // namespace

Context* Context::current() { return entered != nullptr ? entered->get() : nullptr; }

void Context::enter(std::uint64_t handle, bool is_glx) {
  delete std::exchange(entered, nullptr);
  if (handle == 0) return;
  const std::lock_guard lock(process->mutex);
  std::shared_ptr<Context>& known = process->contexts[handle];
  // A new context may get the handle of one that ended with its display.
  if (!known || (known->timer_ && !known->timer_->has_its_queries())) known = std::make_shared<Context>();
  known->handle = handle;
  known->is_glx_ = is_glx;
  entered = new std::shared_ptr(known);
}

void Context::forget(std::uint64_t handle) {
  const std::lock_guard lock(process->mutex);
  process->contexts.erase(handle);
}

bool Context::is_alive() const {
  if (!is_glx_) return true;
  static const auto get_current = reinterpret_cast<void* (*)()>(
      dlsym(dlopen("libGLX.so.0", RTLD_LAZY | RTLD_NOLOAD), "glXGetCurrentContext"));
  return get_current == nullptr || get_current() != nullptr;
}

unsigned Context::mark(Tracer& tracer, FindFunction find) {
  static std::atomic<const Tracer*> served = nullptr;
  if (!timer_) {
    timer_.emplace(find);
    if (served.exchange(&tracer) != &tracer) {
      tracer.add(*new Source);
      Tracer::finish_first_at_exit();
    }
  }
  return timer_->mark();
}

void Context::add(unsigned start, Timer::Work work) {
  if (!timer_ || is_in_list) return count_untimed_work(1);
  timer_->add(start, std::move(work));
}

void Context::push(std::string name, const ApiCall& call, unsigned start) {
  if (groups_.size() < kDeepestGroup)
    groups_.push_back({std::move(name), call.is_recorded() ? call.correlation : 0, call.start, start});
}

void Context::pop(const ApiCall& call) {
  if (groups_.empty()) return;
  const Group group = std::move(groups_.back());
  groups_.pop_back();
  if (group.correlation == 0) return;
  record_work({group.start, call.end, 0, Api::opengl, ApiWorkKind::host_group, 0, group.correlation, 0,
               this_thread()},
              group.name, "");
  add(group.mark, {ApiWorkKind::group, group.name, group.correlation});
}

void Context::collect() {
  if (timer_) timer_->collect(SIZE_MAX);
}

void Context::finish() {
  if (timer_) timer_->collect(0);
}

void Context::give_up(unsigned query) {
  if (!timer_ || !timer_->owns(query)) return;
  timer_->delete_queries();
  for (Group& group : groups_) group.mark = 0;
}

void end_frame(std::uint64_t drawable, const ApiCall& call) {
  std::unique_lock lock(process->mutex);
  const std::uint64_t start = std::exchange(process->last_swaps[drawable], call.is_recorded() ? call.end : 0);
  lock.unlock();
  if (start != 0 && call.is_recorded())
    record_work({start, call.end, 0, Api::opengl, ApiWorkKind::frame, 0, 0, 0, this_thread()}, "Frame", "");
}

}  // namespace kprof::agent::opengl
