#pragma once

// What a trace's sampled counters say about each kind of launch.

#include "report/query/figure.h"
#include "report/store/trace.h"

namespace kprof::query {

// Launches of one kernel and shape on one GPU, whose durations lie between the same powers of two.
struct LaunchKind {
  explicit LaunchKind(const store::GpuWork& work);
  auto operator<=>(const LaunchKind&) const = default;

  store::Gpu gpu;
  store::Id kernel;  // 0 for a copy or memset
  store::Id name;
  store::Dim3 grid;
  store::Dim3 block;
  std::uint32_t dynamic_shared;
  int octave;
};

// The names and units of a sampled Reading's figures.
std::vector<Figure> sampled_figures();

class SampledKinds {
 public:
  // Of a long run it reads stretches that are spread evenly, which bounds its memory.
  explicit SampledKinds(const store::Trace& trace);

  Reading reading(const LaunchKind& kind, double mean_ns) const;
  // The same even for a short kernel, which is good only for a sum that includes its neighbours.
  Reading reading_for_sum(const LaunchKind& kind, double mean_ns) const;

 private:
  struct Known {
    sampled::Counts rates;
    sampled::Counts errors;
    sampled::Counts peaks;
    double sampled_ns;
    bool is_overlapped;
  };

  const store::Trace& trace_;
  std::map<store::Gpu, sampled::Counts> peaks_;
  std::map<LaunchKind, Known> kinds_;
};

}  // namespace kprof::query
