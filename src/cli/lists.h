#pragma once

#include "api/machine.h"

namespace kprof::cli {

struct Lists {
  bool chips = false;
  bool sections = false;
  bool sets = false;
  bool rules = false;
  bool metrics = false;

  bool any() const { return chips || sections || sets || rules || metrics; }
};

// The first that is asked for.
void print_list(const Lists& lists, const catalog::Catalog& catalog, const api::ChipRequest& request);

}  // namespace kprof::cli
