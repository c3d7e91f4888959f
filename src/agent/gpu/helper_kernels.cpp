#include "agent/gpu/helper_kernels.h"

#include <array>
#include <atomic>
#include <thread>
#include <utility>

#include "agent/gpu/device_code.h"

namespace kprof::agent {
namespace {

constexpr unsigned kThreads = 512;
constexpr std::size_t kBatch = kTransfersAtOnce;
// For thread blocks that have begun.
constexpr std::chrono::seconds kLongestTransfer{2};
constexpr Address kNoPointer = ~Address{0};

Address address_of(const void* mapped) { return reinterpret_cast<Address>(mapped); }

}  // namespace

// Pinned memory that the kernels read their jobs from and write their answers to.
struct HelperKernels::Mailbox {
  std::array<Transfer, kBatch> transfers;
  std::array<Range, kBatch> targets;
  std::array<std::uint64_t, kBatch> answers;
};

HelperKernels::HelperKernels(const Driver& driver, const wire::Device& device, Surfaces& surfaces,
                             Phases& phases)
    : driver_(driver),
      surfaces_(surfaces),
      phases_(phases),
      resident_blocks_(4 * device.attributes[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT]),
      flush_size_(std::uint64_t{5} * device.attributes[CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE] / 2) {}

void HelperKernels::load() {
  if (clock_ != nullptr) return;
  const auto timer = phases_.time(Phases::set_up);
  const char* action = "setting up kprof's kernels";
  if (stream_ == nullptr) driver_.check(driver_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), action);
  if (mailbox_ == nullptr) {
    void* pinned = nullptr;
    driver_.check(driver_.cuMemHostAlloc(&pinned, sizeof(Mailbox), CU_MEMHOSTALLOC_DEVICEMAP), action);
    mailbox_ = static_cast<Mailbox*>(pinned);
  }
  if (target_table_ == 0)
    target_table_ = allocate(Place::device, sizeof(Mailbox::targets) + sizeof(Mailbox::answers));
  if (target_table_ == 0) driver_.check(CUDA_ERROR_OUT_OF_MEMORY, action);
  CUmodule module = load_kernels(driver_);
  for (const auto& [function, name] : {std::pair{&transfer_, "kprof_transfer"},
                                       {&find_pointers_, "kprof_find_pointers"},
                                       {&flush_, "kprof_flush"},
                                       {&discard_, "kprof_discard"},
                                       {&clock_, "kprof_clock"}}) {
    driver_.check(driver_.cuModuleGetFunction(function, module, name), action);
  }
}

template <class... Arguments>
void HelperKernels::launch(CUstream stream, CUfunction kernel, unsigned blocks, unsigned threads,
                           Arguments... arguments) {
  std::array<void*, sizeof...(arguments)> pointers{&arguments...};
  ++launches_;
  driver_.check(
      driver_.cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, pointers.data(), nullptr),
      "launching one of kprof's kernels");
}

void HelperKernels::copy(Address to, Address from, std::uint64_t size) {
  driver_.check(driver_.cuMemcpyAsync(to, from, size, stream_), "copying a table");
}

void HelperKernels::synchronize() { driver_.check(driver_.cuStreamSynchronize(stream_), "replaying"); }

bool HelperKernels::reserve_flush_buffer() {
  if (flush_buffer_ == 0) flush_buffer_ = allocate(Place::device, flush_size_);
  return flush_buffer_ != 0;
}

void HelperKernels::release_flush_buffer() {
  if (flush_buffer_ != 0) release(Place::device, std::exchange(flush_buffer_, 0));
}

void HelperKernels::flush_caches() {
  constexpr unsigned kFlushThreads = 1024;
  const unsigned blocks = resident_blocks_ * kThreads / kFlushThreads;
  const std::uint64_t words = flush_size_ / 16;
  launch(stream_, flush_, blocks, kFlushThreads, flush_buffer_, words, Address{0});
  launch(stream_, discard_, blocks, kFlushThreads, flush_buffer_, words);
}

std::uint64_t HelperKernels::sm_clock_hz() {
  constexpr std::uint64_t kNanoseconds = 100'000;
  launch(stream_, clock_, 1, 1, kNanoseconds, mailbox_->answers.data());
  synchronize();
  const auto [cycles, nanoseconds] = std::pair(mailbox_->answers[0], mailbox_->answers[1]);
  return nanoseconds == 0 ? 0 : cycles * 1'000'000'000 / nanoseconds;
}

void HelperKernels::start_heap() {
  if (heap_started_) return;
  CUfunction kernel = nullptr;
  driver_.check(driver_.cuModuleGetFunction(&kernel, load_heap_kernel(driver_), "kprof_start_heap"),
                "setting up the device heap");
  launch(stream_, kernel, 1, 1, std::size_t{0}, Address{0});
  synchronize();
  heap_started_ = true;
}

std::vector<Hash> HelperKernels::transfer(std::span<const Transfer> transfers) {
  const auto timer = phases_.time(Phases::snapshot);
  std::vector<Hash> hashes;
  hashes.reserve(transfers.size());
  while (!transfers.empty()) {
    const std::size_t count = std::min(transfers.size(), kBatch);
    std::copy_n(transfers.begin(), count, mailbox_->transfers.begin());
    launch(stream_, transfer_, count, kThreads, mailbox_->transfers.data(), mailbox_->answers.data());
    synchronize();
    hashes.insert(hashes.end(), mailbox_->answers.data(), mailbox_->answers.data() + count);
    transfers = transfers.subspan(count);
  }
  return hashes;
}

Guard HelperKernels::transfer_in(CUstream stream, std::span<const Transfer> transfers) {
  // Loading the kernels may wait for the GPU.
  if (clock_ == nullptr || transfers.empty() || transfers.size() > kBatch) return nullptr;
  const char* action = "saving memory in the application's stream";
  for (CUevent* event : {&transfer_begun_, &transfer_ended_}) {
    if (*event == nullptr) driver_.check(driver_.cuEventCreate(event, CU_EVENT_DISABLE_TIMING), action);
  }
  std::ranges::copy(transfers, mailbox_->transfers.begin());
  // The application may unmap the memory next. A kernel that has not begun by now will find nothing to do.
  Guard cancel(this, [this, count = transfers.size()](void* /*self*/) {
    for (Transfer& transfer : std::span(mailbox_->transfers).first(count)) transfer.size = 0;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (driver_.cuEventQuery(transfer_begun_) != CUDA_SUCCESS) return;
    const auto deadline = std::chrono::steady_clock::now() + kLongestTransfer;
    while (driver_.cuEventQuery(transfer_ended_) == CUDA_ERROR_NOT_READY &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  });
  driver_.check(driver_.cuEventRecord(transfer_begun_, stream), action);
  launch(stream, transfer_, transfers.size(), kThreads, mailbox_->transfers.data(), mailbox_->answers.data());
  driver_.check(driver_.cuEventRecord(transfer_ended_, stream), action);
  return cancel;
}

std::vector<Address> HelperKernels::lowest_pointers(std::span<const Range> haystack,
                                                    std::span<const Range> targets) {
  const auto timer = phases_.time(Phases::snapshot);
  const Address lowest_table = target_table_ + sizeof(Mailbox::targets);
  std::vector<Address> lowest;
  while (!targets.empty()) {
    const std::size_t count = std::min(targets.size(), kBatch);
    std::copy_n(targets.begin(), count, mailbox_->targets.begin());
    std::fill_n(mailbox_->answers.begin(), count, kNoPointer);
    copy(target_table_, address_of(mailbox_->targets.data()), count * sizeof(Range));
    copy(lowest_table, address_of(mailbox_->answers.data()), count * sizeof(Address));
    for (const Range& range : haystack) {
      const Range words{(range.begin + 7) / 8, range.end / 8};
      if (words.empty()) continue;
      const auto blocks = std::min<std::uint64_t>(words.size() / kThreads + 1, resident_blocks_);
      launch(stream_, find_pointers_, blocks, kThreads, words.begin * 8, words.size(), target_table_,
             static_cast<unsigned>(count), lowest_table);
    }
    copy(address_of(mailbox_->answers.data()), lowest_table, count * sizeof(Address));
    synchronize();
    std::replace_copy(mailbox_->answers.data(), mailbox_->answers.data() + count, std::back_inserter(lowest),
                      kNoPointer, Address{0});
    targets = targets.subspan(count);
  }
  return lowest;
}

bool HelperKernels::can_use(Address address) {
  unsigned access = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_ACCESS_FLAGS;
  void* value = &access;
  driver_.cuPointerGetAttributes(1, &attribute, &value, address);
  return access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
}

std::uint64_t HelperKernels::spare_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  driver_.check(driver_.cuMemGetInfo(&free, &total), "asking for free memory");
  return free - std::min<std::uint64_t>(free, kHeadroom);
}

Address HelperKernels::allocate(Place place, std::uint64_t size) {
  const auto timer = phases_.time(Phases::snapshot);
  if (place == Place::device) {
    CUdeviceptr address = 0;
    return driver_.cuMemAlloc(&address, size) == CUDA_SUCCESS ? address : 0;
  }
  void* pinned = nullptr;
  return driver_.cuMemHostAlloc(&pinned, size, CU_MEMHOSTALLOC_DEVICEMAP) == CUDA_SUCCESS ? address_of(pinned)
                                                                                          : 0;
}

void HelperKernels::release(Place place, Address address) noexcept {
  if (place == Place::device) {
    driver_.cuMemFree(address);
  } else {
    driver_.cuMemFreeHost(reinterpret_cast<void*>(address));
  }
}

}  // namespace kprof::agent
