#include "agent/counters/cupti_counters.h"

#include "common/base/error.h"

namespace kprof::agent {
namespace {

constexpr std::size_t kLargestImage = std::size_t{400} << 20;
// Blackwell's. NVIDIA has said that the Profiling API will serve no later GPU.
constexpr int kLastProfilingMajor = 12;

}  // namespace

CuptiCounters::CuptiCounters(const CounterTools& tools, const wire::Plan& plan, Auditor auditor,
                             std::function<Keeping()> keeping)
    : tools_(tools), plan_(plan), auditor_(std::move(auditor)), kept_(std::move(keeping)) {}

void CuptiCounters::follow_plan(wire::CounterApi wanted) {
  close_kept();
  const bool has_profiling =
      tools_.cupti.has_profiling_api &&
      std::ranges::none_of(plan_.configs, [](const auto& config) { return config.data_prefix.empty(); }) &&
      tools_.device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) <= kLastProfilingMajor;
  const bool profiles =
      wanted == wire::CounterApi::automatic ? has_profiling : wanted == wire::CounterApi::profiling;
  api_ = profiles ? make_profiling_api(tools_) : make_range_profiler(tools_);
  most_ranges_.reset();
  audit_plan_.reset();
}

std::size_t CuptiCounters::most_ranges() {
  if (most_ranges_) return *most_ranges_;
  std::size_t largest = 1;
  for (const wire::CounterConfig& config : plan_.configs)
    largest = std::max(largest, api_->bytes_per_range(config));
  return most_ranges_.emplace(std::max<std::size_t>(kLargestImage / largest, 1));
}

std::unique_ptr<Collection> CuptiCounters::open(CounterRequest request, const wire::CounterConfig* next) {
  most_ranges();  // which cannot be found beside a session
  return kept_.collect(*api_, std::move(request), next);
}

std::unique_ptr<Collection> CuptiCounters::collect(std::uint32_t config, const Ranges& ranges) {
  return open({plan_.configs.at(config), ranges});
}

void CuptiCounters::open_early(std::size_t launches) {
  // Otherwise only a replay shows how many ranges the launches take.
  if (!can_pause() || !CounterLock(tools_.device.identity, std::chrono::milliseconds(0)).held()) return;
  kept_.open_early(*api_,
                   {.config = plan_.configs.front(), .ranges = Ranges::in_a_row(launches), .waits = false});
}

bool CuptiCounters::can_audit() {
  if (!audit_plan_) {
    const auto timer = tools_.phases.time(Phases::set_up);
    audit_plan_ = auditor_.plan({tools_.device.ordinal});
  }
  return !audit_plan_->configs.empty();
}

std::vector<wire::Traffic> CuptiCounters::audit(std::uint32_t config, const Ranges& kernels,
                                                const std::function<void(Passes&)>& run) {
  const wire::CounterConfig& own = audit_plan_.value().configs.at(config);
  // The same kernels are measured next. Only a session that can pause takes another config.
  const wire::CounterConfig& next = plan_.configs.front();
  const bool serves_next = can_pause() && kernels.count() <= most_ranges() &&
                           api_->bytes_per_range(next) > api_->bytes_per_range(own);
  const std::unique_ptr<Collection> collection = open({own, kernels}, serves_next ? &next : nullptr);
  run(*collection);
  const auto timer = tools_.phases.time(Phases::decode);
  wire::AuditResult result = auditor_.read(
      {tools_.device.ordinal, config, kernels.places.size(), collection->take_image(), kernels.on_wire()});
  if (result.kernels.size() != kernels.places.size()) throw Fault(result.failure);
  return std::move(result.kernels);
}

std::unique_ptr<Collection> CuptiCounters::continue_collecting(wire::Turn turn, const Ranges& ranges) {
  return open({plan_.configs.at(turn.config), ranges, turn.pass, std::move(turn.image)});
}

}  // namespace kprof::agent
