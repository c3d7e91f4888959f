#include <numeric>

#include "report/page/parts.h"
#include "report/query/launch_lines.h"
#include "report/render/trace_formats.h"
#include "report/statistics/findings.h"

namespace kprof::page {
namespace {

using statistics::Column;
using statistics::Subject;

constexpr std::size_t kMostRows = 2000;

bool is_moment(const Column& column) {
  const std::string_view title = column.title;
  return title.ends_with("Start (ns)") || title == "End (ns)" || title == "First (ns)" ||
         title == "Peak At (ns)";
}

// "Total Time (ns)" has the title "Total Time" and a unit.
Json column_of(const Column& column, Subject subject) {
  const std::string_view whole = column.title;
  const std::size_t bracket = whole.find(" (");
  const std::string unit(bracket == whole.npos ? "" : whole.substr(bracket + 2, whole.size() - bracket - 3));
  std::string title(unit == "%" ? "Share" : whole.substr(0, bracket));
  if (is_of_ranges(subject) && !unit.empty() && !title.starts_with("GPU")) title = "CPU " + title;
  const char* kind = column.holds == Column::name ? "name"
                     : column.holds == Column::id ? "id"
                     : is_moment(column)          ? "moment"
                     : unit == "%"                ? "share"
                                                  : "number";
  return {{"title", title}, {"kind", kind}, {"unit", unit}};
}

// A range's GPU time comes before its many times on the CPU.
std::vector<std::size_t> order_of(const statistics::Table& table) {
  std::vector<std::size_t> order(table.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](std::size_t at) { return std::string_view(table.columns[at].title).starts_with("GPU"); });
  return order;
}

Json cell_of(const statistics::Cell& cell, const Column& column) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return *whole;
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (const auto* stack = std::get_if<statistics::CallStack>(&cell)) return {{"frames", *stack}};
  return render::text_of(cell, column, &names::KernelName::short_name);
}

// To the events of its name, or else to its moment.
Json way_to(const statistics::Table& table, const statistics::Row& row) {
  Json go;
  for (std::size_t at = 0; at < row.size(); ++at) {
    const Column& column = table.columns[at];
    if (column.title == "End (ns)" || column.title == "NameTree") continue;
    const auto* kernel = std::get_if<const names::KernelName*>(&row[at]);
    const auto* text = std::get_if<std::string>(&row[at]);
    if (const auto* time = std::get_if<std::int64_t>(&row[at]); time != nullptr && is_moment(column))
      go["from"] = *time;
    if (kernel != nullptr) go["name"] = (*kernel)->short_name;
    if (text != nullptr && column.title == std::string_view("Operator")) go["operator"] = *text;
    if (text != nullptr && column.holds == Column::name && !text->empty() &&
        table.subject != Subject::threads && table.subject < Subject::frames)
      go["name"] = *text;
  }
  return go;
}

Json table_of(const statistics::Table& table, const statistics::Selection& events) {
  const std::vector<std::size_t> order = order_of(table);
  Json json = {
      {"title", table.title},
      {"name", table.name},
      {"columns", mapped(order, [&](std::size_t at) { return column_of(table.columns[at], table.subject); })},
      {"rows", Json::array()}};
  std::uint64_t count = 0;
  table.each_row(events, [&](const statistics::Row& row) {
    if (++count > kMostRows) return;
    json["rows"].push_back(
        {{"cells", mapped(order, [&](std::size_t at) { return cell_of(row[at], table.columns[at]); })},
         {"go", way_to(table, row)}});
  });
  if (count == 0) json["notes"] = {"Empty: " + why_empty(table, events).explanation + "."};
  if (count > kMostRows)
    json["notes"] = {fmt::format("The first {} of {} rows; --csv has them all.", kMostRows, count)};
  return json;
}

Json describe_findings(const statistics::Selection& events) {
  return mapped(statistics::findings_in(events), [](const statistics::Finding& finding) -> Json {
    const bool has_command = finding.code == "top_kernels";
    return {{"text", finding.text},
            {has_command ? "command" : "advice", finding.advice},
            {"go", finding.name.empty() ? Json{{"span", fmt::format("{}_{}", finding.from, finding.to)}}
                                        : Json{{"name", finding.name}, {"from", finding.from}}}};
  });
}

Json describe_lines(const statistics::Selection& events) {
  return mapped(query::kernels_by_line(events), [](const query::LineKernels& line) -> Json {
    const auto kernels = mapped(line.kernels, [](const auto& kernel) -> Json {
      return {{"name", kernel.name}, {"launches", kernel.launches}, {"time", kernel.total_ns}};
    });
    return {{"line", line.line}, {"time", line.total_ns}, {"kernels", kernels}};
  });
}

}  // namespace

void add_trace(const query::View& view, Page& page) {
  const query::TraceView& trace = *view.trace();
  Json& data = page.data;
  data["kind"] = "trace";
  data["timeline"] = describe_timeline(view);
  data["lines"] = describe_lines(trace.events);
  data["flames"] = describe_flames(trace.events);
  const bool is_ranked = view.page() == query::Page::summary;
  if (is_ranked) {
    const query::Ranking ranking = query::rank_kernels(view);
    data["summary"] = describe_summary(view, ranking);
    data["ranking"] = describe_ranking(view, ranking);
    if (ranking.gpu_time) data["ranked"] = {ranking.gpu_time->from, ranking.gpu_time->to};
  }
  for (const statistics::Table* table : is_ranked ? statistics::overview_tables(trace.whole) : trace.tables) {
    if (table->subject == Subject::findings) {
      if (!is_ranked)
        data["summary"] = {{"title", table->title}, {"findings", describe_findings(trace.events)}};
      continue;
    }
    // Beside a ranking, the table of lines stands for that of whole stacks, which is large.
    if (table->subject == Subject::kernel_stacks && is_ranked) continue;
    Json listed = table_of(*table, trace.events);
    if (listed["rows"].empty() && (is_ranked || trace.hides_if_empty(*table))) continue;
    data["tables"].push_back(std::move(listed));
  }
}

}  // namespace kprof::page
