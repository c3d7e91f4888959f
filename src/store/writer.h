#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "names/kernel_name.h"
#include "store/database.h"
#include "store/model.h"
#include "store/pending_file.h"
#include "store/report.h"

namespace kprof::store {

// For a report that will not be written to again. Throws CannotWrite.
void publish_report(PendingFile& file);

// Fills a report, from any number of threads. What has been committed survives the death of kprof.
class Writer {
 public:
  // Without a file the report is temporary. The file must outlive the writer.
  Writer(const Run& run, PendingFile* file);

  Id add_process(const Process& process);
  void set_totals(Id process, std::uint64_t launches_seen, const std::vector<Phase>& phases);
  Id add_device(const Device& device);
  void add_clock(Id device, std::uint64_t hz);
  void set_device_values(Id device, const std::vector<MetricValue>& values);

  // Each returns the earlier id for a name that is already there. A section gains the rows it lacks.
  Id add_kernel(const names::KernelName& kernel);
  Id add_metric(const Metric& metric);
  void add_section(const Section& section);

  // Returns the launch's id, which counts from 0. Its outcome stands until set_outcome.
  Id add_launch(const Launch& launch);
  void set_outcome(Id launch, const Outcome& outcome, const std::vector<MetricValue>& values);
  void add_tally(const Tally& tally);
  void add_message(const Message& message);

  // Returns the earlier id for the same path and digest.
  Id add_source_file(const SourceFile& file);
  Id add_function(const std::string& name, const std::vector<Instruction>& instructions);
  void add_activity(Id launch, Id function, std::uint32_t offset, const Activity& activity);

  // For tables that are written elsewhere. `write` may call the functions above.
  void with_database(const std::function<void(Database&)>& write) {
    const std::lock_guard lock(mutex_);
    write(*database_);
  }

  // Does nothing while another process reads the file: a later call catches up.
  void commit();
  // Gives the file its final name, in place of any earlier one, unless it could not be saved.
  void publish();
  // The writer is unusable afterwards.
  Report finish(const Ending& ending);

 private:
  void open();
  void add_arguments(const Field& process, const std::vector<std::string>& command);
  void put_values(std::string_view sql, Id owner, const std::vector<MetricValue>& values);

  std::recursive_mutex mutex_;
  PendingFile* file_;
  std::optional<Database> database_;
  Id launches_ = 0;
};

}  // namespace kprof::store
