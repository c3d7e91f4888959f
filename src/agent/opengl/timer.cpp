#include "agent/opengl/timer.h"

#include "agent/origin/journal.h"

namespace kprof::agent::opengl {
namespace {

// Khronos's numbers.
constexpr unsigned kRenderer = 0x1f01;
constexpr unsigned kVersion = 0x1f02;
constexpr unsigned kExtensions = 0x1f03;
constexpr unsigned kExtensionCount = 0x821d;
constexpr unsigned kQueryResult = 0x8866;
constexpr unsigned kResultAvailable = 0x8867;
constexpr unsigned kTimestamp = 0x8e28;
constexpr unsigned kQueryBuffer = 0x9192;
constexpr unsigned kQueryBufferBinding = 0x9193;

constexpr int kQueriesAtOnce = 64;
// Asking for a result may flush, so without swaps it is done only so often.
constexpr std::size_t kCollectEvery = 1024;
constexpr std::size_t kMostPending = 16 * kCollectEvery;
constexpr std::uint64_t kClockInterval = 1'000'000'000;

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

// 33 for "3.3.0 NVIDIA", and 32 for "OpenGL ES 3.2 Mesa".
int number_in(std::string_view version) {
  const std::size_t point = version.find('.');
  if (point == 0 || point >= version.size() - 1) return 0;
  return 10 * (version[point - 1] - '0') + version[point + 1] - '0';
}

}  // namespace

Timer::Timer(FindFunction find) : find_(find) {
  const std::string_view version = text_of(call<const char*>(find("glGetString"), kVersion));
  device_ = text_of(call<const char*>(find("glGetString"), kRenderer));
  const bool is_embedded = version.starts_with("OpenGL ES");
  if (number_in(version) < 30) return;
  if (is_embedded ? !has_extension("GL_EXT_disjoint_timer_query")
                  : number_in(version) < 33 && !has_extension("GL_ARB_timer_query")) {
    return;
  }
  query_counter_ = find(is_embedded ? "glQueryCounterEXT" : "glQueryCounter");
  get_result_ = find(is_embedded ? "glGetQueryObjectui64vEXT" : "glGetQueryObjectui64v");
  has_query_buffer_ =
      !is_embedded && (number_in(version) >= 44 || has_extension("GL_ARB_query_buffer_object"));
}

bool Timer::has_its_queries() const {
  return latest_ == 0 || call<std::uint8_t>(find_("glIsQuery"), latest_) != 0;
}

void Timer::delete_queries() {
  collect(0);
  const std::vector all(queries_.begin(), queries_.end());
  call(find_("glDeleteQueries"), static_cast<int>(all.size()), all.data());
  queries_.clear();
  spare_.clear();
  pending_.clear();
  latest_ = 0;
}

bool Timer::has_extension(std::string_view name) const {
  int count = 0;
  call(find_("glGetIntegerv"), kExtensionCount, &count);
  void* get_text = find_("glGetStringi");
  for (int index = 0; index < count; ++index) {
    if (text_of(call<const char*>(get_text, kExtensions, index)) == name) return true;
  }
  return false;
}

unsigned Timer::mark() {
  if (query_counter_ == nullptr) return 0;
  if (spare_.empty()) {
    spare_.resize(kQueriesAtOnce);
    call(find_("glGenQueries"), kQueriesAtOnce, spare_.data());
    queries_.insert(spare_.begin(), spare_.end());
  }
  latest_ = spare_.back();
  spare_.pop_back();
  if (latest_ != 0) call(query_counter_, latest_, kTimestamp);  // a lost context makes none
  return latest_;
}

void Timer::add(unsigned start, Work work) {
  const unsigned end = start != 0 ? mark() : 0;
  if (end == 0) return count_untimed_work(1);
  pending_.push_back({start, end, std::move(work)});
  ++outstanding;
  if (pending_.size() % kCollectEvery == 0) collect(kMostPending);
}

std::uint64_t Timer::result(unsigned query, unsigned what) const {
  std::uint64_t value = 0;
  call(get_result_, query, what, &value);
  return value;
}

void Timer::collect(std::size_t most_left) {
  if (pending_.empty()) return;
  if (now() - clocks_compared_at_ > kClockInterval) {
    std::uint64_t gpu_time = 0;
    call(find_("glGetInteger64v"), kTimestamp, &gpu_time);
    clocks_compared_at_ = now();
    to_host_clock_ = clocks_compared_at_ - gpu_time;
  }
  // With a buffer bound, results would be written into it.
  int buffer = 0;
  if (has_query_buffer_) call(find_("glGetIntegerv"), kQueryBufferBinding, &buffer);
  // One that another context has deleted could not be bound again.
  if (buffer != 0 && call<std::uint8_t>(find_("glIsBuffer"), buffer) == 0) return;
  if (buffer != 0) call(find_("glBindBuffer"), kQueryBuffer, 0);
  for (; !pending_.empty(); pending_.pop_front(), --outstanding) {
    const auto& [first, last, work] = pending_.front();
    if (pending_.size() <= most_left && result(last, kResultAvailable) == 0) break;
    const std::uint64_t start = result(first, kQueryResult);
    const std::uint64_t end = result(last, kQueryResult);
    spare_.insert(spare_.end(), {first, last});
    if (start == 0 || end < start) {
      count_untimed_work(1);
    } else {
      record_work({start + to_host_clock_, end + to_host_clock_, 0, Api::opengl, work.kind, 0,
                   work.correlation, 0, this_thread()},
                  work.name, device_);
    }
  }
  if (buffer != 0) call(find_("glBindBuffer"), kQueryBuffer, buffer);
}

}  // namespace kprof::agent::opengl
