#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

namespace kprof::catalog {

// One value that every launch of a plan has, or lacks with a reason.
struct MetricInfo {
  std::string name;         // portable ("achieved_occupancy") or raw ("dram__bytes_read.sum"); unique
  std::string label;        // "Achieved Occupancy"; the name itself for a raw metric
  std::string unit;         // ncu's base units: "", "%", "ns", "byte", "byte/s", "cycle", "inst", "hz", ...
  std::string description;  // one or two sentences
  std::string raw_name;     // the raw metric with the same value, if there is one
  std::vector<std::string> counters;  // the CUPTI metrics that it is computed from
  std::string reason;                 // why no launch will have a value; empty if supported
  bool raw = false;           // a CUPTI, launch__* or device__attribute_* name: a column of `--page raw`
  bool integer = false;       // a count, printed without decimals
  bool spans_passes = false;  // its parts come from different passes, so a share can exceed 100%

  bool supported() const { return reason.empty(); }
};

struct Row {
  std::size_t metric = 0;  // index into Layout::metrics
  int depth = 0;           // above 0: a part of the nearest earlier row that is one less deep
};

struct SectionInfo {
  std::string id;
  std::string title;
  std::string description;
  std::vector<Row> rows;
};

// What a request means on one chip.
struct Layout {
  std::string chip;
  std::vector<MetricInfo> metrics;    // those of the sections, and the raw ones behind them
  std::vector<SectionInfo> sections;  // in display order; Request::metrics come last
  std::set<std::size_t> rule_inputs;  // the metrics that advice reads
  std::vector<std::string> warnings;  // to print once: unknown names with suggestions, empty patterns
};

}  // namespace kprof::catalog
