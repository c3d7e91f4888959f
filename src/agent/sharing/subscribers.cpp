#include "agent/sharing/subscribers.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "agent/host/in_agent.h"

namespace kprof::agent {
namespace {

constexpr std::size_t kSeats = 3;
constexpr std::size_t kDomains = 8;

// Never destroyed: another thread may be about to call it.
struct Subscriber {
  CUpti_CallbackFunc callback;
  void* data;
};
// Its address is the subscriber's handle.
using Place = std::atomic<const Subscriber*>;

struct Sharing {
  const Cupti real;
  std::mutex mutex;
  CUpti_SubscriberHandle handle = nullptr;
  std::atomic<std::uint32_t> latest_call = 0;
  std::array<Place, kSeats> places{};
  std::array<std::array<std::atomic<std::uint8_t>, kCallbackIds>, kDomains> wanted{};  // a bit for each seat
};
Sharing* sharing = nullptr;
thread_local std::uint64_t heard = 0;

void pass_on(void* /*data*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* details) {
  ++heard;
  if (domain >= kDomains || id >= kCallbackIds) return;
  const bool is_call = domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API;
  if (is_call && InAgent::is_set()) return;
  const std::uint32_t call = is_call ? static_cast<const CUpti_CallbackData*>(details)->correlationId : 0;
  if (call > sharing->latest_call.load(std::memory_order_relaxed))
    sharing->latest_call.store(call, std::memory_order_relaxed);
  const unsigned seats = sharing->wanted[domain][id].load(std::memory_order_acquire);
  // A guest sees each call as the application made it, and before the agent holds anything up for it.
  const bool is_entry =
      is_call && static_cast<const CUpti_CallbackData*>(details)->callbackSite == CUPTI_API_ENTER;
  for (std::size_t turn = 0; turn < kSeats; ++turn) {
    const std::size_t seat = is_entry ? (turn + kSeats - 1) % kSeats : turn;
    const Subscriber* subscriber = (seats >> seat & 1) != 0 ? sharing->places[seat].load() : nullptr;
    if (subscriber != nullptr) subscriber->callback(subscriber->data, domain, id, details);
  }
}

CUptiResult set_wanted(std::size_t seat, bool is_wanted, std::size_t domain, CUpti_CallbackId id) {
  std::atomic<std::uint8_t>& seats = sharing->wanted[domain][id];
  const unsigned bit = 1U << seat;
  const unsigned before = seats;
  const unsigned after = is_wanted ? before | bit : before & ~bit;
  if ((before != 0) != (after != 0)) {
    const CUptiResult result = sharing->real.cuptiEnableCallback(
        after != 0 ? 1 : 0, sharing->handle, static_cast<CUpti_CallbackDomain>(domain), id);
    if (result != CUPTI_SUCCESS && is_wanted) return result;
  }
  seats = after;
  return CUPTI_SUCCESS;
}

template <std::size_t seat>
struct Functions {
  static CUptiResult subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
    const std::lock_guard lock(sharing->mutex);
    if (sharing->places[seat] != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    if (sharing->handle == nullptr) {
      const CUptiResult result = sharing->real.cuptiSubscribe(&sharing->handle, pass_on, nullptr);
      if (result != CUPTI_SUCCESS) return result;
    }
    sharing->places[seat] = new Subscriber{callback, data};
    *handle = reinterpret_cast<CUpti_SubscriberHandle>(&sharing->places[seat]);
    return CUPTI_SUCCESS;
  }

  static CUptiResult enable(std::uint32_t on, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain,
                            CUpti_CallbackId id) {
    const std::lock_guard lock(sharing->mutex);
    if (sharing->places[seat] == nullptr || domain >= kDomains || id >= kCallbackIds)
      return CUPTI_ERROR_INVALID_PARAMETER;
    return set_wanted(seat, on != 0, domain, id);
  }

  static CUptiResult unsubscribe(CUpti_SubscriberHandle /*handle*/) {
    const std::lock_guard lock(sharing->mutex);
    for (std::size_t domain = 0; domain < kDomains; ++domain) {
      for (CUpti_CallbackId id = 0; id < kCallbackIds; ++id) set_wanted(seat, false, domain, id);
    }
    if (sharing->places[seat].exchange(nullptr) == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
    const bool is_last =
        std::ranges::all_of(sharing->places, [](const Place& place) { return place == nullptr; });
    return is_last ? sharing->real.cuptiUnsubscribe(std::exchange(sharing->handle, nullptr)) : CUPTI_SUCCESS;
  }

  static Cupti table() {
    Cupti cupti = sharing->real;
    cupti.cuptiSubscribe = subscribe;
    cupti.cuptiEnableCallback = enable;
    cupti.cuptiUnsubscribe = unsubscribe;
    return cupti;
  }
};

}  // namespace

void share_callbacks(const Cupti& real) { sharing = new Sharing{real}; }

Cupti cupti_for(Seat seat) {
  constexpr std::array<Cupti (*)(), kSeats> kTables{Functions<0>::table, Functions<1>::table,
                                                    Functions<2>::table};
  return kTables.at(static_cast<std::size_t>(seat))();
}

std::uint32_t latest_call() { return sharing != nullptr ? sharing->latest_call.load() : 0; }

std::uint64_t callbacks_heard() { return heard; }

}  // namespace kprof::agent
