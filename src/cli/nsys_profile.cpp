// kprof profile: a trace, asked for in nsys's syntax.

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "cli/nsys_options.h"
#include "cli/nsys_reports.h"
#include "cli/option_files.h"
#include "cli/run_command.h"
#include "collect/ingest/explanations.h"
#include "collect/run/application.h"
#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage =
    R"(Records a trace as kprof trace does, with the options of nsys profile. One that cannot apply gets a line.

  kprof profile -t cuda,nvtx -f true -o run --stats=true python3 train.py
  kprof profile --capture-range=cudaProfilerApi --capture-range-end=stop --export=sqlite ./app

Usage: kprof profile [options] [--] APP [ARGS]
)";

// The work of these is in the part cuda, and their own calls are not.
const Texts kCudaLibraries = {"cublas", "cudnn", "cusparse", "cusolver", "cudla", "openacc", "nccl"};
const Texts kOtherApis = {"mpi",        "openmp", "oshmem",  "ucx",     "vulkan",
                          "openxr",     "dx11",   "dx12",    "wddm",    "nvvideo",
                          "python-gil", "gds",    "syscall", "nvmedia", "tegra-accelerators"};
const Texts kOtherExports = {"arrow", "arrowdir", "hdf", "json", "jsonlines", "parquetdir", "text"};
constexpr double kLongestSeconds = 1e9;

enum class Trigger { none, profiler_calls, nvtx };

std::uint64_t nanoseconds_of(const std::string& option, const std::string& text) {
  const auto seconds = parse_decimal(text);
  if (!seconds || *seconds > kLongestSeconds)
    throw bad_value(option, text, "Give seconds, such as 30 or 0.5.");
  return static_cast<std::uint64_t>(std::llround(*seconds * 1e9));
}

int signal_of(const std::string& text) {
  const std::map<std::string, int> named = {{"none", 0}, {"sigterm", SIGTERM}, {"sigkill", SIGKILL}};
  if (const auto found = named.find(lower_case(text)); found != named.end()) return found->second;
  const auto number = parse_count(text);
  if (!number || *number >= NSIG)
    throw bad_value("kill", text, "Give none, sigterm, sigkill or a signal's number.");
  return static_cast<int>(*number);
}

// "range", "range@domain" or "range@*". A backslash makes an @ part of a name.
void read_range(const std::string& text, wire::Spans& spans) {
  std::string plain;
  std::size_t sign = std::string::npos;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '@') sign = plain.size();
    plain += text[text.compare(at, 2, "\\@") == 0 ? ++at : at];
  }
  spans.range = plain.substr(0, sign);
  spans.domain = sign != std::string::npos ? plain.substr(sign + 1) : "";
  spans.any_domain = spans.domain == "*";
  if (spans.range.empty()) throw bad_value("nvtx-capture", text, "Give RANGE, RANGE@DOMAIN or RANGE@*.");
}

// nsys's %n is kprof's %i.
std::string report_pattern(std::string name) {
  if (name.ends_with('/')) throw UserError("-o " + name + " names a folder", "Add a file name to it.");
  for (std::size_t at = name.find('%'); at != std::string::npos; at = name.find('%', at + 2)) {
    if (name[at + 1] == 'n') name[at + 1] = 'i';
  }
  return without_report_ending(name) + ".kprof";
}

class NsysProfile : public RunCommand {
 public:
  NsysProfile() : RunCommand(kUsage, Operands::program) {
    add_parts();
    add_spans();
    group("Output");
    output_file("-o,--output", request_.outputs.report,
                "The report, adding .kprof (default: report1, report2, ...)");
    toggle("-f,--force-overwrite", request_.outputs.overwrite, "Replace earlier files");
    toggle("--stats", prints_tables_, "Print nsys's default tables, and export too");
    list("--export", "sqlite|none", "Also write FILE.sqlite, with nsys's tables",
         [this](const Texts& formats) { choose_exports(formats); });
    group("General");
    repeatable("-e,--env-var", "A=B,C=D", variables_, "Set variables for the program");
    repeatable("--command-file", "FILE", "More options, which those on the command line override",
               [](const Texts& /*paths*/) {});
    for (const NsysOption& other : nsys_profile_options()) accept(other.names, true);
  }

  bool has_own_operand() const override {
    return !operands_.empty() && collect::is_program(operands_.front());
  }

  int run() override {
    if (operands_.empty()) {
      throw UserError("there is no program to trace",
                      "Write kprof profile [options] APP [ARGS]. To profile a program called profile, write "
                      "kprof ./profile");
    }
    std::ranges::copy(check_nsys_options(*this, nsys_profile_options()), std::back_inserter(notes_));
    settle_spans();
    settle_files();
    set_variables();
    if (parts_.counters && !parts_.cuda) {
      parts_.counters = false;
      notes_.push_back(has_no_effect("--gpu-metrics-devices", "it needs cuda in --trace"));
    }
    view_.selection.trace = {.tables = prints_tables_ ? default_reports() : Tables(), .is_overview = false};
    output_.only_exports = !prints_tables_;
    Output output(output_);
    for (const store::Message& note : notes_) output.say(note);
    api::RunResult result = api::trace(request_for(output), parts_);
    announce(*result.report, output);
    return conclude(std::move(result), output);
  }

 private:
  void add_parts() {
    group("What to record");
    list("-t,--trace", "A,B", "Of cuda, nvtx, osrt (the default), opencl and opengl, or none",
         [this](const Texts& names) { choose_parts(names); });
    list("--cudabacktrace", "all|none", "The host's stack at each launch and allocation",
         [this](const Texts& kinds) { choose_stacks(kinds); });
    choice("--python-backtrace", "cuda|none", "The same: stacks have Python's frames",
           [this](std::size_t index) { request_.job.settings.call_stacks |= index == 0; });
    option("-s,--sample", "process-tree|none", "Sample the CPU's stacks (default: none)",
           [this](const std::string& text) { parts_.host.samples = is_for_program("--sample", text); });
    option("--python-sampling", "true|false", "The same: Python's stacks are sampled too",
           [this](const std::string& text) { parts_.host.samples |= is_on(text); });
    option(
        "--sampling-frequency", "HZ", "Samples in a second (default 1000)", [this](const std::string& text) {
          const std::uint64_t wanted = parse_count(text).value_or(0);
          if (wanted == 0 || wanted > api::HostParts::kMostSamplesPerSecond)
            return notes_.push_back(has_no_effect("--sampling-frequency " + text, "it goes from 1 to 10000"));
          parts_.host.samples_per_second = static_cast<std::uint32_t>(wanted);
        });
    option("--cpuctxsw", "process-tree|none", "When each thread runs, and why it does not",
           [this](const std::string& text) { parts_.host.switches = is_for_program("--cpuctxsw", text); });
    toggle("--cuda-um-gpu-page-faults", parts_.gpu_faults, "The GPU's page faults too");
    option("--gpu-metrics-devices", "all|none", "Sample the counters of each GPU in use",
           [this](const std::string& text) {
             parts_.counters = lower_case(text) != "none";
             if (parts_.counters && lower_case(text) != "all" && text != "cuda-visible")
               notes_.push_back(
                   has_no_effect("the choice in --gpu-metrics-devices", "each GPU in use is sampled"));
           });
  }

  bool is_for_program(const std::string& option, const std::string& value) {
    if (lower_case(value) == "system-wide")
      notes_.push_back(
          has_no_effect("system-wide in " + option, "kprof records only the program's processes"));
    return lower_case(value) != "none" && !is_off(value);
  }

  void add_spans() {
    using enum Trigger;
    group("When");
    option("-y,--delay", "SECONDS", "Keep nothing from before this time",
           [this](const std::string& text) { delay_ = nanoseconds_of("delay", text); });
    option("-d,--duration", "SECONDS", "Keep this much, then send --kill",
           [this](const std::string& text) { duration_ = nanoseconds_of("duration", text); });
    choice("-c,--capture-range", "none|cudaProfilerApi|nvtx", trigger_, {none, profiler_calls, nvtx},
           "Record only from cudaProfilerStart to cudaProfilerStop, or within a range");
    option("-p,--nvtx-capture", "RANGE[@DOMAIN]", range_, "That range");
    choice("--stop-on-range-end", "true|false", "",
           [this](std::size_t index) { range_end_ = index == 0 ? "stop-shutdown" : "none"; });
    option("--capture-range-end", "HOW", range_end_,
           "none, stop, stop-shutdown (default), repeat[:N] or repeat-shutdown:N");
    option("--kill", "SIGNAL", "For a shutdown: none, sigterm (default), sigkill or a number",
           [this](const std::string& text) { signal_ = signal_of(text); });
  }

  Settings settings_from_files(const Settings& typed) override {
    Settings taken;
    for (const Setting& file : typed) {
      if (file.name != "command-file") continue;
      Texts others;
      for (Setting setting : spell_out(words_in_file(file.value), others)) {
        if (setting.name == file.name) others.push_back("--" + file.name);
        setting.file = file.value;
        if (setting.name == "env-var" || std::ranges::count(typed, setting.name, &Setting::name) == 0)
          taken.push_back(setting);
      }
      if (others.empty()) continue;
      throw UserError(file.value + " cannot hold '" + others.front() + "'", "Put that on the command line.");
    }
    return taken;
  }

  void choose_parts(const Texts& names) {
    parts_.cuda = parts_.nvtx = parts_.osrt = false;
    Texts missing;
    for (const std::string& written : names) {
      const std::string name = lower_case(written);
      const auto is_variant = [&](const std::string& api) {
        return name == api || name.starts_with(api + "-");
      };
      const bool is_library = std::ranges::any_of(kCudaLibraries, is_variant);
      parts_.cuda |= is_library || is_variant("cuda");
      parts_.nvtx |= name == "nvtx";
      parts_.osrt |= name == "osrt";
      parts_.opencl |= name == "opencl";
      parts_.opengl |= is_variant("opengl");
      if (is_library || std::ranges::any_of(kOtherApis, is_variant)) {
        missing.push_back(name);
      } else if (!is_variant("cuda") && !is_variant("opengl") && name != "opencl" && name != "nvtx" &&
                 name != "osrt" && name != "none") {
        throw UserError("--trace cannot record '" + written + "'",
                        "Choose from cuda, nvtx, osrt, opencl and opengl.");
      }
    }
    if (missing.empty()) return;
    notes_.push_back(has_no_effect("--trace " + joined(missing, ","),
                                   "kprof does not record these calls, only the CUDA work that they launch"));
  }

  void choose_stacks(const Texts& kinds) {
    const Texts wanted = {"all", "true", "kernel", "memory", "sync", "other"};
    bool& stacks = request_.job.settings.call_stacks;
    for (const std::string& written : kinds) {
      const std::string kind = lower_case(written.substr(0, written.find(':')));
      stacks = std::ranges::count(wanted, kind) > 0;
      if (!stacks && kind != "none" && kind != "false")
        throw bad_value("cudabacktrace", written, "Choose from all, none, kernel, memory, sync and other.");
    }
    if (!stacks) return;
    notes_.push_back(
        {store::Severity::note, "option_ignored",
         "--cudabacktrace gives the stacks of all launches, allocations and failed calls, and no others"});
  }

  void choose_exports(const Texts& formats) {
    for (const std::string& written : formats) {
      const std::string format = lower_case(written);
      exports_ |= format == "sqlite";
      if (std::ranges::count(kOtherExports, format) > 0) {
        notes_.push_back(
            has_no_effect("--export " + format, "kprof exports sqlite, and kprof report --perfetto JSON"));
      } else if (format != "sqlite" && format != "none") {
        throw bad_value("export", written, "Choose sqlite or none.");
      }
    }
  }

  // Returns whether the program is to end with the last range.
  bool read_range_end(wire::Spans& spans) const {
    Texts parts = split(lower_case(range_end_), ':');
    // These say when nsys writes each range's report.
    if (parts.back() == "defer" || parts.back() == "sync" || parts.back() == "async") parts.pop_back();
    const std::string how = parts.empty() ? "" : parts.front();
    const std::uint64_t count = parts.size() == 2 ? parse_count(parts.back()).value_or(0) : 0;
    const bool is_single = parts.size() == 1 && (how == "none" || how == "stop" || how == "stop-shutdown");
    const bool is_counted = count > 0 && (how == "repeat" || how == "repeat-shutdown");
    if (!is_single && !is_counted && parts != Texts{"repeat"})
      throw bad_value("capture-range-end", range_end_,
                      "Give none, stop, stop-shutdown, repeat[:N] or repeat-shutdown:N.");
    spans.most = is_single ? 1 : is_counted ? count : UINT64_MAX;
    spans.have_ends = how != "none";
    return how.ends_with("shutdown");
  }

  void settle_spans() {
    collect::Job& job = request_.job;
    wire::Spans& spans = job.settings.spans;
    const bool shuts_down = read_range_end(spans);
    const auto leave_out = [&](const Texts& names, const char* why) {
      for (const std::string& name : names) {
        if (has(name)) notes_.push_back(has_no_effect("--" + name, why));
      }
    };
    if (trigger_ != Trigger::nvtx) leave_out({"nvtx-capture"}, "it needs --capture-range nvtx");
    if (trigger_ == Trigger::none) {
      leave_out({"capture-range-end", "stop-on-range-end"}, "it needs --capture-range");
      spans = {.from = delay_, .until = duration_ != 0 ? delay_ + duration_ : UINT64_MAX};
      job.final_signal = duration_ != 0 ? signal_ : 0;
      return;
    }
    leave_out({"delay", "duration"}, "the capture range decides what is recorded");
    if (spans.most > 1)
      notes_.push_back({store::Severity::note, "option_ignored", "all capture ranges go into one report"});
    job.settings.profile_from_start = false;
    job.final_signal = shuts_down ? signal_ : 0;
    if (trigger_ != Trigger::nvtx) return;
    if (range_.empty()) throw UserError("--capture-range nvtx needs a range", "Add --nvtx-capture RANGE.");
    read_range(range_, spans);
    parts_.nvtx = true;
  }

  void settle_files() {
    std::string& report = request_.outputs.report;
    // Ranks that start together would all find the same number free.
    report = report_pattern(!report.empty() ? report : own_rank().count > 1 ? "report%i_rank%r" : "report%i");
    settle();
    if (exports_ || prints_tables_) output_.nsys_sqlite = without_report_ending(report) + ".sqlite";
    for (const std::string& path : {report, output_.nsys_sqlite}) {
      if (std::error_code ignored; !request_.outputs.overwrite && std::filesystem::exists(path, ignored))
        throw UserError(path + " already exists", "Add -f true to overwrite it, or choose another name.");
    }
  }

  // A comma parts two variables only if a name and "=" follow, so that a value may be a list.
  void set_variables() const {
    for (const std::string& written : variables_) {
      Texts assignments;
      for (const std::string& part : split(written, ',')) {
        if (assignments.empty() || contains(part, "=")) {
          assignments.push_back(part);
        } else {
          assignments.back() += "," + part;
        }
      }
      for (const std::string& assignment : assignments) {
        const std::size_t sign = assignment.find('=');
        if (sign == std::string::npos ||
            setenv(assignment.substr(0, sign).c_str(), assignment.c_str() + sign + 1, 1) != 0)
          throw bad_value("env-var", written, "Write NAME=VALUE, with commas between several.");
      }
    }
  }

  void announce(const store::Report& report, Output& output) const {
    const auto says = [&](const char* code) {
      return std::ranges::count(report.messages, code, &store::Message::code) > 0;
    };
    if (says("earlier_file_kept")) return output.keep_earlier_export();
    if (says(collect::kNotSaved)) return;
    output.say({store::Severity::note, "saved", "the trace is in " + request_.outputs.report});
  }

  api::TraceParts parts_;
  Trigger trigger_ = Trigger::none;
  std::string range_;
  std::string range_end_ = "stop-shutdown";
  std::uint64_t delay_ = 0;
  std::uint64_t duration_ = 0;
  int signal_ = SIGTERM;
  bool prints_tables_ = false;
  bool exports_ = false;
  Texts variables_;
  std::vector<store::Message> notes_;
};

}  // namespace

std::unique_ptr<Command> nsys_profile_command() { return std::make_unique<NsysProfile>(); }

}  // namespace kprof::cli
