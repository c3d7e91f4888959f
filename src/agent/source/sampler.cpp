#include "agent/source/instrument.h"

#include <array>
#include <numeric>

#include "agent/host/threads.h"
#include "agent/source/sampling_schedule.h"
#include "common/base/mapped.h"
#include "common/cuda/hand_over.h"
#include "common/wire/sass_metrics.h"

// CUPTI's parameter structs for sampling begin with their size, a null and the context.
#define KPROF_PARAMS(type, ...) \
  type { type##Size, nullptr, tools_.context, __VA_ARGS__ }

namespace kprof::agent {
namespace {

constexpr std::size_t kHardwareBufferBytes = std::size_t{64} << 20;
constexpr std::size_t kInstructionsPerFetch = 1024;

// Room for what CUPTI has decoded.
class Parcel {
 public:
  Parcel(std::size_t instructions, std::size_t reasons)
      : records_(instructions), reasons_(instructions * reasons) {
    for (std::size_t index = 0; index < instructions; ++index) {
      records_[index] = {.size = sizeof(CUpti_PCSamplingPCData), .stallReason = &reasons_[index * reasons]};
    }
    data = {.size = sizeof data, .collectNumPcs = instructions, .pPcData = records_.data()};
  }

  CUpti_PCSamplingData data{};

 private:
  std::vector<CUpti_PCSamplingPCData> records_;
  std::vector<CUpti_PCSamplingStallReason> reasons_;
};

// The sampling hardware, set to one period. After an overflow it gives nothing more.
class Hardware {
 public:
  explicit Hardware(const InstrumentTools& tools) : tools_(tools) {
    auto params = KPROF_PARAMS(CUpti_PCSamplingEnableParams);
    tools_.cupti.check(
        HandOver::of_this_process().await([&] { return tools_.cupti.cuptiPCSamplingEnable(&params); }),
        "enabling PC sampling");
  }
  Hardware(Hardware&&) = delete;
  ~Hardware() {
    auto stop_params = KPROF_PARAMS(CUpti_PCSamplingStopParams);
    if (running_) tools_.cupti.cuptiPCSamplingStop(&stop_params);
    auto params = KPROF_PARAMS(CUpti_PCSamplingDisableParams);
    tools_.cupti.cuptiPCSamplingDisable(&params);
  }

  void configure(std::uint32_t period) {
    const std::size_t all_reasons = choose_reasons();
    own_parcel_.emplace(1, all_reasons);
    parcel_.emplace(kInstructionsPerFetch, all_reasons);
    std::vector<CUpti_PCSamplingConfigurationInfo> settings;
    const auto set = [&](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
      return settings.emplace_back(CUpti_PCSamplingConfigurationInfo{type}).attributeData;
    };
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {period};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {reasons_.size(),
                                                                                   reasons_.data()};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {
        kHardwareBufferBytes};
    // A launch costs a third of what it does in continuous mode.
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE).collectionModeData = {
        CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL).enableStartStopControlData = {1};
    set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER).samplingDataBufferData = {
        &own_parcel_->data};
    call(tools_.cupti.cuptiPCSamplingSetConfigurationAttribute,
         KPROF_PARAMS(CUpti_PCSamplingConfigurationInfoParams, settings.size(), settings.data()),
         "configuring PC sampling");
  }

  void start() {
    call(tools_.cupti.cuptiPCSamplingStart, KPROF_PARAMS(CUpti_PCSamplingStartParams),
         "starting PC sampling");
    running_ = true;
  }

  void stop() {
    running_ = false;
    call(tools_.cupti.cuptiPCSamplingStop, KPROF_PARAMS(CUpti_PCSamplingStopParams), "stopping PC sampling");
  }

  // The next part of the samples; null if the buffer overflowed.
  const CUpti_PCSamplingData* fetch() {
    CUpti_PCSamplingData& data = parcel_.value().data;
    auto params = KPROF_PARAMS(CUpti_PCSamplingGetDataParams, &data);
    const CUptiResult result = tools_.cupti.cuptiPCSamplingGetData(&params);
    if (data.hardwareBufferFull != 0) return nullptr;
    tools_.cupti.check(result, "reading PC samples");
    return &data;
  }

  const std::vector<std::string>& reason_names() const { return names_; }
  // Into reason_names(), or their number for any other reason.
  std::size_t position_of(std::uint32_t reason) const {
    return std::ranges::find(reasons_, reason) - reasons_.begin();
  }

 private:
  template <class Params>
  void call(CUptiResult (*function)(Params*), Params params, const char* action) const {
    tools_.cupti.check(function(&params), action);
  }

  // Leaves out the totals and the parts, which would count a sample twice. Returns how many there are in all.
  std::size_t choose_reasons() {
    const char* action = "listing stall reasons";
    std::size_t count = 0;
    call(tools_.cupti.cuptiPCSamplingGetNumStallReasons,
         KPROF_PARAMS(CUpti_PCSamplingGetNumStallReasonsParams, &count), action);
    std::vector<std::uint32_t> reasons(count);
    std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
    std::vector<char*> names = mapped(texts, [](auto& text) { return text.data(); });
    call(tools_.cupti.cuptiPCSamplingGetStallReasons,
         KPROF_PARAMS(CUpti_PCSamplingGetStallReasonsParams, count, reasons.data(), names.data()), action);
    for (std::size_t index = 0; index < count; ++index) {
      const std::string name = names[index];
      if (name.find("_stalled_") == std::string::npos || name.ends_with("_not_issued")) continue;
      reasons_.push_back(reasons[index]);
      names_.push_back(name);
    }
    return count;
  }

  const InstrumentTools& tools_;
  std::vector<std::uint32_t> reasons_;
  std::vector<std::string> names_;
  std::optional<Parcel> own_parcel_;  // CUPTI needs one to itself, and passes on what it puts there
  std::optional<Parcel> parcel_;
  bool running_ = false;
};

class Sampler : public Instrument {
 public:
  Sampler(const InstrumentTools& its_tools, std::span<wire::CodeCounts> its_counts,
          std::vector<const Function*> functions)
      : Instrument(its_tools, its_counts),
        functions_(std::move(functions)),
        copies_(tools.driver, tools.cubins, tools.context),
        schedule_(counts.size(), tools.device.attributes.at(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) {}

  bool end_pass() override {
    const auto timer = tools.phases.time(Phases::source);
    const std::optional<std::uint32_t> next = schedule_.next_period();
    if (next != period_) hardware_.reset();
    period_ = next;
    if (next && !hardware_) hardware_.emplace(tools).configure(*next);
    return next.has_value();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_due(std::size_t launch) const { return period_ && schedule_.is_due(launch, *period_); }

  void before(std::size_t launch) override {
    if (hardware_ && is_due(launch)) {
      copies_.use(*functions_[launch], true);
      hardware_->start();
    }
    started_ = Clock::now();
  }

  void after(std::size_t launch) override {
    if (!period_) return schedule_.set_duration(launch, Clock::now() - started_);
    if (!hardware_ || !is_due(launch)) return;
    const Function& function = *functions_[launch];
    const bool was_copy = function.replayed_as != nullptr;
    copies_.use(function, false);
    hardware_->stop();
    const std::uint64_t cycles = std::uint64_t{1} << *period_;
    wire::CodeCounts updated = counts[launch];
    if (std::exchange(updated.sample_cycles, cycles) != cycles) {
      updated.functions.clear();
      updated.dropped_samples = 0;
    }
    const Reading reading = read(*hardware_, *period_, updated);
    if (reading == Reading::overflowed) {
      hardware_.reset();
      return schedule_.overflowed(launch);
    }
    if (reading == Reading::unattributed) {
      if (!was_copy && copies_.add(function)) return;
      counts[launch].metrics.clear();
      counts[launch].failure = wire::kUnattributedSamples;
      return schedule_.give_up(launch);
    }
    std::uint64_t samples = 0;
    for (const wire::FunctionCounts& own : updated.functions) {
      samples = std::accumulate(own.values.begin(), own.values.end(), samples);
    }
    schedule_.sampled(launch, samples);
    counts[launch] = std::move(updated);
  }

  enum class Reading : std::uint8_t { whole, overflowed, unattributed };

  static Reading read(Hardware& hardware, std::uint32_t period, wire::CodeCounts& into) {
    into.metrics = hardware.reason_names();
    while (const CUpti_PCSamplingData* data = hardware.fetch()) {
      if (data->totalNumPcs == 0 && data->remainingNumPcs == 0) {
        // At the shortest period even the smallest kernel gets samples.
        const std::uint64_t telling =
            period == SamplingSchedule::kShortestPeriod ? 1 : SamplingSchedule::kEnoughSamples;
        const bool is_unknown = into.functions.empty() && data->nonUsrKernelsTotalSamples >= telling;
        return is_unknown ? Reading::unattributed : Reading::whole;
      }
      into.dropped_samples += data->droppedSamples;
      for (const CUpti_PCSamplingPCData& record : std::span(data->pPcData, data->totalNumPcs)) {
        for (const CUpti_PCSamplingStallReason& stall :
             std::span(record.stallReason, record.stallReasonCount)) {
          const std::size_t metric = hardware.position_of(stall.pcSamplingStallReasonIndex);
          if (metric == into.metrics.size()) continue;
          add(into, record.cubinCrc, record.functionName, record.pcOffset, metric, stall.samples);
        }
      }
    }
    return Reading::overflowed;
  }

  AgentThreadName name_;  // CUPTI starts its threads in the first launch that it samples
  std::vector<const Function*> functions_;
  CodeCopies copies_;  // outlives the hardware
  SamplingSchedule schedule_;
  std::optional<std::uint32_t> period_;  // nothing in the first pass
  std::optional<Hardware> hardware_;
  Clock::time_point started_;
};

}  // namespace

std::unique_ptr<Passes> make_sampler(const InstrumentTools& tools, std::span<wire::CodeCounts> counts,
                                     std::vector<const Function*> functions) {
  return std::make_unique<Sampler>(tools, counts, std::move(functions));
}

}  // namespace kprof::agent
