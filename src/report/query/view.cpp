#include "report/query/view.h"

#include <algorithm>
#include <set>

#include "common/base/mapped.h"
#include "common/base/units.h"
#include "common/select/selector.h"
#include "model/catalog/request.h"
#include "model/source/options.h"

namespace kprof::query {
namespace {

constexpr const char* kRawSection = "raw";

bool has_source(const std::vector<store::Section>& sections) {
  return std::ranges::count(sections, source::kSectionId, &store::Section::name) > 0;
}

std::vector<store::Section> chosen_sections(const store::Report& report, const Selection::Metrics& chosen) {
  std::vector<store::Section> sections;
  for (const store::Section& section : report.sections) {
    if (std::ranges::count(chosen.sections, section.name) > 0) sections.push_back(section);
  }
  if (chosen.single.empty()) return sections;
  sections.push_back({catalog::kMetricsSectionId, catalog::kMetricsSectionTitle});
  for (const store::Id metric : chosen.single) sections.back().rows.push_back({metric});
  return sections;
}

// The metrics that were named one by one, and every raw one or only those behind the sections.
store::Section raw_page(const store::Report& report, const std::vector<store::Section>& sections,
                        bool every_raw_metric) {
  std::set<std::string> names;
  for (const store::Section& section : sections) {
    for (const store::Row& row : section.rows) {
      const store::Metric& metric = report.metrics.at(row.metric);
      if (metric.raw || section.name == catalog::kMetricsSectionId) {
        names.insert(metric.name);
      } else {
        names.insert(metric.inputs.begin(), metric.inputs.end());
      }
    }
  }
  store::Section page{kRawSection, "Raw metrics"};
  for (const auto& [id, metric] : report.metrics) {
    if (names.contains(metric.name) || (every_raw_metric && metric.raw)) page.rows.push_back({id});
  }
  std::ranges::sort(page.rows, {},
                    [&](const store::Row& row) -> auto& { return report.metrics.at(row.metric).name; });
  return page;
}

// `seen` is of a report that has launches, none of which was selected.
store::Message explain_no_launches(const store::Report& report, const LaunchSelection& selection,
                                   const wire::Goodbye& seen) {
  constexpr store::Severity kWarning = store::Severity::warning;
  if (seen.launches_seen == 0) {
    return {kWarning, "all_skipped", "--launch-skip-before-match leaves none of the report's launches",
            "Skip fewer launches."};
  }
  const std::uint64_t matched = seen.launches_matched + seen.launches_unwanted;
  if (matched > 0 && (!selection.kernel_id.text().empty() || !selection.devices.empty())) {
    return {kWarning, "no_launch_matched",
            "no launch of the report passes --kernel-id, --devices and --launch-skip",
            "--csv shows each launch's context, stream and device."};
  }
  if (matched > 0) {
    return {kWarning, "all_skipped",
            "--launch-skip " + std::to_string(selection.skip) + " leaves none of the report's " +
                format_count(matched, "matching launch", "matching launches"),
            "Skip fewer launches."};
  }
  if (seen.launches_outside_ranges == seen.launches_seen) {
    return {kWarning, "no_range_matched", "no launch of the report is within the selected NVTX ranges",
            "Ranges are saved only by a run with --nvtx; --print-summary per-nvtx shows them.\n"
            "Write NAME/ for a push/pop range, and NAME for a start/end range."};
  }
  const auto mismatch = names::explain_mismatch(selection.kernels, mapped(report.kernels, kValues));
  return {kWarning, "no_kernel_matched",
          mismatch.cause + " (" + format_count(seen.launches_seen, "launch", "launches") + " in the report)",
          mismatch.way_out};
}

}  // namespace

View::View(const store::Report& report, const Selection& selection, Page page)
    : messages(report.messages),
      report_(report),
      origins_(std::make_shared<store::Origins>(report)),
      page_(page),
      order_(selection.order),
      is_filtered_(!selection.launches.kernels.wanted().empty() || selection.launches.count != UINT64_MAX),
      names_by_range_(selection.names_by_range),
      devices_(selection.launches.devices),
      sections_(selection.metrics ? chosen_sections(report, *selection.metrics) : report.sections) {
  if (page == Page::raw) sections_ = {raw_page(report, sections_, !selection.metrics)};
  select(selection.launches);
  if (page == Page::source && totals_.launches > 0 && !has_source(report.sections)) {
    messages.push_back({store::Severity::warning, "not_in_report", "the report lacks the section source",
                        "Profile again with --section source."});
  }
  if (!store::is_trace(report)) return;
  trace_ = std::make_shared<TraceView>(report, selection.trace);
  has_profile_ = !selected_launches_.empty();
  std::ranges::copy(statistics::remarks_on(trace_->whole), std::back_inserter(messages));
}

void View::select(const LaunchSelection& selection) {
  for (const auto& [id, kernel] : report_.kernels) selected_kernels_[id] = selection.kernels.selects(kernel);
  const store::Id shared =
      selection.per_launch_config ? report_.metric_named(store::kDynamicSharedMetric) : 0;
  bool name_matches = false;
  Selector selector({.launch_skip = selection.skip,
                     .launch_count = selection.count,
                     .per_launch_config = selection.per_launch_config,
                     .devices = selection.devices},
                    [&](const wire::Kernel& /*kernel*/) { return name_matches; });
  std::map<store::Id, names::KernelId> kernel_ids;  // by process
  std::map<store::Id, std::uint64_t> passed;
  report_.each_launch([&](const store::Launch& launch) {
    const store::Device& device = report_.devices.at(launch.device);
    if (++passed[device.process] <= selection.skip_before_match) return selected_launches_.push_back(false);
    const names::KernelName& kernel = report_.kernels.at(launch.kernel);
    if (selection.keeps_wholes && wire::is_whole(launch.grid, launch.block))
      selected_kernels_[launch.kernel] = true;
    name_matches = selected_kernels_.at(launch.kernel);
    Selector::Candidate candidate{kernel.mangled, device.ordinal, {launch.grid, launch.block}};
    candidate.process = device.process;
    if (shared != 0)
      candidate.shape.dynamic_shared_bytes =
          static_cast<std::uint32_t>(report_.values(launch).number(shared).value_or(0));
    candidate.is_in_ranges = [&] {
      return selection.ranges.empty() ||
             selection.ranges.selects(origins_->ranges(origins_->of_launch(launch.id).scope));
    };
    candidate.is_wanted = [&](std::uint32_t /*kernel*/) {
      return kernel_ids.try_emplace(device.process, selection.kernel_id)
          .first->second.selects_next(kernel, {launch.context, launch.stream});
    };
    if (!selected_launches_.emplace_back(selector.next(candidate).launch.has_value())) return;
    ++totals_.launches;
    totals_.measured += !launch.outcome.method.empty();
    totals_.passes = std::max<std::uint64_t>(totals_.passes, launch.outcome.passes);
    totals_.replays += launch.outcome.passes;
  });
  if (totals_.launches == 0 && !selected_launches_.empty())
    messages.push_back(explain_no_launches(report_, selection, selector.totals()));
}

std::vector<store::Section> View::sections_in_ncu_order() const {
  std::vector<store::Section> sorted = sections_;
  for (store::Section& section : sorted) {
    if (section.name != catalog::kMetricsSectionId) continue;
    std::ranges::sort(section.rows, {}, [&](const store::Row& row) -> auto& { return label(section, row); });
  }
  return sorted;
}

bool View::shows_source() const { return has_source(page_ == Page::source ? report_.sections : sections_); }

const std::string& View::label(const store::Section& section, const store::Row& row) const {
  const store::Metric& metric = report_.metrics.at(row.metric);
  return page_ == Page::raw || section.name == catalog::kMetricsSectionId ? metric.name : metric.label;
}

store::Id View::naming_range(const store::Launch& launch) const {
  return names_by_range_ ? origins_->innermost_pushed(origins_->of_launch(launch.id).scope) : 0;
}

std::vector<store::Tally> View::tallies() const {
  std::vector<store::Tally> shown = report_.tallies();
  std::erase_if(shown, [&](const store::Tally& tally) {
    const std::int32_t device = report_.devices.at(tally.device).ordinal;
    return !shows_kernel(tally.kernel) || (!devices_.empty() && std::ranges::count(devices_, device) == 0);
  });
  return shown;
}

void View::each_launch(const std::function<void(const store::Launch&)>& visit) const {
  std::size_t position = 0;
  report_.each_launch([&](const store::Launch& launch) {
    if (selected_launches_.at(position++)) visit(launch);
  });
}

}  // namespace kprof::query
