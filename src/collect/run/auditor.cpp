#include "collect/run/auditor.h"

#include <cuda.h>

#include <algorithm>

#include "common/wire/codec.h"

namespace kprof::collect {
namespace {

// What the SMs ask of L2. The counters' own traffic comes from other units, so one stray byte shows.
catalog::Request traffic_counters(bool with_preemption) {
  catalog::Request request{.metrics = {"lts__t_sectors_srcunit_tex_aperture_sysmem.sum",
                                       "lts__t_sectors_srcunit_tex_aperture_sysmem_op_read.sum",
                                       "lts__t_sectors_srcunit_tex_aperture_peer.sum",
                                       "lts__t_sectors_srcunit_tex_aperture_peer_op_read.sum"}};
  // With any counter of an SM, a launch takes 17 times as long.
  if (with_preemption) request.metrics.emplace_back("sm__ctas_restored.sum");
  return request;
}

bool is_usable(const evaluate::Plan& plan) {
  return plan.configs().configs.size() == 1 &&
         std::ranges::all_of(plan.layout().metrics, &catalog::MetricInfo::supported);
}

wire::Traffic traffic_of(const catalog::Layout& layout, const std::vector<analysis::Value>& values) {
  const std::vector<catalog::Row>& rows = layout.sections.back().rows;
  const auto count = [&](std::size_t row) {
    const analysis::Value& value = values[rows.at(row).metric];
    if (const auto* absent = std::get_if<analysis::Absent>(&value)) throw Fault(absent->reason);
    return std::get<double>(value);
  };
  return {count(0) > 0, count(0) > count(1), count(2) > 0, count(2) > count(3),
          rows.size() > 4 && count(4) > 0};
}

}  // namespace

Auditor::Known& Auditor::find(std::int32_t device) {
  if (!devices_.contains(device)) throw wire::Malformed("an audit names an unknown device");
  return devices_[device];
}

wire::Plan Auditor::plan(const wire::AuditQuery& query) {
  const wire::Device& device = find(query.device).device;
  std::vector<evaluate::Plan>& plans = find(query.device).plans;
  // All of an integrated GPU's memory is the host's.
  if (device.attributes.at(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0) return {};
  const auto make = [&](bool with_preemption) {
    return evaluate::Plan::for_device(catalog_, traffic_counters(with_preemption), device);
  };
  plans = {make(false), make(true)};
  if (!std::ranges::all_of(plans, is_usable)) return {};
  return {{plans[0].configs().configs[0], plans[1].configs().configs[0]}};
}

wire::AuditResult Auditor::read(wire::Audit audit) {
  const auto& [device, plans] = find(audit.device);
  if (audit.config >= plans.size() || audit.kernels > audit.image.size())
    throw wire::Malformed("an audit does not fit its plan");
  const evaluate::Plan& plan = plans[audit.config];
  wire::AuditResult result;
  try {
    const wire::Counters counters{.launches = std::vector<wire::LaunchId>(audit.kernels),
                                  .image = std::move(audit.image),
                                  .ranges = std::move(audit.ranges)};
    for (evaluate::Readings& readings : plan.read(counters)) {
      result.kernels.push_back(
          traffic_of(plan.layout(), plan.values(device, {}, {.readings = {std::move(readings)}})));
    }
  } catch (const Fault& fault) {
    result = {.failure = std::string("while looking for uses of host memory: ") + fault.what()};
  }
  return result;
}

}  // namespace kprof::collect
