#pragma once

#include <optional>

#include "cli/attempts.h"
#include "cli/command_line.h"
#include "cli/destination.h"
#include "render/trace_formats.h"

namespace kprof::cli {

// The files that --html, --xlsx, --sarif and --perfetto ask for. An earlier file stays until the whole of its
// replacement is written.
class Exports {
 public:
  // Throws UserError now if one could not be written later.
  explicit Exports(const CommandLine& line);

  bool empty() const { return !html_ && !sarif_ && !perfetto_ && xlsx_.empty(); }
  void write(const render::View& view, Attempts& attempts) const;
  // `run` holds the messages.
  void write(const render::TraceView& view, const render::View& run, Attempts& attempts) const;

 private:
  void write_xlsx(const std::function<void(const std::string& path)>& fill) const;

  std::optional<Destination> html_;
  std::optional<Destination> sarif_;
  std::optional<Destination> perfetto_;
  std::string xlsx_;
};

}  // namespace kprof::cli
