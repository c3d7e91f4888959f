#include "agent/gpu/progress.h"

#include <thread>
#include <utility>

namespace kprof::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kGlance = 20ms;
constexpr auto kSpin = 2ms;
constexpr auto kProgressInterval = 50ms;
constexpr int kBlockingLimits = 30;
constexpr std::size_t kMarkersBeforeRetiring = 64;
// Well beyond the driver's launch queue.
constexpr std::size_t kMostMarkers = 4096;
// Work that nobody waits for earns a part of a mark, and so does the time between such work.
constexpr double kMarksPerWork = 1.0 / 32;
constexpr std::chrono::duration<double> kTimePerMark = 200us;
constexpr double kMostMarksSaved = 256;

}  // namespace

Progress::Progress(const Driver& driver, const Gate& gate, std::chrono::milliseconds wait_limit)
    : driver_(driver), gate_(gate), wait_limit_(wait_limit) {}

void Progress::remove_context(CUcontext context) {
  std::erase_if(markers_, [&](const Marker& marker) { return marker.context == context; });
  contexts_.erase(context);
}

CUevent Progress::spare_event(CUcontext context) {
  std::vector<CUevent>& spare = contexts_[context].spare;
  CUevent event = nullptr;
  if (spare.empty()) {
    const CurrentContext current(driver_, context);
    return driver_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS ? event : nullptr;
  }
  event = spare.back();
  spare.pop_back();
  return event;
}

Ticket Progress::mark(CUcontext context, CUstream stream) {
  while (markers_.size() >= kMarkersBeforeRetiring && is_done(markers_.front())) {
    retire(markers_.front());
    markers_.pop_front();
  }
  Marker marker{++last_ticket_, context, stream != nullptr ? spare_event(context) : nullptr};
  if (marker.event != nullptr && driver_.cuEventRecord(marker.event, stream) != CUDA_SUCCESS) {
    retire(marker);
    marker.event = nullptr;
  }
  markers_.push_back(marker);
  return marker.ticket;
}

bool Progress::wants_mark() {
  const Clock::time_point now = Clock::now();
  const double earned = kMarksPerWork + ((now - std::exchange(last_wanted_, now)) / kTimePerMark);
  marks_allowed_ = std::min(marks_allowed_ + earned, kMostMarksSaved);
  if (marks_allowed_ < 1) return false;
  --marks_allowed_;
  return true;
}

void Progress::mark_if_room(CUcontext context, CUstream stream) {
  if (markers_.size() >= kMostMarkers && !is_done(markers_.front())) return;
  mark(context, stream);
  if (markers_.back().event == nullptr) markers_.pop_back();
}

void Progress::note_work_in(CUstream stream) { busy_stream_ = has_work_only_in(stream) ? stream : nullptr; }

// That handle names another stream in each thread.
bool Progress::has_work_only_in(CUstream stream) const {
  return stream != CU_STREAM_PER_THREAD && busy_stream_.value_or(stream) == stream;
}

bool Progress::is_done(const Marker& marker) const {
  return marker.event != nullptr && driver_.cuEventQuery(marker.event) == CUDA_SUCCESS;
}

void Progress::retire(const Marker& marker) {
  if (marker.event != nullptr) contexts_[marker.context].spare.push_back(marker.event);
}

bool Progress::retire_finished() {
  return std::erase_if(markers_, [&](const Marker& marker) {
           if (!is_done(marker)) return false;
           retire(marker);
           return true;
         }) > 0;
}

bool Progress::has_finished(Ticket ticket) {
  const auto marker =
      std::ranges::partition_point(markers_, [&](const Marker& other) { return other.ticket < ticket; });
  return marker == markers_.end() || marker->ticket != ticket || is_done(*marker);
}

void Progress::record_everything() {
  for (auto& [context, events] : contexts_) {
    const CurrentContext current(driver_, context);
    CUresult result = CUDA_SUCCESS;
    if (events.everything == nullptr)
      result = driver_.cuEventCreate(&events.everything, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS) result = driver_.cuCtxRecordEvent(context, events.everything);
    if (result != CUDA_SUCCESS) throw Refusal{wire::SkipReason::gpu_fault, driver_.error_name(result)};
  }
}

bool Progress::is_everything_done() const {
  return std::ranges::all_of(contexts_, [&](const auto& entry) {
    if (entry.second.everything == nullptr) return true;  // a later context
    const CUresult result = driver_.cuEventQuery(entry.second.everything);
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) return result == CUDA_SUCCESS;
    throw Refusal{wire::SkipReason::gpu_fault, driver_.error_name(result)};
  });
}

bool Progress::is_past(Clock::duration waited, Patience patience) const {
  if (patience == Patience::glance) return waited > kGlance;
  if (patience == Patience::blocking && !gate_.has_waiters()) return waited > kBlockingLimits * wait_limit_;
  return waited > wait_limit_;
}

bool Progress::wait_idle(Patience patience, std::optional<Ticket> enough) {
  const auto oldest = [&] { return markers_.empty() ? 0 : markers_.front().ticket; };
  if (stalled_at_ && patience == Patience::limit) {
    retire_finished();
    if (stalled_at_ == oldest()) patience = Patience::glance;
  }
  const Clock::time_point start = Clock::now();
  Clock::time_point last_progress = start;
  Clock::time_point last_look = start;
  for (bool recorded = false;;) {
    if (enough && has_finished(*enough)) return true;
    // A call that another thread is in the middle of may still add work.
    if (!recorded && !gate_.has_calls_in_flight()) {
      record_everything();
      recorded = true;
    }
    if (recorded && is_everything_done()) break;
    const Clock::time_point now = Clock::now();
    if (now - last_look > kProgressInterval) {
      last_look = now;
      if (retire_finished()) last_progress = now;
    }
    if (is_past(now - last_progress, patience)) {
      retire_finished();
      if (patience != Patience::glance) stalled_at_ = oldest();
      return false;
    }
    if (now - start > kSpin) std::this_thread::sleep_for(100us);
  }
  for (const Marker& marker : markers_) retire(marker);
  markers_.clear();
  stalled_at_.reset();
  busy_stream_.reset();
  return true;
}

void Progress::synchronize_idle_contexts() const {
  for (const auto& [context, events] : contexts_) {
    const CurrentContext current(driver_, context);
    driver_.check(driver_.cuCtxSynchronize(), "printing the kernels' output");
  }
}

}  // namespace kprof::agent
