#include "cli/exports.h"

#include "page/page.h"
#include "render/review.h"
#include "render/workbook.h"

namespace kprof::cli {
namespace {

void attempt(const std::optional<Destination>& file, Attempts& attempts, const StreamWriter& writer) {
  if (file) attempts.make([&] { file->write(writer); });
}

}  // namespace

Exports::Exports(const CommandLine& line) : xlsx_(line.last("xlsx")) {
  if (line.has("html")) html_.emplace(line.last("html"));
  if (line.has("sarif")) sarif_.emplace(line.last("sarif"));
  if (line.has("perfetto")) perfetto_.emplace(line.last("perfetto"));
  if (!xlsx_.empty()) const store::PendingFile trial(xlsx_, true);
}

void Exports::write_xlsx(const std::function<void(const std::string&)>& fill) const {
  if (xlsx_.empty()) return;
  store::PendingFile file(xlsx_, true);
  try {
    fill(file.path());
  } catch (const render::WorkbookError& error) {
    throw store::CannotWrite(xlsx_, error.what(), error.way_out());
  }
  file.publish();
}

void Exports::write(const render::View& view, Attempts& attempts) const {
  attempt(html_, attempts, [&](std::ostream& out) { page::write_profile(view, out); });
  attempt(sarif_, attempts, [&](std::ostream& out) { render::write_sarif(view, out); });
  attempts.make([&] { write_xlsx([&](const std::string& path) { render::write_workbook(view, path); }); });
}

void Exports::write(const render::TraceView& view, const render::View& run, Attempts& attempts) const {
  attempt(html_, attempts, [&](std::ostream& out) { page::write_trace(view, run, out); });
  attempt(perfetto_, attempts, [&](std::ostream& out) { render::write_perfetto(view.events, out); });
  attempts.make(
      [&] { write_xlsx([&](const std::string& path) { render::write_workbook(view, run, path); }); });
}

}  // namespace kprof::cli
