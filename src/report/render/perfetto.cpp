#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include "report/render/formats.h"
#include "report/render/trace_formats.h"
#include "report/render/words.h"
#include "report/statistics/cpu_use.h"
#include "report/statistics/memory.h"

namespace kprof::render {
namespace {

using store::GpuWork;
using store::HostCall;
using store::Id;
using store::Nanoseconds;
using store::WorkKind;

// Tracks that are no thread get ids above those that Linux gives.
constexpr std::int64_t kFirstOwnTrack = 1 << 23;
constexpr std::size_t kMostLanes = 256;

std::string microseconds(Nanoseconds time) {
  const Nanoseconds size = std::abs(time);
  return (time < 0 ? "-" : "") + std::to_string(size / 1000) + "." +
         std::to_string(1000 + size % 1000).substr(1);
}

// The members of a JSON object.
class Members {
 public:
  Members& add(const char* key, std::int64_t number) { return add_json(key, std::to_string(number)); }
  Members& add(const char* key, const std::string& text) { return add_json(key, json_string(text)); }
  Members& add(const char* key, const Members& object) { return add_json(key, object.json()); }
  Members& add_json(const char* key, const std::string& json) {
    text_.append(text_.empty() ? "\"" : ",\"").append(key).append("\":").append(json);
    return *this;
  }
  std::string json() const { return "{" + text_ + "}"; }

 private:
  std::string text_;
};

class Timeline {
 public:
  Timeline(const statistics::Selection& events, std::ostream& out)
      : events_(events), trace_(events.trace), origins_(events.trace.origins), out_(out) {}

  void write() {
    out_ << R"({"displayTimeUnit":"ns","traceEvents":[)";
    name_threads();
    events_.each_cuda_call([&](const HostCall& call) { add_call("cuda", call); });
    events_.each_os_call([&](const HostCall& call) { add_call("osrt", call); });
    events_.each_range([&](const store::NvtxRange& range) { add_range(range); });
    events_.each_work({.with_calls = true, .by_start = true}, [&](const GpuWork& work) { add_work(work); });
    statistics::each_memory_level(events_, [&](const statistics::MemoryLevel& level) { add_memory(level); });
    add_samples();
    add_api(Api::opencl, "opencl");
    add_api(Api::opengl, "opengl");
    add_host(statistics::HostSelection(events_));
    out_ << "\n]}\n";
  }

 private:
  // Slices on one track must nest, so work that overlaps spills into further lanes.
  struct Lane {
    std::int64_t track;
    Nanoseconds busy_until;
  };

  static Members event(const char* phase, std::int32_t pid, std::int64_t track) {
    return Members().add_json("ph", std::string("\"") + phase + '"').add("pid", pid).add("tid", track);
  }

  Members event_at(const char* phase, const char* category, Id process, std::int64_t track, Nanoseconds time,
                   const std::string& name) const {
    return event_in(trace_.pid(process), phase, category, track, time, name);
  }

  static Members event_in(std::int32_t pid, const char* phase, const char* category, std::int64_t track,
                          Nanoseconds time, const std::string& name) {
    return event(phase, pid, track)
        .add_json("cat", std::string("\"") + category + '"')
        .add_json("ts", microseconds(time))
        .add("name", name);
  }

  Members slice(const char* category, const store::TraceEvent& timed, std::int64_t track,
                const std::string& name) const {
    return event_at("X", category, timed.process, track, timed.start, name)
        .add_json("dur", microseconds(timed.duration()));
  }

  void put(const Members& members) { out_ << std::exchange(separator_, ",\n") << members.json(); }

  void put_name(const char* what, std::int32_t pid, std::int64_t track, const std::string& name) {
    put(event("M", pid, track).add("name", what).add("args", Members().add("name", name)));
  }

  void name_threads() {
    std::set<std::int32_t> pids;
    for (const auto& [id, process] : trace_.report.processes) {
      if (events_.has_process(id) && pids.insert(process.pid).second) {
        put_name("process_name", process.pid, process.pid, process.name);
      }
    }
    for (const auto& [key, thread] : trace_.threads) {
      if (pids.contains(key.first)) put_name("thread_name", key.first, key.second, thread.name);
    }
  }

  std::int64_t track_named(Id process, const std::string& name) {
    return track_in(trace_.pid(process), process, name);
  }

  // `owner` tells apart processes of one id on different hosts.
  std::int64_t track_in(std::int32_t pid, Id owner, const std::string& name) {
    const auto [track, added] = tracks_.try_emplace({owner, name}, kFirstOwnTrack + std::ssize(tracks_));
    if (added) put_name("thread_name", pid, track->second, name);
    return track->second;
  }

  void add_call(const char* category, const HostCall& call) {
    Members details;
    if (call.correlation != 0) details.add("correlation", call.correlation);
    if (call.error != 0) details.add("error", origins_.name(call.error));
    put(slice(category, call, call.thread, origins_.name(call.name)).add("args", details));
  }

  void add_range(const store::NvtxRange& range) {
    const std::string& domain = origins_.name(range.domain);
    const std::string name = names::display_name(domain, origins_.name(range.name));
    if (range.style == store::RangeStyle::start_end) {
      const std::int64_t id = ++last_id_;
      put(event_at("b", "nvtx", range.process, range.thread, range.start, name).add("id", id));
      put(event_at("e", "nvtx", range.process, range.thread, range.end, name).add("id", id));
      return;
    }
    // Only the ranges of one domain nest.
    const std::int64_t track = track_named(range.process, "NVTX " + (domain.empty() ? "" : domain + " ") +
                                                              "of thread " + std::to_string(range.thread));
    put(range.style == store::RangeStyle::mark
            ? event_at("i", "nvtx", range.process, track, range.start, name).add("s", "t")
            : slice("nvtx", range, track, name));
  }

  std::string row_of(const GpuWork& work) const {
    if (work.kind == WorkKind::cpu_fault) return "CPU page faults";
    const std::string gpu = "GPU " + std::to_string(work.device);
    if (!work.is_on_stream())
      return gpu + (work.kind == WorkKind::gpu_fault ? " page faults" : " migrations");
    const auto named = trace_.stream_names.find({work.process, work.stream});
    return gpu + " stream " + std::to_string(work.stream) +
           (named != trace_.stream_names.end() ? " " + named->second : "");
  }

  std::int64_t lane_for(const store::TraceEvent& work, const std::string& row) {
    std::vector<Lane>& lanes = lanes_[{work.process, row}];
    auto lane =
        std::ranges::find_if(lanes, [&](const Lane& other) { return other.busy_until <= work.start; });
    if (lane == lanes.end() && lanes.size() < kMostLanes) {
      const std::string name = lanes.empty() ? row : row + " (" + std::to_string(lanes.size() + 1) + ")";
      lanes.push_back({track_named(work.process, name), 0});
      lane = lanes.end();
    }
    if (lane == lanes.end()) --lane;
    lane->busy_until = work.end;
    return lane->track;
  }

  void add_work(const GpuWork& work) {
    const std::int64_t track = lane_for(work, row_of(work));
    Members details;
    if (work.is_on_stream()) details.add("correlation", work.correlation).add("context", work.context);
    if (work.graph != 0) details.add("graph", work.graph);
    if (work.kind == WorkKind::kernel) {
      const names::KernelName& kernel = trace_.report.kernels.at(work.kernel);
      details.add("grid", format_shape(work.grid)).add("block", format_shape(work.block));
      details.add("registers", work.registers).add("shared_bytes", work.static_shared + work.dynamic_shared);
      put(slice("kernel", work, track, kernel.short_name)
              .add("args", details.add("signature", kernel.demangled)));
    } else {
      details.add(work.kind >= WorkKind::gpu_fault ? "faults" : "bytes", work.amount);
      if (work.source != 0) details.add("source", origins_.name(work.source));
      if (work.destination != 0) details.add("destination", origins_.name(work.destination));
      put(slice("memory", work, track, origins_.name(work.name)).add("args", details));
    }
    if (work.call) add_flow(*work.call, work.start, track);
  }

  void add_flow(const HostCall& call, Nanoseconds start, std::int64_t track) {
    const std::int64_t id = ++last_id_;
    put(event_at("s", "launch", call.process, call.thread, call.start, "launch").add("id", id));
    put(event_at("f", "launch", call.process, track, start, "launch").add("id", id).add("bp", "e"));
  }

  void add_api(Api api, const char* category) {
    events_.each_api_call(api, [&](const HostCall& call) { add_call(category, call); });
    events_.each_api_work(api, [&](const store::ApiWork& work) {
      const std::string row = statistics::row_of(work);
      const bool nests = work.kind >= ApiWorkKind::group;
      const std::int64_t track = nests ? track_named(work.process, row) : lane_for(work, row);
      Members details;
      if (work.device != 0) details.add("device", origins_.name(work.device));
      if (work.bytes != 0) details.add("bytes", work.bytes);
      put(slice(category, work, track, origins_.name(work.name)).add("args", details));
      if (work.call) add_flow(*work.call, work.start, track);
    });
  }

  void add_host(const statistics::HostSelection& host) {
    const auto& threads = host.whole.threads;
    const auto track_of = [&](Id id, const char* what) {
      const store::HostThread& thread = threads.at(id);
      return track_in(thread.pid, -id, fmt::format("{} of {} {}", what, thread.name, thread.tid));
    };
    for (const auto& [id, thread] : threads) {
      if (thread.tid == thread.pid && host.has_thread(id))
        put_name("process_name", thread.pid, thread.pid, thread.name);
    }
    host.each_span([&](const store::ThreadSpan& span) {
      Members details;
      if (span.state == ThreadState::running) details.add("core", span.core);
      if (const std::string place = host.place_of(span); !place.empty()) details.add("place", place);
      if (span.waker != 0) details.add("woken_by", threads.at(span.waker).tid);
      put(event_in(threads.at(span.thread).pid, "X", "cpu", track_of(span.thread, "State"), span.start,
                   name_of(span.state))
              .add_json("dur", microseconds(span.end - span.start))
              .add("args", details));
    });
    host.whole.each_library([&](const store::LoadedLibrary& library) {
      const std::int32_t pid = threads.at(library.thread).pid;
      if (!events_.has(pid, library.start, library.start)) return;
      put(event_in(pid, "i", "library", track_of(library.thread, "Libraries"), library.start,
                   origins_.name(library.path))
              .add("s", "t"));
    });
    const statistics::CpuUse use = statistics::measure_cpu_use(host);
    for (const auto& [run, times] : use.systems)
      add_cpu_use(0, "CPU use of " + host.whole.runs.at(run).host, times);
    for (const auto& [id, times] : use.processes) add_cpu_use(threads.at(id).pid, "CPU use", times);
  }

  void add_cpu_use(std::int32_t pid, const std::string& name, const statistics::CpuTimes& times) {
    const auto put_level = [&](Nanoseconds start, Nanoseconds time) {
      put(event_in(pid, "C", "cpu", pid, start, name)
              .add("args", Members().add_json("% of a core",
                                              fmt::format("{:.1f}", statistics::percent_of_core(time)))));
    };
    for (const auto& [start, time] : times) {
      put_level(start, time);
      if (const Nanoseconds next = start + statistics::kCpuUsePeriod; !times.contains(next))
        put_level(next, 0);
    }
  }

  void add_memory(const statistics::MemoryLevel& level) {
    if (level.time < events_.filter.from || level.time > events_.filter.to) return;
    const statistics::Pool& pool = level.pool;
    const std::string name = origins_.name(pool.kind) + " memory, GPU " + std::to_string(pool.device) +
                             " context " + std::to_string(pool.context);
    put(event_at("C", "memory", pool.process, trace_.pid(pool.process), level.time, name)
            .add("args", Members().add("bytes", level.in_use)));
  }

  // A track for each counter, in percent of its peak.
  void add_samples() {
    constexpr std::array kTitles = {"SMs active",   "DRAM reads", "DRAM writes", "Instruction issue",
                                    "Tensor cores", "L2",         "Warps"};
    const std::map<store::Gpu, sampled::Counts> peaks = trace_.peak_rates();
    trace_.each_sample([&](const store::Sample& sample) {
      const auto peak = peaks.find({sample.process, sample.device});
      const bool is_shown = sample.end >= events_.filter.from && sample.start <= events_.filter.to &&
                            events_.has_process(sample.process);
      for (std::size_t at = 0; is_shown && peak != peaks.end() && at < kTitles.size(); ++at) {
        const double percent =
            100 * sample.counts[at] / static_cast<double>(sample.duration()) / peak->second[at];
        if (!std::isfinite(percent)) continue;
        put(event_at("C", "counters", sample.process, trace_.pid(sample.process), sample.start,
                     fmt::format("GPU {} {}", sample.device, kTitles[at]))
                .add("args", Members().add_json("%", fmt::format("{:.1f}", percent))));
      }
    });
  }

  const statistics::Selection& events_;
  const store::Trace& trace_;
  const store::Origins& origins_;
  std::ostream& out_;
  const char* separator_ = "\n";
  std::int64_t last_id_ = 0;
  std::map<std::pair<Id, std::string>, std::int64_t> tracks_;
  std::map<std::pair<Id, std::string>, std::vector<Lane>> lanes_;
};

}  // namespace

void write_perfetto(const statistics::Selection& events, std::ostream& out) { Timeline(events, out).write(); }

}  // namespace kprof::render
