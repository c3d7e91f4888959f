#include "cli/output.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/error.h"
#include "cli/options.h"
#include "launch/unsaved.h"
#include "render/review.h"

namespace kprof::cli {
namespace {

bool standard_streams_are_one() {
  struct stat out{};
  struct stat error{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 && out.st_dev == error.st_dev &&
         out.st_ino == error.st_ino;
}

Output::Format format_of(const CommandLine& line) {
  if (line.has("csv") + line.has("json") + line.has("diagnostics") > 1) {
    throw UserError("--csv, --json and --diagnostics exclude each other",
                    "Save a report with -o, and print it twice with -i.");
  }
  using enum Output::Format;
  return line.has("csv") ? csv : line.has("json") ? json : line.has("diagnostics") ? diagnostics : text;
}

render::Page page_of(const CommandLine& line) {
  using enum render::Page;
  const std::string page = line.last("page");
  return page == "raw" ? raw : page == "source" ? source : page == "session" ? session : details;
}

}  // namespace

render::MessageStyle message_style(const CommandLine& line) {
  return line.has("csv") ? render::MessageStyle::marked : render::MessageStyle::plain;
}

Output::Output(const CommandLine& line)
    : format_(format_of(line)),
      page_(page_of(line)),
      destination_(line.last("log-file")),
      exports_(line),
      is_silent_(line.has("no-output")),
      says_only_unsaved_(line.has("unsaved-only")),
      only_exports_(line.has("import") && !exports_.empty() && format_ == Format::text &&
                    !line.has("stats") && !line.has("log-file")) {
  const std::string summary = line.last("print-summary");
  if (summary == "per-gpu") {
    style_.summary = render::Summary::per_gpu;
  } else if (summary == "per-nvtx") {
    style_.summary = render::Summary::per_nvtx;
  } else if (summary == "per-kernel" || (summary.empty() && format_ == Format::text)) {
    style_.summary = render::Summary::per_kernel;
  }
  style_.base_units = line.has("print-units") ? line.last("print-units") == "base" : format_ == Format::csv;
  if (line.has("print-kernel-base")) style_.kernel_name = name_base_of(line, "print-kernel-base");
  style_.metric_label = line.last("print-metric-name") != "name";
  style_.metric_name = line.last("print-metric-name").ends_with("name");
  style_.body_column = line.has("print-details") && line.last("print-details") != "header";
  style_.source_lines = line.last("print-source").starts_with("cuda");
  style_.source_instructions = line.last("print-source") != "cuda";
}

void Output::say(const store::Message& message) {
  const std::lock_guard lock(mutex_);
  if (is_silent_ && message.severity == store::Severity::note) return;
  if (says_only_unsaved_ && message.code != launch::kNotSaved) return;
  if (std::ranges::count(said_, message) > 0) return;
  said_.push_back(message);
  std::cerr << render::format_message(
      message, format_ == Format::csv ? render::MessageStyle::marked : render::MessageStyle::plain);
}

void Output::write(const render::View& view, std::ostream& out) const {
  if (format_ == Format::json) {
    render::write_json(view, out);
  } else if (format_ == Format::csv) {
    render::write_csv(view, style_, out);
  } else if (format_ == Format::diagnostics) {
    render::write_diagnostics(view, out);
  } else {
    render::write_text(view, style_, out);
  }
}

void Output::print(const render::View& view, const render::Document& appendix) {
  Attempts attempts;
  print_with(attempts, [&](Format /*format*/, std::ostream& out) {
    if (format_ == Format::csv && !destination_.is_file() &&
        (destination_.is_standard_error() || standard_streams_are_one())) {
      render::View unsaid = view;
      std::erase_if(unsaid.messages,
                    [&](const auto& message) { return std::ranges::count(said_, message) > 0; });
      write(unsaid, out);
      out.flush();  // they have not been said if this fails
      said_ = view.messages;
      return;
    }
    write(view, out);
    if (format_ != Format::text) return;
    render::write_text(appendix, destination_.takes_colour(), out);
    if (!destination_.is_file()) return;
    for (const store::Message& message : view.messages)
      out << render::format_message(message, render::MessageStyle::plain);
  });
  for (const store::Message& message : view.messages) say(message);
  exports_.write(view, attempts);
  attempts.conclude();
}

void Output::print_with(Attempts& attempts, const std::function<void(Format, std::ostream&)>& write_results) {
  if (is_silent_ || only_exports_) return;
  attempts.make([&] { destination_.write([&](std::ostream& out) { write_results(format_, out); }); });
}

}  // namespace kprof::cli
