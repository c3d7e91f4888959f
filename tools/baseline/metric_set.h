#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>
#include <vector>

struct CUpti_Profiler_Host_Object;

namespace kprof::baseline {

using Image = std::vector<std::uint8_t>;

// CUPTI's host side for some raw metrics on one GPU: how to collect them, and their values. Throws Fault.
class MetricSet {
 public:
  MetricSet(CUcontext context, std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }
  std::vector<const char*> c_names() const;
  const Image& config() const { return config_; }
  std::size_t passes() const { return passes_; }

  // In the order of the names. NaN stands for a value that was not collected.
  std::vector<double> evaluate(const Image& counters, std::size_t range) const;

 private:
  std::vector<std::string> names_;
  Image availability_;
  CUpti_Profiler_Host_Object* host_ = nullptr;  // lasts as long as the process
  Image config_;
  std::size_t passes_ = 0;
};

}  // namespace kprof::baseline
