#include "report/page/frame.h"
#include "report/query/timeline.h"
#include "report/render/trace_formats.h"

namespace kprof::page {
namespace {

using query::Timeline;

constexpr std::size_t kMostRows = 2000;
constexpr std::size_t kMostEvents = 200000;

Json table_of(const statistics::Table& table, const statistics::Selection& events) {
  Json rows = Json::array();
  std::uint64_t count = 0;
  table.each_row(events, [&](const statistics::Row& cells) {
    if (++count > kMostRows) return;
    Json& row = rows.emplace_back();
    for (std::size_t at = 0; at < cells.size(); ++at) {
      row.push_back(render::text_of(cells[at], table.columns[at], &names::KernelName::short_name));
    }
  });
  Json columns = Json::array();
  for (const statistics::Column& column : table.columns) {
    columns.push_back({{"title", column.title}, {"number", column.holds == statistics::Column::amount}});
  }
  const std::string note = count == 0 ? "Empty: " + why_empty(table, events).explanation + "."
                           : count > kMostRows
                               ? "The first 2,000 of " + std::to_string(count) + " rows; --csv has them all."
                               : "";
  return {{"title", table.title},
          {"name", table.name},
          {"columns", columns},
          {"rows", std::move(rows)},
          {"note", note}};
}

// The first row that is free by then.
std::int64_t take_row(const Timeline::Event& event, std::vector<store::Nanoseconds>& row_ends) {
  constexpr std::size_t kMostRowsInTrack = 8;
  std::size_t row = 0;
  while (row < row_ends.size() && row + 1 < kMostRowsInTrack && row_ends[row] > event.start) ++row;
  row_ends.resize(std::max(row_ends.size(), row + 1));
  row_ends[row] = event.start + event.duration;
  return static_cast<std::int64_t>(row);
}

std::string title_of(const store::Report& report, const Timeline::Track& track) {
  const store::Process& process = report.processes.at(track.process);
  const std::string number = std::to_string(track.number);
  const std::string gpu = "GPU " + std::to_string(track.device);
  const std::array titles = {"NVTX, thread " + number, "CUDA, thread " + number, "OS, thread " + number,
                             gpu + ", stream " + number, gpu + ", paging"};
  const std::string owner = report.processes.size() == 1 ? ""
                            : process.rank.index >= 0    ? "Rank " + std::to_string(process.rank.index) + ": "
                                                         : std::to_string(process.pid) + ": ";
  return owner + titles.at(static_cast<std::size_t>(track.lane));
}

// A track's events are five numbers each: start, duration, name, link and row.
Json timeline_of(const query::View& view) {
  const Timeline timeline(view.trace()->events, kMostEvents);
  Json listed = Json::array();
  Json names = Json::array();
  std::map<const std::string*, std::size_t> numbers;
  for (const auto& [track, events] : timeline.tracks) {
    std::vector<std::int64_t> flat;
    std::vector<store::Nanoseconds> row_ends;
    for (const Timeline::Event& event : events) {
      const auto [entry, added] = numbers.try_emplace(event.name, names.size());
      if (added) names.push_back(*event.name);
      flat.insert(flat.end(), {event.start, event.duration, static_cast<std::int64_t>(entry->second),
                               event.correlation, take_row(event, row_ends)});
    }
    listed.push_back({{"title", title_of(view.report(), track)},
                      {"process", track.process},
                      {"gpu", track.lane >= Timeline::Lane::stream},
                      {"rows", row_ends.size()},
                      {"events", flat}});
  }
  return {{"tracks", std::move(listed)}, {"names", std::move(names)}, {"leftOut", timeline.left_out}};
}

}  // namespace

void write_trace(const query::View& view, std::ostream& out) {
  Json data = describe_run(view);
  data["timeline"] = timeline_of(view);
  for (const statistics::Table* table : view.trace()->tables) {
    Json listed = table_of(*table, view.trace()->events);
    if (view.trace()->hides_if_empty(*table) && listed["rows"].empty()) continue;
    Json& tables = data["tables"];
    tables.insert(table->subject == statistics::Subject::findings ? tables.begin() : tables.end(),
                  std::move(listed));
  }
  write_frame(data, {}, out);
}

}  // namespace kprof::page
