#pragma once

#include "agent/gpu/phases.h"
#include "agent/gpu/surfaces.h"
#include "agent/replay/window.h"

namespace kprof::agent {

// The agent's own stream, kernels and buffers in one context, which must be current for every call.
// Everything here ends with the context, so nothing is freed on destruction.
class HelperKernels : public GpuMemory {
 public:
  HelperKernels(const Driver& driver, const wire::Device& device, Surfaces& surfaces, Phases& phases);

  // Loads the kernels on first use, which every other call relies on. Throws DriverError.
  void load();
  CUstream stream() const { return stream_; }
  std::uint64_t launches() const { return launches_; }

  // False if the GPU has no room for the buffer.
  bool reserve_flush_buffer();
  void release_flush_buffer();
  std::uint64_t flush_buffer_bytes() const { return flush_buffer_ != 0 ? flush_size_ : 0; }
  void flush_caches();
  static constexpr std::uint32_t kKernelsInFlush = 2;
  void synchronize();

  std::uint64_t sm_clock_hz();
  // Has the driver set up the device heap. A checkpoint from before that holds a heap in which malloc fails.
  void start_heap();

  // As Work::copy_ahead, for a stream of the application's. Until that has got there, only the guard's end
  // and calls that take no idle GPU may follow.
  Guard transfer_in(CUstream stream, std::span<const Transfer> transfers);

  std::vector<Hash> transfer(std::span<const Transfer> transfers) override;
  std::vector<Address> lowest_pointers(std::span<const Range> haystack,
                                       std::span<const Range> targets) override;
  bool can_use(Address address) override;
  std::uint64_t spare_device_bytes() override;
  Address allocate(Place place, std::uint64_t size) override;
  void release(Place place, Address address) noexcept override;
  void read_into_mirrors() override { surfaces_.read_into_mirrors(stream_); }
  void write_from_mirrors() override { surfaces_.write_from_mirrors(stream_); }

  // Device memory left for what the driver allocates unasked: code, local memory, graphs, counters.
  static constexpr std::uint64_t kHeadroom = std::uint64_t{1} << 30;

 private:
  struct Mailbox;

  template <class... Arguments>
  void launch(CUstream stream, CUfunction kernel, unsigned blocks, unsigned threads, Arguments... arguments);
  void copy(Address to, Address from, std::uint64_t size);

  const Driver& driver_;
  Surfaces& surfaces_;
  Phases& phases_;
  unsigned resident_blocks_;
  std::uint64_t flush_size_;

  std::uint64_t launches_ = 0;
  CUstream stream_ = nullptr;
  CUfunction transfer_ = nullptr;
  CUfunction find_pointers_ = nullptr;
  CUfunction flush_ = nullptr;
  CUfunction discard_ = nullptr;
  CUfunction clock_ = nullptr;
  CUevent transfer_begun_ = nullptr;
  CUevent transfer_ended_ = nullptr;
  bool heap_started_ = false;
  Mailbox* mailbox_ = nullptr;
  Address target_table_ = 0;
  Address flush_buffer_ = 0;
};

}  // namespace kprof::agent
