#pragma once

// The commands that run a program, or evaluate a recording of one. Like all of api/, they print nothing and
// throw UserError. Call one before starting any thread.

#include "collect/remote/client.h"
#include "collect/run/profile.h"

namespace kprof::api {

struct RunRequest {
  collect::Job job;
  std::vector<std::string> section_folders;
  collect::Outputs outputs;
};

struct HostParts {
  static constexpr std::uint32_t kMostSamplesPerSecond = 10'000;
  bool switches = false;
  bool samples = false;  // which bring the switches along
  std::uint32_t samples_per_second = 1000;
};

struct TraceParts {
  bool cuda = true;
  bool nvtx = true;
  bool osrt = true;
  bool gpu_faults = false;
  bool counters = false;
  bool opencl = false;
  bool opengl = false;
  HostParts host;
};

struct RunResult {
  store::Ending ending;  // the application's if it failed; otherwise 1 if a message is an error
  std::optional<store::Report> report;  // absent only if a remote kprof left none, and has said why
};

// Throws unless Settings::kill, if it is set, has a launch to end at. profile() calls it.
void require_last_launch(const wire::Settings& settings);

RunResult profile(RunRequest request);
RunResult trace(RunRequest request, const TraceParts& parts);
// A trace with sampled counters and the launches' lines, whose report opens on the ranking.
RunResult top(RunRequest request, const HostParts& host = {});
// Needs no GPU. Of the job, only the metrics count: unless empty, they replace the recorded ones.
RunResult evaluate_recording(const std::string& path, const RunRequest& request);
RunResult run_remotely(const remote::Request& request, const collect::Outputs& outputs);

// Becomes the program, and so does not return, if the job leaves this process's rank out.
void leave_other_ranks(const collect::Job& job);

}  // namespace kprof::api
