#include "report/render/advice.h"
#include "report/render/csv_record.h"
#include "report/render/summary.h"

namespace kprof::render {
namespace {

using query::RankedKernel;
using query::Ranking;

Json if_any(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

std::optional<double> roof_of(const RankedKernel& kernel) {
  return kernel.verdict ? kernel.verdict->percent_of_roof : std::nullopt;
}

Json metrics_json(const Ranking& ranking, const query::LaunchTotals& totals) {
  Json metrics = Json::object();
  for (const auto& [name, unit, value, error] : totals.figures) {
    Json& json = metrics[name] = {{"value", if_any(value)}, {"unit", unit}};
    if (value && ranking.is_sampled) json.update({{"sampled", true}, {"error", if_any(error)}});
    if (value) continue;
    const store::Absence why = !totals.why_blank.reason.empty()
                                   ? totals.why_blank
                                   : store::Absence{"not_supported", "the GPU gave no value for it"};
    json.update({{"reason", why.reason}, {"explanation", why.explanation}});
  }
  return metrics;
}

Json groups_json(const Ranking& ranking, const std::vector<query::RankedGroup>& groups) {
  return mapped(groups, [&](const query::RankedGroup& group) -> Json {
    return {{"name", group.name},
            {"launches", group.launches},
            {"total_ns", group.total_ns},
            {"percent", percent_of(group.total_ns, ranking.kernel_ns)},
            {"measured_ns", group.measured_ns},
            {"metrics", metrics_json(ranking, group)}};
  });
}

Json line_json(const RankedKernel& kernel, bool python) {
  if (!kernel.line || is_python(*kernel.line) != python) return {};
  return {{"file", unless_empty(kernel.line->file)},
          {"line", unless_empty(kernel.line->line)},
          {"function", kernel.line->function}};
}

}  // namespace

Json ranking_json(const View& view, const Ranking& ranking) {
  return mapped(ranking.kernels, [&](const RankedKernel& kernel) -> Json {
    return {{"kernel", kernel_json(view.report().kernels.at(kernel.kernel))},
            {"launches", kernel.launches},
            {"total_ns", kernel.total_ns},
            {"percent", percent_of(kernel.total_ns, ranking.kernel_ns)},
            {"bound", kernel.verdict ? Json(code_of(kernel.verdict->bound)) : Json()},
            {"percent_of_roof", if_any(roof_of(kernel))},
            {"measured_ns", kernel.measured_ns},
            {"uneven", kernel.is_uneven},
            {"operator", unless_empty(kernel.operator_name)},
            {"modules", kernel.modules},
            {"python", line_json(kernel, true)},
            {"native", line_json(kernel, false)},
            {"line_ns", kernel.line_ns},
            {"call_stack", view.origins().stack_lines(kernel.stack)},
            {"metrics", metrics_json(ranking, kernel)}};
  });
}

Json summary_json(const Ranking& ranking) {
  Json gpu;
  if (const auto& time = ranking.gpu_time) {
    gpu = {{"from_ns", time->from},
           {"to_ns", time->to},
           {"kernels_ns", time->kernels},
           {"copies_ns", time->copies},
           {"waiting_for_launches_ns", time->unlaunched},
           {"pauses_ns", time->pauses},
           {"in_graph_launches_ns", time->in_graph_calls},
           {"between_queued_ns", time->queued}};
  }
  const auto idle_causes = mapped(ranking.idle.causes, [](const statistics::IdleCause& cause) -> Json {
    return {{"ns", cause.time},
            {"state", cause.state ? Json(name_of(*cause.state)) : Json()},
            {"place", cause.place},
            {"probably_for", cause.waker}};
  });
  const auto actions = mapped(ranking.actions, [](const query::Action& action) -> Json {
    return {{"code", action.code},
            {"about_ns", action.share_ns},
            {"saved_ns", if_any(action.saved_ns)},
            {"text", action.text},
            {"advice", action.advice}};
  });
  return {{"kernels", ranking.kernel_count},
          {"launches", ranking.launches},
          {"kernel_ns", ranking.kernel_ns},
          {"steady", ranking.has_loop},
          {"steps", unless_empty(ranking.steps)},
          {"set_up",
           {{"launches", ranking.set_up_launches},
            {"total_ns", ranking.set_up_ns},
            {"autotuning_ns", ranking.tuning_ns}}},
          {"untimed_launches", ranking.untimed_launches},
          {"measured_ns", ranking.all ? Json(ranking.all->measured_ns) : Json()},
          {"metrics", ranking.all ? metrics_json(ranking, *ranking.all) : Json()},
          {"ranges", groups_json(ranking, ranking.ranges)},
          {"operators", groups_json(ranking, ranking.operators)},
          {"gpu", gpu},
          {"idle_causes", idle_causes},
          {"actions", actions},
          {"command", unless_empty(ranking.command)}};
}

void write_ranking_csv(const View& view, const Ranking& ranking, std::ostream& out) {
  Record header{"Kernel Name", "Launches", "Total Time (ns)", "Time (%)", "Bound", "Of Roof (%)", "Operator",
                "File",        "Line",     "Function",        "Module"};
  for (const query::Figure& figure :
       ranking.kernels.empty() ? std::vector<query::Figure>() : ranking.kernels.front().figures) {
    header.add({figure.name + (figure.unit.empty() ? "" : " (" + figure.unit + ")")});
    if (ranking.is_sampled) header.add({figure.name + " error"});
  }
  header.add({"Blank Because"}).write(out);
  for (const RankedKernel& kernel : ranking.kernels) {
    Record row{view.report().kernels.at(kernel.kernel).demangled, std::to_string(kernel.launches)};
    const auto add = [&](const std::optional<double>& value) {
      value ? row.add_number(*value) : row.add({kNoValue});
    };
    row.add_fixed(kernel.total_ns, 0).add_number(percent_of(kernel.total_ns, ranking.kernel_ns));
    row.add({kernel.verdict ? code_of(kernel.verdict->bound) : kNoValue});
    add(roof_of(kernel));
    const store::Frame line = kernel.line.value_or(store::Frame());
    row.add({kernel.operator_name, line.file, line.line != 0 ? std::to_string(line.line) : "", line.function,
             joined(kernel.modules, "/")});
    for (const query::Figure& figure : kernel.figures) {
      add(figure.value);
      if (ranking.is_sampled) add(figure.error);
    }
    row.add({kernel.why_blank.reason}).write(out);
  }
}

}  // namespace kprof::render
