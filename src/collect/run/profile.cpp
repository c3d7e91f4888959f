#include "collect/run/profile.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <set>

#include "collect/host/recorder.h"
#include "collect/ingest/explanations.h"
#include "collect/recording/stream.h"
#include "collect/run/agent_connection.h"
#include "collect/run/supervisor.h"
#include "common/base/text.h"
#include "common/cuda/find_cupti.h"
#include "model/advice/advise.h"

namespace kprof::collect {
namespace {

using store::Severity;

template <class Clock>
std::uint64_t nanoseconds_on() {
  return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
}

store::Run describe_run(const Job& job) {
  store::Run run = job.run;
  run.kprof_version = KPROF_VERSION;
  run.replay_mode = job.settings.application_replay ? "application" : "kernel";
  run.window = job.settings.window;
  run.cache_control = job.settings.flush_caches ? "all" : "none";
  if (job.settings.trace) run.replay_mode = run.cache_control = "none";
  return run;
}

std::unique_ptr<store::PendingFile> reserve(const std::string& path, bool overwrite) {
  return path.empty() ? nullptr : std::make_unique<store::PendingFile>(path, overwrite);
}

// Everything right of the socket, for a live run or a recording.
struct Pipeline {
  Pipeline(const Job& job, const catalog::Catalog& catalog, const Outputs& outputs)
      : report_file(reserve(outputs.report, outputs.overwrite)),
        stream_file(reserve(outputs.stream, outputs.overwrite)),
        stream(stream_file ? std::make_unique<StreamWriter>(stream_file->path(), job) : nullptr),
        planner(catalog, job.request, job.settings.capture),
        writer(describe_run(job), report_file.get()),
        log(job, writer, outputs.early),
        collector({planner, writer, log, job.run.recording, outputs.source, outputs.capture},
                  [this](ConnectionId connection, const Event& event) {
                    if (stream) stream->write(connection, event);
                  }) {
    const wire::Settings& asked = job.settings;
    if (!asked.trace) return;
    const bool ignores_profiler_calls = asked.profile_from_start || !asked.spans.range.empty();
    writer.describe_trace({asked.trace_cuda, asked.nvtx, asked.trace_os, ignores_profiler_calls,
                           asked.call_stacks, static_cast<std::int64_t>(asked.unix_epoch),
                           asked.sample_counters, asked.top, asked.trace_opencl, asked.trace_opengl,
                           asked.trace_switches, asked.cpu_samples_per_second != 0, asked.spans.range});
  }

  store::Report finish(const store::Ending& ending) {
    collector.drain();
    log.conclude();
    const bool came_to_nothing = log.launches == 0 && log.events == 0 && (log.has_error() || ending.failed());
    const auto replaces = [&](const store::PendingFile* file) {
      if (file == nullptr || !came_to_nothing || !file->would_replace()) return file != nullptr;
      log.say({Severity::warning, "earlier_file_kept",
               "nothing was profiled, so the earlier " + file->final_path() + " is left as it was"});
      return false;
    };
    if (replaces(stream_file.get())) save_stream(ending);
    const bool saves_report = replaces(report_file.get());
    if (saves_report) writer.publish();
    store::Report report = writer.finish(ending);
    advice::advise(planner.catalog(), report);
    if (const std::string& why = report.database().why_unsaved(); saves_report && !why.empty())
      report.messages.push_back(explain_unsaved(report_file->final_path(), why, report_file->published()));
    return report;
  }

  void save_stream(const store::Ending& ending) {
    try {
      stream->finish(ending);
      stream_file->publish();
    } catch (const store::CannotWrite& failure) {
      log.say(explain_unsaved(stream_file->final_path(), failure.why()));
    }
  }

  std::unique_ptr<store::PendingFile> report_file;
  std::unique_ptr<store::PendingFile> stream_file;
  std::unique_ptr<StreamWriter> stream;
  Planner planner;
  store::Writer writer;
  MessageLog log;
  Collector collector;
};

bool expects_cuda(const wire::Settings& settings) {
  return settings.trace_cuda || !(settings.trace_switches || settings.trace_opencl || settings.trace_opengl);
}

store::Message explain_other_api(const Job& job, const std::string& api) {
  const bool has_counters = !job.settings.trace || job.settings.sample_counters;
  return {
      Severity::warning, "no_cuda",
      job.run.command.front() + " never used CUDA, and seems to use " + api +
          (has_counters ? ". Counters are not supported for that: CUPTI measures only CUDA's kernels" : ""),
      "For its calls and their times on the GPU, run kprof trace --trace " + lower_case(api) + " APP."};
}

// The driver loads the agent as soon as a program starts CUDA, so either none did or none could.
void explain_silence(const Job& job, const Application& application, MessageLog& log) {
  if (!expects_cuda(job.settings)) return;
  const bool may_use_cuda = application.may_use_cuda();
  if (const char* api = may_use_cuda ? nullptr : application.other_api())
    return log.say_at_end(explain_other_api(job, api));
  const Machine machine = probe_driver();
  const bool ready = machine.state == Machine::State::ready;
  if (ready || !may_use_cuda) {
    log.say_at_end(
        {Severity::warning, "no_cuda",
         job.run.command.front() + " never used CUDA, so " +
             (job.settings.trace_switches ? "only the CPU is recorded" : "there is nothing to profile"),
         "Check that it reaches its GPU code. A wrapper must pass its environment on, which sudo,\n"
         "env -i, ssh and docker do not: put kprof after them."});
  }
  if (ready) return;
  store::Message message = explain(machine);
  if (!may_use_cuda) message.severity = Severity::warning;
  log.say_at_end(message);
}

void start_clock(wire::Settings& settings) {
  settings.epoch = nanoseconds_on<std::chrono::steady_clock>();
  settings.unix_epoch = nanoseconds_on<std::chrono::system_clock>();
}

store::Report profile_block(Job job, const catalog::Catalog& catalog, const Outputs& outputs) {
  wire::Channel channel{UniqueFd(*job.block_socket)};
  start_clock(job.settings);
  Pipeline pipeline(job, catalog, outputs);
  DirectRoute route(pipeline.collector, 0);
  serve_agent(channel, job, getppid(), 0, pipeline.planner, route);
  pipeline.collector.drain();
  if (!pipeline.log.has_cuda_started) {
    pipeline.log.say_at_end({Severity::warning, "no_cuda", "CUDA did not start within the block or before it",
                             "Check that the block reaches its GPU code."});
    if (const Machine machine = probe_driver(); machine.state != Machine::State::ready)
      pipeline.log.say_at_end(explain(machine));
  }
  return pipeline.finish({});
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

store::Report profile(Job job, const catalog::Catalog& catalog, const Outputs& outputs) {
  job.request = {.sections = catalog.section_ids(job.request), .metrics = job.request.metrics};
  job.settings.source = std::ranges::count(job.request.sections, source::kSectionId) > 0;
  job.run.host = host_name();
  job.run.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  if (job.block_socket) return profile_block(std::move(job), catalog, outputs);
  SignalRelay signals;
  const PrivateFolder folder;
  const std::string socket = folder.file("socket");
  const Application application(job.run.command, folder, socket, job.settings);
  const bool has_counters = !job.settings.trace || job.settings.sample_counters;
  if (has_counters) find_cupti();  // without CUPTI the run cannot start
  start_clock(job.settings);
  Pipeline pipeline(job, catalog, outputs);

  host::Recorder host(job.settings, pipeline.collector);
  const store::Ending ending = supervise(
      {job, application, socket, folder, signals, pipeline.planner, pipeline.collector, pipeline.log});
  host.finish();
  pipeline.collector.drain();
  if (!pipeline.log.heard_from_agents()) explain_silence(job, application, pipeline.log);
  return pipeline.finish(ending);
}

store::Report evaluate_stream(const std::string& path, const catalog::Request& request,
                              const catalog::Catalog& catalog, const Outputs& outputs) {
  StreamReader reader(path);
  Job job = reader.job();
  if (!request.empty()) job.request = request;
  catalog.section_ids(job.request);  // refuses an unknown section
  Pipeline pipeline(job, catalog, outputs);
  pipeline.log.say({Severity::note, "recording",
                    "these values are a recording, made on " + job.run.host + " at " + job.run.started +
                        "; no GPU was used just now"});
  std::set<ConnectionId> open;
  while (auto entry = reader.next()) {
    auto& [connection, event] = *entry;
    open.insert(connection);
    if (std::holds_alternative<Closed>(event)) open.erase(connection);
    pipeline.collector.submit(connection, std::move(event));
  }
  for (const ConnectionId connection : open) pipeline.collector.submit(connection, Closed{});
  pipeline.collector.drain();
  if (!pipeline.log.heard_from_agents() && expects_cuda(job.settings)) {
    pipeline.log.say_at_end({Severity::warning, "no_cuda", "the recorded application never used CUDA",
                             "Record it again on a machine with a GPU."});
  }
  return pipeline.finish(reader.ending());
}

}  // namespace kprof::collect
