// Kernel launches.

#include "agent/intercept/submission.h"
#include "agent/program/launch_attributes.h"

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
  if (submission.measures_ranges()) return submission.submit_in_range();
  std::shared_ptr<const KernelLaunch> copy;
  const auto id = submission.add(*function, shape_of(config), [&] {
    std::vector<CUlaunchAttribute> attributes = with_stream_attributes(
        {config.attrs, config.attrs != nullptr ? config.numAttrs : 0},
        [&](CUlaunchAttributeID attribute, CUlaunchAttributeValue& value) {
          return session.program.has_stream_attributes &&
                 session.driver.cuStreamGetAttribute(target->stream, attribute, &value) == CUDA_SUCCESS;
        });
    CUlaunchConfig whole = config;
    whole.attrs = attributes.data();
    whole.numAttrs = attributes.size();
    return copy = std::make_shared<const KernelLaunch>(function, whole, parameters, extra);
  });
  return submission.submit([&] {
    if (!copy->obstacle().empty()) throw Refusal{wire::SkipReason::not_replayable, copy->obstacle()};
    if (function->role == names::XlaHelper::delay)
      throw Refusal{wire::SkipReason::xla_autotuner, "it only waits"};
    Work work{.prints = function->traits.prints,
              .flags_differences = function->role == names::XlaHelper::check};
    const auto repeat = [&context, &history = session.recorded.attributes,
                         then = session.recorded.attributes.now(), copy, green = target->green] {
      history.as_of(then, copy->function().handle, [&] { context.repeat(*copy, green); });
    };
    work.operations.push_back({repeat, id});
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

Handler launch_unlisted(const char* kind) {
  return [kind](const Call& call) {
    call.session.report(wire::Notice{wire::NoticeKind::unlisted_launches,
                                     std::string("with the ") + kind + " " + call.data.functionName});
    return close_windows(call);
  };
}

}  // namespace

void add_launch_handlers(Handlers& handlers) {
  const Handler launch_obsolete = launch_unlisted("deprecated");
  handlers.insert({
      KPROF_ON(cuLaunchKernel, launch_plain),
      KPROF_ON(cuLaunchKernelEx, launch_extended),
      KPROF_ON(cuLaunchCooperativeKernel, launch_cooperative),
      {"cuLaunchKernel*", launch_unlisted("unknown")},
      {"cuGraphLaunch*", launch_unlisted("unknown")},
      {"cuLaunch", launch_obsolete},
      {"cuLaunchGrid", launch_obsolete},
      {"cuLaunchGridAsync", launch_obsolete},
      {"cuLaunchCooperativeKernelMultiDevice", launch_obsolete},
  });
}

}  // namespace kprof::agent
