// Contexts, modules, function attributes and the profiler's switch.

#include "agent/intercept/call.h"
#include "common/base/mapped.h"

namespace kprof::agent {
namespace {

// About what a context takes of its GPU.
constexpr std::uint64_t kContextBytes = std::uint64_t{1} << 30;

After create_context(const Call& call) {
  call.session.make_room(kContextBytes);
  return {};
}

After may_end_context(const Call& call) {
  call.session.close_windows(Patience::blocking);
  call.session.make_room(Session::kAllOfIt);
  // Not as the context ends: CUPTI must not be flushed from that callback.
  return [&session = call.session](CUresult /*result*/) {
    if (session.durations() != nullptr && session.program.capturing_streams.empty())
      session.durations()->flush();
  };
}

After end_context(const Call& call) {
  if (call.session.context_handles().size() == 1) call.session.end_range();
  return may_end_context(call);
}

// A limit can reserve any amount of memory, and changes how kernels run.
After set_limit(const Call& call) {
  call.session.close_windows();
  call.session.make_room(Session::kAllOfIt);
  return {};
}

// Asks again, since the application need not want both the address and the size.
template <class Code>
After get_variable(const Call& call, CUresult (*locate)(CUdeviceptr*, size_t*, Code, const char*), Code code,
                   const char* name) {
  const Context* context = call.current_context();
  // A managed variable needs no context.
  const Owner owner = context != nullptr ? context->owner() : Owner{};
  return on_success([&session = call.session, owner, locate, code, name] {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    if (locate(&address, &size, code, name) == CUDA_SUCCESS)
      session.functions.add_variable(owner, Range::at(address, size));
  });
}

// The recorded kernels that a CUfunction or CUkernel may stand for; nothing if it is neither.
std::optional<std::vector<CUfunction>> recorded_as(const Call& call, void* handle) {
  Session& session = call.session;
  const char* name = nullptr;
  if (session.driver.cuKernelGetName(&name, static_cast<CUkernel>(handle)) != CUDA_SUCCESS &&
      session.driver.cuFuncGetName(&name, static_cast<CUfunction>(handle)) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  const auto named = session.recorded.by_name.find(name);
  if (named == session.recorded.by_name.end()) return std::vector<CUfunction>();
  const Context* context = call.current_context();
  if (context == nullptr || session.context_handles().size() != 1)
    return mapped(named->second, [](const auto& kernel) { return kernel.first; });
  // A JIT compiler gives many kernels one name.
  const auto function = session.functions.resolve(context->owner(), handle);
  if (function == nullptr) return std::nullopt;
  return named->second.contains(function->handle) ? std::vector{function->handle} : std::vector<CUfunction>();
}

// Graphs, and the second loads that stalls are sampled in, are launched with the present values.
bool try_remember(const Call& call, AttributeHistory::Way way, CUfunction_attribute attribute,
                  CUfunction recorded) {
  Session& session = call.session;
  const Context* context = call.current_context();
  if (context == nullptr || session.context_handles().size() != 1 || session.recorded.has_graph ||
      session.settings.source || way.device.value_or(context->owner().device) != context->owner().device) {
    return false;
  }
  int earlier = 0;
  return session.driver.cuFuncGetAttribute(&earlier, attribute, recorded) == CUDA_SUCCESS &&
         session.recorded.attributes.add(recorded, attribute, earlier, way);
}

// Libraries set a kernel's limit of shared memory before every launch, which must not cost a window.
After set_attribute(const Call& call, AttributeHistory::Way way, CUfunction_attribute attribute, int value) {
  Session& session = call.session;
  if (!session.has_open_window() || way.handle == nullptr) return {};
  const auto recorded = recorded_as(call, way.handle);
  if (!recorded) return close_windows(call);
  const bool unchanged = std::ranges::all_of(*recorded, [&](CUfunction function) {
    int current = 0;
    return session.driver.cuFuncGetAttribute(&current, attribute, function) == CUDA_SUCCESS &&
           current == value;
  });
  return unchanged || try_remember(call, way, attribute, recorded->front()) ? After() : close_windows(call);
}

// A graph's unselected kernels are repeated too.
After set_cache_config(const Call& call, void* handle) {
  if (!call.session.has_open_window() || handle == nullptr) return {};
  const auto recorded = recorded_as(call, handle);
  return recorded && recorded->empty() && !call.session.recorded.has_graph ? After() : close_windows(call);
}

After start_profiler(const Call& call) {
  if (call.session.settings.enabled) call.session.selector.start();
  return {};
}

After stop_profiler(const Call& call) {
  call.session.selector.stop();
  call.session.end_range();
  call.session.try_close_windows(Patience::limit);
  return {};
}

After create_stream(const Call& call) {
  call.session.program.has_streams = true;
  return {};
}

After set_stream_attribute(const Call& call) {
  call.session.program.has_stream_attributes = true;
  return {};
}

After create_green_context(const Call& call) {
  call.session.program.has_green_contexts = true;
  return {};
}

After destroy_green_context(const Call& call, const cuGreenCtxDestroy_params& params) {
  call.session.remove_green_context(params.hCtx);
  return {};
}

constexpr auto load_module = [](const Call& call, const auto& params) {
  return on_success([&cubins = call.session.cubins, module = params.module] { cubins.name_latest(*module); });
};

}  // namespace

void add_module_handlers(Handlers& handlers) {
  handlers.insert({
      KPROF_ON(cuModuleLoad, load_module),
      KPROF_ON(cuModuleLoadData, load_module),
      KPROF_ON(cuModuleLoadDataEx, load_module),
      KPROF_ON(cuModuleLoadFatBinary, load_module),
  });
}

void add_state_handlers(Handlers& handlers) {
  handlers.insert({
      {"cuCtxCreate_v2", create_context},
      {"cuCtxCreate_v3", create_context},
      {"cuCtxCreate_v4", create_context},
      {"cuStreamCreate", create_stream},
      {"cuStreamCreateWithPriority", create_stream},
      {"cuStreamSetAttribute", set_stream_attribute},
      {"cuGreenCtxCreate", create_green_context},
      KPROF_ON(cuGreenCtxDestroy, destroy_green_context),
      {"cuCtxDestroy_v2", end_context},
      {"cuDevicePrimaryCtxRelease", may_end_context},
      {"cuDevicePrimaryCtxRelease_v2", may_end_context},
      {"cuDevicePrimaryCtxReset", end_context},
      {"cuDevicePrimaryCtxReset_v2", end_context},
      {"cuCtxSetLimit", set_limit},
      KPROF_DO(cuModuleGetGlobal_v2,
               get_variable(call, call.session.driver.cuModuleGetGlobal, params.hmod, params.name)),
      KPROF_DO(cuLibraryGetGlobal,
               get_variable(call, call.session.driver.cuLibraryGetGlobal, params.library, params.name)),
      KPROF_DO(cuLibraryGetManaged,
               get_variable(call, call.session.driver.cuLibraryGetManaged, params.library, params.name)),
      KPROF_DO(cuFuncSetAttribute, set_attribute(call, {params.hfunc}, params.attrib, params.value)),
      KPROF_DO(cuKernelSetAttribute,
               set_attribute(call, {params.kernel, params.dev}, params.attrib, params.val)),
      KPROF_DO(cuFuncSetCacheConfig, set_cache_config(call, params.hfunc)),
      KPROF_DO(cuKernelSetCacheConfig, set_cache_config(call, params.kernel)),
      {"cuProfilerStart", start_profiler},
      {"cuProfilerStop", stop_profiler},
  });
}

}  // namespace kprof::agent
