#pragma once

#include <map>

#include "common/cuda/cupti.h"
#include "common/cuda/driver.h"
#include "common/wire/events.h"

namespace kprof::agent {

// Puts memory of the virtual memory API, for which CUPTI writes no records, into the journal. It counts as in
// use while it is mapped.
class Mappings {
 public:
  Mappings(const Driver& driver, const Cupti& cupti) : driver_(driver), cupti_(cupti) {}

  // After a cuMemMap and a cuMemUnmap that succeeded.
  void add(const CUpti_CallbackData& call, std::uint64_t time);
  void remove(const CUpti_CallbackData& call, std::uint64_t time);

 private:
  const Driver& driver_;
  const Cupti& cupti_;
  std::map<CUdeviceptr, wire::MemoryChange> live_;  // under the journal's lock
};

}  // namespace kprof::agent
