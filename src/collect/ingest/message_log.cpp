#include "collect/ingest/message_log.h"

#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::collect {
namespace {

using store::Message;
using store::Severity;

constexpr std::size_t kKernelsNamed = 3;
constexpr std::size_t kRangesNamed = 8;

std::string count_launches(std::uint64_t count) { return format_count(count, "launch", "launches"); }

}  // namespace

MessageLog::MessageLog(const Job& job, store::Writer& writer, MessageHandler early)
    : job_(job), writer_(writer), early_(std::move(early)) {}

bool MessageLog::add(const Message& message) {
  if (!said_.insert(message.text).second) return false;
  if (message.severity == Severity::error) has_error_ = true;
  writer_.add_message(message);
  return true;
}

void MessageLog::say(const Message& message) {
  const std::lock_guard lock(mutex_);
  if (add(message) && early_) early_(message);
}

void MessageLog::say_at_end(const Message& message) {
  const std::lock_guard lock(mutex_);
  deferred_.push_back(message);
}

void MessageLog::count_process(bool profiled) {
  const std::lock_guard lock(mutex_);
  ++processes_;
  left_out_ += !profiled;
}

void MessageLog::count_kernel(const names::KernelName& kernel) {
  const std::lock_guard lock(mutex_);
  // They serve only to explain that none matched.
  if (launches == 0) kernels_.emplace(kernel.mangled, kernel);
}

void MessageLog::count_ranges(const wire::RangeQuery& open) {
  const std::lock_guard lock(mutex_);
  for (const auto& [domain, name, start_end] : open.ranges) {
    if (ranges_.size() < kRangesNamed) ranges_.insert(names::selector_of({domain, name, start_end}));
  }
}

void MessageLog::count_totals(const wire::Goodbye& totals) {
  const std::lock_guard lock(mutex_);
  ++goodbyes_;
  totals_.launches_seen += totals.launches_seen;
  totals_.launches_while_on += totals.launches_while_on;
  totals_.launches_matched += totals.launches_matched;
  totals_.launches_outside_ranges += totals.launches_outside_ranges;
  totals_.launches_unwanted += totals.launches_unwanted;
  totals_.profiler_started |= totals.profiler_started;
}

void MessageLog::count_unmeasured(const Message& why, const std::string& kernel, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  Unmeasured& group = unmeasured_[why.code];
  // The way out has to suffice for the launch that needs most.
  if (group.launches++ == 0 || bytes > group.bytes) {
    group.why = why;
    group.bytes = bytes;
  }
  if (group.kernels.size() <= kKernelsNamed) group.kernels.insert(kernel);
}

void MessageLog::conclude() {
  const std::lock_guard lock(mutex_);
  for (Message message : deferred_) {
    if (launches > 0) message.severity = Severity::warning;
    add(message);
  }
  for (const auto& [code, group] : unmeasured_) {
    std::string kernels;
    std::size_t named = 0;
    for (const std::string& kernel : group.kernels) {
      kernels += (named > 0 ? ", " : "") + (named < kKernelsNamed ? kernel : "...");
      ++named;
    }
    Message message = group.why;
    message.text = count_launches(group.launches) + " of " + kernels +
                   (group.launches == 1 ? " was not measured: " : " were not measured; for one of them, ") +
                   message.text;
    add(message);
  }
  explain_spans();
  // A trace's tables explain themselves.
  const bool was_watched = job_.block_socket ? has_cuda_started.load() : processes_ > 0;
  if (launches == 0 && was_watched && !has_error_ && !job_.settings.trace) add(explain_no_launches());
}

void MessageLog::explain_spans() {
  const wire::Spans& spans = job_.settings.spans;
  const auto seconds = [](std::uint64_t time) {
    return fmt::format("{:g} s", static_cast<double>(time) / 1e9);
  };
  if (spans.from != 0 || spans.until != UINT64_MAX) {
    add({Severity::note, "partial_trace",
         "this trace holds only what began from " + seconds(spans.from) + " after the program's start" +
             (spans.until != UINT64_MAX ? " until " + seconds(spans.until) : "")});
  }
  if (spans.range.empty()) return;
  const std::string range = "the NVTX range '" + names::display_name(spans.domain, spans.range) + "'";
  add(spans_begun > 0
          ? Message{Severity::note, "partial_trace", "this trace holds only what began within " + range}
          : Message{
                Severity::warning, "no_range_matched", "nothing was traced: " + range + " never opened",
                "Write NAME@DOMAIN for a range of a domain. Without --capture-range, nvtx_sum lists them."});
}

Message MessageLog::explain_no_range() const {
  const std::string open = joined(ranges_, ", ", [](const std::string& range) { return "'" + range + "'"; });
  return {
      Severity::warning, "no_range_matched",
      "no launch was within the selected NVTX ranges (" + count_launches(totals_.launches_seen) + " seen)",
      (open.empty() ? "No range was open at any launch." : "Ranges around launches include " + open + ".") +
          "\nWrite NAME/ for a push/pop range, and NAME for a start/end range."};
}

Message MessageLog::explain_no_launches() const {
  const auto warning = [](const char* code, const std::string& text, const std::string& way_out) {
    return Message{Severity::warning, code, text, way_out};
  };
  const std::string seen = " (" + count_launches(totals_.launches_seen) + " seen)";
  if (left_out_ == processes_ && !job_.ranks.is_everything()) {
    return warning("no_rank_matched", "no process that used CUDA has a rank that --ranks selects",
                   "Ranks count from 0. Leave the option out to profile them all.");
  }
  if (left_out_ > 0 && job_.application_only && totals_.launches_seen == 0) {
    return warning("only_children_use_cuda",
                   "the application launched no kernel itself, and " +
                       format_count(left_out_, "child process", "child processes") +
                       " that used CUDA went unprofiled",
                   "Use --target-processes all.");
  }
  if (goodbyes_ == 0) {
    return warning("ended_early",
                   "the application started CUDA, and ended abruptly before any selected launch",
                   "Check that it runs without kprof.");
  }
  if (totals_.launches_seen == 0 && has_unlisted_launches) {
    return warning("no_launches", "the application ran only kernels that kprof cannot list",
                   "kprof top times them in the program's own run.");
  }
  if (totals_.launches_seen == 0 && job_.block_socket) {
    return warning("no_launches", "the block launched no kernel",
                   "Check that its data is on the GPU. Kernels of other processes do not count.");
  }
  if (totals_.launches_seen == 0) {
    return warning("no_launches", "the application started CUDA but launched no kernel",
                   "Check that it reaches its GPU code, and the errors that its CUDA calls return.");
  }
  if (totals_.launches_while_on == 0 && job_.settings.unit == wire::Unit::range) {
    return warning("no_range", "no kernel was launched within a range" + seen,
                   "Put cudaProfilerStart() and cudaProfilerStop() around one, or name an NVTX range with "
                   "--nvtx-include.");
  }
  if (totals_.launches_while_on == 0 && !totals_.profiler_started && !job_.settings.profile_from_start) {
    return warning(
        "profiler_never_started",
        "--profile-from-start is off, and the application never started the profiler" + seen,
        "Call cudaProfilerStart() or torch.cuda.profiler.start() before the launches, or drop the option.");
  }
  if (totals_.launches_while_on == 0) {
    return warning("profiler_off", "no kernel was launched while the profiler was on" + seen,
                   "Put the launches between cudaProfilerStart() and cudaProfilerStop().");
  }
  const std::uint64_t skipped = job_.settings.skip_before_match;
  if (totals_.launches_while_on <= skipped) {
    return warning("all_skipped",
                   "--launch-skip-before-match " + std::to_string(skipped) + " leaves no launch" + seen,
                   "Skip fewer. Each process counts its own launches, of any name.");
  }
  if (totals_.launches_outside_ranges + skipped == totals_.launches_while_on) return explain_no_range();
  if (totals_.launches_matched == 0 && totals_.launches_unwanted > 0) {
    return warning("no_launch_matched", "no launch passed --kernel-id and --devices" + seen,
                   "Invocations count from 1, for each kernel and stream. --csv shows contexts, streams "
                   "and devices.");
  }
  if (totals_.launches_matched == 0) {
    const names::Mismatch mismatch = names::explain_mismatch(job_.kernels, mapped(kernels_, kValues));
    return warning("no_kernel_matched", mismatch.cause + seen, mismatch.way_out);
  }
  return warning("all_skipped",
                 "--launch-skip " + std::to_string(job_.settings.launch_skip) + " leaves none of the " +
                     format_count(totals_.launches_matched, "matching launch", "matching launches"),
                 "Skip fewer. Each process counts its own launches that pass --kernel-name.");
}

}  // namespace kprof::collect
