#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <atomic>

#include "collect/app_replay/launch_matcher.h"
#include "collect/ingest/workers.h"

namespace kprof::collect {
namespace {

// A launch is the same as another if it is the same thread's nth of the same kernel.
struct Made {
  int thread;
  int kernel;
  int nth;
  auto operator<=>(const Made&) const = default;
};

using Program = std::vector<std::vector<int>>;  // each thread's kernels

Program any_program() {
  const auto thread = rc::gen::resize(6, rc::gen::container<std::vector<int>>(rc::gen::element(0, 1, 2)));
  return *rc::gen::container<Program>(*rc::gen::inRange(1, 4), thread);
}

// Interleaves the threads at random.
std::vector<Made> run(Program program) {
  std::vector<Made> made;
  std::map<std::pair<int, int>, int> counts;
  for (int thread = 0; std::ranges::any_of(program, [](const auto& left) { return !left.empty(); });) {
    thread = (thread + *rc::gen::element(1, 5, 7, 6)) % static_cast<int>(program.size());
    while (program[thread].empty()) thread = (thread + 1) % static_cast<int>(program.size());
    const int kernel = program[thread].front();
    program[thread].erase(program[thread].begin());
    made.push_back({thread, kernel, counts[{thread, kernel}]++});
  }
  return made;
}

// The partner, in `later`, of each of the first run's launches that is not rejected.
std::map<std::size_t, std::size_t> match(const std::vector<Made>& first, const std::vector<Made>& later,
                                         bool own_streams) {
  const auto add = [&](LaunchLog& log, const Made& made, int pid) {
    return log.add(
        std::to_string(made.kernel),
        {.stream = static_cast<std::uint32_t>(own_streams ? made.thread : 0), .thread = pid + made.thread});
  };
  LaunchLog first_log;
  LaunchLog later_log;
  for (const Made& made : first) add(first_log, made, 100);
  LaunchMatcher matcher(first_log, later_log);
  std::map<std::size_t, std::size_t> partners;
  for (const Made& made : later) {
    const std::size_t position = add(later_log, made, 200);
    if (const auto original = matcher.guess(position)) partners[*original] = position;
  }
  const auto rejected = matcher.verify(2).rejected;
  for (const auto& [position, why] : rejected) partners.erase(position);
  RC_ASSERT(partners.size() + rejected.size() == first.size());
  return partners;
}

RC_GTEST_PROP(LaunchMatcher, NeverPairsDifferentLaunches, (bool own_streams)) {
  const Program program = any_program();
  const std::vector<Made> first = run(program);
  std::vector<Made> later = run(program);
  if (!later.empty() && *rc::gen::arbitrary<bool>())
    later.erase(later.begin() + *rc::gen::inRange<long>(0, std::ssize(later)));
  for (const auto& [ours, theirs] : match(first, later, own_streams)) RC_ASSERT(first[ours] == later[theirs]);
}

RC_GTEST_PROP(LaunchMatcher, PairsEveryLaunchOfThreadsWithTheirOwnStreams, ()) {
  const Program program = any_program();
  const std::vector<Made> first = run(program);
  RC_ASSERT(match(first, run(program), true).size() == first.size());
}

TEST(Workers, KeepEachLanesOrderWithinTheBudget) {
  constexpr std::size_t kTaskBytes = 1000;
  Workers workers(3, 4 * kTaskBytes);
  std::array<std::vector<int>, 3> done;
  std::atomic<int> finished = 0;
  for (int task = 0; task < 300; ++task) {
    workers.post(task % 3, kTaskBytes, [&, task] {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      done[task % 3].push_back(task);
      ++finished;
    });
    ASSERT_LE(task + 1 - finished, 4);
  }
  workers.post(0, 100 * kTaskBytes, [&] { ++finished; });
  workers.drain();
  EXPECT_EQ(finished, 301);
  for (const auto& lane : done) EXPECT_TRUE(std::ranges::is_sorted(lane));
}

TEST(Workers, AFailureNeitherBlocksThePosterNorIsLost) {
  Workers workers(1, 1);
  workers.post(0, 1, [] { throw std::runtime_error("disk full"); });
  for (int task = 0; task < 10; ++task) workers.post(0, 1, [] { ADD_FAILURE(); });
  EXPECT_THROW(workers.drain(), std::runtime_error);
}

}  // namespace
}  // namespace kprof::collect
