#pragma once

#include "common/wire/codec.h"
#include "report/store/model.h"

namespace kprof::collect {

// The report's id for one in a record. Throws wire::Malformed.
inline store::Id known(const std::vector<store::Id>& ids, std::uint32_t id) {
  if (id >= ids.size()) throw wire::Malformed("an event refers to something that was never defined");
  return ids[id];
}

}  // namespace kprof::collect
