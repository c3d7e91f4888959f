#include "common/cuda/hand_over.h"

#include <gtest/gtest.h>

#include "common/cuda/cupti.h"
#include "common/cuda/driver.h"
#include "common/cuda/probe.h"

namespace kprof {
namespace {

using namespace std::chrono_literals;

TEST(HandOver, WaitsInVainOnlyOnce) {
  HandOver hand_over(100ms);
  int calls = 0;
  const auto busy = [&] {
    ++calls;
    return CUPTI_ERROR_HARDWARE_BUSY;
  };
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(hand_over.await(busy), CUPTI_ERROR_HARDWARE_BUSY);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 100ms);
  EXPECT_EQ(hand_over.await([] { return CUPTI_SUCCESS; }), CUPTI_SUCCESS);
  calls = 0;
  EXPECT_EQ(hand_over.await(busy), CUPTI_ERROR_HARDWARE_BUSY);
  EXPECT_EQ(calls, 1);
}

TEST(HandOver, DoesNotWaitForAnotherError) {
  int calls = 0;
  const auto denied = [&] {
    ++calls;
    return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  };
  EXPECT_EQ(HandOver(100ms).await(denied), CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
  EXPECT_EQ(calls, 1);
}

TEST(HandOver, TheProbeGetsCountersThatAreBusyForAMoment) {
  const Driver driver(SharedLibrary::open(KPROF_BUILD_DIR "/tests/cli/libfake_driver.so").value());
  Cupti cupti(SharedLibrary::open(KPROF_BUILD_DIR "/tests/cli/libfake_cupti.so").value());
  cupti.cuptiProfilerInitialize = [](auto* /*params*/) { return CUPTI_SUCCESS; };
  cupti.cuptiDeviceGetChipName = [](auto* /*params*/) { return CUPTI_SUCCESS; };
  cupti.cuptiProfilerDeviceSupported = [](auto* params) {
    params->isSupported = CUPTI_PROFILER_CONFIGURATION_SUPPORTED;
    return CUPTI_SUCCESS;
  };
  cupti.cuptiProfilerGetCounterAvailability = [](auto* /*params*/) {
    static int calls = 0;
    return ++calls % 3 == 0 ? CUPTI_SUCCESS : CUPTI_ERROR_HARDWARE_BUSY;
  };
  EXPECT_EQ(probe_device(driver, cupti, 0).access, wire::CounterAccess::granted);
}

}  // namespace
}  // namespace kprof
