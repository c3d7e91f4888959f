#include "agent/counters/counter_session.h"

#include "agent/host/threads.h"
#include "common/base/huge_pages.h"

namespace kprof::agent {
namespace {

// Opening takes 70 ms, and 1 ms more for each range. Clearing and sending this much takes less than 10.
constexpr std::size_t kSpareBytes = std::size_t{8} << 20;
constexpr std::size_t kMostSpareRanges = 24;
// A larger image still serves a request that fills this part of it.
constexpr std::uint32_t kLeastFilled = 4;

}  // namespace

CounterSession::CounterSession(const CounterTools& tools) : tools_(tools), turn_(tools.device.identity) {
  if (!turn_.held()) throw Refusal{wire::SkipReason::counters_busy, "another kprof process"};
}

void CounterSession::open(CounterRequest request, bool is_for_several) {
  const AgentThreadName name;
  pushes_ = request.ranges.is_pushed;
  room_ = request.room();
  if (is_for_several && !pushes_) {
    const std::size_t spare = std::min(kMostSpareRanges, kSpareBytes / image_size(request.config, 1));
    room_ = std::max<std::uint32_t>(room_, spare);
  }
  buffer_ = std::move(request.image);
  const bool is_new = buffer_.empty();
  image_size_ = is_new ? image_size(request.config, room_) : buffer_.size();
  if (is_new) {
    const auto timer = tools_.phases.time(Phases::allocate_image);
    reserve_huge(buffer_, image_size_);
    buffer_.resize(image_size_);
  }
  const auto timer = tools_.phases.time(Phases::open_counters);
  if (is_new) clear(request.config, room_, image());
  begin(request, image());
}

bool CounterSession::serve_next(const CounterRequest& request) {
  if (request.pass || request.ranges.is_pushed != pushes_ || request.room() > room_) return false;
  const AgentThreadName name;
  const auto timer = tools_.phases.time(Phases::open_counters);
  const std::uint32_t ranges = takes_smaller_images() ? request.room() : room_;
  const std::size_t size = image_size(request.config, ranges);
  if (size > buffer_.size() || (size > kSpareBytes && ranges > kLeastFilled * request.room())) return false;
  image_size_ = size;
  clear(request.config, ranges, image());
  return begin_again(request, image());
}

// Moving a vector keeps its buffer, which CUPTI knows until the session ends.
wire::Bytes CounterSession::take_image() {
  buffer_.resize(image_size_);
  return std::move(buffer_);
}

wire::Bytes CounterSession::copy_image() {
  const auto timer = tools_.phases.time(Phases::allocate_image);
  wire::Bytes copy;
  reserve_huge(copy, image_size_);
  copy.assign(image().begin(), image().end());
  return copy;
}

}  // namespace kprof::agent
