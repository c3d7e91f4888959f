// Waits that a thread relays from a process. The threads are really blocked; their switches are made up.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "collect/host/tracker.h"
#include "collect/remote/line.h"

namespace kprof::host {
namespace {

constexpr std::uint64_t kMicrosecond = 1000;
// Linux gives no id above 2^22.
constexpr pid_t kWorker = 1 << 23;
constexpr pid_t kBystander = kWorker + 1;

class Relay : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    waiter_ = start_blocked(ThreadState::lock, [this] { const std::scoped_lock lock(mutex_); });
    relay_ = start_blocked(ThreadState::process, [this] {
      char byte = 0;
      EXPECT_EQ(read(pipe_.reading.get(), &byte, 1), 0);
    });
    start_ = now();
    for (const pid_t thread : {waiter_, relay_, kBystander, kWorker}) {
      add(PerfRecord::forked, thread, 0);
      run(thread, 0, 0);
    }
    tracker_.look_at_waits();
    start_ = now();
  }

  void TearDown() override {
    pipe_.writing.reset();
    held_.unlock();
  }

  // Times are microseconds since all began to wait.
  void add(PerfRecord::Kind kind, pid_t thread, std::uint64_t time) {
    tracker_.add({kind, start_ + time * kMicrosecond, thread == kWorker ? kWorker : getpid(), thread});
  }

  void run(pid_t thread, std::uint64_t from, std::uint64_t to) {
    add(PerfRecord::switched_in, thread, from);
    add(PerfRecord::blocked, thread, to);
  }

  // The waiter's wait, if it is woken at this time and then has no core for the test's delay.
  wire::ThreadSpan wait_woken_at(std::uint64_t time) {
    add(PerfRecord::switched_in, waiter_, time + GetParam());
    return tracker_.batch.events.spans.back();
  }

  pid_t tid_of(wire::HostThreadId id) const {
    const auto& threads = tracker_.batch.events.threads;
    const auto found = std::ranges::find(threads, id, &wire::HostThread::id);
    return found != threads.end() ? found->tid : 0;
  }

  pid_t relay() const { return relay_; }

 private:
  pid_t start_blocked(ThreadState reason, const std::function<void()>& block) {
    std::promise<pid_t> started;
    std::future<pid_t> id = started.get_future();
    threads_.emplace_back([started = std::move(started), block]() mutable {
      started.set_value(gettid());
      block();
    });
    const pid_t thread = id.get();
    const std::uint64_t limit = now() + 10'000'000 * kMicrosecond;
    while (blocked_call_of(getpid(), thread).value_or(BlockedCall{}).reason != reason && now() < limit)
      std::this_thread::yield();
    return thread;
  }

  Tracker tracker_{0, 0};
  std::mutex mutex_;
  std::unique_lock<std::mutex> held_{mutex_};
  remote::Pipe pipe_;
  std::vector<std::jthread> threads_;
  pid_t waiter_ = 0;
  pid_t relay_ = 0;
  std::uint64_t start_ = 0;
};

TEST_P(Relay, IsFollowedAmongSeveralThatMayHaveWoken) {
  run(kWorker, 1'000'000, 1'000'040);
  run(relay(), 1'000'040, 1'000'070);
  run(kBystander, 1'000'070, 1'000'100);
  const wire::ThreadSpan wait = wait_woken_at(1'000'100);
  EXPECT_EQ(wait.state, ThreadState::process);
  EXPECT_EQ(tid_of(wait.waker), kWorker);
}

TEST_P(Relay, IsNotFollowedIfAnotherThreadWoke) {
  run(kWorker, 900'000, 900'040);
  run(relay(), 900'040, 900'070);
  run(kBystander, 1'000'070, 1'000'100);
  const wire::ThreadSpan wait = wait_woken_at(1'000'100);
  EXPECT_EQ(wait.state, ThreadState::lock);
  EXPECT_EQ(tid_of(wait.waker), kBystander);
}

INSTANTIATE_TEST_SUITE_P(MicrosecondsWithoutACore, Relay, testing::Values(10, 1700, 4000, 15000));

}  // namespace
}  // namespace kprof::host
