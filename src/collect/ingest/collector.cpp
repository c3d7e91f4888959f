#include "collect/ingest/collector.h"

namespace kprof::collect {
namespace {

constexpr std::size_t kLanes = 8;
// Room for the image of one default window with many passes, and the small records that follow it.
constexpr std::size_t kBudgetBytes = std::size_t{420} << 20;
// The application may run this far ahead of the report: some 100,000 records.
constexpr std::size_t kRecordBytes = 4096;
// In a trace, a million events.
constexpr std::size_t kEventBytes = kBudgetBytes >> 20;

}  // namespace

Collector::Collector(const Importer::Shared& shared, Tap tap)
    : shared_(shared), tap_(std::move(tap)), importers_(kLanes), workers_(kLanes + 1, kBudgetBytes) {}

void Collector::submit(ConnectionId connection, Event event) {
  const auto* counters = record_in<wire::Counters>(event);
  const auto* events = record_in<wire::Events>(event);
  const auto* host = record_in<wire::HostEvents>(event);
  const auto* contents = record_in<wire::Contents>(event);
  const std::size_t bytes = kRecordBytes + (contents != nullptr ? contents->bytes.size() : 0) +
                            (counters != nullptr ? counters->image.size() : 0) +
                            (events != nullptr ? events->count() * kEventBytes : 0) +
                            (host != nullptr ? host->count() * kEventBytes : 0);
  // A recording has one lane, so that its launches get the same ids every time.
  const std::size_t lane = shared_.recording ? 0 : connection % kLanes;
  workers_.post(lane, bytes, [this, lane, connection, event = std::move(event)]() mutable {
    tap_(connection, event);
    const bool last = std::holds_alternative<Closed>(event);
    importers_[lane].try_emplace(connection, shared_).first->second.handle(std::move(event));
    if (last) importers_[lane].erase(connection);
  });
}

void Collector::checkpoint() {
  workers_.post(kLanes, 0, [this] {
    if (shared_.log.launches > 0 || shared_.log.events > 0) shared_.writer.publish();
    shared_.writer.commit();
  });
}

}  // namespace kprof::collect
