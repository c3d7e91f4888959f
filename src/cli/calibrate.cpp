#include <climits>

#include "api/machine.h"
#include "cli/attempts.h"
#include "cli/columns.h"
#include "cli/command.h"
#include "cli/output.h"
#include "common/base/units.h"
#include "model/analysis/roofs.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Measures the bandwidths, latencies and arithmetic rates that a GPU really reaches, in a few seconds.
The roofline section then shows them beside the peaks. Run it while the GPU is idle.

  kprof calibrate; kprof --set roofline ./app
  kprof calibrate -o gpu.json; kprof --calibration gpu.json --set roofline ./app

Usage: kprof calibrate [options]
)";

void print_figures(const calibrate::Calibration& calibration, std::ostream& out) {
  TextRows rows;
  for (const analysis::RoofKind& kind : analysis::kRoofs) {
    const auto roof = std::ranges::find(calibration.roofs, kind.name, &wire::Roof::name);
    const bool measured = roof->why_absent.empty();
    const ScaledUnit scaled = scale_unit(kind.unit, roof->value);
    const std::string value = measured ? format_fixed(roof->value / scaled.divisor, 2) : "n/a";
    rows.push_back({"", kind.label, std::string(6 - std::min<std::size_t>(6, value.size()), ' ') + value,
                    measured ? scaled.unit : roof->why_absent});
  }
  out << render::printable(calibration.gpu.name) << "\n\n";
  print_columns(rows, out);
}

class Calibrate : public Command {
 public:
  Calibrate() : Command(kUsage, Operands::program) {
    group("What to measure");
    option("--device", "N", "The GPU, as CUDA numbers it (default 0)", [this](const std::string& text) {
      const auto ordinal = parse_count(text);
      if (!ordinal || *ordinal > INT_MAX) throw bad_value("device", text, "Give a GPU's number, from 0.");
      request_.device = static_cast<int>(*ordinal);
    });
    group("Output");
    output_file("-o,--export", request_.file, "Save there in place of the user's cache");
    flag("-f,--force-overwrite", request_.overwrite, "Let -o replace a file");
    flag("--json", json_, "Print the saved JSON in place of a table");
  }

  int run() override {
    files_.settle();
    if (!operands_.empty()) {
      throw UserError(
          "kprof calibrate does not expect '" + operands_.front() + "'",
          "It runs kernels of its own. To profile a program called calibrate, write kprof ./calibrate");
    }
    const api::CalibrateResult result = api::calibrate(request_);
    if (result.no_gpu) {
      say(*result.no_gpu);
      return kExitFailure;
    }
    Attempts attempts;
    if (result.unsaved) attempts.make([&] { throw store::CannotWrite(*result.unsaved); });
    attempts.make([&] { print([&](std::ostream& out) { write_results(result, out); }); });
    attempts.conclude();
    return 0;
  }

 private:
  void write_results(const api::CalibrateResult& result, std::ostream& out) const {
    if (json_) out << calibrate::to_json(result.calibration);
    if (!json_) print_figures(result.calibration, out);
    if (json_ || result.unsaved) return;
    out << "\nSaved in " << render::printable(result.file) << "\nkprof --set roofline "
        << (request_.file.empty() ? "" : "--calibration FILE ") << "APP shows these beside the peaks.\n";
  }

  api::CalibrateRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> calibrate_command() { return std::make_unique<Calibrate>(); }

}  // namespace kprof::cli
