#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "common/names/kernel_name.h"
#include "report/store/database.h"
#include "report/store/model.h"

namespace kprof::store {

// In store/source.h.
struct Activity;
struct Instruction;
struct SourceFile;

// One launch's values. Valid while its Report lives.
class Values {
 public:
  using ByMetric = std::unordered_map<Id, Value>;

  Values(ByMetric own, const ByMetric& shared) : own_(std::move(own)), shared_(&shared) {}
  // Null for a metric that was not planned on the launch's device.
  const Value* find(Id metric) const;
  std::optional<double> number(Id metric) const;

 private:
  ByMetric own_;
  const ByMetric* shared_;
};

// A report for reading. The small tables are in memory, and every id in them resolves; launches and their
// values are streamed from the file. Throws DatabaseError on finding the file damaged.
class Report {
 public:
  // Never changes the file, of whatever version. Throws UserError.
  static Report open(const std::string& path);
  explicit Report(Database database);

  // In the order of their ids.
  void each_launch(const std::function<void(const Launch&)>& visit) const;
  Launch launch(Id id) const;
  Values values(const Launch& launch) const;
  // 0 if there is none.
  Id metric_named(std::string_view name) const;
  // The launches' time, under either of its names.
  Id duration_metric() const;
  // The longest first.
  std::vector<Tally> tallies() const;

  SourceFile source_file(Id id) const;
  std::string function_name(Id function) const;
  std::vector<Instruction> instructions(Id function) const;
  // An instruction's activity may come in several parts.
  using ActivityHandler = std::function<void(Id function, std::uint32_t offset, const Activity&)>;
  void each_activity(Id launch, const ActivityHandler& visit) const;

  // For tables that have a reader of their own, as in store/advice.h.
  Database& database() const { return database_; }

  const Process& process_of(const Launch& launch) const {
    return processes.at(devices.at(launch.device).process);
  }

  Run run;
  std::map<Id, Process> processes;
  std::map<Id, Device> devices;
  std::map<Id, names::KernelName> kernels;
  std::map<Id, Metric> metrics;
  std::vector<Section> sections;
  std::vector<Phase> phases;  // summed over processes
  std::vector<Message> messages;

 private:
  void read_run();
  void read_processes();
  void read_metrics();
  void read_messages();
  Launch read_launch(Columns& row) const;
  Values::ByMetric read_values(std::string_view sql, Id owner) const;

  mutable Database database_;
  std::map<Id, Values::ByMetric> device_values_;
};

// "3 of 8 launches done", for a report that is being written. Empty until there is something to say.
std::string progress_in(const std::string& path);

UserError damaged_report(const std::string& path, const DatabaseError& error);

}  // namespace kprof::store
