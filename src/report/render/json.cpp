#include <cmath>
#include <ostream>

#include "report/query/ranks.h"
#include "report/query/size_fits.h"
#include "report/query/traced_launch.h"
#include "report/render/advice.h"
#include "report/render/formats.h"
#include "report/render/json_values.h"
#include "report/render/source_data.h"
#include "report/render/summary.h"
#include "report/render/trace_formats.h"

namespace kprof::render {
namespace {

Json run_json(const store::Run& run) {
  const bool exited = run.ending && run.ending->signal == 0;
  return {{"kprof_version", run.kprof_version},
          {"command", run.command},
          {"host", run.host},
          {"started", run.started},
          {"recording", run.recording},
          {"replay_mode", run.replay_mode},
          {"window", run.window},
          {"cache_control", run.cache_control},
          {"finished", run.ending.has_value()},
          {"exit_code", exited ? Json(run.ending->exit_code) : Json()},
          {"signal", unless_empty(run.ending ? run.ending->signal : 0)}};
}

Json rank_json(const store::Process& process) {
  return process.rank.index >= 0 ? Json(process.rank.index) : Json();
}

Json processes_json(const store::Report& report) {
  Json list = Json::array();
  for (const auto& [id, process] : report.processes) {
    list.push_back({{"pid", process.pid},
                    {"parent_pid", process.parent_pid},
                    {"name", process.name},
                    {"host", process.host},
                    {"rank", rank_json(process)},
                    {"command", process.command},
                    {"launches_seen", process.launches_seen ? Json(*process.launches_seen) : Json()},
                    {"driver_version", process.driver_version},
                    {"cupti_version", process.cupti_version}});
  }
  return list;
}

Json devices_json(const store::Report& report) {
  Json list = Json::array();
  for (const auto& [id, device] : report.devices) {
    const Json clock = {{"min", device.min_clock_hz}, {"max", device.max_clock_hz}};
    list.push_back({{"pid", report.processes.at(device.process).pid},
                    {"device", device.ordinal},
                    {"name", device.name},
                    {"chip", device.chip},
                    {"compute_capability", device.compute_capability},
                    {"memory_bytes", device.memory_bytes},
                    {"counter_access", device.counter_access},
                    {"passes", device.passes},
                    {"sm_clock_hz", device.max_clock_hz > 0 ? clock : Json()}});
  }
  return list;
}

Json sections_json(const View& view) {
  return mapped(view.sections(), [&](const store::Section& section) -> Json {
    const auto names =
        mapped(section.rows, [&](auto& row) { return view.report().metrics.at(row.metric).name; });
    return {{"id", section.name}, {"title", section.title}, {"metrics", names}};
  });
}

Json value_json(const store::Metric& metric, const store::Value& value) {
  Json json = {{"value", nullptr}, {"unit", metric.unit}};
  if (const auto* number = std::get_if<double>(&value.content)) {
    const bool whole = *number == std::floor(*number) && std::abs(*number) < 0x1p63;
    json["value"] = metric.integer && whole ? Json(static_cast<std::int64_t>(*number)) : Json(*number);
  } else if (const auto* absence = std::get_if<store::Absence>(&value.content)) {
    json["reason"] = absence->reason;
    json["explanation"] = absence->explanation;
  } else {
    json["value"] = std::get<std::string>(value.content);
  }
  if (!value.note.empty()) json["note"] = value.note;
  return json;
}

Json metrics_json(const View& view, const store::Launch& launch) {
  const store::Values values = view.report().values(launch);
  Json metrics = Json::object();
  for (const store::Section& section : view.sections()) {
    for (const store::Row& row : section.rows) {
      const store::Metric& metric = view.report().metrics.at(row.metric);
      if (const store::Value* value = values.find(row.metric))
        metrics[metric.name] = value_json(metric, *value);
    }
  }
  return metrics;
}

Json ranges_json(const View& view, store::Id scope) {
  Json list = Json::array();
  for (const auto& [domain, name, start_end] : view.origins().ranges(scope)) {
    list.push_back(
        {{"domain", unless_empty(domain)}, {"name", name}, {"style", start_end ? "StartEnd" : "PushPop"}});
  }
  return list;
}

Json launch_json(const View& view, const store::Launch& launch) {
  const store::Report& report = view.report();
  return {{"id", launch.id},
          {"pid", report.process_of(launch).pid},
          {"rank", rank_json(report.process_of(launch))},
          {"kernel", kernel_json(report.kernels.at(launch.kernel))},
          {"context", launch.context},
          {"stream", launch.stream},
          {"thread", launch.thread},
          {"device", report.devices.at(launch.device).ordinal},
          {"grid", launch.grid},
          {"block", launch.block},
          {"graph_launch", unless_empty(launch.graph_launch)},
          {"nvtx", ranges_json(view, view.origins().of_launch(launch.id).scope)},
          {"call_stack", view.origins().stack_lines(view.origins().of_launch(launch.id).stack)},
          {"method", unless_empty(launch.outcome.method)},
          {"passes", launch.outcome.passes},
          {"reason", unless_empty(launch.outcome.reason)},
          {"explanation", unless_empty(launch.outcome.explanation)},
          {"metrics", metrics_json(view, launch)}};
}

Json size_fits_json(const View& view) {
  Json list = Json::array();
  for (const auto& [kernel, device, metric, fit] : size_fits(view)) {
    list.push_back({{"kernel", kernel_json(view.report().kernels.at(kernel))},
                    {"device_name", device},
                    {"bytes_metric", metric},
                    {"fixed_ns", fit.line.fixed},
                    {"ns_per_byte", fit.line.per_unit},
                    {"launches", fit.launches},
                    {"sizes", fit.sizes},
                    {"min_bytes", fit.min_bytes},
                    {"max_bytes", fit.max_bytes},
                    {"worst_miss_percent", 100 * fit.worst_miss}});
  }
  return list;
}

Json finding_json(const View& view, const store::Rule& rule, const RankedFinding& finding, double kernel_ns) {
  const store::Finding& total = finding.total;
  const auto share_of = [&](double whole) {
    return total.saved_ns ? Json(percent_of(*total.saved_ns, whole)) : Json();
  };
  Json source;
  if (const auto& line = total.line) {
    source = {{"file", line->file}, {"line", line->number}, {"text", unless_empty(line->text)}};
  }
  return {{"rule", rule.name},
          {"title", rule.title},
          {"kernel", kernel_json(view.report().kernels.at(finding.kernel))},
          {"launches", finding.launches},
          {"timed_launches", finding.timed},
          {"launches_ns", total.launch_ns},
          {"saved_ns", total.saved_ns ? Json(*total.saved_ns) : Json()},
          {"percent_of_launches", share_of(total.launch_ns)},
          {"percent_of_program", share_of(kernel_ns)},
          {"worth_fixing", total.worth_fixing()},
          {"example_launch", total.launch},
          {"capped_by", unless_empty(total.capped_by)},
          {"evidence", total.evidence},
          {"change", total.change},
          {"source", source},
          {"link", unless_empty(total.link)}};
}

Json advice_json(const View& view) {
  const AdviceView advice(view);
  const double kernel_ns = advice.kernel_ns();
  const auto findings = mapped(
      advice.ranked(), [&](auto& one) { return finding_json(view, advice.rule(one.total), one, kernel_ns); });
  Json unchecked = Json::array();
  for (const auto& [id, rule] : advice.rules()) {
    if (!rule.unchecked.empty()) unchecked.push_back({{"rule", rule.name}, {"explanation", rule.unchecked}});
  }
  return {{"kernel_ns", kernel_ns},
          {"findings", findings},
          {"unchecked", unchecked},
          {"autotuning_launches", advice.autotuning_launches()}};
}

Json tallies_json(const View& view) {
  return mapped(view.tallies(), [&](const store::Tally& tally) -> Json {
    const store::Device& device = view.report().devices.at(tally.device);
    const auto if_timed = [&](std::uint64_t nanoseconds) {
      return tally.timed > 0 ? Json(nanoseconds) : Json();
    };
    return {{"pid", view.report().processes.at(device.process).pid},
            {"kernel", kernel_json(view.report().kernels.at(tally.kernel))},
            {"device", device.ordinal},
            {"grid", tally.grid},
            {"block", tally.block},
            {"dynamic_shared_bytes", tally.dynamic_shared_bytes},
            {"launches", tally.launches},
            {"timed", tally.timed},
            {"total_ns", if_timed(tally.total_ns)},
            {"min_ns", if_timed(tally.min_ns)},
            {"max_ns", if_timed(tally.max_ns)}};
  });
}

Json ranks_json(const View& view) {
  return mapped(query::spread_across_ranks(view), [&](const query::RankSpread& spread) -> Json {
    return {{"kernel", kernel_json(view.report().kernels.at(spread.kernel))},
            {"ranks", spread.ranks},
            {"min_ns", spread.min_ns},
            {"median_ns", spread.median_ns},
            {"max_ns", spread.max_ns},
            {"stragglers", spread.stragglers}};
  });
}

Json totals_json(const View& view) {
  const query::Totals& totals = view.totals();
  const auto& ending = view.report().run.ending;
  return {{"launches", totals.launches},
          {"measured", totals.measured},
          {"passes", totals.passes},
          {"replays", totals.replays},
          {"runs", ending ? Json(ending->runs) : Json()}};
}

Json phase_json(const store::Phase& phase) {
  return {{"name", phase.name}, {"nanoseconds", phase.nanoseconds}};
}

Json trace_json(const store::Trace& trace) {
  const store::TraceSettings& settings = trace.settings;
  store::Coverage all;
  for (const auto& [process, coverage] : trace.coverage) {
    all.dropped_work += coverage.dropped_work;
    all.untimed_work += coverage.untimed_work;
    all.dropped_os_calls += coverage.dropped_os_calls;
    all.lost_samples += coverage.lost_samples;
    all.cut_short |= trace.is_cut_short(process);
  }
  return {{"cuda", settings.cuda},
          {"nvtx", settings.nvtx},
          {"osrt", settings.osrt},
          {"opencl", settings.opencl},
          {"opengl", settings.opengl},
          {"cpuctxsw", settings.switches},
          {"sample", settings.cpu_samples},
          {"from_start", settings.from_start},
          {"call_stacks", settings.call_stacks},
          {"started_unix_ns", settings.started_unix_ns},
          {"cut_short", all.cut_short || !trace.report.run.ending},
          {"dropped_work", all.dropped_work},
          {"untimed_work", all.untimed_work},
          {"dropped_os_calls", all.dropped_os_calls},
          {"counters", settings.counters},
          {"samples", trace.sample_count()},
          {"lost_samples", all.lost_samples}};
}

void write_launches(const View& view, std::ostream& out) {
  const char* separator = "\n";
  source::Files files(view.report());
  out << ",\n\"launches\":[";
  view.each_launch([&](const store::Launch& launch) {
    Json json = launch_json(view, launch);
    if (view.shows_source()) json["source"] = source_json(view, launch, files);
    out << std::exchange(separator, ",\n") << dump(json);
  });
  out << "]";
}

Json traced_launch_json(const View& view, std::size_t id, const store::GpuWork& work) {
  Json metrics;
  for (const auto& [name, value, unit] : query::values_of(work))
    metrics[name] = {{"value", value}, {"unit", unit}};
  const store::Process& process = view.report().processes.at(work.process);
  return {{"id", id},
          {"pid", process.pid},
          {"rank", rank_json(process)},
          {"kernel", kernel_json(view.report().kernels.at(work.kernel))},
          {"context", work.context},
          {"stream", work.stream},
          {"device", work.device},
          {"grid", work.grid},
          {"block", work.block},
          {"nvtx", ranges_json(view, work.call ? work.call->scope : 0)},
          {"start_ns", work.start},
          {"metrics", metrics}};
}

void write_traced_launches(const View& view, std::ostream& out) {
  std::size_t count = 0;
  out << ",\n\"launches\":[";
  view.trace()->events.each_work({.kinds = {store::WorkKind::kernel}, .with_calls = true, .by_start = true},
                                 [&](const store::GpuWork& work) {
                                   out << (count == 0 ? "\n" : ",\n");
                                   out << dump(traced_launch_json(view, count++, work));
                                 });
  out << "]";
}

}  // namespace

void write_json(const View& view, std::ostream& out, bool traced_launches) {
  const store::Report& report = view.report();
  const auto ranking = view.page() == Page::summary ? std::optional(query::rank_kernels(view)) : std::nullopt;
  const auto member = [&](const char* name, const Json& json) {
    out << ",\n\"" << name << "\":" << dump(json);
  };
  out << R"({"format":")" << (view.has_profile() ? "kprof-report" : "kprof-trace") << R"(","version":1)";
  member("run", run_json(report.run));
  member("processes", processes_json(report));
  member("devices", devices_json(report));
  if (ranking) {
    member("summary", summary_json(*ranking));
    member("ranking", ranking_json(view, *ranking));
  }
  if (const query::TraceView* trace = view.trace()) {
    member("trace", trace_json(trace->whole));
    write_trace_json(*trace, out << ",\n\"tables\":");
    if (traced_launches && !view.has_profile()) write_traced_launches(view, out);
  }
  if (view.has_profile()) {
    member("sections", sections_json(view));
    write_launches(view, out);
    member("other_launches", tallies_json(view));
  }
  member("across_ranks", ranks_json(view));
  if (view.has_profile()) {
    member("size_fits", size_fits_json(view));
    member("advice", advice_json(view));
    member("totals", totals_json(view));
    member("phases", mapped(report.phases, phase_json));
  }
  member("messages", mapped(view.messages, message_json));
  out << "}\n";
}

std::string json_string(const std::string& text) { return dump(text); }

}  // namespace kprof::render
