#include "report/query/timeline.h"

#include <cmath>

#include "report/page/parts.h"
#include "report/query/sampled_loads.h"
#include "report/render/words.h"

namespace kprof::page {
namespace {

using query::Timeline;

// An event takes about 17 bytes of the page, and a sample 25.
constexpr std::size_t kMostEvents = 1'200'000;
constexpr std::size_t kMostSamples = 200'000;

// Each as its difference from the one before, which is shorter.
template <class Items, class Field>
Json steps_of(const Items& items, Field field) {
  std::int64_t last = 0;
  Json steps = Json::array();
  for (const auto& item : items) steps.push_back(item.*field - std::exchange(last, item.*field));
  return steps;
}

// A list for each field. One that says nothing new is left out.
Json describe_row(const Timeline::Row& events) {
  using Event = Timeline::Event;
  Json row = {{"starts", steps_of(events, &Event::start)},
              {"durations", mapped(events, [](const Event& event) { return event.end - event.start; })},
              {"names", mapped(events, &Event::name)}};
  const auto any = [&](auto test) { return std::ranges::any_of(events, test); };
  if (any(&Event::facts)) row["facts"] = mapped(events, &Event::facts);
  if (any(&Event::correlation)) row["links"] = steps_of(events, &Event::correlation);
  if (any([](const Event& event) { return event.gpu_ns >= 0; }))
    row["gpuTimes"] = mapped(events, &Event::gpu_ns);
  if (any([](const Event& event) { return event.count > 1; }))
    row.update({{"counts", mapped(events, &Event::count)}, {"busy", mapped(events, &Event::busy)}});
  return row;
}

Json describe_facts(const Timeline::Facts& facts, const store::Origins& origins) {
  Json json = Json::object();
  if (!facts.line.empty()) json["line"] = facts.line;
  if (!facts.operator_name.empty()) json["operator"] = facts.operator_name;
  if (facts.grid != store::Dim3()) json.update({{"grid", facts.grid}, {"block", facts.block}});
  if (facts.bytes != 0) json["bytes"] = facts.bytes;
  if (facts.error != 0) json["error"] = origins.name(facts.error);
  if (!facts.place.empty()) json["place"] = facts.place;
  if (facts.spans_threads) json["spansThreads"] = true;
  return json;
}

std::string owner_of(const store::Report& report, store::Id id) {
  if (report.processes.size() == 1 || id == Timeline::kNoProcess) return "";
  const store::Process& process = report.processes.at(id);
  return process.rank.index >= 0 ? fmt::format("Rank {}: ", process.rank.index)
                                 : fmt::format("{} {}: ", process.name, process.pid);
}

std::string title_of(const store::Trace& trace, const Timeline::Track& track) {
  const auto named = [](const std::string& name) { return name.empty() ? "" : " (" + name + ")"; };
  if (track.lane == Timeline::Lane::paging) return fmt::format("GPU {}, paging", track.device);
  if (track.lane == Timeline::Lane::stream) {
    const auto name = trace.stream_names.find({track.process, track.number});
    return fmt::format("GPU {}, stream {}{}", track.device, track.number,
                       name != trace.stream_names.end() ? named(name->second) : "");
  }
  const auto thread = trace.threads.find({trace.pid(track.process), track.number});
  return fmt::format("{}, thread {}{}",
                     track.lane == Timeline::Lane::ranges ? "NVTX ranges on the CPU"
                     : track.lane == Timeline::Lane::cuda ? "CUDA calls"
                                                          : "OS calls",
                     track.number, thread != trace.threads.end() ? named(thread->second.name) : "");
}

// In whole percent, with -1 for none.
Json describe_counters(const statistics::Selection& events) {
  using query::SampledLoad;
  Json gpus = Json::array();
  for (const auto& [gpu, loads] : query::sampled_loads(events, kMostSamples)) {
    Json series = Json::array();
    for (std::size_t at = 0; at < query::kLoadTitles.size(); ++at) {
      const auto percents = mapped(loads, [&](const SampledLoad& load) {
        return std::isfinite(load.percent[at]) ? std::lround(load.percent[at]) : -1;
      });
      if (std::ranges::count(percents, -1) == std::ssize(percents)) continue;
      series.push_back({{"title", fmt::format("{}GPU {}, {}", owner_of(events.trace.report, gpu.first),
                                              gpu.second, query::kLoadTitles[at])},
                        {"percents", percents}});
    }
    gpus.push_back(
        {{"starts", steps_of(loads, &SampledLoad::start)},
         {"durations", mapped(loads, [](const SampledLoad& load) { return load.end - load.start; })},
         {"series", std::move(series)}});
  }
  return gpus;
}

}  // namespace

Json describe_timeline(const query::View& view) {
  const statistics::Selection& events = view.trace()->events;
  const Timeline timeline(events, kMostEvents);
  Json json = {{"names", timeline.names.values},
               {"facts", mapped(timeline.facts.values,
                                [&](auto& facts) { return describe_facts(facts, events.trace.origins); })},
               {"grain", timeline.grain},
               {"tracks", Json::array()}};
  for (const auto& [track, rows] : timeline.tracks) {
    Json& listed = json["tracks"].emplace_back(
        Json{{"title",
              owner_of(view.report(), track.process) +
                  (track.title != 0 ? timeline.titles.values[track.title] : title_of(events.trace, track))},
             {"lane",
              std::array{"stream", "paging", "queue", "ranges", "frames", "cuda", "api", "os", "states"}.at(
                  static_cast<std::size_t>(track.lane))},
             {"process", track.process},
             {"number", track.number}});
    for (const Timeline::Row& row : rows) listed["rows"].push_back(describe_row(row));
  }
  json["counters"] = describe_counters(events);
  add_cpu_use(events, json["counters"]);
  return json;
}

}  // namespace kprof::page
