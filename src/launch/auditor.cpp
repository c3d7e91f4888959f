#include "launch/auditor.h"

#include <cuda.h>

#include <algorithm>

#include "wire/codec.h"

namespace kprof::launch {
namespace {

// What the SMs ask of L2. The counters' own traffic comes from other units, so one stray byte shows.
const catalog::Request kTraffic{.metrics = {"lts__t_sectors_srcunit_tex_aperture_sysmem.sum",
                                            "lts__t_sectors_srcunit_tex_aperture_sysmem_op_read.sum",
                                            "lts__t_sectors_srcunit_tex_aperture_peer.sum",
                                            "lts__t_sectors_srcunit_tex_aperture_peer_op_read.sum"}};

wire::Traffic traffic_of(const catalog::Layout& layout, const std::vector<analysis::Value>& values) {
  const auto sectors = [&](std::size_t row) {
    const analysis::Value& value = values[layout.sections.back().rows.at(row).metric];
    if (const auto* absent = std::get_if<analysis::Absent>(&value)) throw Fault(absent->reason);
    return std::get<double>(value);
  };
  return {sectors(0) > 0, sectors(0) > sectors(1), sectors(2) > 0, sectors(2) > sectors(3)};
}

}  // namespace

Auditor::Known& Auditor::find(std::int32_t device) {
  if (!devices_.contains(device)) throw wire::Malformed("an audit names an unknown device");
  Known& known = devices_[device];
  if (!known.plan) known.plan = evaluate::Plan::for_device(catalog_, kTraffic, known.device);
  return known;
}

wire::Plan Auditor::plan(const wire::AuditQuery& query) {
  const auto& [device, plan] = find(query.device);
  // All of an integrated GPU's memory is the host's.
  const bool is_usable = device.attributes.at(CU_DEVICE_ATTRIBUTE_INTEGRATED) == 0 &&
                         plan->configs().configs.size() == 1 &&
                         std::ranges::all_of(plan->layout().metrics, &catalog::MetricInfo::supported);
  return is_usable ? plan->configs() : wire::Plan{};
}

wire::AuditResult Auditor::read(wire::Audit audit) {
  const auto& [device, plan] = find(audit.device);
  wire::AuditResult result;
  try {
    if (audit.kernels > audit.image.size()) throw Fault("the counter image is damaged");
    const wire::Counters counters{.launches = std::vector<wire::LaunchId>(audit.kernels),
                                  .image = std::move(audit.image)};
    for (evaluate::Readings& readings : plan->read(counters)) {
      result.kernels.push_back(
          traffic_of(plan->layout(), plan->values(device, {}, {.readings = {std::move(readings)}})));
    }
  } catch (const Fault& fault) {
    result = {.failure = std::string("while looking for uses of host memory: ") + fault.what()};
  }
  return result;
}

}  // namespace kprof::launch
