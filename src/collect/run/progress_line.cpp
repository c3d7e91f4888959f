#include "collect/run/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/base/text.h"

namespace kprof::collect {

ProgressLine::ProgressLine() {
  const std::string terminal = environment_variable("TERM");
  enabled_ = isatty(STDERR_FILENO) != 0 && !terminal.empty() && terminal != "dumb";
}

void ProgressLine::show(const std::string& text) {
  if (!enabled_ || text == shown_ || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  winsize size{};
  const std::size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  const std::size_t width = std::max(text.size(), shown_.size());
  if (width >= columns) return;
  // Save the cursor, go to a column, write, and restore the cursor.
  const std::string line = "\0337\033[" + std::to_string(columns - width) + "G" +
                           std::string(width - text.size(), ' ') + text + "\0338";
  std::fputs(line.c_str(), stderr);
  shown_ = text;
}

}  // namespace kprof::collect
