#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/wire/records.h"

namespace kprof::collect {

// What a launch has in common with its repetition in another run.
struct Signature {
  std::string kernel;  // mangled
  std::int32_t device = 0;
  wire::Dim3 grid{};
  wire::Dim3 block{};
  wire::Dim3 cluster{};
  std::uint32_t dynamic_shared_bytes = 0;
  auto operator<=>(const Signature&) const = default;
};

// One process's launches in one run, in order.
class LaunchLog {
 public:
  struct Entry {
    const Signature* signature;
    std::int32_t thread;
    std::uint32_t stream;
  };

  LaunchLog() = default;
  LaunchLog(LaunchLog&&) = delete;

  // Returns the launch's position.
  std::size_t add(const std::string& kernel, const wire::Launch& launch);
  const std::vector<Entry>& entries() const { return entries_; }
  const std::map<Signature, std::vector<std::size_t>>& by_signature() const { return by_signature_; }

 private:
  std::vector<Entry> entries_;
  std::map<Signature, std::vector<std::size_t>> by_signature_;
};

// Pairs a later run's launches with the first run's. A launch needs its partner before it runs, so a pairing
// is a guess, which verify() confirms or rejects once the run is over.
class LaunchMatcher {
 public:
  // Both logs must outlive the matcher; `later` may still grow.
  LaunchMatcher(const LaunchLog& first, const LaunchLog& later);

  // The position in the first run of the later run's launch at `position`, if one is left for it.
  std::optional<std::size_t> guess(std::size_t position);

  struct Pairing {
    std::map<std::size_t, std::string> rejected;  // the first run's launches with no sure partner, and why
    std::string difference;                       // where the runs first differ; empty if they do not
  };
  // A pair holds if both runs have as many launches of its signature, and it joins the same one in order of
  // the same thread in order. `run` counts from 1.
  Pairing verify(int run) const;

 private:
  std::string first_difference(int run) const;

  const LaunchLog& first_;
  const LaunchLog& later_;
  std::map<Signature, std::map<std::uint32_t, std::deque<std::size_t>>> unpaired_;  // in queues
  std::map<std::size_t, std::size_t> partner_;                                      // first run's -> later's
};

}  // namespace kprof::collect
