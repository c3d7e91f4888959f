#include "cli/ncu_options.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace kprof::cli {
namespace {

using enum NcuOption::Treatment;

constexpr const char* kSamplesItself = "kprof chooses how to sample";
constexpr const char* kMatchesItself = "kprof matches launches between runs by kernel, shape and order";
constexpr const char* kUseRanges = "Put an NVTX range around the code, and select it with --nvtx-include.";
constexpr const char* kUseRemote = "kprof cannot attach. To profile on another machine, use --remote HOST.";

constexpr auto kOptions = std::to_array<NcuOption>({
    {"app-replay-buffer", true, ignored, "kprof keeps the passes of application replay in a file"},
    {"app-replay-match", true, ignored, kMatchesItself},
    {"app-replay-mode", true, ignored, kMatchesItself},
    {"apply-rules", true, ignored, "the rules of the chosen sections always apply"},
    {"call-stack-type", true, ignored, "--call-stack records native and Python frames"},
    {"check-exit-code", true, ignored, "kprof always exits as the application did"},
    {"disable-extra-suffixes", false, ignored, "kprof adds no suffix to a complete name"},
    {"forward-signals", false, ignored, "kprof always forwards signals"},
    {"import-sass", true, ignored, "the section source always keeps the SASS"},
    {"pm-sampling-interval", true, ignored, kSamplesItself},
    {"print-fp", false, ignored, "whole numbers are printed whole"},
    {"print-rule-details", false, ignored, "advice always comes with its evidence"},
    {"quiet", false, ignored, "kprof prints nothing but results and their caveats"},
    {"rename-kernels", true, ignored, "CSV and JSON always have the full name"},
    {"rule", true, ignored, "the rules of the chosen sections always apply"},
    {"verbose", false, ignored, "--json shows where kprof's time went"},
    {"warp-sampling-interval", true, ignored, kSamplesItself},
    {"hostname", true, refused, kUseRemote},
    {"mode", true, refused, kUseRemote},
    {"native-include", true, refused, kUseRanges},
    {"open-in-ui", false, refused, "Write a page with --html FILE, and open it in a browser."},
    {"print-metric-instances", true, refused, "For values at each instruction, use --page source."},
    {"python-include", true, refused, kUseRanges},
    {"range-filter", true, refused, kUseRanges},
    {"section-folder-recursive", true, refused, "Use --section-folder, with sections in kprof's YAML."},
    {"target-processes-filter", true, refused, "Put kprof in front of that process, or use --ranks."},
    {"disable-pm-warp-sampling", false, ignored, kSamplesItself, true},
    {"pm-sampling-buffer-size", true, ignored, kSamplesItself, true},
    {"pm-sampling-max-passes", true, ignored, kSamplesItself, true},
    {"sampling-buffer-size", true, ignored, kSamplesItself, true},
    {"sampling-interval", true, ignored, kSamplesItself, true},
    {"sampling-max-passes", true, ignored, kSamplesItself, true},
    {"warp-samples-per-interval", true, ignored, kSamplesItself, true},
    {"warp-sampling-buffer-size", true, ignored, kSamplesItself, true},
    {"warp-sampling-max-passes", true, ignored, kSamplesItself, true},
    {"disable-profiler-start-stop", false, ignored, "kprof always follows cudaProfilerStop", true},
    {"null-stdin", false, ignored, "the program keeps kprof's input; redirect that from /dev/null", true},
    {"pipeline-boost-state", true, ignored, "kprof never changes clocks", true},
    {"resolve-source-file", true, ignored, "--source-folders says where source files have moved", true},
    {"kernel-regex", true, refused, "Write --kernel-name regex:PATTERN.", true},
    {"kernel-regex-base", true, refused, "Write --kernel-name-base.", true},
    {"native-exclude", true, refused, kUseRanges, true},
    {"python-exclude", true, refused, kUseRanges, true},
    {"query-metrics-mode", true, refused, "--query-metrics --metrics NAME lists a metric's suffixes.", true},
});

}  // namespace

std::span<const NcuOption> ncu_only_options() { return kOptions; }

void refuse_if_unsupported(const std::string& name) {
  const auto* option = std::ranges::find(kOptions, name, &NcuOption::name);
  if (option != kOptions.end() && option->treatment == refused)
    throw UserError("kprof does not support ncu's --" + name, option->words);
}

std::vector<store::Message> check_ncu_options(const Command& command) {
  const auto last = [&](const char* name) {
    return command.has(name) ? lower_case(command.given(name).back()) : "";
  };
  std::vector<store::Message> notes;
  for (const NcuOption& option : kOptions) {
    if (!command.has(option.name)) continue;
    refuse_if_unsupported(option.name);
    notes.push_back(has_no_effect(std::string("--") + option.name, option.words));
  }
  if (command.has("config-file") && !is_on(last("config-file")) && !is_off(last("config-file")))
    notes.push_back(has_no_effect("--config-file " + command.given("config-file").back(),
                                  "--config-file-path names the file"));
  const bool lists_launches = last("page").empty() || last("page") == "details" || last("page") == "raw";
  if (last("print-nvtx-rename") == "kernel" &&
      (!lists_launches || command.has("json") || command.has("html")))
    notes.push_back(has_no_effect("beyond the pages details and raw, as text or CSV, --print-nvtx-rename",
                                  "kernels keep their names"));
  if (last("replay-mode") == "range") {
    notes.push_back({store::Severity::note, "range_reruns",
                     "--replay-mode range runs the program once for each pass, as app-range does"});
  }
  if (last("filter-mode") == "per-gpu") {
    throw UserError(
        "kprof does not support --filter-mode per-gpu",
        "Use --devices N for one GPU, or --filter-mode per-launch-config, which keeps GPUs apart.");
  }
  if (command.has("clock-control") && last("clock-control") != "none") {
    notes.push_back(
        {store::Severity::note, "clock_control",
         "--clock-control " + last("clock-control") + " has no effect: kprof never changes clocks"});
  }
  return notes;
}

}  // namespace kprof::cli
