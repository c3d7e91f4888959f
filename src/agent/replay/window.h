#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/memory/snapshot.h"
#include "common/wire/records.h"

namespace kprof::agent {

// Equal for two calls only if the GPU runs them in order.
using StreamKey = std::uint64_t;

// Numbers the application's GPU work in the order it was issued.
using Ticket = std::uint64_t;

// Undoes something when destroyed.
using Guard = std::shared_ptr<void>;

struct Operation {
  std::function<void()> issue;           // does it again, after all operations issued before
  std::optional<wire::LaunchId> launch;  // set for a launch to measure
  bool is_kernel = launch.has_value();
  // For a copy to or from pinned memory, which `issue` leaves untouched: the copy itself, for when
  // that memory is rewound.
  std::function<void()> copy_with_host;
  bool is_whole = false;  // a graph, which `issue` launches and waits for: it gets a window of its own
  // A memset or a copy within the GPU, for which the driver may launch kernels of its own.
  bool moves_memory = false;
};

// What is known of work's use of pinned and managed memory.
enum class HostUse : std::uint8_t {
  unseen,
  suspected,  // it has pointers to pinned memory, and is audited before its call returns
  acquitted,  // it has such pointers, which it did not follow when it was suspected
  known,
};

// All that some work can write, apart from pinned and managed memory; nothing if that is not known. Empty
// for work that only deals with the host, and so may wait for it.
using Written = std::optional<Range>;

// What one CUDA call does on the GPU: a launch, a memset, a copy or a whole graph.
struct Work {
  StreamKey stream = 0;
  std::vector<Operation> operations;
  std::vector<Address> pointers;  // every word it is given that may be an address
  std::uint32_t kernel = 0;       // identifies work that behaves alike
  bool prints = false;
  bool uses_host_memory = false;   // in a memset or copy that is repeated, which no audit sees
  bool uses_hidden_state = false;  // such as the device heap, which no snapshot holds
  bool calls_host = false;         // a function of the application's runs midway, and is not repeated
  bool flags_differences = false;  // it writes pinned memory only on finding one, as XLA's checks do
  bool is_borrowed = false;        // it can be repeated only until its call returns

  // The host feeds it or reads from it midway, or its parts may run side by side: it gets a segment of its
  // own.
  bool isolated = false;
  // For isolated work. Runs on an idle GPU just before the real run, to keep what the host feeds it.
  std::function<void()> keep_inputs;
  // For isolated work. Runs the operations under a watchdog; false if one waits for a later one.
  std::function<bool()> rehearse;

  // Set if all unfinished work is in its stream. Has that stream make the transfers next, without waiting;
  // null if it cannot. Once the guard has gone, they have ended or will do nothing.
  std::function<Guard(std::span<const Transfer>)> copy_ahead;

  bool copies_with_host() const {
    return std::ranges::any_of(operations,
                               [](const Operation& one) { return one.copy_with_host != nullptr; });
  }

  bool is_under_suspicion() const { return host_use == HostUse::suspected || host_use == HostUse::acquitted; }

  // The recorder fills these in.
  Ticket ticket = 0;
  HostUse host_use = HostUse::unseen;
  std::optional<Snapshot::Checkpoint> host_state;    // of the watched host memory as its real run began
  std::optional<Snapshot::Checkpoint> device_state;  // the same, if it is to be audited by itself
};

// Work that ran with nothing else touching memory, from a checkpoint on.
struct Segment {
  Snapshot::Checkpoint start = 0;
  std::vector<Work> works;
  bool follows_on = false;  // from the segment before, whose works alone have changed memory since its start
};

using Window = std::vector<Segment>;

// Thrown when launches cannot be measured. The application goes on unharmed.
struct Refusal {
  wire::SkipReason reason;
  std::string detail;
  std::uint64_t bytes = 0;
};

using RecordSink = std::function<void(const wire::Record&)>;

std::vector<wire::LaunchId> launches_of(std::span<const Work> works);
std::vector<wire::LaunchId> launches_of(const Window& window);

template <class Predicate>
bool any_work(const Window& window, Predicate predicate) {
  return std::ranges::any_of(
      window, [&](const Segment& segment) { return std::ranges::any_of(segment.works, predicate); });
}

// Does nothing for an empty list.
void report_skipped(const RecordSink& report, std::vector<wire::LaunchId> launches, const Refusal& why);

// The exception being handled, as the reason it gives a launch. Rethrows any that is no such reason.
Refusal current_refusal();

}  // namespace kprof::agent
