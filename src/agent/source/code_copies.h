#pragma once

#include "agent/program/functions.h"
#include "agent/source/loaded_cubins.h"

namespace kprof::agent {

// Loads a kernel's module once more, for a sampler that was not enabled when the kernel first ran and so does
// not know its code. The context must be current for every call, and idle as this ends.
class CodeCopies {
 public:
  CodeCopies(const Driver& driver, LoadedCubins& cubins, CUcontext context)
      : driver_(driver), cubins_(cubins), context_(context) {}
  CodeCopies(CodeCopies&&) = delete;
  ~CodeCopies();

  // False if it has one already, or can have none: a copy would not share the module's variables.
  bool add(const Function& function);
  // Whether replays launch its copy, if it has one.
  void use(const Function& function, bool is_used) const;

 private:
  CUfunction load(const Function& function);

  const Driver& driver_;
  LoadedCubins& cubins_;
  CUcontext context_;
  std::map<const Function*, CUfunction> copies_;
  std::vector<CUmodule> modules_;
};

}  // namespace kprof::agent
