#include "report/statistics/steady_state.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "report/store/writer.h"

namespace kprof::statistics {
namespace {

std::string times(std::size_t count, const std::string& letters) {
  std::string all;
  while (count-- > 0) all += letters;
  return all;
}

// Each letter is a launch, and a space a pause. 'R' draws random numbers, 'F' fills and 'Z' is XLA's check;
// digits are the builds of one kernel. Returns the launches of the steady state, and its steps.
std::pair<std::string, std::uint64_t> steady(const std::string& letters) {
  const std::map<char, std::string> special = {
      {'R', "distribution_elementwise"},
      {'F', "FillFunctor"},
      {'Z', "_ZN15stream_executor3gpu26RedzoneAllocatorKernelImplEPhhmPj"}};
  store::Writer writer({}, nullptr);
  const store::Id process = writer.add_process({});
  std::vector<Launched> launches;
  for (std::int64_t moment = 0; const char letter : letters) {
    const bool is_build = letter >= '0' && letter <= '9';
    const std::string name = special.contains(letter) ? special.at(letter)
                             : is_build               ? "tuned"
                                                      : std::string(1, letter);
    if (letter != ' ')
      launches.push_back(
          {process, moment, 10, writer.add_kernel({name, name}), {static_cast<std::uint32_t>(letter)}});
    ++moment;
  }
  const SteadyState state = find_steady_states(writer.finish({}), [&](const auto& visit) {
                              std::ranges::for_each(launches, visit);
                            }).at(process);
  std::string kept;
  for (const Launched& launch : launches) {
    if (state.contains(launch.moment)) kept += letters[launch.moment];
  }
  return {kept, state.steps};
}

using Found = std::pair<std::string, std::uint64_t>;

RC_GTEST_PROP(SteadyState, HoldsWholeStepsAndNoSetUp, ()) {
  const auto any = [](const char* letters, std::size_t most) {
    const auto length = *rc::gen::inRange<std::size_t>(0, most);
    return *rc::gen::container<std::string>(length, rc::gen::elementOf(std::string(letters)));
  };
  const std::string step = any("abcde", 20) + "xyz";
  const auto steps = *rc::gen::inRange<std::size_t>(4, 12);
  const auto [kept, found] = steady(any("RF", 60) + times(steps, step));
  RC_ASSERT(found > 0U);
  // Where a step is itself regular, a part of it may pass for the step.
  RC_ASSERT(kept.find_first_of("RF") == std::string::npos);
  RC_ASSERT(kept.size() >= (steps - 2) * step.size());
}

TEST(SteadyState, StartsAfterTheFirstStep) {
  EXPECT_EQ(steady("RRRRRRRR" + times(5, "abababcde") + "q"), Found(times(4, "abababcde"), 4));
}

TEST(SteadyState, ARunThatDoesNotRepeatIsWhole) {
  EXPECT_EQ(steady("abcdefgab"), Found("abcdefgab", 0));
  EXPECT_EQ(steady("RRRRRRRRabc"), Found("RRRRRRRRabc", 0));
}

TEST(SteadyState, LeavesOutSlowFirstStepsButNotLaterStalls) {
  const std::string pause(20, ' ');
  EXPECT_EQ(steady(times(4, "abc" + pause) + times(6, "abc")).second, 5U);
  EXPECT_EQ(steady(times(3, "abc") + pause + times(7, "abc")).second, 9U);
}

TEST(SteadyState, KeepsEveryLargeLoop) {
  const std::string kept = steady(times(20, "ab") + times(30, "cd") + times(3, "e")).first;
  EXPECT_EQ(kept, times(19, "ab") + times(30, "cd"));
}

TEST(SteadyState, LeavesOutTuningHoweverLong) {
  const auto trial = [](char build) { return std::string(4, build) + times(200, {'F', build}); };
  EXPECT_EQ(steady(trial('1') + trial('2') + trial('3') + times(5, "2ab")), Found(times(4, "2ab"), 4));
  EXPECT_EQ(steady(times(50, "ZZtZZu") + "ZZ" + times(4, "abc")), Found(times(3, "abc"), 3));
}

TEST(SteadyState, AKernelThatFollowsAFillIsNoTrial) { EXPECT_EQ(steady(times(10, "F1")).second, 9U); }

}  // namespace
}  // namespace kprof::statistics
