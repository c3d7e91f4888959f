#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace kprof::statistics {

struct Summary {
  std::int64_t count = 0;
  std::int64_t total = 0;
  std::int64_t min = 0;
  std::int64_t max = 0;
  double mean = 0;
  double median = 0;
  double deviation = 0;  // of a sample: over n - 1, and 0 for one value
};

// Durations or sizes, summarised exactly. Memory grows only with the number of distinct values.
class Sample {
 public:
  void add(std::int64_t value, std::int64_t times = 1);
  void add(const Sample& other);
  // All zero if it is empty.
  Summary summarize();

 private:
  void compact();

  std::vector<std::pair<std::int64_t, std::int64_t>> counts_;
};

}  // namespace kprof::statistics
