#include <array>
#include <csignal>
#include <iostream>

#include "capture/rerun.h"
#include "cli/calibrate.h"
#include "cli/capture.h"
#include "cli/check.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/diff.h"
#include "cli/file_names.h"
#include "cli/job.h"
#include "cli/lists.h"
#include "cli/manual.h"
#include "cli/merge.h"
#include "cli/options.h"
#include "cli/trace.h"
#include "launch/application.h"
#include "remote/server.h"

namespace kprof::cli {
namespace {

template <class Options>
int run_and_print(int (*command)(const Options&, std::ostream&), const Options& options) {
  int status = 0;
  print([&](std::ostream& out) { status = command(options, out); });
  return status;
}

int check(const CommandLine& line) {
  if (!line.operands().empty()) {
    throw UserError("kprof check does not expect '" + line.operands().front() + "'",
                    "Name a chip with --chip. To profile a program called check, write kprof ./check");
  }
  return run_and_print(run_check, {line.list("chip"), request_of(line), line.all("section-folder"),
                                   line.has("json"), line.has("strict")});
}

void refuse_together(const CommandLine& line, const std::string& first, const std::string& second) {
  if (line.has(first) && line.has(second)) {
    throw UserError("--" + first + " and --" + second + " exclude each other", "Leave one of them out.");
  }
}

int trace(const CommandLine& line) {
  if (line.operands().empty()) {
    throw UserError(
        "there is no program to trace",
        "Write kprof trace [options] APP [ARGS]. To profile a program called trace, write kprof ./trace");
  }
  return line.has("remote") ? run_remote("trace", line) : run_trace(line);
}

int dispatch(const CommandLine& line);

constexpr std::array kCommands = {
    Subcommand{"", main_command, dispatch, ".kprof"},
    Subcommand{"trace", trace_command, trace, ".kprof"},
    Subcommand{"diff", diff_command, run_diff},
    Subcommand{"merge", merge_command, run_merge, ".kprof"},
    Subcommand{"capture", capture_command, run_capture, ".kcap"},
    Subcommand{"inspect", inspect_command, run_inspect},
    Subcommand{"replay", replay_command, run_replay, ".kprof"},
    Subcommand{"check", check_command, check},
    Subcommand{"calibrate", calibrate_command, run_calibrate},
};

int dispatch(const CommandLine& line) {
  if (line.has("generate")) {
    const auto generate = line.last("generate") == "man" ? write_man_page : write_bash_completion;
    print([&](std::ostream& out) { generate(kCommands, out); });
    return 0;
  }
  if (line.has("version")) {
    print([](std::ostream& out) { out << "kprof " KPROF_VERSION "\n"; });
    return 0;
  }
  const ListOptions lists{line.list("chips"), line.list("metrics"), line.all("section-folder")};
  if (line.has("list-chips")) return run_and_print(run_list_chips, lists);
  if (line.has("list-sections")) return run_and_print(run_list_sections, lists);
  if (line.has("list-sets")) return run_and_print(run_list_sets, lists);
  if (line.has("list-rules")) return run_and_print(run_list_rules, lists);
  if (line.has("query-metrics")) return run_and_print(run_query_metrics, lists);

  for (const char* other : {"from-stream", "export", "save-stream"}) refuse_together(line, "import", other);
  refuse_together(line, "from-stream", "save-stream");
  for (const char* file : {"import", "from-stream"}) refuse_together(line, file, "calibration");
  for (const char* file : {"import", "from-stream", "save-stream"}) refuse_together(line, file, "remote");
  const bool from_file = line.has("import") || line.has("from-stream");
  if (from_file && !line.operands().empty()) {
    throw UserError(
        "'" + line.operands().front() + "' would not be run, because the results come from a file",
        "Give either a program or a file.");
  }
  if (from_file) return line.has("import") ? run_import(line) : run_from_stream(line);
  if (line.operands().empty()) {
    throw UserError("there is no program to profile",
                    "Write kprof [options] APP [ARGS]. kprof --help has examples.");
  }
  return line.has("remote") ? run_remote("", line) : run_profile(line);
}

// `kprof report FILE` is `kprof -i FILE`, with options on either side of the file.
std::vector<std::string> as_import(std::vector<std::string> words) {
  const CommandLine line(main_command(), words);
  if (line.has("import") || !line.help().empty()) return words;
  if (line.operands().empty()) {
    throw UserError("kprof report needs a file",
                    "Write kprof report FILE. To profile a program called report, write kprof ./report");
  }
  auto file = words.end() - std::ssize(line.operands());
  if (file != words.begin() && file[-1] == "--") file = words.erase(file - 1);
  words.insert(file, "--import");
  return words;
}

// Removes its name from the words.
const Subcommand& take_subcommand(std::vector<std::string>& words) {
  for (const Subcommand& command : std::span(kCommands).subspan(1)) {
    if (words.empty() || words.front() != command.name) continue;
    words.erase(words.begin());
    return command;
  }
  return kCommands.front();
}

// A write past `ulimit -f` then fails like any other. Unlike SIG_IGN, a handler does not reach the
// application.
void survive_file_size_limit() {
  if (std::signal(SIGXFSZ, [](int /*number*/) {}) == SIG_IGN) std::signal(SIGXFSZ, SIG_IGN);
}

int run(std::vector<std::string> words) {
  survive_file_size_limit();
  render::MessageStyle style = render::MessageStyle::plain;
  const auto fail = [&](const std::string& cause, const std::string& way_out, int status) {
    std::cerr << render::format_message({store::Severity::error, "", cause, way_out}, style);
    return status;
  };
  try {
    if (words == std::vector<std::string>{remote::kServeWord}) return remote::serve();
    if (words.size() == 2 && words.front() == capture::kRerunWord) return capture::rerun(words);
    if (!words.empty() && words.front() == "report") words = as_import({words.begin() + 1, words.end()});
    const Subcommand& command = take_subcommand(words);
    CommandLine line(command.spec(), std::move(words));
    if (!line.help().empty()) {
      print([&](std::ostream& out) { out << line.help(); });
      return 0;
    }
    if (line.knows("csv")) style = message_style(line);
    if (line.knows("ranks") && !line.has("remote")) leave_other_ranks(line);
    settle_file_names(line, command.extension);
    return command.run(line);
  } catch (const launch::CannotStart& error) {
    return fail(error.what(), error.way_out(), error.exit_status());
  } catch (const UserError& error) {
    return fail(error.what(), error.way_out(), kExitBadInput);
  } catch (const store::DatabaseError& error) {
    return fail(std::string("the report's database failed: ") + error.what(),
                "Check its disk and the free memory; without -o, it is in TMPDIR or /var/tmp.", kExitFailure);
  } catch (const Fault& error) {
    return fail(error.what(), "", kExitFailure);
  } catch (const std::exception& error) {
    return fail(std::string("unexpected error: ") + error.what(), "Please report this as a bug in kprof.",
                kExitFailure);
  }
}

}  // namespace
}  // namespace kprof::cli

int main(int count, char** words) { return kprof::cli::run({words + 1, words + count}); }
