#include "cli/merge.h"

#include <iostream>

#include "base/units.h"
#include "cli/attempts.h"
#include "cli/destination.h"
#include "cli/file_names.h"
#include "render/overviews.h"
#include "render/words.h"
#include "store/merge.h"

namespace kprof::cli {

const CommandSpec& merge_command() {
  static const CommandSpec spec = {
      R"(Joins the reports of a job's ranks into one, and shows each kernel's spread across them.

  mpirun -n 8 kprof -o run.%r.kprof ./app
  kprof merge -o all.kprof run.*.kprof

Usage: kprof merge -o FILE REPORT...
)",
      {{"Output", "export", 'o', "FILE", "The merged report, adding .kprof"},
       {"Output", "force-overwrite", 'f', nullptr, "Let -o replace a file"}},
      CommandSpec::Operands::anywhere};
  return spec;
}

int run_merge(const CommandLine& line) {
  if (!line.has("export") || line.operands().empty()) {
    throw UserError(line.has("export") ? "kprof merge was given no report" : "kprof merge needs -o",
                    "Write kprof merge -o all.kprof run.*.kprof");
  }
  for (const std::string& path : line.operands()) refuse_to_overwrite(line, path);
  store::PendingFile file(line.last("export"), line.has("force-overwrite"));
  const store::Report report = store::merge(line.operands(), file);
  Attempts attempts;
  attempts.make([&] {
    print([&](std::ostream& out) {
      render::write_part(render::describe_ranks(render::View(report, {}, render::Page::details)), out);
      out << "\nMerged " << format_count(line.operands().size(), "report", "reports") << " into "
          << render::printable(line.last("export")) << '\n';
    });
  });
  for (const store::Message& message : report.messages) {
    std::cerr << render::format_message(message, render::MessageStyle::plain);
  }
  attempts.conclude();
  return 0;
}

}  // namespace kprof::cli
