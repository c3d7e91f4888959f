#pragma once

// What the stand-in CUPTI sees of the stand-in driver.

#include <cupti.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace standin {

// What one run of a kernel did.
struct Tally {
  std::uint64_t blocks = 0;
  std::uint64_t instructions = 0;
  std::uint64_t host_reads = 0;  // of pinned, registered or pageable memory: managed memory migrates
  std::uint64_t host_writes = 0;
  std::uint64_t preemptions = 0;
  std::uint64_t persisting_bytes = 0;  // of its access policy window
  bool spares_sms = false;             // it ran in a green context

  void operator+=(const Tally& more) {
    blocks += more.blocks;
    instructions += more.instructions;
    host_reads += more.host_reads;
    host_writes += more.host_writes;
    preemptions += more.preemptions;
    persisting_bytes += more.persisting_bytes;
    spares_sms = spares_sms || more.spares_sms;
  }
};

// A kernel, copy or memset that has ended.
struct Finished {
  CUpti_ActivityKind kind = CUPTI_ACTIVITY_KIND_INVALID;
  std::uint32_t call = 0;
  std::uint32_t stream = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bytes = 0;
  const char* kernel = nullptr;
  const std::string* cubin = nullptr;
  unsigned threads = 0;
  Tally tally;
  std::uint64_t node = 0;          // of a graph that was launched
  bool is_drivers_kernel = false;  // a memset, or a copy within the GPU
};

struct Tap {
  std::function<void(CUpti_CallbackDomain, CUpti_CallbackId, const void*)> callback;
  std::function<void(const Finished&)> finished;  // on the stream's thread
  std::function<void(const Finished&)> began;     // the same, of a kernel that has no end yet
  std::atomic<bool> serialize = false;            // a launch returns only once its kernel has ended
  std::function<void()> context_ended;
};

Tap& tap();
// As CUPTI numbers them.
std::uint64_t number_of_node(CUgraphNode node);
// The clock of all work and samples.
inline std::uint64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }
// $STANDIN_<name>
std::uint64_t setting(const char* name, std::uint64_t otherwise);

}  // namespace standin
