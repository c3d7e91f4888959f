#include "cli/run_command.h"
#include "common/base/text.h"
#include "report/query/ranking.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Shows where a program's time goes. It runs once, at nearly full speed, and needs no counter permission.

  kprof trace -o run python3 train.py           statistics and findings, saved as run.kprof
  kprof trace --sample python3 train.py         and where the host is while the GPU waits
  kprof report run.kprof --stats cuda_gpu_kern_sum --csv
  kprof report run.kprof --perfetto run.json    a timeline for ui.perfetto.dev

Usage: kprof trace [options] [--] APP [ARGS]
)";

class Trace : public RunCommand {
 public:
  Trace() : RunCommand(kUsage, Operands::program) {
    group("What to record");
    list("-t,--trace", "A,B", "Of cuda, nvtx, osrt (the default), opencl and opengl",
         [this](const Texts& names) { choose_parts(names); });
    choice("--cuda-um-gpu-page-faults", "true|false", parts_.gpu_faults, {true, false},
           "The GPU's page faults too, at the cost of some migration records (default: false)");
    flag("--counters", parts_.counters, "Sample the GPU's counters too, as kprof top does");
    add_host_options(parts_.host);
    borrow("What to record", {"call-stack", "profile-from-start", "target-processes", "ranks", "remote",
                              "remote-kprof", "remote-copy", "block-socket"});
    borrow("Output",
           {"stats", "top", "sort", "csv", "json", "log-file", "html", "xlsx", "perfetto", "folded",
            "folded-python", "no-output", "unsaved-only", "export", "force-overwrite", "save-stream"});
    borrow("Which events are shown (all are saved)", {"name", "kernel-name", "kernel-name-base", "stream",
                                                      "pid", "nvtx-include", "nvtx-exclude", "time"});
    add_run_options();
  }

  int run() override {
    settle();
    if (!has_subject()) {
      throw UserError(
          "there is no program to trace",
          "Write kprof trace [options] APP [ARGS]. To profile a program called trace, write kprof ./trace");
    }
    if (request_.outputs.overwrite && operands_.size() > 1 &&
        (operands_[0] == "true" || operands_[0] == "false"))
      throw UserError("-f takes no value", "Write it alone.");
    query::require_sampled_order(view_.selection.order);
    Output output(output_);
    parts_.host.samples |= has("sampling-frequency");
    return conclude(has("remote") ? run_remotely("trace") : api::trace(request_for(output), parts_), output);
  }

 private:
  void choose_parts(const Texts& names) {
    const std::map<std::string, bool*> parts = {{"cuda", &parts_.cuda},
                                                {"nvtx", &parts_.nvtx},
                                                {"osrt", &parts_.osrt},
                                                {"opencl", &parts_.opencl},
                                                {"opengl", &parts_.opengl}};
    parts_ = {false, false, false};
    for (const std::string& name : names) {
      const auto part = parts.find(lower_case(name));
      if (part == parts.end()) {
        throw UserError("--trace cannot record '" + name + "'",
                        "Choose from cuda, nvtx, osrt, opencl and opengl. The kernels of cuBLAS and cuDNN "
                        "are part of cuda.");
      }
      *part->second = true;
    }
  }

  api::TraceParts parts_;
};

}  // namespace

std::unique_ptr<Command> trace_command() { return std::make_unique<Trace>(); }

}  // namespace kprof::cli
