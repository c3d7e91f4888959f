#include "model/analysis/occupancy_curves.h"

#include <cuda.h>

#include <algorithm>

#include "model/analysis/occupancy.h"

namespace kprof::analysis {
namespace {

constexpr std::uint32_t kMostRegisters = 255;
constexpr std::uint32_t kMostThreads = 1024;
constexpr std::uint32_t kMostSharedBytes = 1 << 20;

template <class Vary>
OccupancyCurve trace(const wire::Device& device, wire::Launch launch, OccupancyCurve curve,
                     std::uint32_t first, std::uint32_t step, std::uint32_t last, const Vary& vary) {
  for (std::uint32_t amount = first; amount <= last; amount += step) {
    vary(launch, amount);
    const std::optional<Occupancy> found = occupancy(device, launch);
    const double percent = found ? 100.0 * found->blocks * found->warps_per_block / found->max_warps : 0;
    if (curve.points.empty() || curve.points.back().second != percent || amount + step > last) {
      curve.points.emplace_back(amount, percent);
    }
  }
  return curve;
}

}  // namespace

std::vector<OccupancyCurve> occupancy_curves(
    const std::function<std::optional<double>(const std::string&)>& value_of) {
  const auto whole = [&](const std::string& name) {
    return static_cast<int>(std::clamp(value_of(name).value_or(-1), -1.0, 1e9));
  };
  const std::pair<const char*, int> attributes[] = {
#include "device_attributes.inc"
  };
  wire::Device device{.attributes = std::vector<std::int32_t>(CU_DEVICE_ATTRIBUTE_MAX, -1)};
  for (const auto& [name, which] : attributes) {
    device.attributes.at(which) =
        std::max(device.attributes.at(which), whole(std::string("device__attribute_") + name));
  }
  const auto count = [&](const char* name) { return static_cast<std::uint32_t>(std::max(whole(name), 0)); };
  const wire::Launch launch{.block = {count("launch__block_size"), 1, 1},
                            .registers_per_thread = count("launch__registers_per_thread"),
                            .dynamic_shared_bytes = count("launch__shared_mem_per_block_static") +
                                                    count("launch__shared_mem_per_block_dynamic")};
  if (!occupancy(device, launch)) return {};
  const std::uint32_t most_shared =
      std::min(count("device__attribute_max_shared_memory_per_block_optin"), kMostSharedBytes);
  return {
      trace(device, launch, {"Threads per block", static_cast<double>(launch.block[0])}, 32, 32, kMostThreads,
            [](wire::Launch& varied, std::uint32_t threads) { varied.block[0] = threads; }),
      trace(device, launch, {"Registers per thread", static_cast<double>(launch.registers_per_thread)}, 1, 1,
            kMostRegisters,
            [](wire::Launch& varied, std::uint32_t registers) { varied.registers_per_thread = registers; }),
      trace(device, launch, {"Shared memory per block (KiB)", launch.dynamic_shared_bytes / 1024.0}, 0, 1,
            most_shared / 1024, [](wire::Launch& varied, std::uint32_t kibibytes) {
              varied.dynamic_shared_bytes = kibibytes * 1024;
            })};
}

}  // namespace kprof::analysis
