#include "report/page/frame.h"
#include "report/page/page.h"
#include "report/query/cost.h"
#include "report/render/advice.h"
#include "report/render/words.h"

namespace kprof::page {
namespace {

// Only the rows that take longest can be opened, which keeps a page small enough to mail.
constexpr std::size_t kMostDetails = 300;

Json advice_of(const query::AdviceView& advice, const query::Fold& fold) {
  Json list = Json::array();
  for (const query::RankedFinding& finding : advice.ranked(fold.launches)) {
    const store::Finding& total = finding.total;
    list.push_back({{"title", advice.rule(total).title},
                    {"worth", total.worth_fixing()},
                    {"saved", total.saved_ns.value_or(0)},
                    {"gain", render::describe_gain(finding)},
                    {"evidence", total.evidence},
                    {"change", total.change},
                    {"link", total.link},
                    {"place", total.line ? total.line->file + ":" + std::to_string(total.line->number) : ""},
                    {"code", total.line ? total.line->text : ""}});
  }
  return list;
}

class Rows {
 public:
  explicit Rows(const query::View& view) : view_(view), advice_(view), files_(view.report()) {}

  Json of(query::Summary summary, std::vector<Json>& details) {
    Json rows = Json::array();
    query::Longest<std::pair<std::size_t, query::Fold>> longest(kMostDetails);
    query::each_fold(view_, summary, [&](const query::Fold& fold) {
      rows.push_back(row_of(fold, summary));
      longest.add(rows.back().value("time", 0.0), {rows.size() - 1, fold});
    });
    for (const auto& [time, entry] : longest.items) {
      rows[entry.first]["detail"] = details.size();
      details.push_back(describe_kernel(view_, entry.second, files_));
      details.back()["advice"] = advice_of(advice_, entry.second);
    }
    return rows;
  }

 private:
  Json row_of(const query::Fold& fold, query::Summary summary) const {
    const store::Launch& first = fold.first;
    Json row = {{"name", view_.report().kernels.at(first.kernel).short_name},
                {"grid", render::format_shape(first.grid)},
                {"block", render::format_shape(first.block)},
                {"launches", fold.launches.size()},
                {"bottleneck", nullptr}};
    if (const auto bound = query::bottleneck_of(view_, fold))
      row["bottleneck"] = {{"name", bound->name}, {"percent", bound->percent}};
    if (const auto cost = query::cost_of(view_, fold))
      row.update({{"time", cost->total_ns}, {"median", cost->median_ns}});
    if (fold.methods.empty()) row["unmeasured"] = fold.explanations.begin()->first;
    if (summary == query::Summary::per_nvtx) {
      row["range"] = render::format_ranges(view_.origins().ranges(view_.origins().of_launch(first.id).scope));
    }
    if (const Json advice = advice_of(advice_, fold); !advice.empty()) {
      for (const char* field : {"title", "worth", "saved"}) row["advice"][field] = advice[0][field];
    }
    return row;
  }

  const query::View& view_;
  query::AdviceView advice_;
  source::Files files_;
};

void add_legend(const query::View& view, Json& data) {
  data["metrics"] = Json::object();
  data["sections"] = Json::array();
  for (const store::Section& section : view.sections()) {
    Json rows = Json::array();
    for (const store::Row& row : section.rows) {
      const store::Metric& metric = view.report().metrics.at(row.metric);
      rows.push_back({{"name", metric.name}, {"depth", row.depth}});
      data["metrics"][metric.name] = {{"label", view.label(section, row)},
                                      {"unit", metric.unit},
                                      {"description", metric.description},
                                      {"raw", metric.raw_name}};
    }
    data["sections"].push_back({{"id", section.name}, {"title", section.title}, {"rows", std::move(rows)}});
  }
}

}  // namespace

void write_page(const query::View& view, std::ostream& out) {
  if (!view.has_profile()) return write_trace(view, out);
  Json data = describe_run(view);
  data["summary"] = render::summarize(view);
  add_legend(view, data);
  std::vector<Json> details;
  Rows rows(view);
  data["kernels"] = rows.of(query::Summary::per_kernel, details);
  bool has_ranges = false;
  view.each_launch(
      [&](const store::Launch& launch) { has_ranges |= view.origins().of_launch(launch.id).scope != 0; });
  if (has_ranges) data["byRange"] = rows.of(query::Summary::per_nvtx, details);
  write_frame(data, details, out);
}

}  // namespace kprof::page
