#include "agent/counters/in_place.h"

#include <utility>

#include "agent/gpu/helper_kernels.h"

namespace kprof::agent {

using wire::TurnStyle;

InPlace::InPlace(Gpu& gpu, CuptiCounters& counters, bool flushes, RecordSink report)
    : gpu_(gpu), counters_(counters), flushes_(flushes), report_(std::move(report)) {}

bool InPlace::before(wire::LaunchId launch, wire::Unit unit, StreamKey stream, wire::Turn turn,
                     const std::function<void()>& flush_done) {
  try_close(Patience::limit);
  try {
    if (is_open() || !gpu_.wait_idle(Patience::limit)) throw Refusal{wire::SkipReason::gpu_busy};
    result_ = {.launches = {launch}, .config = turn.config, .method = wire::Method::application, .passes = 1};
    unit_ = unit;
    style_ = turn.style;
    if (style_ != TurnStyle::trial) begin_pass(std::move(turn), flush_done);
    stream_ = stream;
    outlasted_ = disturbed_ = false;
    return true;
  } catch (...) {
    before_other_work(stream);
    report_skipped(report_, {launch}, current_refusal());
    return false;
  }
}

void InPlace::begin_pass(wire::Turn turn, const std::function<void()>& flush_done) {
  gpu_.prepare_replay();
  Guard untimed = gpu_.pause_timing();
  Ranges ranges{{0}, style_ == TurnStyle::pushed};
  if (flushes_ && !counters_.can_pause() && !ranges.is_pushed)
    ranges.places = {HelperKernels::kKernelsInFlush};
  result_.ranges = ranges.on_wire();
  std::unique_ptr<Collection> collection = counters_.continue_collecting(std::move(turn), ranges);
  collection->begin_pass();
  if (flushes_) {
    collection->expect_flush();
    gpu_.flush_caches();
    flush_done();
  }
  collection->resume();
  collection_ = std::move(collection);
  untimed_ = std::move(untimed);
}

void InPlace::after() {
  try {
    // Closing a pushed range waits for the kernel, so that is left until it has ended.
    if (collection_ && style_ != TurnStyle::pushed) collection_->pause();
  } catch (...) {
    withdraw(current_refusal());
  }
  // A kernel that is known to wait for the application must not wait for kprof as well.
  const bool waits = style_ == TurnStyle::pushed && unit_ == wire::Unit::kernel;
  try_close(waits ? Patience::glance : Patience::limit);
  outlasted_ = true;
}

void InPlace::end_range() {
  if (!is_in_range()) return;
  unit_ = wire::Unit::graph;
  after();
}

void InPlace::withdraw(const Refusal& why) {
  reset();
  report_skipped(report_, result_.launches, why);
}

void InPlace::before_other_work(StreamKey stream) {
  if (is_in_range() || (stream == stream_ && style_ != TurnStyle::pushed)) return;
  try_close(Patience::glance);
  disturbed_ = true;
}

void InPlace::try_close(Patience patience) {
  if (!is_open() || is_in_range()) return;
  wire::Record result;
  try {
    if (!gpu_.wait_idle(patience)) return;
    if (disturbed_) throw Refusal{wire::SkipReason::still_running, "work on another stream ran beside it"};
    result = take_result();
  } catch (...) {
    withdraw(current_refusal());
    return;
  }
  report_(result);
}

wire::Record InPlace::take_result() {
  if (style_ == TurnStyle::trial) {
    reset();
    return wire::TrialResult{result_.launches.front(), outlasted_};
  }
  if (style_ == TurnStyle::pushed) collection_->pause();
  result_.complete = !collection_->end_pass();
  result_.image = collection_->take_image();
  reset();
  // Measuring the clock takes a kernel, and once the launch's call has returned the host may not expect one.
  if (!outlasted_ || !gpu_.host_access().locks_managed) result_.sm_clock_hz = gpu_.sm_clock_hz();
  return std::exchange(result_, {});
}

void InPlace::reset() {
  collection_.reset();
  untimed_.reset();
  stream_.reset();
}

}  // namespace kprof::agent
