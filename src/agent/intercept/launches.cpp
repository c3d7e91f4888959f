// Kernel launches.

#include "agent/intercept/submission.h"

namespace kprof::agent {
namespace {

// The driver reserves local memory for every thread the GPU can hold; this much is there from the start.
constexpr std::uint32_t kReservedLocalBytes = 1024;

After launch(const Call& call, CUfunction handle, const CUlaunchConfig& config, void** parameters,
             void** extra) {
  const std::optional<Target> target = call.target(config.hStream);
  if (!target) return {};
  Session& session = call.session;
  Context& context = *target->context;
  std::optional<CurrentContext> current;
  if (context.handle != call.data.context) current.emplace(session.driver, context.handle);

  const auto function = session.functions.resolve(context.owner(), handle);
  if (function == nullptr) {
    session.close_windows();
    return on_success([&session] {
      session.report(
          wire::Notice{wire::NoticeKind::unlisted_launches, "with a handle that kprof cannot identify"});
    });
  }
  if (function->local_bytes > kReservedLocalBytes) {
    const auto& attributes = context.device.description.attributes;
    session.make_room(std::uint64_t{function->local_bytes} *
                      attributes[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] *
                      attributes[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR]);
  }

  Submission submission(call, *target);
  std::shared_ptr<const KernelLaunch> copy;
  const auto id = submission.add(*function, shape_of(config), [&] {
    return copy = std::make_shared<const KernelLaunch>(function, config, parameters, extra);
  });
  return submission.submit([&] {
    if (!copy->obstacle().empty()) throw Refusal{wire::SkipReason::not_replayable, copy->obstacle()};
    Work work{.prints = function->traits.prints};
    work.operations.push_back(
        {[&session, &context, copy] { copy->issue(session.driver, context.helpers.stream()); }, id});
    copy->add_pointers(work.pointers);
    return work;
  });
}

template <class Params>
CUlaunchConfig config_of(const Params& params) {
  return {params.gridDimX,  params.gridDimY,  params.gridDimZ,       params.blockDimX,
          params.blockDimY, params.blockDimZ, params.sharedMemBytes, params.hStream};
}

After launch_plain(const Call& call, const cuLaunchKernel_params& params) {
  return launch(call, params.f, config_of(params), params.kernelParams, params.extra);
}

After launch_extended(const Call& call, const cuLaunchKernelEx_params& params) {
  if (params.config == nullptr) return {};
  return launch(call, params.f, *params.config, params.kernelParams, params.extra);
}

After launch_cooperative(const Call& call, const cuLaunchCooperativeKernel_params& params) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  CUlaunchConfig config = config_of(params);
  config.attrs = &cooperative;
  config.numAttrs = 1;
  return launch(call, params.f, config, params.kernelParams, nullptr);
}

After launch_obsolete(const Call& call) {
  call.session.close_windows();
  call.session.report(wire::Notice{wire::NoticeKind::unlisted_launches,
                                   std::string("with the deprecated ") + call.data.functionName});
  return {};
}

}  // namespace

void add_launch_handlers(Handlers& handlers) {
  handlers.insert({
      KPROF_ON(cuLaunchKernel, launch_plain),
      KPROF_ON(cuLaunchKernelEx, launch_extended),
      KPROF_ON(cuLaunchCooperativeKernel, launch_cooperative),
      {"cuLaunch", launch_obsolete},
      {"cuLaunchGrid", launch_obsolete},
      {"cuLaunchGridAsync", launch_obsolete},
      {"cuLaunchCooperativeKernelMultiDevice", launch_obsolete},
  });
}

}  // namespace kprof::agent
