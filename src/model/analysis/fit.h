#pragma once

// Least-squares fits of time = fixed + per_unit * size.

#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace kprof::analysis {

struct Timing {
  double size = 0;
  double time = 0;
};

struct Line {
  double fixed = 0;
  double per_unit = 0;

  double time_at(double size) const { return fixed + per_unit * size; }
  // How far a timing lies from the line, as a share of its time.
  double miss(const Timing& timing) const;
  double worst_miss(std::span<const Timing> timings) const;
};

// Minimises the squares of the misses, so that short timings count as much as long ones. Nothing unless two
// sizes differ and every time is positive.
std::optional<Line> fit_line(std::span<const Timing> timings);

// Times a benchmark at five lengths of a few milliseconds and fits them. `nanoseconds` runs it for that many
// steps. Nothing if its timings keep missing every line.
std::optional<Line> fit_steps(const std::function<double(unsigned steps)>& nanoseconds);

// A kernel's time in nanoseconds over the bytes that it moved.
struct SizeFit {
  Line line;
  std::size_t launches = 0;
  std::size_t sizes = 0;
  double min_bytes = 0;
  double max_bytes = 0;
  double worst_miss = 0;  // of the sizes' medians
};

// Nothing unless a line describes the launches; docs/roofline.md lists the conditions.
std::optional<SizeFit> fit_sizes(std::vector<Timing> launches);

}  // namespace kprof::analysis
