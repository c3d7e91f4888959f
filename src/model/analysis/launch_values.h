#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/wire/records.h"
#include "model/analysis/occupancy.h"
#include "model/analysis/value.h"

namespace kprof::analysis {

// What is known about a launch without any counter.
struct LaunchFacts {
  LaunchFacts(const wire::Device& its_device, const wire::Launch& its_launch);

  const wire::Device& device;
  const wire::Launch& launch;
  std::optional<Occupancy> calculated;
  std::optional<int> resident_blocks;
};

struct LaunchValue {
  enum class Type { integer, real, text };
  std::string unit;
  std::string description;
  std::function<Value(const LaunchFacts&)> read;  // empty for a value of ncu's that kprof does not record
  Type type = Type::integer;
};

// Names kprof's own values, which ncu does not have.
inline constexpr const char* kOwnValuePrefix = "kprof__";

// ncu's launch__*, device__attribute_* and theoretical occupancy names, and kprof's own.
const std::map<std::string, LaunchValue>& launch_values();

}  // namespace kprof::analysis
