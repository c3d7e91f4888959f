#include "common/cuda/hand_over.h"

#include <thread>

namespace kprof {

HandOver& HandOver::of_this_process() {
  static HandOver hand_over(kLongestWait);
  return hand_over;
}

CUptiResult HandOver::await(const std::function<CUptiResult()>& open) {
  constexpr std::chrono::milliseconds kPause{50};
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_;
  CUptiResult result = open();
  while (result == CUPTI_ERROR_HARDWARE_BUSY && !waited_in_vain_) {
    std::this_thread::sleep_for(kPause);
    result = open();
    if (result == CUPTI_ERROR_HARDWARE_BUSY && std::chrono::steady_clock::now() >= deadline)
      waited_in_vain_ = true;
  }
  return result;
}

}  // namespace kprof
