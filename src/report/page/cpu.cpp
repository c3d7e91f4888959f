#include <fmt/format.h>

#include <cmath>

#include "common/base/mapped.h"
#include "report/page/parts.h"
#include "report/statistics/call_tree.h"
#include "report/statistics/cpu_use.h"

namespace kprof::page {
namespace {

using statistics::Language;

constexpr double kLeastShare = 0.0005;

}  // namespace

Json describe_flames(const statistics::Selection& events) {
  const statistics::HostSelection host(events);
  Json flames = Json::array();
  for (const Language language : {Language::python, Language::native}) {
    const statistics::CallTree tree(host, language);
    if (tree.total == 0) continue;
    const auto nodes = mapped(tree.top_down(kLeastShare), [](const statistics::CallTree::Node& node) {
      return Json::array({node.depth, node.total, node.function->name, node.function->module});
    });
    const bool is_python = language == Language::python;
    flames.push_back({{"key", is_python ? "python" : "native"},
                      {"title", is_python ? "Flame graph of Python" : "Flame graph of native code"},
                      {"total", tree.total},
                      {"nodes", nodes}});
  }
  return flames;
}

void add_cpu_use(const statistics::Selection& events, Json& counters) {
  const statistics::HostSelection host(events);
  statistics::CpuUse use = statistics::measure_cpu_use(host);
  for (const auto& [id, system] : use.systems) {
    const store::HostRun& run = host.whole.runs.at(id);
    statistics::CpuTimes program;
    for (const auto& [leader, times] : use.processes) {
      if (host.whole.threads.at(leader).run != id) continue;
      for (const auto& [start, time] : times) program[start] += time;
    }
    Json starts = Json::array();
    std::array<Json, 2> percents{Json::array(), Json::array()};
    const auto of_all_cores = [&](store::Nanoseconds time) {
      return std::lround(statistics::percent_of_core(time) / std::max(run.cores, 1U));
    };
    for (store::Nanoseconds last = 0; const auto& [start, time] : system) {
      starts.push_back(start - std::exchange(last, start));
      percents[0].push_back(of_all_cores(program[start]));
      percents[1].push_back(of_all_cores(time));
    }
    const std::string title =
        fmt::format("{}CPU, {} cores, ", use.systems.size() > 1 ? run.host + ": " : "", run.cores);
    counters.push_back(
        {{"starts", starts},
         {"durations", std::vector(system.size(), statistics::kCpuUsePeriod)},
         {"series", Json::array({{{"title", title + "this program"}, {"percents", percents[0]}},
                                 {{"title", title + "all programs"}, {"percents", percents[1]}}})}});
  }
}

}  // namespace kprof::page
