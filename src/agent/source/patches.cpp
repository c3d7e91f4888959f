#include "agent/source/instrument.h"

#include <map>

#include "agent/host/threads.h"
#include "common/base/error.h"
#include "common/wire/sass_metrics.h"

namespace kprof::agent {
namespace {

struct Config {
  CUcontext home = nullptr;        // null once it has been unset
  std::vector<std::uint64_t> ids;  // CUPTI's numbers for wire::sass::kAll
};
// By device. Outlives exit handlers.
std::map<std::int32_t, Config>& configured = *new std::map<std::int32_t, Config>;

// A device stays configured for as long as it can, because CUPTI 13.0 refuses a config after the first was
// unset. A config patches nothing until it is enabled.
const std::vector<std::uint64_t>& configure(const InstrumentTools& tools) {
  const auto known = configured.find(tools.device.ordinal);
  if (known != configured.end() && known->second.home != nullptr) return known->second.ids;
  std::vector<std::uint64_t> ids;
  std::vector<CUpti_SassMetrics_Config> configs;
  for (const char* name : wire::sass::kAll) {
    CUpti_SassMetrics_GetProperties_Params params{CUpti_SassMetrics_GetProperties_Params_STRUCT_SIZE, nullptr,
                                                  tools.device.chip.c_str(), name};
    tools.cupti.check(tools.cupti.cuptiSassMetricsGetProperties(&params), "looking up a SASS metric");
    ids.push_back(params.metric.metricId);
    configs.push_back({ids.back(), CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
  }
  CUpti_SassMetricsSetConfig_Params params{CUpti_SassMetricsSetConfig_Params_STRUCT_SIZE, nullptr,
                                           configs.size(), configs.data(),
                                           static_cast<std::uint32_t>(tools.device.ordinal)};
  const CUptiResult result = tools.cupti.cuptiSassMetricsSetConfig(&params);
  if (result != CUPTI_SUCCESS && known != configured.end())
    throw Fault("CUPTI counts them only until the first context that it counted in ends");
  tools.cupti.check(result, "configuring SASS metrics");
  return (configured[tools.device.ordinal] = {tools.context, std::move(ids)}).ids;
}

class Patches : public Instrument {
 public:
  Patches(const InstrumentTools& its_tools, std::span<wire::CodeCounts> its_counts)
      : Instrument(its_tools, its_counts), ids_(configure(tools)) {}
  Patches(Patches&&) = delete;

  // Disabling is what puts the original code back.
  ~Patches() override {
    if (!enabled_) return;
    const auto timer = tools.phases.time(Phases::source);
    auto params = KPROF_SIZED(CUpti_SassMetricsDisable_Params, .ctx = tools.context);
    tools.cupti.cuptiSassMetricsDisable(&params);
  }

  bool end_pass() override { return false; }

 private:
  // From here on every kernel is patched as it is launched, kprof's own and unselected ones too.
  void before(std::size_t /*launch*/) override {
    if (enabled_) {
      wire::CodeCounts of_others;
      return flush(of_others);
    }
    auto params = KPROF_SIZED(CUpti_SassMetricsEnable_Params, .ctx = tools.context, .enableLazyPatching = 1);
    tools.cupti.check(tools.cupti.cuptiSassMetricsEnable(&params), "enabling SASS metrics");
    enabled_ = true;
  }

  void after(std::size_t launch) override {
    flush(counts[launch]);
    if (counts[launch].functions.empty()) return;
    counts[launch].metrics.assign(wire::sass::kAll.begin(), wire::sass::kAll.end());
  }

  void flush(wire::CodeCounts& into) const {
    const char* action = "reading SASS metrics";
    auto size = KPROF_SIZED(CUpti_SassMetricsGetDataProperties_Params, .ctx = tools.context);
    tools.cupti.check(tools.cupti.cuptiSassMetricsGetDataProperties(&size), action);
    std::vector<CUpti_SassMetrics_Data> records(size.numOfPatchedInstructionRecords);
    std::vector<CUpti_SassMetrics_InstanceValue> values(records.size() * size.numOfInstances);
    if (values.empty()) return;
    for (std::size_t index = 0; index < records.size(); ++index) {
      records[index] = {.structSize = sizeof(CUpti_SassMetrics_Data),
                        .pInstanceValues = &values[index * size.numOfInstances]};
    }
    auto params = KPROF_SIZED(CUpti_SassMetricsFlushData_Params, .ctx = tools.context,
                              .numOfPatchedInstructionRecords = records.size(),
                              .numOfInstances = size.numOfInstances, .pMetricsData = records.data());
    tools.cupti.check(tools.cupti.cuptiSassMetricsFlushData(&params), action);
    for (const CUpti_SassMetrics_Data& record : records) {
      for (const CUpti_SassMetrics_InstanceValue& value :
           std::span(record.pInstanceValues, size.numOfInstances)) {
        const auto metric = std::ranges::find(ids_, value.metricId);
        if (metric == ids_.end()) continue;
        add(into, record.cubinCrc, record.functionName, record.pcOffset, metric - ids_.begin(), value.value);
      }
    }
  }

  AgentThreadName name_;
  const std::vector<std::uint64_t>& ids_;
  bool enabled_ = false;
};

}  // namespace

void release_patches(const InstrumentTools& tools) {
  const auto known = configured.find(tools.device.ordinal);
  if (known == configured.end() || known->second.home != tools.context) return;
  known->second.home = nullptr;
  CUpti_SassMetricsUnsetConfig_Params params{CUpti_SassMetricsUnsetConfig_Params_STRUCT_SIZE, nullptr,
                                             static_cast<std::uint32_t>(tools.device.ordinal)};
  tools.cupti.cuptiSassMetricsUnsetConfig(&params);
}

std::unique_ptr<Passes> make_patches(const InstrumentTools& tools, std::span<wire::CodeCounts> counts) {
  return std::make_unique<Patches>(tools, counts);
}

}  // namespace kprof::agent
