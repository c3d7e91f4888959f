#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "collect/ingest/job.h"
#include "report/store/writer.h"

namespace kprof::collect {

using MessageHandler = std::function<void(const store::Message&)>;

// Gathers what the user has to be told about a run, from all its processes, into the report's messages.
// Safe to use from several threads.
class MessageLog {
 public:
  // `early` hears of the messages that should not wait for the end of the run.
  MessageLog(const Job& job, store::Writer& writer, MessageHandler early);

  // At once, unless the same has been said.
  void say(const store::Message& message);
  // An error if nothing gets measured; otherwise it concerned a helper process, and is a warning.
  void say_at_end(const store::Message& message);

  void count_process(bool profiled);
  void count_kernel(const names::KernelName& kernel);
  void count_ranges(const wire::RangeQuery& open);
  void count_totals(const wire::Goodbye& totals);
  void count_unmeasured(const store::Message& why, const std::string& kernel, std::uint64_t bytes);

  // Adds one message for each reason that launches were not measured, or says why there were none.
  void conclude();
  const Job& job() const { return job_; }
  bool has_error() const { return has_error_; }
  bool heard_from_agents() const { return processes_ > 0; }

  std::atomic<bool> has_cuda_started = false;
  std::atomic<std::uint64_t> launches = 0;
  std::atomic<std::uint64_t> settled = 0;  // measured, or given a reason
  std::atomic<std::uint64_t> events = 0;   // of a trace
  std::atomic<bool> has_unlisted_launches = false;
  // How many traced processes have begun their first span, and ended their last.
  std::atomic<std::uint64_t> spans_begun = 0;
  std::atomic<std::uint64_t> spans_over = 0;

 private:
  struct Unmeasured {
    store::Message why;
    std::uint64_t bytes = 0;
    std::uint64_t launches = 0;
    std::set<std::string> kernels;
  };

  bool add(const store::Message& message);
  void explain_spans();
  store::Message explain_no_launches() const;
  store::Message explain_no_range() const;

  const Job& job_;
  store::Writer& writer_;
  MessageHandler early_;
  std::mutex mutex_;
  std::set<std::string> said_;
  std::vector<store::Message> deferred_;
  std::atomic<bool> has_error_ = false;
  std::atomic<std::uint64_t> processes_ = 0;
  std::uint64_t left_out_ = 0;
  std::uint64_t goodbyes_ = 0;
  wire::Goodbye totals_;
  std::map<std::string, names::KernelName> kernels_;
  std::set<std::string> ranges_;  // a few of those around launches, as --nvtx-include would name them
  std::map<std::string, Unmeasured> unmeasured_;
};

}  // namespace kprof::collect
