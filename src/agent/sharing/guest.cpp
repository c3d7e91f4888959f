#include "agent/sharing/guest.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "agent/host/imports.h"
#include "agent/origin/activity_clock.h"
#include "agent/origin/journal.h"
#include "agent/sharing/subscribers.h"

namespace kprof::agent {
namespace {

struct Guest {
  const SharedLibrary library;
  const GuestListener listener;
  const Cupti cupti = cupti_for(Seat::guest);
  std::mutex mutex;
  CUpti_BuffersCallbackRequestFunc give_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc take_buffer = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  bool is_displaced = false;
  std::set<CUpti_ActivityKind> kinds;
  std::atomic<std::uint64_t> timed_kinds = 0;  // a bit for each kind of GPU work that it records
};
Guest* guest = nullptr;

std::uint64_t cuptis_default_clock() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

constexpr std::array kKindsOfWork{CUPTI_ACTIVITY_KIND_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                  CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};

std::uint64_t bit_of(CUpti_ActivityKind kind) {
  return std::ranges::count(kKindsOfWork, kind) > 0 ? std::uint64_t{1} << kind : 0;
}

CUptiResult subscribe_v2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data,
                         void* /*names*/) {
  return guest->cupti.cuptiSubscribe(handle, callback, data);
}

CUptiResult enable_domain(std::uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain) {
  // CUPTI refuses the ids that the domain lacks.
  for (CUpti_CallbackId id = 1; id < kCallbackIds; ++id)
    guest->cupti.cuptiEnableCallback(on, handle, domain, id);
  return CUPTI_SUCCESS;
}

CUptiResult enable_all_domains(std::uint32_t on, CUpti_SubscriberHandle handle) {
  for (int domain = 1; domain < CUPTI_CB_DOMAIN_SIZE; ++domain)
    enable_domain(on, handle, static_cast<CUpti_CallbackDomain>(domain));
  return CUPTI_SUCCESS;
}

CUptiResult register_buffers(CUpti_BuffersCallbackRequestFunc give, CUpti_BuffersCallbackCompleteFunc take) {
  guest->listener.before_recording("cuptiActivityRegisterCallbacks");
  const std::lock_guard lock(guest->mutex);
  guest->give_buffer = give;
  guest->take_buffer = take;
  return guest->cupti.cuptiActivityRegisterCallbacks(give, take);
}

CUptiResult register_clock(CUpti_TimestampCallbackFunc clock) {
  guest->listener.before_recording("cuptiActivityRegisterTimestampCallback");
  const std::lock_guard lock(guest->mutex);
  guest->clock = clock;
  return set_activity_clock(guest->library, clock);
}

CUptiResult enable_activity(CUpti_ActivityKind kind) {
  // First, so that no launch of another thread is measured once the agent has made way.
  const std::uint64_t earlier = guest->timed_kinds.fetch_or(bit_of(kind));
  guest->listener.before_recording("cuptiActivityEnable");
  const std::lock_guard lock(guest->mutex);
  if (std::exchange(guest->is_displaced, false)) {
    set_activity_clock(guest->library, guest->clock != nullptr ? guest->clock : cuptis_default_clock);
    if (guest->give_buffer != nullptr)
      guest->cupti.cuptiActivityRegisterCallbacks(guest->give_buffer, guest->take_buffer);
  }
  const CUptiResult result = guest->cupti.cuptiActivityEnable(kind);
  if (result == CUPTI_SUCCESS) guest->kinds.insert(kind);
  if (result != CUPTI_SUCCESS) guest->timed_kinds &= earlier | ~bit_of(kind);
  return result;
}

// What it has not enabled may be the agent's.
CUptiResult disable_activity(CUpti_ActivityKind kind) {
  const std::lock_guard lock(guest->mutex);
  const CUptiResult result = guest->is_displaced ? CUPTI_SUCCESS : guest->cupti.cuptiActivityDisable(kind);
  guest->kinds.erase(kind);
  guest->timed_kinds &= ~bit_of(kind);
  return result;
}

CUptiResult finalize() {
  guest->cupti.cuptiUnsubscribe(nullptr);
  std::unique_lock lock(guest->mutex);
  const std::set<CUpti_ActivityKind> enabled = guest->kinds;
  lock.unlock();
  std::ranges::for_each(enabled, disable_activity);
  return CUPTI_SUCCESS;
}

// The functions with which a guest takes the GPU's counters.
constexpr std::array kCounting{"cuptiProfilerBeginSession", "cuptiRangeProfilerEnable",
                               "cuptiPCSamplingEnable", "cuptiPmSamplingEnable", "cuptiSassMetricsEnable"};

template <std::size_t which>
CUptiResult begin_counting(void* params) {
  guest->listener.before_counting(kCounting[which]);
  return reinterpret_cast<CUptiResult (*)(void*)>(guest->library.find(kCounting[which]))(params);
}

template <class Function>
Redirection redirection(const char* name, Function* replacement) {
  return {name, guest->library.find(name), reinterpret_cast<void*>(replacement)};
}

auto redirections() {
  return std::array{redirection("cuptiSubscribe", guest->cupti.cuptiSubscribe),
                    redirection("cuptiSubscribe_v2", subscribe_v2),
                    redirection("cuptiUnsubscribe", guest->cupti.cuptiUnsubscribe),
                    redirection("cuptiEnableCallback", guest->cupti.cuptiEnableCallback),
                    redirection("cuptiEnableDomain", enable_domain),
                    redirection("cuptiEnableAllDomains", enable_all_domains),
                    redirection("cuptiActivityRegisterCallbacks", register_buffers),
                    redirection("cuptiActivityRegisterTimestampCallback", register_clock),
                    redirection("cuptiActivityEnable", enable_activity),
                    redirection("cuptiActivityDisable", disable_activity),
                    redirection("cuptiFinalize", finalize),
                    redirection(kCounting[0], begin_counting<0>),
                    redirection(kCounting[1], begin_counting<1>),
                    redirection(kCounting[2], begin_counting<2>),
                    redirection(kCounting[3], begin_counting<3>),
                    redirection(kCounting[4], begin_counting<4>)};
}

}  // namespace

void expect_guest(const SharedLibrary& cupti, GuestListener listener) {
  guest = new Guest{cupti, listener};
  admit_guests();
}

void admit_guests() {
  redirect_calls_to(std::filesystem::path(guest->library.path()).filename().string(), redirections());
}

void* function_for_guest(const char* name, const void* real) {
  for (const Redirection& known : redirections()) {
    if (known.function == name && known.original == real) return known.replacement;
  }
  return nullptr;
}

bool is_guest_recording() { return guest != nullptr && guest->timed_kinds != 0; }

bool has_guest_any_activity() {
  if (guest == nullptr) return false;
  const std::lock_guard lock(guest->mutex);
  return !guest->kinds.empty();
}

void displace_guest() {
  if (guest == nullptr) return;
  const std::lock_guard lock(guest->mutex);
  // The buffers that it has not asked back must not reach the agent's callbacks.
  if (!std::exchange(guest->is_displaced, true) && guest->give_buffer != nullptr)
    guest->cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  // PyTorch's counts cycles.
  if (guest->clock != nullptr) set_activity_clock(guest->library, now);
}

}  // namespace kprof::agent
