#pragma once

#include <unordered_map>
#include <vector>

#include "common/wire/records.h"
#include "report/store/writer.h"

namespace kprof::collect {

// Writes one process's Events records into the report, in order. Throws wire::Malformed.
class EventImporter {
 public:
  EventImporter(store::Writer& writer, store::Id process, const wire::Settings& settings);

  // Returns how many events the record held.
  std::size_t add(const wire::Events& events);
  void set_origin(store::Id row, const wire::Launch& launch);
  // Ends the ranges that are still open. `goodbye` is null if the process never sent one.
  void close(const wire::Goodbye* goodbye);

 private:
  void define(const wire::Events& events);
  void add_context(const wire::Events& events);
  void add_edge(const wire::RangeEdge& edge);
  void add_range(const wire::RangeEdge& first, std::uint64_t end, bool finished);
  void add_work(const wire::GpuWork& work, wire::Origin node);
  void add_other_apis(const wire::Events& events);
  store::HostCall call_of(const wire::HostCall& call);
  store::Sample sample_of(const wire::Sample& sample);
  store::TraceEvent event_of(std::uint64_t start, std::uint64_t end, wire::NameId name);
  bool is_kept(std::uint64_t clock) const { return clock >= from_ && clock < until_; }
  // In nanoseconds since the run began.
  std::int64_t time(std::uint64_t clock);

  store::Writer& writer_;
  store::Id process_;
  bool is_trace_;
  std::uint64_t epoch_;
  std::uint64_t from_;
  std::uint64_t until_;
  std::uint64_t latest_ = 0;
  store::Id serial_ = 0;
  // The report's ids, by the agent's.
  std::vector<store::Id> names_{0};
  std::vector<store::Id> scopes_{0};
  std::vector<store::Id> stacks_{0};
  std::unordered_map<wire::NameId, store::Id> kernels_;
  std::unordered_map<std::uint64_t, wire::RangeEdge> open_ranges_;
};

}  // namespace kprof::collect
