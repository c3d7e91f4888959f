// Each case runs in a child that starts afresh with the shim preloaded, and stands in for the agent.

#include "agent/shim/shim.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace {

using testing::ExitedWithCode;
using testing::KilledBySignal;

void say(std::string_view text) { static_cast<void>(write(STDERR_FILENO, text.data(), text.size()) < 0); }

const KprofShim& attach() {
  const auto* shim = static_cast<const KprofShim*>(dlsym(RTLD_DEFAULT, kShimSymbol));
  shim->attach([](const char* function, void* real) {
    say(function);
    return real;
  });
  std::thread([shim] {
    shim->serve_sudden_exit([] {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      say("measured");
    });
  }).detach();
  return *shim;
}

class ShimDeathTest : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    setenv("LD_PRELOAD", KPROF_BUILD_DIR "/lib/kprof/libkprof-shim.so", 1);
  }
};

TEST_F(ShimDeathTest, MeasuresBeforeUnderscoreExit) {
  EXPECT_EXIT((attach(), _exit(7)), ExitedWithCode(7), "^measured$");
}

TEST_F(ShimDeathTest, MeasuresBeforeAbort) {
  EXPECT_EXIT((attach(), abort()), KilledBySignal(SIGABRT), "^measured$");
}

TEST_F(ShimDeathTest, ASignalledThreadGoesNoFurther) {
  EXPECT_EXIT((attach(), raise(SIGTERM), say("ran on")), KilledBySignal(SIGTERM), "^measured$");
}

TEST_F(ShimDeathTest, AThreadSignalledWithinCudaStopsAsItLeaves) {
  const auto program = [] {
    const KprofShim& shim = attach();
    shim.enter_cuda();
    raise(SIGINT);
    say("unlocked ");
    shim.leave_cuda();
    say("ran on");
  };
  EXPECT_EXIT(program(), KilledBySignal(SIGINT), "^unlocked measured$");
}

// As Python does after a KeyboardInterrupt.
TEST_F(ShimDeathTest, TheApplicationSeesAndRestoresTheDefaultAction) {
  const auto program = [] {
    attach();
    if (signal(SIGINT, [](int) { say("own "); }) != SIG_DFL) _exit(1);
    raise(SIGINT);
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
  };
  EXPECT_EXIT(program(), KilledBySignal(SIGINT), "^own measured$");
}

TEST_F(ShimDeathTest, AForkedChildDoesNotWaitForItsParentsAgent) {
  const auto program = [] {
    attach();
    if (fork() == 0) _exit(3);
    int status = 0;
    wait(&status);
    _exit(WEXITSTATUS(status));
  };
  EXPECT_EXIT(program(), ExitedWithCode(3), "^measured$");
}

TEST_F(ShimDeathTest, AnnouncesTheApplicationsUseOfCupti) {
  const auto program = [] {
    attach();
    reinterpret_cast<int (*)(void*, void*, void*)>(dlsym(RTLD_DEFAULT, "cuptiSubscribe"))(nullptr, nullptr,
                                                                                          nullptr);
    _exit(0);
  };
  EXPECT_EXIT(program(), ExitedWithCode(0), "^cuptiSubscribe");
}

TEST_F(ShimDeathTest, AnnouncesAClockThatTheApplicationGivesCupti) {
  const auto program = [] {
    attach();
    reinterpret_cast<int (*)(void*)>(dlsym(RTLD_DEFAULT, "cuptiActivityRegisterTimestampCallback"))(nullptr);
    _exit(0);
  };
  EXPECT_EXIT(program(), ExitedWithCode(0), "^cuptiActivityRegisterTimestampCallback");
}

}  // namespace
