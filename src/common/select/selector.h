#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "common/wire/records.h"

namespace kprof {

// Decides which launches a run measures, or which of a report are shown, and numbers them.
class Selector {
 public:
  struct Candidate {
    const std::string& name;
    std::int32_t device = 0;
    wire::Shape shape;
    // Both may be empty. The first is asked while profiling is on, the second if the name matches too.
    std::function<bool()> is_in_ranges;
    std::function<bool(std::uint32_t kernel)> is_wanted;
    std::int64_t process = 0;  // in a report of several
    // May be empty. Selects a launch that would only be counted.
    std::function<bool(std::size_t tally)> is_new_kind;
    std::vector<std::string> other_names;  // the filter may match one of these in place of its own
  };
  struct Choice {
    std::uint32_t kernel = 0;
    std::optional<wire::LaunchId> launch;  // set if selected
    std::optional<std::size_t> tally;      // for per_launch_config: the place of its shape in the totals
  };
  using Ask = std::function<bool(const wire::Kernel&)>;

  // `ask` is called once for each distinct kernel name.
  Selector(wire::Settings settings, Ask ask);

  Choice next(const Candidate& candidate);
  void start();
  void stop() { on_ = false; }
  bool is_on() const { return on_; }
  // No later launch will be selected.
  bool is_exhausted() const { return !settings_.per_launch_config && selected_ >= settings_.launch_count; }
  const wire::Goodbye& totals() const { return totals_; }

 private:
  struct Known {
    std::uint32_t id;
    bool matches;
  };
  struct Config {
    std::size_t tally;
    std::uint64_t launches = 0;
  };

  Known look_up(const std::string& name);
  Choice next_of_config(std::uint32_t kernel, const Candidate& candidate);

  wire::Settings settings_;
  Ask ask_;
  bool on_;
  std::uint64_t selected_ = 0;
  wire::Goodbye totals_;
  std::unordered_map<std::string, Known> kernels_;
  std::map<std::tuple<std::int64_t, std::uint32_t, std::int32_t, wire::Shape>, Config> configs_;
};

}  // namespace kprof
