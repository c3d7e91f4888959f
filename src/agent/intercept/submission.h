#pragma once

#include "agent/intercept/call.h"

namespace kprof::agent {

// The kernels of one call, a launch or a graph launch, on their way to being measured. The target's context
// must be current.
class Submission {
 public:
  Submission(const Call& call, const Target& target, std::uint64_t graph_launch = 0);

  // Counts a kernel, and announces it to kprof if it is selected. Only then is `copy` called.
  std::optional<wire::LaunchId> add(const Function& function, const wire::Shape& shape,
                                    const std::function<std::shared_ptr<const KernelLaunch>()>& copy);

  // Hands the selected kernels to the device's strategy. `describe` is as in SelectedKernels.
  After submit(std::function<Work()> describe);

 private:
  After measure();
  After time(After then);
  std::uint32_t stream_number() const;

  const Call& call_;
  Session& session_;
  SelectedKernels selected_;
  std::uint64_t graph_launch_;
  std::vector<Durations::Expected> to_time_;
};

}  // namespace kprof::agent
