#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>

#include <chrono>

#include "common/base/error.h"
#include "common/base/shared_library.h"
#include "common/wire/records.h"

namespace kprof::agent {

struct CannotSample : Fault {
  CannotSample(const std::string& function, CUptiResult its_result)
      : Fault(function + " gave error " + std::to_string(its_result)), result(its_result) {}
  CUptiResult result;
};

// One GPU's counters, read at short intervals while its kernels run undisturbed. For one thread at a time.
// Throws CannotSample, or Fault if the library lacks a function.
class PmSampling {
 public:
  static constexpr std::chrono::nanoseconds kInterval{5000};

  // "GH100"
  static std::string chip_of(const SharedLibrary& cupti, int device);

  PmSampling(const SharedLibrary& cupti, const wire::Device& device, const wire::SamplingPlan& plan);
  PmSampling(PmSampling&&) = delete;
  ~PmSampling();

  // Samples for so long, then takes ten times as long to decode. Fills in the samples, capacities and losses.
  wire::Events burst(std::chrono::nanoseconds length);

 private:
  void open(const wire::Device& device);
  void close();
  void clear_image();
  // Returns whether the hardware holds more.
  bool decode(wire::Events& events);
  wire::Sample evaluate(std::size_t index, wire::Sample sample, const std::vector<std::string>& names) const;

  SharedLibrary cupti_;
  std::uint32_t device_;
  wire::Bytes config_;  // CUPTI keeps pointing to it
  std::vector<const char*> names_;
  std::vector<std::string> counters_;
  std::vector<std::string> capacities_;  // of each of those
  std::vector<std::size_t> places_;      // in a Sample, of each of those
  CUpti_PmSampling_Object* sampler_ = nullptr;
  CUpti_Profiler_Host_Object* host_ = nullptr;
  wire::Bytes image_;
};

}  // namespace kprof::agent
