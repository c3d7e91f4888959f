#include "report/diff/conditions.h"

#include <algorithm>
#include <cmath>

#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::diff {
namespace {

using store::Message;
using store::Severity;

constexpr double kClockTolerance = 0.02;

// The clock that the launches ran at if it was measured, else the one seen beside them; 0 if neither.
double clock_hz(const Side& side, bool measured) {
  std::vector<double> clocks;
  for (const Group& group : side.groups) {
    if (const auto* own = group.find("sm_frequency"); own != nullptr && measured)
      clocks.insert(clocks.end(), own->begin(), own->end());
  }
  for (const store::Device& device : side.devices) {
    if (device.max_clock_hz > 0 && !measured) clocks.push_back(static_cast<double>(device.max_clock_hz));
  }
  return clocks.empty() ? 0 : median(clocks);
}

// Without counters, launches are timed as they run, with warm caches.
std::string describe_timing(const Side& side) {
  const bool replayed =
      std::ranges::any_of(side.devices, [](const auto& device) { return device.passes > 0; });
  return replayed ? side.run.replay_mode + " replay" : "the application's own run";
}

std::size_t count_missing(const Side& side, const Side& other) {
  return std::ranges::count_if(side.order, [&](const auto& name) { return !other.metrics.contains(name); });
}

}  // namespace

std::string describe_gpus(const Side& side) {
  std::set<std::string> names;
  for (const store::Device& device : side.devices)
    names.insert(device.name + (device.chip.empty() ? "" : " (" + device.chip + ")"));
  return joined(names, " and ");
}

std::vector<Message> compare_conditions(const Side& before, const Side& after) {
  std::vector<Message> messages;
  const auto expect_same = [&](const char* code, const std::string& what, const std::string& old_text,
                               const std::string& new_text, const char* way_out) {
    if (old_text == new_text) return;
    messages.push_back(
        {Severity::warning, code, what + ": " + old_text + " before, " + new_text + " now", way_out});
  };
  expect_same("chips_differ", "the GPUs differ", describe_gpus(before), describe_gpus(after),
              "Counts of work compare; times and shares of a peak also reflect the hardware.");
  for (const bool measured : {true, false}) {
    const double old_hz = clock_hz(before, measured);
    const double new_hz = clock_hz(after, measured);
    if (old_hz == 0 || new_hz == 0 || std::abs(new_hz / old_hz - 1) <= kClockTolerance) continue;
    expect_same("clocks_differ", "the SM clocks differ", format_fixed(old_hz / 1e6, 0) + " MHz",
                format_fixed(new_hz / 1e6, 0) + " MHz",
                "Compare elapsed_cycles, or lock the clock with nvidia-smi --lock-gpu-clocks.");
    break;
  }
  expect_same("cache_control_differs", "--cache-control differs", before.run.cache_control,
              after.run.cache_control,
              "Hit rates, traffic and times depend on it: profile both the same way.");
  expect_same("methods_differ", "the launches were measured differently", describe_timing(before),
              describe_timing(after), "Times depend on it: profile both the same way.");
  for (const Side* side : {&before, &after}) {
    for (const Message& message : side->messages) {
      if (message.severity != Severity::error && message.code != "unfinished") continue;
      messages.push_back(
          {Severity::warning, "incomplete_report", side->path + ": " + message.text, message.way_out});
    }
  }
  if (const std::size_t missing = count_missing(before, after) + count_missing(after, before)) {
    messages.push_back(
        {Severity::note, "metrics_differ",
         format_count(missing, "metric is", "metrics are") + " in one report only, and left out"});
  }
  return messages;
}

}  // namespace kprof::diff
