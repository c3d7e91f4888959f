#pragma once

#include <string>

namespace kprof::collect {

// A status on standard error, if that is a terminal. It stands at the right edge of the cursor's line and
// leaves the cursor where it was, so the application's own output stays whole.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(ProgressLine&&) = delete;
  ~ProgressLine() { show(""); }

  void show(const std::string& text);

 private:
  bool enabled_;
  std::string shown_;
};

}  // namespace kprof::collect
