#pragma once

#include "collect/host/code_map.h"
#include "collect/host/python_process.h"
#include "common/wire/host.h"

namespace kprof::host {

// Events whose stacks and paths have yet to be named, which is too slow for the thread that gathers them.
struct Batch {
  struct Wait {
    std::size_t span;
    NativeStack native;
    PythonStack python;
  };

  wire::HostEvents events;
  std::vector<Wait> waits;
  // One for each of the events' samples, Python samples and libraries.
  std::vector<NativeStack> stacks;
  std::vector<PythonStack> python_stacks;
  std::vector<const Binary*> libraries;
};

}  // namespace kprof::host
