#include "cli/run_command.h"
#include "report/query/ranking.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Ranks a program's kernels, and says what bounds each and which line launches it. It runs once, with no replay.

  kprof top python3 train.py
  kprof top -o run --top 20 ./app; kprof report run.kprof --sort dram_bandwidth

Usage: kprof top [options] [--] APP [ARGS]
)";

class Top : public RunCommand {
 public:
  Top() : RunCommand(kUsage, Operands::program) {
    group("What to record");
    add_host_options(host_);
    borrow("What to record", {"call-stack", "profile-from-start", "target-processes", "ranks", "remote",
                              "remote-kprof", "remote-copy", "block-socket"});
    borrow("Output", {"top", "sort", "csv", "json", "log-file", "html", "perfetto", "folded", "folded-python",
                      "no-output", "unsaved-only", "export", "force-overwrite", "save-stream"});
    borrow("Which launches are ranked (all are saved)",
           {"kernel-name", "kernel-name-base", "stream", "pid", "nvtx-include", "nvtx-exclude", "time"});
    add_run_options();
  }

  int run() override {
    settle();
    if (!has_subject()) {
      throw UserError(
          "there is no program to run",
          "Write kprof top [options] APP [ARGS]. To profile a program called top, write kprof ./top");
    }
    query::require_sampled_order(view_.selection.order);
    Output output(output_);
    host_.samples |= has("sampling-frequency");
    return conclude(has("remote") ? run_remotely("top") : api::top(request_for(output), host_), output);
  }

 private:
  api::HostParts host_;
};

}  // namespace

std::unique_ptr<Command> top_command() { return std::make_unique<Top>(); }

}  // namespace kprof::cli
