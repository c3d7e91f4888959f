#include "agent/opengl/functions.h"

#include <cstring>
#include <optional>
#include <utility>

#include "agent/origin/journal.h"

namespace kprof::agent::opengl {
namespace {

enum class Role {
  plain,
  draw,
  dispatch,
  transfer,
  push,
  pop,
  begin_list,
  end_list,
  swap,
  make_current,
  leave
};

// By how their names begin. The first that fits counts.
constexpr auto kRoles = std::to_array<std::pair<std::string_view, Role>>({
    {"glDrawArrays", Role::draw},
    {"glDrawElements", Role::draw},
    {"glDrawRangeElements", Role::draw},
    {"glDrawTransformFeedback", Role::draw},
    {"glDrawMeshTasks", Role::draw},
    {"glMultiDraw", Role::draw},
    {"glDispatchCompute", Role::dispatch},
    {"glClearBuffer", Role::transfer},
    {"glClearNamed", Role::transfer},
    {"glClearTex", Role::transfer},
    {"glBlit", Role::transfer},
    {"glCopy", Role::transfer},
    {"glReadPixels", Role::transfer},
    {"glGenerateMipmap", Role::transfer},
    {"glPushDebugGroup", Role::push},
    {"glPopDebugGroup", Role::pop},
    {"glNewList", Role::begin_list},
    {"glEndList", Role::end_list},
    {"eglSwapBuffers", Role::swap},
    {"glXSwapBuffers", Role::swap},
    {"eglMakeCurrent", Role::make_current},
    {"glXMakeCurrent", Role::make_current},
    {"glXMakeContextCurrent", Role::make_current},
    {"eglReleaseThread", Role::leave},
    {"eglTerminate", Role::leave},
    {"eglDestroyContext", Role::leave},
    {"glXDestroyContext", Role::leave},
});

constexpr std::size_t kDeepestGroup = 256;

std::optional<Role> role_of(std::string_view name) {
  if (name == "glClear") return Role::transfer;
  for (const auto& [start, role] : kRoles) {
    if (name.starts_with(start)) return role;
  }
  // libglvnd calls the window system's other functions for its own ends.
  return name.starts_with("gl") && !name.starts_with("glX") ? std::optional(Role::plain) : std::nullopt;
}

struct Group {
  std::string name;
  std::uint32_t correlation;  // 0 unless it is recorded
  std::uint64_t start;
  unsigned mark;
};

struct Thread {
  std::uint64_t context = 0;
  std::optional<Timer> timer;
  bool is_in_list = false;  // where a query would be compiled into it
  std::vector<Group> groups;
  std::uint64_t last_swap = 0;

  void leave_context() {
    timer.reset();
    for (Group& group : groups) group.mark = 0;
  }
};

// Exit handlers run after a thread's own objects are gone, so it is freed only as its context is released.
thread_local Thread* current = nullptr;

// Only its own thread can ask a context for results.
class Source : public EventSource {
 public:
  void drain() override {}
  void stop() override {
    if (current != nullptr) current->leave_context();
    count_untimed_work(Timer::outstanding());
  }
};

class Function : public Interceptor {
 public:
  Function(std::string name, void* function, FindFunction find, Role role)
      : name_(std::move(name)), function_(function), find_(find), role_(role) {}

  Result intercept(const Arguments& arguments) override {
    ApiCall call(Api::opengl, name_);
    unsigned mark = 0;
    if (role_ != Role::plain) {
      mark = prepare(call, arguments);
      call.start = now();
    }
    const Result result = forward(function_, arguments);
    call.finish();
    if (role_ != Role::plain) conclude(call, arguments, mark);
    return result;
  }

 private:
  bool is_work() const { return role_ >= Role::draw && role_ <= Role::transfer; }

  unsigned prepare(const ApiCall& call, const Arguments& arguments) const {
    if (current == nullptr) current = new Thread;
    Thread& thread = *current;
    if (role_ == Role::make_current) {
      const std::uint64_t context = arguments.integers[name_ == "glXMakeCurrent" ? 2 : 3];
      if (std::exchange(thread.context, context) != context) thread.leave_context();
    }
    if (role_ == Role::leave) thread.leave_context();
    if (!call.is_recorded() || thread.is_in_list || (!is_work() && role_ != Role::push)) return 0;
    if (!thread.timer) start_timer(*call.tracer);
    return thread.timer->mark();
  }

  void start_timer(Tracer& tracer) const {
    static std::atomic<const Tracer*> served = nullptr;
    current->timer.emplace(find_);
    if (served.exchange(&tracer) == &tracer) return;
    tracer.add(*new Source);
    Tracer::finish_first_at_exit();
  }

  void conclude(const ApiCall& call, const Arguments& arguments, unsigned mark) const {
    Thread& thread = *current;
    if (is_work() && call.is_recorded() && !thread.is_in_list) {
      const ApiWorkKind kind = role_ == Role::draw       ? ApiWorkKind::draw
                               : role_ == Role::dispatch ? ApiWorkKind::dispatch
                                                         : ApiWorkKind::transfer;
      thread.timer->add(mark, {kind, name_, call.correlation});
    }
    if (role_ == Role::push && thread.groups.size() < kDeepestGroup)
      thread.groups.push_back(
          {message_in(arguments), call.is_recorded() ? call.correlation : 0, call.start, mark});
    if (role_ == Role::pop && !thread.groups.empty()) pop(call);
    if (role_ == Role::begin_list || role_ == Role::end_list) thread.is_in_list = role_ == Role::begin_list;
    if (role_ == Role::swap) end_frame(call);
    if (thread.context == 0 && !thread.timer && thread.groups.empty() && role_ >= Role::make_current)
      delete std::exchange(current, nullptr);
  }

  static std::string message_in(const Arguments& arguments) {
    const auto length = static_cast<std::int32_t>(arguments.integers[2]);
    const auto* text = reinterpret_cast<const char*>(arguments.integers[3]);
    if (text == nullptr) return "";
    return length < 0 ? std::string(text) : std::string(text, strnlen(text, length));
  }

  static void pop(const ApiCall& call) {
    const Group group = std::move(current->groups.back());
    current->groups.pop_back();
    if (group.correlation == 0) return;
    record_work({group.start, call.end, 0, Api::opengl, ApiWorkKind::host_group, 0, group.correlation, 0,
                 this_thread()},
                group.name, "");
    if (group.mark != 0 && !current->is_in_list)
      current->timer->add(group.mark, {ApiWorkKind::group, group.name, group.correlation});
  }

  static void end_frame(const ApiCall& call) {
    const std::uint64_t start = std::exchange(current->last_swap, call.is_recorded() ? call.end : 0);
    if (start != 0 && call.is_recorded())
      record_work({start, call.end, 0, Api::opengl, ApiWorkKind::frame, 0, 0, 0, this_thread()}, "Frame", "");
    if (current->timer) current->timer->collect();
  }

  std::string name_;
  void* function_;
  FindFunction find_;
  Role role_;
};

}  // namespace

Interceptor* new_interceptor(const std::string& name, void* function, FindFunction find) {
  const std::optional<Role> role = role_of(name);
  return role ? new Function(name, function, find, *role) : nullptr;
}

}  // namespace kprof::agent::opengl
