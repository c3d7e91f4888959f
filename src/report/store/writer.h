#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "common/names/kernel_name.h"
#include "report/store/database.h"
#include "report/store/model.h"
#include "report/store/pending_file.h"
#include "report/store/trace.h"

namespace kprof::store {

// For a report that will not be written to again. Throws CannotWrite.
void publish_report(PendingFile& file);

// Fills a report, from any number of threads. What has been committed survives the death of kprof.
class Writer {
 public:
  // Without a file the report is temporary. The file must outlive the writer.
  Writer(const Run& run, PendingFile* file);

  Id add_process(const Process& process);
  void set_versions(Id process, std::int32_t driver, std::uint32_t cupti);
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

  // The first two return the earlier id for the same. An empty stack is 0.
  Id add_name(const std::string& text);
  Id add_scope(const Scope& scope);
  // The frames of `outer` follow these, as far as there is room.
  Id add_stack(const std::vector<Frame>& frames, Id outer = 0);
  std::string text_of(Id name);
  void set_origin(Id launch, Origin origin);

  void describe_trace(const TraceSettings& settings);
  void begin_trace_of(Id process);
  void add_losses(Id process, const Coverage& more);
  void end_trace_of(Id process, bool cut_short, bool profiler_started);
  void add_thread(Id process, std::int32_t pid, std::int32_t id, const Thread& thread);
  void name_stream(Id process, std::uint32_t stream, const std::string& name);
  void add_cuda_call(const HostCall& call);
  void add_os_call(const HostCall& call);
  void add_range(const NvtxRange& range);
  // `serial` counts the work of its process.
  void add_work(Id serial, const GpuWork& work);
  void add_api_call(Api api, const HostCall& call);
  void add_api_work(const ApiWork& work);
  void add_sample(const Sample& sample, bool is_capacity);
  void add_memory_change(const MemoryChange& change);

  // Keeps other threads' rows and commits out while it lives.
  auto batch() { return std::unique_lock(mutex_); }
  // For those who hold a batch, or have the writer to themselves.
  Database& database() { return *database_; }

  // Does nothing while another process reads the file: a later call catches up.
  void commit();
  // Gives the file its final name, in place of any earlier one, unless it could not be saved.
  void publish();
  // The writer is unusable afterwards.
  Report finish(const Ending& ending);

 private:
  template <class... Arguments>
  Id execute(std::string_view sql, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    return database_->integer(sql, arguments...);
  }
  void open();
  void add_arguments(const Field& process, const std::vector<std::string>& command);
  void put_values(std::string_view sql, Id owner, const std::vector<MetricValue>& values);

  std::recursive_mutex mutex_;
  PendingFile* file_;
  std::optional<Database> database_;
  Id launches_ = 0;
};

}  // namespace kprof::store
