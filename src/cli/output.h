#pragma once

#include <mutex>

#include "cli/destination.h"
#include "report/render/document.h"
#include "report/render/formats.h"

namespace kprof::cli {

struct OutputOptions {
  bool csv = false;
  bool json = false;
  bool diagnostics = false;
  bool traced_launches = false;
  bool as_terminal = false;  // text is as short as on a screen, wherever it goes
  render::Style style;
  std::string log_file;
  std::string html;
  std::vector<std::string> selection;  // the options that chose launches or events, which the page names
  std::string xlsx;
  std::string sarif;
  std::string perfetto;
  std::string folded;
  std::string folded_python;
  std::string nsys_sqlite;
  bool is_silent = false;
  bool says_only_unsaved = false;  // the kprof at the other end of --remote says what is in the report
  bool only_exports = false;       // of a report that has been seen before
};

// Where results and messages go, and in what format. Warnings and errors always reach standard error, once.
class Output {
 public:
  // Throws UserError now if a file could not be written later. An earlier one stays until its replacement is
  // whole.
  explicit Output(OutputOptions options);

  // From any thread.
  void say(const store::Message& message);
  // For a run that left an earlier report as it was.
  void keep_earlier_export() { options_.nsys_sqlite.clear(); }
  // Only text has room for the appendix. Throws UserError at the end if an output could not be written.
  void print(query::View view, const render::Document& appendix = {});

 private:
  void write_csv(query::View& view, std::ostream& out);
  void write_results(query::View& view, const render::Document& appendix, std::ostream& out);
  void write_workbook(const query::View& view) const;

  OutputOptions options_;
  Destination destination_;
  std::mutex mutex_;
  std::vector<store::Message> said_;
};

// The note for an option that cannot apply.
store::Message has_no_effect(const std::string& option, const std::string& why);

// To standard error, as it is.
void say(const store::Message& message, render::MessageStyle style = render::MessageStyle::plain);

}  // namespace kprof::cli
