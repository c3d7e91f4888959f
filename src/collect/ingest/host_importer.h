#pragma once

#include "collect/ingest/message_log.h"
#include "report/store/host_writer.h"

namespace kprof::collect {

// Writes a run's HostEvents records into the report, in order. Throws wire::Malformed.
class HostImporter {
 public:
  HostImporter(store::Writer& writer, MessageLog& log) : writer_(writer), log_(log) {}

  void add(const wire::HostEvents& events);

 private:
  void define(const wire::HostEvents& events, std::uint64_t epoch);

  store::Writer& writer_;
  MessageLog& log_;
  std::optional<store::HostWriter> rows_;
  // The report's ids, by the record's.
  std::vector<store::Id> names_{0};
  std::vector<store::Id> stacks_{0};
  std::vector<store::Id> threads_{0};
};

}  // namespace kprof::collect
