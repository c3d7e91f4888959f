#include <algorithm>
#include <array>
#include <ostream>

#include "report/diff/formats.h"
#include "report/render/json_values.h"

namespace kprof::diff {
namespace {

Json side_json(const Side& side) {
  const auto device_json = [](const store::Device& device) {
    return Json{{"name", device.name},
                {"chip", device.chip},
                {"sm_clock_hz", device.max_clock_hz > 0 ? Json(device.max_clock_hz) : Json()}};
  };
  return {{"path", side.path},
          {"command", side.run.command},
          {"started", side.run.started},
          {"cache_control", side.run.cache_control},
          {"devices", mapped(side.devices, device_json)}};
}

Json group_json(const Group* group) {
  if (group == nullptr) return nullptr;
  return {{"kernel", group->kernel.short_name},
          {"demangled", group->kernel.demangled},
          {"grid", group->grid},
          {"block", group->block},
          {"launches", group->launches},
          {"total_ns", group->find(kDuration) ? Json(group->total_ns()) : Json()}};
}

Json change_json(const Change& change, const std::string& unit) {
  return {{"old", change.old_median},
          {"new", change.new_median},
          {"unit", unit},
          {"percent", change.percent()},
          {"noise", change.noise ? Json(*change.noise) : Json()},
          {"verdict", name_of(change.verdict)}};
}

Json pair_json(const Comparison& comparison, const Pair& pair) {
  Json metrics = Json::object();
  for (const MetricChange& entry : pair.metrics) {
    Json& json = metrics[entry.name] = change_json(entry.change, comparison.metric(entry.name)->unit);
    if (entry.work_percent) json["work_percent"] = *entry.work_percent;
  }
  for (const TextChange& text : pair.texts) {
    metrics[text.name] = {{"old", text.before}, {"new", text.after}, {"unit", ""},
                          {"percent", nullptr}, {"noise", nullptr},  {"verdict", name_of(Verdict::changed)}};
  }
  return {{"old", group_json(pair.before)},
          {"new", group_json(pair.after)},
          {"matched_by", name_of(pair.how)},
          {"explained_by", pair.causes},
          {"metrics", metrics}};
}

Json gate_json(const GateResult& result) {
  const auto breach_json = [](const Breach& breach) {
    return Json{{"kind", std::array{"exceeded", "within_noise", "no_value"}.at(
                             static_cast<std::size_t>(breach.kind))},
                {"launches", group_json(breach.group)},
                {"old", breach.change.old_median},
                {"new", breach.change.new_median},
                {"percent", breach.change.percent()}};
  };
  return {{"condition", result.gate.text},
          {"failed", result.failed()},
          {"checked", result.checked},
          {"breaches", mapped(result.breaches, breach_json)}};
}

}  // namespace

void write_json(const Comparison& comparison, const std::vector<GateResult>& gates, std::ostream& out) {
  const Json json = {
      {"format", "kprof-diff"},
      {"version", 1},
      {"old", side_json(comparison.before)},
      {"new", side_json(comparison.after)},
      {"total_duration", comparison.total ? change_json(*comparison.total, "ns") : Json()},
      {"pairs", mapped(comparison.pairs, [&](const Pair& pair) { return pair_json(comparison, pair); })},
      {"removed", mapped(comparison.removed, group_json)},
      {"added", mapped(comparison.added, group_json)},
      {"gates", mapped(gates, gate_json)},
      {"failed", std::ranges::any_of(gates, &GateResult::failed)},
      {"messages", mapped(comparison.messages, message_json)}};
  out << dump(json) << '\n';
}

}  // namespace kprof::diff
