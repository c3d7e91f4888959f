#pragma once

// A GPU made of host memory, for driving the window logic. It fails the test when it is used against the
// contracts of Gpu, GpuMemory and Collection.

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "agent/replay/gpu.h"
#include "common/base/error.h"

namespace kprof::agent {

class FakeMemory {
 public:
  Address allocate(std::uint64_t size) {
    const Address address = next_;
    next_ += (size + 255) / 256 * 256 + 256;
    allocations_[address].assign(size, '\0');
    return address;
  }
  void free(Address address) { EXPECT_EQ(allocations_.erase(address), 1U); }

  void restore_from(const FakeMemory& saved) {
    for (const auto& [address, bytes] : saved.allocations_) allocations_.at(address) = bytes;
  }

  std::span<char> at(Address address, std::uint64_t size) {
    const auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin()) throw std::out_of_range("address below every allocation");
    auto& [begin, bytes] = *std::prev(after);
    if (address + size > begin + bytes.size()) throw std::out_of_range("access outside an allocation");
    return {bytes.data() + (address - begin), size};
  }
  std::string_view view(Range range) { return {at(range.begin, range.size()).data(), range.size()}; }
  std::uint64_t load(Address address) {
    std::uint64_t word = 0;
    std::memcpy(&word, at(address, 8).data(), 8);
    return word;
  }
  void store(Address address, std::uint64_t word) { std::memcpy(at(address, 8).data(), &word, 8); }

 private:
  std::map<Address, std::string> allocations_;
  Address next_ = Address{1} << 40;
};

class FakeGpu : public Gpu, public GpuMemory, public Counters {
 public:
  FakeMemory memory;
  std::uint64_t spare = 1 << 30;
  std::uint32_t configs = 1;
  std::uint32_t passes = 2;
  std::set<Ticket> running;
  bool threads_parked = true;
  bool faulted = false;
  bool pauses = true;
  std::size_t image_ranges = SIZE_MAX;
  // Says whether the next step of a collection, or the next allocation, fails.
  std::function<bool()> fails = [] { return false; };

  bool measuring = false;
  bool flushed = false;
  int muted = 0;
  int long_waits = 0;
  std::uint64_t bytes_copied = 0;
  std::uint64_t bytes_hashed = 0;
  std::uint64_t replayed_kernels = 0;
  std::uint64_t host_bytes = 0;
  std::uint64_t most_host_bytes = 0;
  std::size_t ranges = 0;  // in this pass
  std::vector<Range> unwritable;

  bool wait_idle(Patience patience) override {
    if (faulted) throw Refusal{wire::SkipReason::gpu_fault};
    if (!running.empty() && patience != Patience::glance) ++long_waits;
    return running.empty();
  }
  bool wait_for(Ticket ticket, Patience patience) override {
    return (!faulted && has_finished(ticket)) || wait_idle(patience);
  }
  bool has_finished(Ticket ticket) override { return !running.contains(ticket); }
  ParkedCheck require_parked_threads() override {
    const auto require = [this] {
      if (!threads_parked) throw Refusal{wire::SkipReason::host_thread_active};
    };
    require();
    return require;
  }
  ParkedCheck time_threads() override {
    return [] {};
  }
  HostAccess host_access() const override { return {}; }
  Rewind save_everything() override {
    return [this, saved = memory] { memory.restore_from(saved); };
  }
  void prepare_replay() override {}
  void flush_caches() override {
    EXPECT_FALSE(measuring);
    flushed = true;
    ++own_kernels_;
  }
  Guard mute_output() override {
    ++muted;
    return {nullptr, [this](void* /*nothing*/) { --muted; }};
  }
  std::uint64_t sm_clock_hz() override { return 1; }
  std::uint64_t own_kernels() const override { return own_kernels_; }

  std::vector<Hash> transfer(std::span<const Transfer> transfers) override {
    std::vector<Hash> hashes;
    transfers_ += transfers.size();
    own_kernels_ += transfers.empty() ? 0 : 1;
    for (const auto& [from, to, size] : transfers) {
      const std::string_view bytes = read(Range::at(from, size));
      bytes_hashed += size;
      hashes.push_back(std::hash<std::string_view>{}(bytes));
      if (to == 0) continue;
      for (const Range& forbidden : unwritable)
        EXPECT_TRUE(forbidden.clipped_to(Range::at(to, size)).empty());
      bytes.copy(memory.at(to, size).data(), size);
      bytes_copied += size;
    }
    return hashes;
  }
  std::vector<Address> lowest_pointers(std::span<const Range> haystack,
                                       std::span<const Range> targets) override {
    std::vector<Address> lowest(targets.size());
    for (const Range& range : haystack) {
      read(range);
      for (Address at = range.begin; at + 8 <= range.end; at += 8) {
        const Address word = memory.load(at);
        const auto target = std::partition_point(targets.begin(), targets.end(),
                                                 [&](Range other) { return other.end <= word; });
        if (target == targets.end() || !target->contains(word)) continue;
        Address& found = lowest[target - targets.begin()];
        found = found == 0 ? word : std::min(found, word);
      }
    }
    return lowest;
  }
  bool can_use(Address /*address*/) override { return true; }
  std::uint64_t spare_device_bytes() override { return spare; }
  Address allocate(Place place, std::uint64_t size) override {
    if (fails() || (place == Place::device && size > spare)) return 0;
    if (place == Place::device) spare -= size;
    if (place == Place::host) most_host_bytes = std::max(most_host_bytes, host_bytes += size);
    const Address address = memory.allocate(size);
    slabs_[address] = size;
    return address;
  }
  void release(Place place, Address address) noexcept override {
    if (place == Place::device) spare += slabs_[address];
    if (place == Place::host) host_bytes -= slabs_[address];
    memory.free(address);
  }

  std::uint32_t config_count() const override { return configs; }
  bool can_pause() const override { return pauses; }
  std::size_t most_ranges() override { return image_ranges; }
  std::unique_ptr<Collection> collect(std::uint32_t /*config*/, const Ranges& wanted) override {
    // The least that can be measured is one launch and its flush.
    EXPECT_LE(wanted.count(), std::max<std::size_t>(image_ranges, wanted.places.size() == 1 ? 2 : 0));
    return std::make_unique<FakeCollection>(*this, wanted.places);
  }
  // The stand-in driver's tests cover audits.
  bool can_audit() override { return false; }
  std::vector<wire::Traffic> audit(std::uint32_t /*config*/, const Ranges& /*kernels*/,
                                   const std::function<void(Passes&)>& /*run*/) override {
    throw Fault("there are no such counters");
  }

 private:
  class FakeCollection : public Collection {
   public:
    FakeCollection(FakeGpu& gpu, std::vector<std::uint32_t> places) : gpu_(gpu), places_(std::move(places)) {
      may_fail();
    }
    ~FakeCollection() override { gpu_.measuring = false; }

    void begin_pass() override {
      gpu_.ranges = gpu_.transfers_ = 0;
      first_kernel_.reset();
    }
    void expect_flush() override { start(); }
    void resume() override {
      gpu_.measuring = true;
      const std::uint64_t first = start();
      EXPECT_EQ(places_.at(gpu_.ranges), gpu_.pauses ? gpu_.ranges : kernels() - first);
      if (passes_ == 0) transfers_before_.push_back(gpu_.transfers_);
      EXPECT_EQ(gpu_.transfers_, transfers_before_.at(gpu_.ranges))
          << "CUPTI would take it for another launch";
    }
    void pause() override {
      gpu_.measuring = false;
      may_fail();
    }
    bool end_pass() override {
      may_fail();
      EXPECT_EQ(gpu_.ranges, places_.size());
      return ++passes_ < gpu_.passes;
    }
    wire::Bytes take_image() override { return {1}; }

   private:
    std::uint64_t kernels() const { return gpu_.own_kernels_ + gpu_.replayed_kernels; }
    std::uint64_t start() { return first_kernel_.emplace(first_kernel_.value_or(kernels())); }
    void may_fail() {
      if (gpu_.fails()) throw Fault("injected");
    }

    FakeGpu& gpu_;
    std::vector<std::uint32_t> places_;
    std::optional<std::uint64_t> first_kernel_;
    std::uint32_t passes_ = 0;
    std::vector<std::size_t> transfers_before_;  // each launch, in the first pass
  };

  std::string_view read(Range range) {
    EXPECT_TRUE(running.empty()) << "memory was touched while the application's work ran";
    EXPECT_FALSE(measuring) << "the agent's own kernel was measured";
    return memory.view(range);
  }

  std::map<Address, std::uint64_t> slabs_;
  std::uint64_t own_kernels_ = 0;
  std::size_t transfers_ = 0;  // in this pass
};

}  // namespace kprof::agent
