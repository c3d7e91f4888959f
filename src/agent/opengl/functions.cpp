#include "agent/opengl/functions.h"

#include <cstring>
#include <utility>

#include "agent/opengl/context.h"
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
  use_query,
  wait,
  swap,
  make_current,
  release_thread,
  terminate,
  destroy
};

struct Kind {
  std::string_view start;  // of its name
  Role role;
  std::size_t object_at = 0;  // the place of the query, drawable or context among its arguments
};

// The first that fits counts.
constexpr auto kKinds = std::to_array<Kind>({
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
    {"glDrawPixels", Role::transfer},
    {"glReadPixels", Role::transfer},
    {"glReadnPixels", Role::transfer},
    {"glGenerateMipmap", Role::transfer},
    {"glGenerateTextureMipmap", Role::transfer},
    {"glPushDebugGroup", Role::push},
    {"glPopDebugGroup", Role::pop},
    {"glNewList", Role::begin_list},
    {"glEndList", Role::end_list},
    {"glBeginQueryIndexed", Role::use_query, 2},
    {"glBeginQuery", Role::use_query, 1},
    {"glBeginOcclusionQuery", Role::use_query},
    {"glQueryCounter", Role::use_query},
    {"glFinish", Role::wait},
    {"glClientWaitSync", Role::wait},
    {"eglSwapBuffers", Role::swap, 1},
    {"glXSwapBuffers", Role::swap, 1},
    {"eglMakeCurrent", Role::make_current, 3},
    {"glXMakeCurrent", Role::make_current, 2},
    {"glXMakeContextCurrent", Role::make_current, 3},
    {"eglReleaseThread", Role::release_thread},
    {"eglTerminate", Role::terminate},
    {"eglDestroyContext", Role::destroy, 1},
    {"glXDestroyContext", Role::destroy, 1},
});

std::optional<Kind> kind_of(std::string_view name) {
  if (name == "glClear") return Kind{name, Role::transfer};
  for (const Kind& kind : kKinds) {
    if (name.starts_with(kind.start)) return kind;
  }
  // libglvnd calls the window system's other functions for its own ends.
  if (!name.starts_with("gl") || name.starts_with("glX")) return std::nullopt;
  return Kind{name, Role::plain};
}

std::string message_in(const Arguments& arguments) {
  const auto length = static_cast<std::int32_t>(arguments.integers[2]);
  const auto* text = reinterpret_cast<const char*>(arguments.integers[3]);
  if (text == nullptr) return "";
  return length < 0 ? std::string(text) : std::string(text, strnlen(text, length));
}

// Asking would raise an error in some profiles.
bool opens_list(const Arguments& arguments) {
  constexpr unsigned kCompile = 0x1300;
  constexpr unsigned kCompileAndExecute = 0x1301;
  const auto mode = static_cast<unsigned>(arguments.integers[1]);
  return static_cast<unsigned>(arguments.integers[0]) != 0 &&
         (mode == kCompile || mode == kCompileAndExecute);
}

class Function : public Interceptor {
 public:
  Function(std::string name, void* function, FindFunction find, const Kind& kind)
      : name_(std::move(name)),
        function_(function),
        find_(find),
        role_(kind.role),
        object_at_(kind.object_at) {}

  Result intercept(const Arguments& arguments) override {
    ApiCall call(Api::opengl, name_);
    Context* context = role_ != Role::plain ? Context::current() : nullptr;
    const std::uint64_t object = arguments.integers[object_at_];
    unsigned mark = 0;
    if (context != nullptr) {
      mark = prepare(*context, call, object);
      call.start = now();
    }
    const Result result = forward(function_, arguments);
    call.finish();
    if (context != nullptr) conclude(*context, call, arguments, mark);
    if (role_ == Role::swap) end_frame(object, call);
    if (role_ == Role::destroy) Context::forget(object);
    if (role_ == Role::release_thread) Context::enter(0, false);
    if (role_ == Role::make_current && static_cast<unsigned>(result.integer) != 0)
      Context::enter(object, name_.starts_with("glX"));
    return result;
  }

 private:
  bool is_work() const { return role_ >= Role::draw && role_ <= Role::transfer; }

  unsigned prepare(Context& context, const ApiCall& call, std::uint64_t object) const {
    // It may never be current again.
    const bool is_leaving = role_ == Role::make_current ? object != context.handle
                            : role_ == Role::destroy    ? object == context.handle
                                                        : role_ > Role::make_current;
    if (is_leaving && context.is_alive()) context.finish();
    if (role_ == Role::use_query) context.give_up(static_cast<unsigned>(object));
    const bool is_timed = call.is_recorded() && !context.is_in_list && (is_work() || role_ == Role::push);
    return is_timed ? context.mark(*call.tracer, find_) : 0;
  }

  void conclude(Context& context, const ApiCall& call, const Arguments& arguments, unsigned mark) const {
    if (is_work() && call.is_recorded() && !context.is_in_list) {
      const ApiWorkKind kind = role_ == Role::draw       ? ApiWorkKind::draw
                               : role_ == Role::dispatch ? ApiWorkKind::dispatch
                                                         : ApiWorkKind::transfer;
      context.add(mark, {kind, name_, call.correlation});
    }
    if (role_ == Role::push) context.push(message_in(arguments), call, mark);
    if (role_ == Role::pop) context.pop(call);
    if (role_ == Role::begin_list) context.is_in_list |= opens_list(arguments);
    if (role_ == Role::end_list) context.is_in_list = false;
    if ((role_ == Role::wait || role_ == Role::swap) && context.is_alive()) context.collect();
  }

  std::string name_;
  void* function_;
  FindFunction find_;
  Role role_;
  std::size_t object_at_;
};

}  // namespace

Interceptor* new_interceptor(const std::string& name, void* function, FindFunction find) {
  const std::optional<Kind> kind = kind_of(name);
  return kind ? new Function(name, function, find, *kind) : nullptr;
}

}  // namespace kprof::agent::opengl
