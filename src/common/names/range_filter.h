#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kprof::names {

// An NVTX range that is open around some event.
struct Range {
  std::string domain;  // empty for the default one
  std::string name;
  bool start_end = false;  // else push/pop
};

// Outermost first.
using Ranges = std::vector<Range>;

// "name", or "domain:name"
std::string display_name(const std::string& domain, const std::string& name);

// What selects this range in --nvtx-include: "step/" or "domain@step".
std::string selector_of(const Range& range);

// The events that --nvtx-include and --nvtx-exclude select, in ncu's syntax (docs/trace.md). Safe to use from
// several threads.
class RangeFilter {
 public:
  RangeFilter() = default;
  // Throws UserError.
  RangeFilter(const std::vector<std::string>& include, const std::vector<std::string>& exclude);

  bool empty() const { return include_.empty() && exclude_.empty(); }
  bool selects(const Ranges& open) const;

 private:
  std::vector<std::function<bool(const Ranges&)>> include_;
  std::vector<std::function<bool(const Ranges&)>> exclude_;
};

}  // namespace kprof::names
