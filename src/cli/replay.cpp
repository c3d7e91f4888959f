#include <cstring>
#include <sstream>

#include "api/launch.h"
#include "cli/run_command.h"
#include "common/base/units.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Runs a captured launch alone, checks its output and profiles it. This runs the code in the file.

  kprof replay softmax.kcap --set full
  kprof replay softmax.kcap --source faster.cu --block 128 --rtol 1e-5

Usage: kprof replay FILE.kcap [options]
)";

wire::Dim3 shape_of(const std::string& option, const std::string& value) {
  std::string text = value;
  std::ranges::replace_if(text, [](char c) { return std::strchr("(),xX", c) != nullptr; }, ' ');
  std::istringstream words(text);
  wire::Dim3 shape = {0, 1, 1};
  std::size_t axis = 0;
  for (std::string word; words >> word; ++axis) {
    const std::uint64_t size = parse_count(word).value_or(0);
    shape[std::min<std::size_t>(axis, 2)] = axis < shape.size() && size <= INT32_MAX ? size : 0;
  }
  if (std::ranges::count(shape, 0) == 0) return shape;
  throw bad_value(option, value, "Give up to three sizes, such as 256 or 16,16.");
}

double tolerance_of(const std::string& option, const std::string& text) {
  if (const auto number = parse_decimal(text)) return *number;
  throw bad_value(option, text, "Give a number such as 1e-5.");
}

class Replay : public RunCommand {
 public:
  Replay() : RunCommand(kUsage, Operands::anywhere) {
    group("Trying an edit");
    input_file("--cubin", replay_.cubin, "A cubin, fatbin or PTX with the edited kernel");
    input_file("--source", replay_.source, "The same, or its CUDA source for nvcc");
    repeatable("--nvcc-option", "OPTION", replay_.nvcc_options, "Passed to nvcc; repeatable");
    option("--grid", "X,Y,Z", "Another grid", [this](auto& text) { replay_.grid = shape_of("grid", text); });
    option("--block", "X,Y,Z", "Another block",
           [this](auto& text) { replay_.block = shape_of("block", text); });
    group("Checking the output");
    option("--rtol", "NUMBER", "The relative difference that a floating-point value may have",
           [this](auto& text) { replay_.tolerance.relative = tolerance_of("rtol", text); });
    option("--atol", "NUMBER", "The absolute one",
           [this](auto& text) { replay_.tolerance.absolute = tolerance_of("atol", text); });
    option("--as", "TYPE", "The type of every buffer, where the signature does not give it",
           [this](auto& text) { replay_.type = capture::element_type(text).name; });
    borrow("What to measure",
           {"section", "set", "metrics", "section-folder", "calibration", "replay-mode", "window",
            "cache-control", "clock-control", "wait-limit", "snapshot-budget", "counter-api"});
    borrow("Output",
           {"csv", "json", "diagnostics", "page", "print-source", "print-units", "print-summary",
            "print-kernel-base", "print-metric-name", "print-details", "log-file", "html", "xlsx", "sarif",
            "export", "force-overwrite", "import-source", "source-folders", "save-stream"});
    add_run_options();
  }

  int run() override {
    settle();
    replay_.capture = find_capture("replay", operands_);
    files_.refuse_to_overwrite(replay_.capture);
    Output output(output_);
    api::ReplayResult result = api::replay(replay_, request_for(output));
    view_.messages = result.messages;
    return conclude(std::move(result.run), output, result.comparison);
  }

 private:
  api::ReplayRequest replay_;
};

}  // namespace

std::unique_ptr<Command> replay_command() { return std::make_unique<Replay>(); }

}  // namespace kprof::cli
