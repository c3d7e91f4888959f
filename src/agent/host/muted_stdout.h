#pragma once

#include <string_view>
#include <vector>

namespace kprof::agent {

// Discards what one library prints to C's stdout, on any thread, by giving it a `stdout` of its own. Nothing
// is locked, and the rest of the process prints as before. Only one may live at a time.
class MutedStdout {
 public:
  // `library` is the start of a loaded library's file name. Throws Fault if it cannot be muted.
  explicit MutedStdout(std::string_view library);
  MutedStdout(MutedStdout&&) = delete;
  ~MutedStdout() { restore(); }

 private:
  struct Redirected {
    void** import;
    void* original;
    bool was_read_only;
  };

  void restore();

  std::vector<Redirected> redirected_;
};

}  // namespace kprof::agent
