#include "api/launch.h"

#include <algorithm>

#include "collect/ingest/explanations.h"
#include "common/base/elf.h"
#include "common/base/units.h"
#include "model/source/machine_code.h"

namespace kprof::api {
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
  std::optional<store::CaptureWriter> writer;
};

}  // namespace

CaptureResult capture(const RunRequest& request) {
  const std::string& path = request.outputs.report;
  store::PendingFile file(path, request.outputs.overwrite);
  Receiver receiver{file.path()};
  RunRequest timing{request.job};
  timing.job.settings.capture = true;
  timing.job.settings.launch_count = 1;
  timing.job.request = {.metrics = {"duration"}};
  timing.outputs.capture = [&](store::Id process, wire::Record record) {
    receiver.take(process, std::move(record));
  };
  const store::Report report = *profile(timing).report;

  std::optional<store::Launch> taken;
  report.each_launch([&](const store::Launch& launch) {
    if (!taken || report.devices.at(launch.device).process == receiver.process) taken = launch;
  });
  const store::Ending failure = report.run.ending->failed() ? *report.run.ending : store::Ending{1};
  if (!taken) return {failure, report.messages};
  const std::string& kernel = report.kernels.at(taken->kernel).short_name;
  if (!receiver.writer || !receiver.writer->is_complete()) {
    std::string why = taken->outcome.explanation;
    if (why.empty()) why = "its process ended, or it faulted, before its output was read";
    if (receiver.has_textures)
      why = "it uses a texture or surface handle, which means nothing in another process";
    return {failure,
            {{Severity::error, "", "cannot capture " + kernel + ": " + why,
              "Choose another launch with -k and -s, or profile this one in place."}}};
  }
  receiver.writer->finish(report.values(*taken).number(report.duration_metric()));
  if (const std::string& why = receiver.writer->why_unsaved(); !why.empty())
    return {failure, {collect::explain_unsaved(path, why)}};
  file.publish();
  return {*report.run.ending,
          {{Severity::note, "",
            "captured " + kernel + " and " + format_bytes(receiver.writer->bytes()) + " of memory in " + path,
            "kprof inspect shows what is in it, and kprof replay runs it."}}};
}

}  // namespace kprof::api
