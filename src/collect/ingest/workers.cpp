#include "collect/ingest/workers.h"

namespace kprof::collect {

Workers::Workers(std::size_t lanes, std::size_t budget_bytes) : budget_bytes_(budget_bytes), lanes_(lanes) {}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  for (Lane& lane : lanes_) {
    lane.arrived.notify_one();
    if (lane.thread.joinable()) lane.thread.join();
  }
}

void Workers::post(std::size_t lane, std::size_t bytes, std::function<void()> task) {
  bytes += sizeof(Task);
  Lane& chosen = lanes_.at(lane);
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return held_bytes_ == 0 || held_bytes_ + bytes <= budget_bytes_; });
  if (!chosen.thread.joinable()) chosen.thread = std::thread([this, &chosen] { work(chosen); });
  held_bytes_ += bytes;
  chosen.tasks.push_back({bytes, std::move(task)});
  chosen.arrived.notify_one();
}

void Workers::drain() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return held_bytes_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
}

void Workers::work(Lane& lane) {
  std::unique_lock lock(mutex_);
  while (true) {
    lane.arrived.wait(lock, [&] { return stopping_ || !lane.tasks.empty(); });
    if (stopping_) return;
    Task task = std::move(lane.tasks.front());
    lane.tasks.pop_front();
    std::exception_ptr failure = failure_;
    lock.unlock();
    try {
      if (!failure) task.run();
    } catch (...) {
      failure = std::current_exception();
    }
    task.run = nullptr;
    lock.lock();
    if (!failure_) failure_ = failure;
    held_bytes_ -= task.bytes;
    finished_.notify_all();
  }
}

}  // namespace kprof::collect
