#pragma once

#include <vector>

#include "report/query/bound.h"
#include "report/store/model.h"

namespace kprof::query {

struct Figure {
  std::string name;
  std::string unit;
  std::optional<double> value;
  std::optional<double> error;  // an estimate, in the same unit; only of a sampled value
};

// What is known of some launches that are alike.
struct Reading {
  std::optional<Verdict> verdict;
  std::vector<Figure> figures;
  store::Absence why_blank;  // if there are none
};

struct LaunchTotals {
  std::uint64_t launches = 0;
  double total_ns = 0;
  std::vector<Figure> figures;  // over `measured_ns`, and with no values if that is under half of the total
  double measured_ns = 0;
  store::Absence why_blank;

  const Figure* figure(std::string_view name) const;
};

}  // namespace kprof::query
