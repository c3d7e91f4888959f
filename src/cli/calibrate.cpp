#include "cli/calibrate.h"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <iostream>

#include "analysis/roofs.h"
#include "base/error.h"
#include "base/units.h"
#include "calibrate/measure.h"
#include "cli/attempts.h"
#include "cli/columns.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "launch/wording.h"
#include "render/words.h"
#include "store/pending_file.h"

namespace kprof::cli {
namespace {

int device_of(const CommandLine& line) {
  if (!line.has("device")) return 0;
  const auto ordinal = parse_count(line.last("device"));
  if (ordinal && *ordinal <= INT_MAX) return static_cast<int>(*ordinal);
  throw UserError("--device cannot be '" + line.last("device") + "'", "Give a GPU's number, from 0.");
}

std::string prepare_cache(const calibrate::Gpu& gpu) {
  const std::string path = calibrate::cached_path(gpu);
  constexpr const char* kWayOut =
      "Set XDG_CACHE_HOME to a folder that you can write to, or name a file with -o.";
  if (path.empty()) throw UserError("there is no cache folder to save the calibration in", kWayOut);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw UserError("cannot create " + folder.string() + ": " + error.message(), kWayOut);
  return path;
}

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

}  // namespace

const CommandSpec& calibrate_command() {
  static const CommandSpec spec = {
      R"(Measures the bandwidths, latencies and arithmetic rates that a GPU really reaches, in a few seconds.
The roofline section then shows them beside the peaks. Run it while the GPU is idle.

  kprof calibrate; kprof --set roofline ./app
  kprof calibrate -o gpu.json; kprof --calibration gpu.json --set roofline ./app

Usage: kprof calibrate [options]
)",
      {{"What to measure", "device", 0, "N", "The GPU, as CUDA numbers it (default 0)"},
       {"Output", "export", 'o', "FILE", "Save there in place of the user's cache"},
       {"Output", "force-overwrite", 'f', nullptr, "Let -o replace a file"},
       {"Output", "json", 0, nullptr, "Print the saved JSON in place of a table"}}};
  return spec;
}

int run_calibrate(const CommandLine& line) {
  if (!line.operands().empty()) {
    throw UserError(
        "kprof calibrate does not expect '" + line.operands().front() + "'",
        "It runs kernels of its own. To profile a program called calibrate, write kprof ./calibrate");
  }
  const int device = device_of(line);
  if (const Machine machine = probe_driver(); machine.state != Machine::State::ready) {
    std::cerr << render::format_message(launch::explain(machine), render::MessageStyle::plain);
    return kExitFailure;
  }
  const bool named = line.has("export");
  store::PendingFile file(named ? line.last("export") : prepare_cache(calibrate::find_gpu(device)),
                          !named || line.has("force-overwrite"));
  const calibrate::Calibration calibration = calibrate::measure(device);
  const std::string json = calibrate::to_json(calibration);
  Attempts attempts;
  attempts.make([&] { write_and_publish(file, [&](std::ostream& out) { out << json; }); });
  const auto write_results = [&](std::ostream& out) {
    if (line.has("json")) {
      out << json;
      return;
    }
    print_figures(calibration, out);
    if (!file.published()) return;
    out << "\nSaved in " << render::printable(file.final_path()) << "\nkprof --set roofline "
        << (named ? "--calibration FILE " : "") << "APP shows these beside the peaks.\n";
  };
  attempts.make([&] { print(write_results); });
  attempts.conclude();
  return 0;
}

}  // namespace kprof::cli
