#pragma once

#include <map>

#include "report/query/figure.h"

namespace kprof::query {

// Adds up readings of launches that are not alike.
class FigureTotals {
 public:
  void add(std::uint64_t launches, double ns, const Reading& reading);
  // Gives values to the figures that are named.
  LaunchTotals conclude(std::vector<Figure> figures) const;

 private:
  struct Sum {
    double weight = 0;
    double value = 0;
    std::optional<double> error;
  };

  LaunchTotals totals_;
  std::map<std::string, Sum> sums_;
  std::map<std::pair<std::string, std::string>, double> blank_ns_;
};

}  // namespace kprof::query
