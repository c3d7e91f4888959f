#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace kprof::collect {

// Notices if more than one process uses a GPU while it lives. Without NVML it notices nothing.
class OtherProcesses {
 public:
  // `gpu` is as wire::Device::identity.
  explicit OtherProcesses(const std::string& gpu);

  // Ends the watch.
  bool were_seen();

 private:
  std::atomic<bool> seen_ = false;
  std::jthread thread_;
};

}  // namespace kprof::collect
