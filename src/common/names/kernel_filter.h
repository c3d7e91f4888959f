#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/names/kernel_name.h"

namespace kprof::names {

enum class NameBase { function, demangled, mangled };

// The kernels that --kernel-name selects. Safe to use from several threads.
class KernelFilter {
 public:
  KernelFilter() = default;
  // Each is a whole name, or regex:PATTERN found anywhere in it. Throws UserError for a bad pattern.
  KernelFilter(std::vector<std::string> wanted, NameBase base);

  // With nothing wanted, every kernel is selected.
  bool selects(const KernelName& kernel) const;
  const std::vector<std::string>& wanted() const { return wanted_; }
  NameBase base() const { return base_; }
  // The form of the name that is compared.
  const std::string& compared(const KernelName& kernel) const;

 private:
  std::vector<std::string> wanted_;
  NameBase base_ = NameBase::function;
  std::vector<std::function<bool(const std::string&)>> tests_;
};

struct Mismatch {
  std::string cause;
  std::string way_out;
};

// Says that none of the kernels `seen` passed the filter, and which come closest.
Mismatch explain_mismatch(const KernelFilter& filter, const std::vector<KernelName>& seen);

}  // namespace kprof::names
