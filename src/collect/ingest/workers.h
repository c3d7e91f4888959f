#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace kprof::collect {

// Threads that each run their own tasks in order, with a bound on the memory that waiting tasks hold.
class Workers {
 public:
  Workers(std::size_t lanes, std::size_t budget_bytes);
  Workers(Workers&&) = delete;
  ~Workers();

  // Blocks while the task's bytes do not fit the budget. One that can never fit runs alone.
  void post(std::size_t lane, std::size_t bytes, std::function<void()> task);
  // Waits for every task. Once one has thrown, later ones are dropped, and this throws the same.
  void drain();

 private:
  struct Task {
    std::size_t bytes;
    std::function<void()> run;
  };
  struct Lane {
    std::deque<Task> tasks;
    std::condition_variable arrived;
    std::thread thread;
  };

  void work(Lane& lane);

  std::size_t budget_bytes_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<Lane> lanes_;
  std::size_t held_bytes_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
};

}  // namespace kprof::collect
