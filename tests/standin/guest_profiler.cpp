// A framework's profiler and NVTX ranges. It uses CUPTI as PyTorch does.

#include <cupti.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <chrono>

namespace {

// As a count of cycles would be.
constexpr std::uint64_t kTicksPerNanosecond = 3;

CUpti_SubscriberHandle subscriber = nullptr;
std::atomic<int> launch_calls = 0;
std::atomic<int> kernels = 0;
std::atomic<bool> starts_at_launch = false;
std::atomic<std::uint64_t> latest_end = 0;

std::uint64_t ticks() {
  return kTicksPerNanosecond *
         std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void on_call(void* /*data*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/, const void* call) {
  if (starts_at_launch.exchange(false)) cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  launch_calls += static_cast<const CUpti_CallbackData*>(call)->callbackSite == CUPTI_API_ENTER ? 1 : 0;
}

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* /*most_records*/) {
  *size = 1 << 16;
  *buffer = new std::uint8_t[*size];
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t valid) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS;) {
    ++kernels;
    latest_end = reinterpret_cast<const CUpti_ActivityKernel9*>(record)->end;
  }
  delete[] buffer;
}

}  // namespace

// Only the first start registers anything. Returns CUPTI's error.
extern "C" int guest_start() {
  launch_calls = kernels = 0;
  if (subscriber == nullptr) {
    if (const CUptiResult result = cuptiSubscribe(&subscriber, on_call, nullptr)) return result;
    cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    cuptiActivityRegisterTimestampCallback(ticks);
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  }
  return cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

// Returns how many kernels it saw, or -1 unless calls, records and their clock agree.
extern "C" int guest_stop() {
  cuptiActivityFlushAll(0);
  cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  const bool is_on_its_clock = latest_end <= ticks() && latest_end > ticks() / 2;
  return launch_calls == kernels && is_on_its_clock ? kernels.load() : -1;
}

extern "C" int guest_record_calls(int on) {
  return (on != 0 ? cuptiActivityEnable : cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_DRIVER);
}

// From within the next launch, as a profiler with a trigger does.
extern "C" void guest_start_at_launch() { starts_at_launch = true; }

extern "C" void guest_push(const char* name) { nvtxRangePushA(name); }
extern "C" void guest_pop() { nvtxRangePop(); }

extern "C" void guest_tear_down() {
  cuptiUnsubscribe(subscriber);
  subscriber = nullptr;
  // Unlike the other functions, through a word that is bound at once and read-only.
  auto* volatile finalize = cuptiFinalize;
  finalize();
}
