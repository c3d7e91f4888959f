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

}  // namespace kprof::query
