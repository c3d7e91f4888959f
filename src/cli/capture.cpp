#include "cli/capture.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "base/elf.h"
#include "base/units.h"
#include "capture/file.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/options.h"
#include "launch/unsaved.h"
#include "source/machine_code.h"

namespace kprof::cli {
namespace {

using store::Severity;

constexpr int kAnyArchitecture = 90;  // only branch targets depend on it

bool uses_textures(const wire::Capture& launch) {
  const Elf elf(launch.cubin);
  const Elf64_Shdr* text = elf.find(".text." + launch.kernel);
  return text != nullptr && std::ranges::count(source::decode(elf.contents(*text), kAnyArchitecture),
                                               source::Kind::texture, &source::Operation::kind) > 0;
}

// Keeps the launch of the first process that sends one.
struct Receiver {
  void take(store::Id from, wire::Record record) {
    const std::lock_guard lock(mutex);
    if (const auto* launch = std::get_if<wire::Capture>(&record); launch != nullptr && process == 0) {
      process = from;
      has_textures = uses_textures(*launch);
      if (!has_textures) writer.emplace(path, *launch);
    } else if (from == process && writer) {
      writer->add(std::get<wire::Contents>(record));
    }
  }

  std::string path;
  std::mutex mutex;
  store::Id process = 0;
  bool has_textures = false;
  std::optional<capture::Writer> writer;
};

std::optional<double> duration_of(const store::Report& report, const store::Launch& launch) {
  const store::Values values = report.values(launch);
  for (const auto& [id, metric] : report.metrics) {
    const store::Value* value = metric.name == "duration" ? values.find(id) : nullptr;
    if (value != nullptr && std::holds_alternative<double>(value->content))
      return std::get<double>(value->content);
  }
  return std::nullopt;
}

store::Ending capture_and_tell(const CommandLine& line) {
  Output output(line);
  store::PendingFile file(line.last("export"), line.has("force-overwrite"));
  launch::Job job = job_of(line);
  job.settings.capture = true;
  job.settings.launch_count = 1;
  job.request = {.metrics = {"duration"}};
  Receiver receiver{file.path()};
  const store::Report report = launch::profile(job, catalog::Catalog::load({}),
                                               {.capture = [&](store::Id process, wire::Record record) {
                                                 receiver.take(process, std::move(record));
                                               }});

  std::optional<store::Launch> taken;
  report.each_launch([&](const store::Launch& launch) {
    if (!taken || report.devices.at(launch.device).process == receiver.process) taken = launch;
  });
  const std::string kernel = taken ? report.kernels.at(taken->kernel).short_name : "";
  const store::Ending failure =
      report.run.ending->failed() ? *report.run.ending : store::Ending{kExitFailure};
  if (taken && receiver.writer && receiver.writer->is_complete()) {
    receiver.writer->finish(duration_of(report, *taken));
    if (const std::string& why = receiver.writer->why_unsaved(); !why.empty()) {
      output.say(launch::explain_unsaved(line.last("export"), why));
      return failure;
    }
    file.publish();
    std::cerr << render::format_message(
        {Severity::note, "",
         "captured " + kernel + " and " + format_bytes(receiver.writer->bytes()) + " of memory in " +
             line.last("export"),
         "kprof inspect shows what is in it, and kprof replay runs it."},
        render::MessageStyle::plain);
    return *report.run.ending;
  }
  if (!taken) {
    for (const store::Message& message : report.messages) output.say(message);
  } else {
    const std::string& why = taken->outcome.explanation;
    output.say({Severity::error, "",
                "cannot capture " + kernel + ": " +
                    (receiver.has_textures
                         ? "it uses a texture or surface handle, which means nothing in another process"
                     : why.empty() ? "its process ended, or it faulted, before its output was read"
                                   : why),
                "Choose another launch with -k and -s, or profile this one in place."});
  }
  return failure;
}

}  // namespace

const CommandSpec& capture_command() {
  static const CommandSpec spec = [] {
    CommandSpec made = {
        R"(Saves one launch: its code, its arguments, the memory that it can reach, and what it wrote.

  kprof capture -k softmax -s 2 -o softmax python3 train.py      its third launch, as softmax.kcap

Usage: kprof capture -k NAME -o FILE [options] [--] APP [ARGS]
)",
        {{"Output", "export", 'o', "FILE", "The capture, adding .kcap"},
         {"Output", "force-overwrite", 'f', nullptr, "Let -o replace a file"}}};
    borrow_options(made, "Which launch",
                   {"kernel-name", "kernel-name-base", "kernel-id", "devices", "nvtx-include", "nvtx-exclude",
                    "launch-skip", "profile-from-start", "target-processes", "ranks", "wait-limit"});
    return made;
  }();
  return spec;
}

int run_capture(const CommandLine& line) {
  if (!line.has("export") || line.operands().empty()) {
    throw UserError(line.has("export") ? "there is no program to capture from" : "kprof capture needs -o",
                    "Write kprof capture -k NAME -o FILE APP [ARGS].");
  }
  return end_with(capture_and_tell(line));
}

std::string capture_path_of(const std::string& command, const CommandLine& line) {
  if (line.operands().size() != 1) {
    throw UserError(
        "kprof " + command + " needs one capture, and was given " + std::to_string(line.operands().size()),
        "Write kprof " + command + " FILE.kcap [options].");
  }
  const std::string& path = line.operands().front();
  std::error_code ignored;
  return !std::filesystem::is_regular_file(path, ignored) && std::filesystem::exists(path + ".kcap", ignored)
             ? path + ".kcap"
             : path;
}

}  // namespace kprof::cli
