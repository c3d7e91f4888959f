#pragma once

#include <map>

#include "model/evaluate/plan.h"

namespace kprof::collect {

// Plans and reads one process's audits, which show the kernels that use memory outside their GPU.
class Auditor {
 public:
  explicit Auditor(const catalog::Catalog& catalog) : catalog_(catalog) {}

  void add(const wire::Device& device) { devices_[device.ordinal] = {device}; }
  // Both throw wire::Malformed for a device that they have not been told of.
  wire::Plan plan(const wire::AuditQuery& query);
  wire::AuditResult read(wire::Audit audit);

 private:
  struct Known {
    wire::Device device;
    std::vector<evaluate::Plan> plans;  // one for each config
  };

  Known& find(std::int32_t device);

  const catalog::Catalog& catalog_;
  std::map<std::int32_t, Known> devices_;
};

}  // namespace kprof::collect
