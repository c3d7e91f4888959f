#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "model/evaluate/plan.h"

namespace kprof::collect {

// The plan of one request for each kind of device, made once. Safe to use from several threads.
class Planner {
 public:
  Planner(catalog::Catalog catalog, catalog::Request request, bool only_times)
      : catalog_(std::move(catalog)), request_(std::move(request)), only_times_(only_times) {}

  const catalog::Catalog& catalog() const { return catalog_; }

  evaluate::Plan plan(const wire::Device& device) {
    const std::lock_guard lock(mutex_);
    Kind kind{device.name, device.chip, device.access, device.counter_availability};
    auto known = plans_.find(kind);
    if (known == plans_.end()) {
      const auto make = only_times_ ? evaluate::Plan::without_counters : evaluate::Plan::for_device;
      known = plans_.emplace(std::move(kind), make(catalog_, request_, device)).first;
    }
    return known->second;
  }

 private:
  using Kind = std::tuple<std::string, std::string, wire::CounterAccess, wire::Bytes>;

  catalog::Catalog catalog_;
  catalog::Request request_;
  bool only_times_;
  std::mutex mutex_;
  std::map<Kind, evaluate::Plan> plans_;
};

}  // namespace kprof::collect
