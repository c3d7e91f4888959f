#include "agent/host/muted_stdout.h"

#include <gmock/gmock.h>

#include <future>

#include "agent/host/imports.h"
#include "agent/host/process.h"
#include "common/base/error.h"
#include "common/base/shared_library.h"

namespace kprof::agent {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kDriver = "libprinting_driver.so";

class MutedDriver : public testing::Test {
 protected:
  // The driver prints on threads of its own.
  std::future<void> print_for_kernel(const char* text) const {
    return std::async(std::launch::async, [this, text] { print_("%s", text); });
  }

 private:
  using Print = void (*)(const char*, ...);
  Print print_ =
      reinterpret_cast<Print>(SharedLibrary::open(KPROF_BUILD_DIR "/tests/agent/libprinting_driver.so")
                                  .value()
                                  .require("print_for_kernel"));
};

TEST_F(MutedDriver, LosesOnlyItsOwnOutputAndOnlyMeanwhile) {
  testing::internal::CaptureStdout();
  for (int window = 0; window < 2; ++window) {
    print_for_kernel("real ").wait();
    const MutedStdout muted(kDriver);
    std::printf("host ");
    print_for_kernel("replayed ").wait();
    std::async(std::launch::async, [] { std::printf("thread "); }).wait();
  }
  print_for_kernel("last").wait();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "real host thread real host thread last");
}

TEST_F(MutedDriver, DoesNotWaitForAThreadThatHoldsStdout) {
  const MutedStdout muted(kDriver);
  flockfile(stdout);
  const std::future<void> printed = print_for_kernel("replayed");
  const std::future_status status = printed.wait_for(30s);
  funlockfile(stdout);
  EXPECT_EQ(status, std::future_status::ready);
}

TEST_F(MutedDriver, GetsItsImportsAndTheirProtectionBack) {
  const auto state = [] {
    std::vector<std::pair<void*, bool>> targets_and_writability;
    for (void** import : imports_of_variable(kDriver, "stdout")) {
      targets_and_writability.emplace_back(
          *import, host_mapping_at(reinterpret_cast<std::uintptr_t>(import)).writable);
    }
    return targets_and_writability;
  };
  const auto as_loaded =
      testing::UnorderedElementsAre(testing::Pair(&stdout, false), testing::Pair(&stdout, true));
  EXPECT_THAT(state(), as_loaded);
  {
    const MutedStdout muted(kDriver);
    EXPECT_THAT(state(), testing::Each(testing::Key(testing::Ne(&stdout))));
  }
  EXPECT_THAT(state(), as_loaded);
}

TEST(MutedStdout, RefusesALibraryThatIsNotLoadedOrDoesNotUseStdout) {
  EXPECT_THAT([] { const MutedStdout muted("libabsent.so"); },
              ThrowsMessage<Fault>(HasSubstr("libabsent.so has no link to stdout")));
  ASSERT_TRUE(SharedLibrary::open("libm.so.6"));
  EXPECT_THROW(const MutedStdout muted("libm.so"), Fault);
}

}  // namespace
}  // namespace kprof::agent
