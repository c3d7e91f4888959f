#pragma once

#include <map>
#include <optional>
#include <set>

#include "collect/ingest/device_importer.h"
#include "collect/ingest/event.h"
#include "collect/ingest/event_importer.h"
#include "collect/ingest/host_importer.h"
#include "collect/ingest/message_log.h"
#include "collect/ingest/planner.h"
#include "model/source/gatherer.h"

namespace kprof::collect {

// Hears of each Capture and its Contents, with the process that sent them, from any thread. May be empty.
using CaptureHandler = std::function<void(store::Id process, wire::Record)>;

// Writes one process into the report, from the events of its connection in order. A live run and a saved
// stream both come through here. Every launch ends with values or a reason.
class Importer {
 public:
  struct Shared {
    Planner& planner;
    store::Writer& writer;
    MessageLog& log;
    bool recording;
    source::Options source;
    CaptureHandler capture;
  };

  explicit Importer(const Shared& shared);

  // An event that makes no sense is reported, and later ones are ignored until Closed.
  void handle(Event event);

 private:
  struct Kernel {
    names::KernelName name;
    store::Id row = 0;  // 0 until it is launched
  };
  struct Pending {
    store::Id row = 0;
    wire::Launch launch;
    evaluate::Measurement measurement;
    std::set<std::uint32_t> configs;
    std::uint32_t passes = 0;
    std::optional<wire::Method> method;  // set once it has all its counters
    std::vector<wire::CodeCounts> code;
  };

  void on(wire::Hello hello);
  void on(const wire::Settings& settings);
  void on(const wire::Kernel& kernel);
  void on(wire::Device device);
  void on(const wire::Plan& plan);
  void on(const wire::Launch& launch);
  void on(wire::Counters counters);
  void on(const wire::Skipped& skipped);
  void on(const wire::Duration& duration);
  void on(const wire::Notice& notice);
  void on(wire::Goodbye goodbye) { goodbye_ = std::move(goodbye); }
  void on(const wire::Selected& /*answer*/) {}
  void on(const wire::TurnQuery& /*query*/) {}
  void on(const wire::Turn& /*answer*/) {}
  void on(const wire::TrialResult& /*result*/) {}
  void on(const wire::LaunchQuery& /*query*/) {}
  void on(const wire::AuditQuery& /*query*/) {}
  void on(const wire::Audit& /*query*/) {}
  void on(const wire::AuditResult& /*answer*/) {}
  void on(const wire::SamplingQuery& /*query*/) {}
  void on(const wire::SamplingPlan& /*answer*/) {}
  void on(const wire::Unsampled& failure);
  void on(wire::Capture capture) { pass_on(std::move(capture)); }
  void on(wire::Contents contents) { pass_on(std::move(contents)); }
  void on(wire::Cubin cubin) { gatherer_.add(std::move(cubin)); }
  void on(wire::CodeCounts counts);
  void on(const wire::RangeQuery& query) { shared_.log.count_ranges(query); }
  void on(const wire::SpanState& state) {
    ++(state.is_over ? shared_.log.spans_over : shared_.log.spans_begun);
  }
  void on(const wire::Events& events);
  void on(const wire::HostEvents& events) { host_.add(events); }
  void on(wire::Record record);
  void on(const Diverged& diverged);
  void on(const Closed& closed);

  void pass_on(wire::Record record) const;
  store::Id kernel_row(std::uint32_t kernel);
  void add_tallies();
  void give_up(const std::string& why);
  void settle_measured(wire::LaunchId id);
  source::Totals source_totals(Pending& pending);
  void settle(wire::LaunchId id, const store::Outcome& outcome);
  void leave_unmeasured(const std::vector<wire::LaunchId>& launches, const store::Message& why,
                        std::uint64_t bytes = 0);

  Shared shared_;
  source::Gatherer gatherer_;
  HostImporter host_{shared_.writer, shared_.log};
  wire::Hello hello_{.process_name = "a process"};
  wire::Settings settings_;
  store::Id process_ = 0;  // 0 unless it is profiled
  bool gave_up_ = false;
  std::optional<wire::Device> unplanned_;
  std::optional<wire::Goodbye> goodbye_;
  std::optional<EventImporter> events_;  // of a process that is profiled
  std::map<std::int32_t, DeviceImporter> devices_;
  std::map<std::uint32_t, Kernel> kernels_;
  std::map<wire::LaunchId, Pending> pending_;
};

}  // namespace kprof::collect
