#include <ostream>

#include "api/reports.h"
#include "cli/attempts.h"
#include "cli/command.h"
#include "cli/output.h"
#include "common/base/units.h"
#include "report/render/overviews.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Joins the reports of a job's ranks into one, and shows each kernel's spread across them.

  mpirun -n 8 kprof -o run.%r.kprof ./app
  kprof merge -o all.kprof run.*.kprof

Usage: kprof merge -o FILE REPORT...
)";

class Merge : public Command {
 public:
  Merge() : Command(kUsage, Operands::anywhere) {
    group("Output");
    output_file("-o,--export", request_.merged, "The merged report, adding .kprof", ".kprof");
    flag("-f,--force-overwrite", request_.overwrite, "Let -o replace a file");
  }

  int run() override {
    files_.settle();
    if (request_.merged.empty() || operands_.empty()) {
      throw UserError(request_.merged.empty() ? "kprof merge needs -o" : "kprof merge was given no report",
                      "Write kprof merge -o all.kprof run.*.kprof");
    }
    for (const std::string& path : operands_) files_.refuse_to_overwrite(path);
    request_.reports = operands_;
    const store::Report report = api::merge(request_);
    const auto write_results = [&](std::ostream& out) {
      render::write_part(render::describe_ranks(api::view(report, {})), out);
      out << "\nMerged " << format_count(operands_.size(), "report", "reports") << " into "
          << render::printable(request_.merged) << '\n';
    };
    Attempts attempts;
    attempts.make([&] { print(write_results); });
    for (const store::Message& message : report.messages) say(message);
    attempts.conclude();
    return 0;
  }

 private:
  api::MergeRequest request_;
};

}  // namespace

std::unique_ptr<Command> merge_command() { return std::make_unique<Merge>(); }

}  // namespace kprof::cli
