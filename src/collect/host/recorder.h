#pragma once

#include <memory>

#include "collect/ingest/collector.h"

namespace kprof::host {

// Records the threads of the programs that this thread starts while it lives, from outside them. If the
// kernel refuses, it says so and records nothing. The collector must outlive it.
class Recorder {
 public:
  Recorder(const wire::Settings& settings, collect::Collector& collector);
  ~Recorder();

  // Submits the rest.
  void finish();

 private:
  class Running;
  std::unique_ptr<Running> running_;
};

}  // namespace kprof::host
