#pragma once

#include "agent/program/functions.h"
#include "common/wire/records.h"

namespace kprof::agent {

inline wire::Shape shape_of(const CUlaunchConfig& config) {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes};
}

// A launch with its arguments and attributes copied, so that it can be made again at any later time.
class KernelLaunch {
 public:
  // `parameters` and `extra` are as for cuLaunchKernel.
  KernelLaunch(std::shared_ptr<const Function> function, const CUlaunchConfig& config, void** parameters,
               void** extra);

  const Function& function() const { return *function_; }
  const wire::Bytes& arguments() const { return arguments_; }
  wire::Shape shape() const { return shape_of(config_); }
  // Why it cannot be replayed; empty if it can.
  const std::string& obstacle() const { return obstacle_; }

  // Adds every word of its arguments that may be an address, and its module's variables.
  void add_pointers(std::vector<Address>& pointers) const;
  // Those words that lie in small arguments. Large structs hold too much stale padding to be believed.
  std::vector<Address> likely_pointers() const;

  // Fills in what the report says of its shape and resources. Its context must be current.
  void describe(const Driver& driver, wire::Launch& record) const;
  void issue(const Driver& driver, CUstream stream) const;

 private:
  void copy_packed_arguments(void** extra);
  void add_words(std::size_t begin, std::size_t end, std::vector<Address>& pointers) const;

  std::shared_ptr<const Function> function_;
  CUlaunchConfig config_;
  std::vector<CUlaunchAttribute> attributes_;
  wire::Bytes arguments_;
  bool packed_;
  std::string obstacle_;
};

}  // namespace kprof::agent
