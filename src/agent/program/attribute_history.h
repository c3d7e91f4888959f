#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/cuda/driver.h"

namespace kprof::agent {

// The earlier values of kernels' attributes, so that a window can outlast a change of one.
class AttributeHistory {
 public:
  using Moment = std::uint64_t;

  // How the application sets them. One that is set for a CUfunction hides that of its CUkernel for good.
  struct Way {
    void* handle = nullptr;
    std::optional<CUdevice> device;  // set for cuKernelSetAttribute

    bool operator==(const Way&) const = default;
  };

  explicit AttributeHistory(const Driver& driver) : driver_(driver) {}

  Moment now() const { return forgotten_ + changes_.size(); }
  // Call before the attribute changes from `earlier`. False if that could not be undone.
  bool add(CUfunction function, CUfunction_attribute attribute, int earlier, Way way);
  void forget();

  // Calls `launch` with the function's attributes as they were then. Throws DriverError.
  void as_of(Moment moment, CUfunction function, const std::function<void()>& launch) const;

 private:
  struct Change {
    CUfunction function;
    int earlier;
    Way way;
  };

  CUresult set(const Change& change, int value) const;

  const Driver& driver_;
  std::vector<Change> changes_;
  Moment forgotten_ = 0;
};

}  // namespace kprof::agent
