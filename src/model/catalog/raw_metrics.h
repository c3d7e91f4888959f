#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kprof::catalog {

struct RawMetric {
  std::string unit;
  std::string description;
  std::string reason;    // why it exists but cannot be had
  bool counter = false;  // collected by CUPTI, not known from the launch
  bool integer = false;
  bool text = false;
  bool column = true;  // a name of CUPTI's or ncu's
};

// What one chip offers beneath the portable names: CUPTI's metrics, launch data and device attributes.
class RawMetrics {
 public:
  enum class Suffixes { first_level, all };

  virtual ~RawMetrics() = default;

  // By its whole name.
  virtual std::optional<RawMetric> find(const std::string& name) const = 0;
  // Names without suffixes.
  virtual std::vector<std::string> base_names() const = 0;
  // The whole names of one base name.
  virtual std::vector<std::string> whole_names(const std::string& base, Suffixes suffixes) const = 0;
  // The metrics that a throughput is the largest of; empty for anything else.
  virtual std::vector<std::string> breakdown(const std::string& name) const = 0;
  virtual bool on_another_chip(const std::string& base) const = 0;
  // What every launch reports, asked for or not.
  virtual std::vector<std::string> always_reported() const = 0;
};

// A raw name without its suffixes. Dots before the unit's name are part of it.
inline std::string base_name(const std::string& name) {
  const std::size_t unit_end = name.find("__");
  return name.substr(0, name.find('.', unit_end == std::string::npos ? 0 : unit_end));
}

}  // namespace kprof::catalog
