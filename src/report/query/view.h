#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/names/kernel_id.h"
#include "report/statistics/table.h"

namespace kprof::query {

enum class Page { details, raw, source, session, summary };

// How the summary ranks kernels.
struct Order {
  std::string metric = "time";  // or launches, duration or a metric's name; the greatest first
  std::size_t count = 10;
};

// Which launches of a report are shown. The default is all of them.
struct LaunchSelection {
  names::KernelFilter kernels;
  names::KernelId kernel_id;
  names::RangeFilter ranges;
  std::vector<std::int32_t> devices;  // empty for all
  std::uint64_t skip = 0;             // both count the launches that pass the above
  std::uint64_t count = UINT64_MAX;
  bool per_launch_config = false;       // skip and count apply to each kernel and shape
  std::uint64_t skip_before_match = 0;  // of each process, whatever their names
  bool keeps_wholes = false;            // the run chose them, perhaps by the names of kernels within them
};

// The same for the events of a trace, and their tables.
struct TraceSelection {
  statistics::Filter events;
  std::vector<const statistics::Table*> tables = statistics::overview_tables();
  bool is_overview = true;  // the user named no table, so text may be shortened
};

struct Selection {
  struct Metrics {
    std::vector<std::string> sections;
    std::vector<store::Id> single;
  };
  LaunchSelection launches;
  std::optional<Metrics> metrics;
  TraceSelection trace;
  Order order;
  bool names_by_range = false;  // a launch's kernel goes by its innermost push/pop range too
};

struct TraceView {
  TraceView(const store::Report& report, const TraceSelection& selection)
      : whole(report),
        events(whole, selection.events),
        tables(selection.is_overview && selection.tables == statistics::overview_tables()
                   ? statistics::overview_tables(whole)
                   : selection.tables),
        is_overview(selection.is_overview) {}

  bool hides_if_empty(const statistics::Table& table) const {
    return is_overview && table.shown == statistics::Shown::unless_empty;
  }

  store::Trace whole;
  statistics::Selection events;
  std::vector<const statistics::Table*> tables;
  bool is_overview;
};

struct Totals {
  std::uint64_t launches = 0;
  std::uint64_t measured = 0;
  std::uint64_t passes = 0;  // the most that one launch took
  std::uint64_t replays = 0;
};

// What is shown of a report, in any format: its trace, its profile, or both. The report must outlive it.
class View {
 public:
  View(const store::Report& report, const Selection& selection, Page page);

  const store::Report& report() const { return report_; }
  const store::Origins& origins() const { return *origins_; }
  // Null unless the report holds one.
  const TraceView* trace() const { return trace_.get(); }
  bool has_profile() const { return has_profile_; }
  Page page() const { return page_; }
  // Kernels were named, or launches counted.
  bool is_filtered() const { return is_filtered_; }
  const Order& order() const { return order_; }
  // The raw page is one section, with its metrics in ASCII order.
  const std::vector<store::Section>& sections() const { return sections_; }
  // Scripts read the CSV rows of --metrics by position, and ncu sorts them by name.
  std::vector<store::Section> sections_in_ncu_order() const;
  bool shows_source() const;
  bool shows_kernel(store::Id kernel) const { return !has_profile_ || selected_kernels_.at(kernel); }
  // The name of the NVTX range that goes before its kernel's; 0 for none.
  store::Id naming_range(const store::Launch& launch) const;
  std::vector<store::Tally> tallies() const;
  const std::string& label(const store::Section& section, const store::Row& row) const;
  const Totals& totals() const { return totals_; }
  void each_launch(const std::function<void(const store::Launch&)>& visit) const;

  // The report's own, then those about the selection.
  std::vector<store::Message> messages;

 private:
  void select(const LaunchSelection& selection);

  const store::Report& report_;
  std::shared_ptr<const store::Origins> origins_;
  std::shared_ptr<const TraceView> trace_;
  bool has_profile_ = true;
  Page page_;
  Order order_;
  bool is_filtered_;
  bool names_by_range_;
  std::map<store::Id, bool> selected_kernels_;
  std::vector<bool> selected_launches_;  // in the order of their ids
  std::vector<std::int32_t> devices_;
  std::vector<store::Section> sections_;
  Totals totals_;
};

}  // namespace kprof::query
