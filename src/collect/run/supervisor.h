#pragma once

#include "collect/ingest/collector.h"
#include "collect/run/application.h"
#include "collect/run/signal_relay.h"

namespace kprof::collect {

struct Supervision {
  const Job& job;
  const Application& application;
  const std::string& socket;
  const PrivateFolder& folder;
  SignalRelay& signals;
  Planner& planner;
  Collector& collector;
  MessageLog& log;
};

// Runs the application, once or once per pass, and serves its agents until it and they have all ended.
store::Ending supervise(const Supervision& parts);

}  // namespace kprof::collect
