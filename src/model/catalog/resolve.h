#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/catalog/catalog.h"
#include "model/catalog/chip_view.h"
#include "model/catalog/layout.h"

namespace kprof::catalog {

// How one metric of a Layout gets its value.
struct Step {
  enum class Kind { absent, counter, launch_value, copy, formula, sum, largest };
  Kind kind = Kind::absent;
  std::string source;               // the chip's name for a counter or launch value
  std::vector<std::size_t> inputs;  // earlier metrics of the layout
  Expression expression;
  std::string undefined;  // the reason when a formula's result is not finite
};

struct Resolution {
  Layout layout;
  std::vector<Step> steps;  // one for each of layout.metrics
};

// Says what each requested metric is computed from on one chip, or why the chip has none.
// Throws UserError for an unknown section or set, or a bad pattern.
Resolution resolve(const Catalog& catalog, const Request& request, const ChipView& chip);

}  // namespace kprof::catalog
