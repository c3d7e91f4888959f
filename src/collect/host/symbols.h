#pragma once

#include <map>
#include <memory>
#include <string>

#include "collect/host/mapped_elf.h"
#include "common/wire/records.h"

namespace kprof::collect {

// For telling frames by their modules or functions.
bool starts_with_any(const std::string& name, std::initializer_list<const char*> starts);

// Names the functions and lines of call stacks from the modules' files, which must still be as they ran.
class Symbols {
 public:
  Symbols();
  ~Symbols();

  // Also removes the innermost frames that are kprof's, CUPTI's or CUDA's own, and the modules' folders.
  void fill_in(wire::Stack& stack);
  // All but the module. With a stamp, a later file at that path names nothing.
  const wire::Frame& frame_before(const std::string& path, std::uint64_t return_address,
                                  std::optional<host::FileStamp> stamp = {});

 private:
  class Module;
  std::map<std::pair<std::string, std::optional<host::FileStamp>>, std::unique_ptr<Module>> modules_;
};

}  // namespace kprof::collect
