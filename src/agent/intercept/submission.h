#pragma once

#include "agent/intercept/call.h"
#include "agent/program/graph_copy.h"

namespace kprof::agent {

// The kernels of one call, a launch or a graph launch, on their way to being measured. The target's context
// must be current.
class Submission {
 public:
  Submission(const Call& call, const Target& target, std::uint64_t graph_launch = 0);

  // Counts a kernel, and announces it to kprof if it is selected. Only then is `copy` called.
  std::optional<wire::LaunchId> add(const Function& function, const wire::Shape& shape,
                                    const std::function<std::shared_ptr<const KernelLaunch>()>& copy);

  // In place of add(), for all the kernels of a graph as one launch.
  std::optional<wire::LaunchId> add_graph(const std::string& name, const GraphCopy& graph);
  // In place of all else, where the device measures ranges.
  bool measures_ranges() const;
  After submit_in_range();

  // Hands the selected kernels to the device's strategy. `describe` is as in SelectedKernels.
  After submit(std::function<Work()> describe);

 private:
  Selector::Choice choose(Selector::Candidate candidate);
  void begin_record(wire::LaunchId launch, std::uint32_t kernel);
  void send_record();
  std::optional<wire::LaunchId> add_whole(wire::Unit unit, const std::string& name,
                                          std::vector<std::string> other_names);
  After measure();
  After pass();
  After time(After then);
  std::uint32_t stream_number() const;

  const Call& call_;
  Session& session_;
  SelectedKernels selected_;
  std::uint64_t graph_launch_;
  bool is_delay_ = false;
  std::vector<Durations::Expected> to_time_;
};

}  // namespace kprof::agent
