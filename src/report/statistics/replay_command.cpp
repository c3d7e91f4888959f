#include "report/statistics/replay_command.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/base/command.h"
#include "common/base/text.h"
#include "common/names/xla_helpers.h"
#include "report/store/block.h"

namespace kprof::statistics {
namespace {

constexpr std::uint64_t kMostLaunches = 500;
constexpr double kLeastTypical = 0.8;

// Of one process's launches that -k matches.
struct Places {
  std::uint64_t all = 0;
  std::uint64_t before = 0;  // its steady state
  std::uint64_t within = 0;
  std::map<store::Id, std::uint64_t> typical;  // the first such launch of each kernel within it
};

std::string skip_and_count(const Places& places, const SteadyState& steady, store::Id first) {
  std::uint64_t skip = places.before;
  std::uint64_t end =
      skip + (steady.steps > 0 ? (places.within + steady.steps - 1) / steady.steps : places.within);
  for (const auto& [kernel, place] : places.typical) end = std::max(end, place + 1);
  if (const auto place = places.typical.find(first);
      place != places.typical.end() && place->second >= skip + kMostLaunches)
    skip = place->second;
  end = std::min(end, skip + kMostLaunches);
  return (skip > 0 ? fmt::format(" -s {}", skip) : "") +
         (end < places.all ? fmt::format(" -c {}", end - skip) : "");
}

// fmt quotes as Python does.
std::string block_line(const std::string& set, const std::vector<std::string>& kernels, bool has_many) {
  return fmt::format(
      "with kprof.profile({}kernels={}{}) as run:", set.empty() ? "" : fmt::format("set={:?}, ", set),
      kernels, has_many ? R"(, options=["--filter-mode", "per-launch-config"])" : "");
}

}  // namespace

std::string replay_command(const store::Trace& trace, const SteadyStates& steady,
                           std::vector<WantedKernel> kernels, const std::string& set) {
  const store::Report& report = trace.report;
  std::erase_if(kernels, [&](const WantedKernel& one) {
    const names::KernelName& kernel = report.kernels.at(one.kernel);
    return kernel.function.starts_with("nccl") ||
           names::xla_helper_of(kernel.mangled) == names::XlaHelper::delay;
  });
  if (kernels.empty()) return "";
  // -k names functions, each with all its instantiations.
  std::set<std::string_view> functions;
  std::vector<std::string> wanted_names;
  for (const WantedKernel& wanted : kernels) {
    const std::string& function = report.kernels.at(wanted.kernel).function;
    if (functions.insert(function).second) wanted_names.push_back(function);
  }
  std::map<store::Id, Places> processes;
  trace.each_launch([&](const store::GpuWork& launch) {
    if (!functions.contains(report.kernels.at(launch.kernel).function)) return;
    Places& places = processes[launch.process];
    const auto wanted = std::ranges::find(kernels, launch.kernel, &WantedKernel::kernel);
    if (steady.at(launch.process).contains(launch.start)) {
      if (places.within++ == 0) places.before = places.all;
      if (wanted != kernels.end() &&
          static_cast<double>(launch.duration()) >= kLeastTypical * wanted->mean_ns)
        places.typical.try_emplace(launch.kernel, places.all);
    }
    ++places.all;
  });
  auto& [process, places] =
      *std::ranges::max_element(processes, {}, [](const auto& entry) { return entry.second.within; });
  if (is_block(report)) return block_line(set, wanted_names, places.all > kMostLaunches);
  std::string command = "kprof" + (set.empty() ? "" : " --set " + set);
  for (const std::string& name : wanted_names) command += " -k " + shell_word(name);
  // A tuner makes another number of launches in every run, and no step holds a kernel from outside the loop.
  if (steady.at(process).trials.empty() && places.typical.size() == kernels.size()) {
    command += skip_and_count(places, steady.at(process), kernels.front().kernel);
  } else if (places.all > kMostLaunches || !steady.at(process).trials.empty()) {
    command += " --filter-mode per-launch-config";
  }
  if (!trace.settings.from_start) command += " --profile-from-start off";
  return command + " -- " + joined(report.run.command, " ", shell_word);
}

}  // namespace kprof::statistics
