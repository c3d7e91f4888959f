#include "api/launch.h"
#include "cli/run_command.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Saves one launch: its code, its arguments, the memory that it can reach, and what it wrote.

  kprof capture -k softmax -s 2 -o softmax python3 train.py      its third launch, as softmax.kcap

Usage: kprof capture -k NAME -o FILE [options] [--] APP [ARGS]
)";

class Capture : public RunCommand {
 public:
  Capture() : RunCommand(kUsage, Operands::program) {
    group("Output");
    output_file("-o,--export", file_, "The capture, adding .kcap", ".kcap");
    flag("-f,--force-overwrite", request_.outputs.overwrite, "Let -o replace a file");
    borrow("Which launch",
           {"kernel-name", "kernel-name-base", "kernel-id", "devices", "nvtx-include", "nvtx-exclude",
            "launch-skip", "profile-from-start", "target-processes", "ranks", "wait-limit"});
    add_run_options();
  }

  int run() override {
    settle();
    if (file_.empty() || operands_.empty()) {
      throw UserError(file_.empty() ? "kprof capture needs -o" : "there is no program to capture from",
                      "Write kprof capture -k NAME -o FILE APP [ARGS].");
    }
    request_.outputs.report = file_;
    const api::CaptureResult result = api::capture(request_);
    Output output({});
    for (const store::Message& message : result.messages) output.say(message);
    return conclude({result.ending}, output);
  }

 private:
  std::string file_;
};

}  // namespace

std::unique_ptr<Command> capture_command() { return std::make_unique<Capture>(); }

}  // namespace kprof::cli
