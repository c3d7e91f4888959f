#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "cli/exports.h"
#include "render/document.h"
#include "render/formats.h"
#include "render/words.h"

namespace kprof::cli {

// Where results and messages go, and in what format. Warnings and errors always reach standard error, once.
class Output {
 public:
  enum class Format { text, csv, json, diagnostics };

  // Throws UserError now if the log file could not be written later. An earlier one stays until print().
  explicit Output(const CommandLine& line);

  render::Page page() const { return page_; }
  const Exports& exports() const { return exports_; }
  // From any thread.
  void say(const store::Message& message);
  // Only text has room for the appendix. Throws UserError at the end if an output could not be written.
  void print(const render::View& view, const render::Document& appendix = {});
  // For results of another kind. Their messages and exports are left to the caller.
  void print_with(Attempts& attempts, const std::function<void(Format, std::ostream&)>& write_results);

 private:
  void write(const render::View& view, std::ostream& out) const;

  Format format_;
  render::Page page_;
  render::Style style_;
  Destination destination_;
  Exports exports_;
  bool is_silent_;
  bool says_only_unsaved_;  // the kprof at the other end of --remote says what is in the report
  bool only_exports_;       // of a report that has been seen before
  std::mutex mutex_;
  std::vector<store::Message> said_;
};

// The style of messages under these options.
render::MessageStyle message_style(const CommandLine& line);

}  // namespace kprof::cli
