#pragma once

#include <string>
#include <vector>

#include "report/diff/side.h"

namespace kprof::diff {

// Why two groups are taken to be the same work, from the surest.
enum class Matched { pair, name_and_shape, name, function, order };

const char* name_of(Matched how);

struct Match {
  const Group* before = nullptr;
  const Group* after = nullptr;
  Matched how = Matched::name_and_shape;
};

struct Matches {
  std::vector<Match> pairs;  // in the old report's order
  std::vector<const Group*> removed;
  std::vector<const Group*> added;
};

// Each group appears once in the result. `asked` holds texts OLD=NEW; throws UserError for one that pairs
// nothing.
Matches match(const std::vector<Group>& before, const std::vector<Group>& after,
              const std::vector<std::string>& asked);

}  // namespace kprof::diff
