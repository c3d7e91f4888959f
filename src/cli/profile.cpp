// kprof itself, and kprof report.

#include "api/ncu_names.h"
#include "cli/lists.h"
#include "cli/manual.h"
#include "cli/ncu_config.h"
#include "cli/ncu_options.h"
#include "cli/run_command.h"

namespace kprof::cli {
namespace {

constexpr const char* kUsage = R"(kprof profiles the CUDA kernels of an unmodified program.

  kprof top python3 train.py                    which kernels cost most, why, and from which line
  kprof ./app                                   speed of light, launch data and occupancy
  kprof --set full -k regex:gemm python3 train.py     every section, with advice
  kprof --metrics dram__bytes_read.sum --csv --log-file out.csv ./app
  kprof -o run ./app; kprof report run.kprof --html run.html
  kprof trace ./app                             where the time goes; needs no counter permission
  kprof diff old.kprof new.kprof                what changed, and why
  kprof capture -k gemm -o gemm ./app           save one launch, to inspect and replay alone
  kprof check --chip H100                       what a GPU supports; needs no GPU

Usage: kprof [options] [--] APP [ARGS]
       kprof report REPORT [options]            the same as kprof -i REPORT
       kprof top|trace|diff|gate|merge|capture|inspect|replay|check|calibrate --help
       kprof profile|stats|export --help        with nsys's options
)";

class Profile : public RunCommand {
 public:
  explicit Profile(Operands style) : RunCommand(kUsage, style) {
    add_run_options();
    flag("--with-launches", output_.traced_launches,
         "--json lists a trace's launches, as it does a profile's");
    flag("--as-terminal", output_.as_terminal, "");
    if (style == Operands::anywhere) hide({"calibration", "export", "from-stream", "remote", "save-stream"});
    group("Lists");
    flag("--list-sections", lists_.sections, "List the sections");
    flag("--list-sets", lists_.sets, "List the sets");
    flag("--list-rules", lists_.rules, "List the advice rules");
    flag("--list-chips", lists_.chips, "List the chips");
    flag("--query-metrics", lists_.metrics, "List the metrics");
    list("--chips", "A,B", chips_, "For these chips in place of this machine's");
    group("General");
    choice("--generate", "man|bash-completion", generate_, {write_man_page, write_bash_completion},
           "Print the man page or the completion script");
    flag("-v,--version", version_, "Show the version");
    option("--config-file", "on|off",
           "Whether ncu's config.ncu-cfg is read (default: on); @FILE adds options too",
           [](const std::string& /*read before*/) {});
    option("--config-file-path", "FILE", "That file, if it is not here or in ~/.config/NVIDIA Corporation",
           [](const std::string& /*read before*/) {});
    flag("--details-all", output_.style.body_column, "");
    yield_prefixes({"config-file-path", "details-all", "with-launches", "as-terminal"});
    takes_response_files_ = true;
    for (const NcuOption& other : ncu_only_options()) {
      accept(std::string("--") + other.name, other.takes_value);
      if (other.is_newer) yield_prefixes({other.name});
    }
  }

  int run() override {
    if (operand_style == Operands::anywhere && import_.empty()) take_report_from_operands();
    settle();
    // The folders of a remote run are not on this machine.
    if (has("remote")) request_.section_folders.clear();
    std::ranges::copy(api::translate_ncu_names(request_.job.request, request_.section_folders),
                      std::back_inserter(notes_));
    if (generate_ != nullptr) {
      print(generate_);
    } else if (version_) {
      print([](std::ostream& out) { out << "kprof " KPROF_VERSION "\n"; });
    } else if (lists_.any()) {
      for (const store::Message& note : notes_) say(note);
      print_list(lists_, catalog::Catalog::load(request_.section_folders), {chips_, request_.job.request});
    } else {
      refuse_conflicts();
      std::ranges::copy(check_ncu_options(*this), std::back_inserter(notes_));
      return import_.empty() && recording_.empty() ? run_program() : read_file();
    }
    return 0;
  }

 private:
  Settings settings_from_files(const Settings& typed) override {
    return settings_from_config(*this, typed, notes_);
  }

  void take_report_from_operands() {
    if (operands_.empty()) {
      throw UserError("kprof report needs a file",
                      "Write kprof report FILE. To profile a program called report, write kprof ./report");
    }
    import_ = operands_.front();
    operands_.erase(operands_.begin());
  }

  void refuse_conflicts() const {
    const auto refuse_together = [&](const std::string& first, const std::string& second) {
      if (!(first == "import" ? !import_.empty() : has(first)) || !has(second)) return;
      throw UserError("--" + first + " and --" + second + " exclude each other", "Leave one of them out.");
    };
    for (const char* other : {"from-stream", "export", "save-stream"}) refuse_together("import", other);
    refuse_together("from-stream", "save-stream");
    for (const char* file : {"import", "from-stream"}) refuse_together(file, "calibration");
    for (const char* file : {"import", "from-stream", "save-stream"}) refuse_together(file, "remote");
  }

  int run_program() {
    if (!has_subject())
      throw UserError("there is no program to profile",
                      "Write kprof [options] APP [ARGS]. kprof --help has examples.");
    if (has("remote")) {
      ignore_trace_outputs();
    } else {
      require_options_for(false);
    }
    Output output(output_);
    for (const store::Message& note : notes_) output.say(note);
    return conclude(has("remote") ? run_remotely("") : api::profile(request_for(output)), output);
  }

  // Released scripts may pass these. The remote kprof refuses a trace's other options.
  void ignore_trace_outputs() {
    for (const std::string name : {"stats", "perfetto", "folded", "folded-python"}) {
      if (has(name)) notes_.push_back(has_no_effect("--" + name, "it is for kprof trace"));
    }
    output_.perfetto = output_.folded = output_.folded_python = "";
  }

  int read_file() {
    if (!operands_.empty()) {
      throw UserError("'" + operands_.front() + "' would not be run, because the results come from a file",
                      "Give either a program or a file.");
    }
    const collect::Job& job = request_.job;
    api::require_last_launch(job.settings);
    view_.selection.launches = {job.kernels,
                                job.kernel_id,
                                job.ranges,
                                job.settings.devices,
                                job.settings.launch_skip,
                                job.settings.launch_count,
                                job.settings.per_launch_config,
                                job.settings.skip_before_match};
    if (job.settings.shared_push_pop)
      notes_.push_back(
          has_no_effect("--nvtx-push-pop-scope", "each launch has the ranges that it was recorded with"));
    if (recording_.empty()) return import(find_report(import_));
    Output output(output_);
    for (const store::Message& note : notes_) output.say(note);
    api::RunResult result = api::evaluate_recording(recording_, request_for(output));
    require_options_for(store::is_trace(*result.report));
    return conclude(std::move(result), output);
  }

  int import(const std::string& path) {
    files_.refuse_to_overwrite(path);
    Output output(output_);
    view_.metrics = request_.job.request;
    view_.section_folders = request_.section_folders;
    for (const std::string name : {"source-folders", "import-source"}) {
      if (!has(name)) continue;
      notes_.push_back({store::Severity::note, "option_ignored",
                        "--" + name + " has no effect on a saved report: give it while profiling"});
    }
    view_.messages = notes_;
    if (path != import_)
      view_.messages.push_back(
          {store::Severity::note, "other_file", "there is no " + import_ + ", so this is " + path});
    store::Report report = store::Report::open(path);
    try {
      require_options_for(store::is_trace(report));
      return conclude({{}, std::move(report)}, output);
    } catch (const store::DatabaseError& error) {
      throw store::damaged_report(path, error);
    }
  }

  Lists lists_;
  Texts chips_;
  void (*generate_)(std::ostream&) = nullptr;
  bool version_ = false;
  std::vector<store::Message> notes_;
};

}  // namespace

std::unique_ptr<Command> profile_command() { return std::make_unique<Profile>(Command::Operands::program); }
std::unique_ptr<Command> report_command() { return std::make_unique<Profile>(Command::Operands::anywhere); }

}  // namespace kprof::cli
