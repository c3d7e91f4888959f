#include "cli/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/attempts.h"
#include "collect/ingest/explanations.h"
#include "report/page/page.h"
#include "report/render/trace_formats.h"
#include "report/render/workbook.h"
#include "report/store/nsys_export.h"

namespace kprof::cli {
namespace {

bool standard_streams_are_one() {
  struct stat out{};
  struct stat error{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 && out.st_dev == error.st_dev &&
         out.st_ino == error.st_ino;
}

void write_folded(const query::View& view, statistics::Language language, const std::string& path) {
  const statistics::Selection& events = view.trace()->events;
  if (!events.trace.settings.cpu_samples)
    throw UserError("there are no stacks for " + path + ": the CPU was not sampled",
                    "Trace again with --sample.");
  Destination(path).write([&](std::ostream& out) { render::write_folded(events, language, out); });
}

}  // namespace

store::Message has_no_effect(const std::string& option, const std::string& why) {
  return {store::Severity::note, "option_ignored", option + " has no effect: " + why};
}

void say(const store::Message& message, render::MessageStyle style) {
  std::cerr << render::format_message(message, style);
}

Output::Output(OutputOptions options) : options_(std::move(options)), destination_(options_.log_file) {
  options_.style.colour = destination_.takes_colour();
  options_.style.fits_screen &= options_.as_terminal || destination_.is_terminal();
  if (options_.csv + options_.json + options_.diagnostics > 1) {
    throw UserError("--csv, --json and --diagnostics exclude each other",
                    "Save a report with -o, and print it twice with -i.");
  }
  for (const std::string& path :
       {options_.html, options_.sarif, options_.perfetto, options_.folded, options_.folded_python})
    const Destination trial(path);
  for (const std::string& path : {options_.xlsx, options_.nsys_sqlite}) {
    if (!path.empty()) const store::PendingFile trial(path, true);
  }
}

void Output::say(const store::Message& message) {
  const std::lock_guard lock(mutex_);
  if (options_.is_silent && message.severity == store::Severity::note) return;
  if (options_.says_only_unsaved && message.code != collect::kNotSaved) return;
  if (std::ranges::count(said_, message) > 0) return;
  said_.push_back(message);
  cli::say(message, options_.csv ? render::MessageStyle::marked : render::MessageStyle::plain);
}

void Output::write_csv(query::View& view, std::ostream& out) {
  // A profile's CSV holds the messages, and would repeat those that went to the same place.
  const bool says_them = view.has_profile() && view.page() != query::Page::summary &&
                         !destination_.is_file() &&
                         (destination_.is_standard_error() || standard_streams_are_one());
  query::View unsaid = view;
  if (says_them)
    std::erase_if(unsaid.messages,
                  [&](const auto& message) { return std::ranges::count(said_, message) > 0; });
  const std::vector<store::Message> notes = render::write_csv(unsaid, options_.style, out);
  out.flush();  // they have not been said if this fails
  if (says_them) said_ = view.messages;
  std::ranges::copy(notes, std::back_inserter(view.messages));
}

void Output::write_results(query::View& view, const render::Document& appendix, std::ostream& out) {
  if (options_.csv) return write_csv(view, out);
  if (options_.json) return render::write_json(view, out, options_.traced_launches);
  if (options_.diagnostics) return render::write_diagnostics(view, out);
  render::write_text(view, options_.style, out);
  render::write_text(appendix, options_.style.colour, out);
  if (!destination_.is_file() || !view.has_profile()) return;
  for (const store::Message& message : view.messages)
    out << render::format_message(message, render::MessageStyle::plain);
}

void Output::write_workbook(const query::View& view) const {
  store::PendingFile file(options_.xlsx, true);
  try {
    render::write_workbook(view, file.path());
  } catch (const render::WorkbookError& error) {
    throw store::CannotWrite(options_.xlsx, error.what(), error.way_out());
  }
  file.publish();
}

void Output::print(query::View view, const render::Document& appendix) {
  Attempts attempts;
  if (!options_.is_silent && !options_.only_exports)
    attempts.make(
        [&] { destination_.write([&](std::ostream& out) { write_results(view, appendix, out); }); });
  for (const store::Message& message : view.messages) say(message);
  const auto save = [&](const std::string& path, const StreamWriter& writer) {
    if (!path.empty()) attempts.make([&] { Destination(path).write(writer); });
  };
  save(options_.html, [&](std::ostream& out) { page::write_page(view, options_.selection, out); });
  save(options_.sarif, [&](std::ostream& out) { render::write_sarif(view, out); });
  save(options_.perfetto, [&](std::ostream& out) { render::write_perfetto(view.trace()->events, out); });
  for (const auto& [path, language] : {std::pair{options_.folded, statistics::Language::native},
                                       {options_.folded_python, statistics::Language::python}}) {
    if (!path.empty()) attempts.make([&] { write_folded(view, language, path); });
  }
  if (!options_.xlsx.empty()) attempts.make([&] { write_workbook(view); });
  if (!options_.nsys_sqlite.empty())
    attempts.make([&] { store::export_for_nsys(view.trace()->whole, options_.nsys_sqlite); });
  attempts.conclude();
}

}  // namespace kprof::cli
