#include "agent/counters/durations.h"

#include <cstdlib>
#include <utility>

#include "agent/host/threads.h"
#include "common/cuda/activity_buffer.h"

namespace kprof::agent {
namespace {

Durations* listener = nullptr;

}  // namespace

Durations::Durations(const Cupti& cupti, RecordSink report) : cupti_(cupti), report_(std::move(report)) {}

void Durations::start() {
  const AgentThreadName name;
  listener = this;
  cupti_.check(cupti_.cuptiActivityRegisterCallbacks(give_activity_buffer, take_buffer),
               "starting to time kernels");
  cupti_.check(cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "starting to time kernels");
  is_started_ = true;
}

void Durations::expect(std::uint32_t call, Expected kernel) {
  const std::lock_guard guard(mutex_);
  expected_[call].push_back(std::move(kernel));
}

void Durations::forget(std::uint32_t call) {
  const std::lock_guard guard(mutex_);
  expected_.erase(call);
}

void Durations::flush() {
  if (is_started_) cupti_.cuptiActivityFlushAll(0);
}

void Durations::stop() {
  if (!std::exchange(is_started_, false)) return;
  cupti_.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  cupti_.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

Guard Durations::pause() {
  if (!is_started_) return nullptr;
  flush();
  cupti_.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  return {nullptr,
          [this](void* /*nothing*/) { cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL); }};
}

wire::Times Durations::read(std::size_t timer) {
  const std::lock_guard guard(mutex_);
  return times_[timer];
}

void Durations::take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                            std::size_t /*size*/, std::size_t valid) {
  for (CUpti_Activity* record = nullptr;
       listener->cupti_.cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      listener->take(*reinterpret_cast<const KernelRecord*>(record));
    }
  }
  std::free(buffer);
}

void Durations::take(const KernelRecord& record) {
  const std::lock_guard guard(mutex_);
  const auto call = expected_.find(record.correlationId);
  if (call == expected_.end() || record.name == nullptr) return;
  std::deque<Expected>& kernels = call->second;
  const auto kernel =
      std::ranges::find_if(kernels, [&](const Expected& other) { return other.kernel == record.name; });
  if (kernel == kernels.end()) return;
  // A forced flush also delivers kernels that have not ended.
  const std::uint64_t took = record.end > record.start ? record.end - record.start : 0;
  if (kernel->launch && took > 0) report_(wire::Duration{*kernel->launch, took});
  if (kernel->timer && took > 0) times_[*kernel->timer].add({1, took, took, took});
  kernels.erase(kernel);
  if (kernels.empty()) expected_.erase(call);
}

}  // namespace kprof::agent
