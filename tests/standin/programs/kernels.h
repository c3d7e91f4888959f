#pragma once

// What the script's kernels do, on a GPU and as twins alike. One thread does it, whatever the grid.

#include <cstdint>

#ifdef __CUDACC__
#define ON_GPU __device__
#else
#define ON_GPU
#endif

inline constexpr unsigned kMostLanes = 4;
// Kernels and the host touch only this many words of a buffer, spread from its first to its last.
inline constexpr unsigned kSamples = 4;
inline constexpr unsigned kLogEntries = 4096;

// How a kernel comes by a buffer's address.
struct Route {
  std::uint64_t word;  // the address less `offset`, or where that is stored
  std::uint64_t offset;
  std::uint32_t is_stored;
  std::uint32_t words;  // in the buffer
};

struct Job {
  Route target;
  Route source;
  std::uint32_t salt;
  std::uint32_t lane;
};

ON_GPU inline std::uint64_t sample_offset(std::uint32_t words, unsigned sample) {
  return std::uint64_t{4} * (std::uint64_t{words - 1} * sample / (kSamples - 1));
}

template <class Core>
ON_GPU std::uint64_t sample_of(Core& core, const Route& route, unsigned sample) {
  const std::uint64_t word =
      route.is_stored != 0 ? core.template load<std::uint64_t>(route.word) : route.word;
  return word + route.offset + sample_offset(route.words, sample);
}

// Updates the target in place. Returns how many instructions to count, which depends on all that it read.
template <class Core>
ON_GPU unsigned mix_samples(Core& core, const Job& job, std::uint32_t state) {
  std::uint32_t seen = job.salt + state;
  for (unsigned sample = 0; sample < kSamples; ++sample) {
    const std::uint64_t target = sample_of(core, job.target, sample);
    seen = (seen * 31) + core.template load<std::uint32_t>(sample_of(core, job.source, sample));
    seen = (seen * 31) + core.template load<std::uint32_t>(target);
    core.store(target, seen);
  }
  return 1 + ((seen * 2654435761U >> 8) % 200);
}

template <class Core>
ON_GPU unsigned set_samples(Core& core, const Job& job) {
  for (unsigned sample = 0; sample < kSamples; ++sample)
    core.store(sample_of(core, job.target, sample), job.salt);
  return 1;
}

template <class Clock>
ON_GPU unsigned let_time_pass(Clock nanoseconds) {
  for (const std::uint64_t start = nanoseconds(); nanoseconds() - start < 300'000'000;) {
  }
  return 1;
}

// With a salt, it stores what it finds in the source. Counts by that either way.
template <class Core>
ON_GPU unsigned flag_difference(Core& core, const Job& job) {
  const auto found = core.template load<std::uint32_t>(sample_of(core, job.source, 0));
  if (job.salt != 0) core.store(sample_of(core, job.target, 0), found | 1);
  return 1 + (found % 200);
}

inline constexpr std::uint64_t kLongestDelay = 500'000'000;

// Waits for the target's first word to be 1, for at most so many nanoseconds.
template <class Core, class Clock>
ON_GPU unsigned await_flag(Core& core, const Job& job, Clock nanoseconds,
                           std::uint64_t longest = 10'000'000'000) {
  const std::uint64_t start = nanoseconds();
  while (core.template load<std::uint32_t>(sample_of(core, job.target, 0)) != 1) {
    if (nanoseconds() - start > longest) return 2;
  }
  return 1;
}
