#include "agent/replay/replay.h"

#include <utility>

#include "common/base/scope_exit.h"

namespace kprof::agent {
namespace {

std::size_t kernels_in(const Work& work) {
  return std::ranges::count(work.operations, true, &Operation::is_kernel);
}

std::size_t kernels_in(const Window& window) {
  std::size_t count = 0;
  for (const Segment& segment : window) {
    for (const Work& work : segment.works) count += kernels_in(work);
  }
  return count;
}

bool is_whole(const Window& window) {
  return any_work(
      window, [](const Work& work) { return std::ranges::any_of(work.operations, &Operation::is_whole); });
}

// Once work is left out, a replay no longer leaves what the real run did.
void forget_order(Window& window) {
  for (Segment& segment : window) segment.follows_on = false;
}

// Notes how many kernels come before each launch, from the start of the counters on, for as long as that is
// known: until the driver has moved memory.
class Places : public Passes {
 public:
  struct Issued {
    std::uint64_t kernels;
    std::uint64_t moves;
  };

  explicit Places(std::function<Issued()> issued) : issued_(std::move(issued)) {}

  void begin_pass() override {}
  void expect_flush() override { start(); }
  void resume() override {
    const Issued first = start();
    const Issued now = issued_();
    if (now.moves == first.moves) found.push_back(now.kernels - first.kernels);
  }
  void pause() override {}
  bool end_pass() override { return false; }

  std::vector<std::uint32_t> found;

 private:
  Issued start() { return first_.emplace(first_.value_or(issued_())); }

  std::function<Issued()> issued_;
  std::optional<Issued> first_;
};

// Leaves what follows `launch`, which then starts from `state`.
void drop_through(Window& window, wire::LaunchId launch, Snapshot::Checkpoint state) {
  for (Segment& segment : window) {
    segment.start = state;
    for (Work& work : segment.works) {
      const auto last = std::ranges::find(work.operations, launch, &Operation::launch);
      if (last != work.operations.end()) {
        work.operations.erase(work.operations.begin(), std::next(last));
        return;
      }
      work.operations.clear();
    }
  }
}

}  // namespace

Replayer::Replayer(Gpu& gpu, Snapshot& memory, Counters& counters, ReplayOptions options, RecordSink report)
    : gpu_(gpu), memory_(memory), counters_(counters), options_(options), report_(std::move(report)) {}

template <class RunPass>
std::uint32_t Replayer::run_passes(Passes& passes, RunPass run_one) {
  std::uint32_t count = 0;
  for (bool more = true; more; ++count) {
    host_->begin_pass();
    if (hidden_.to_start) hidden_.to_start();
    passes.begin_pass();
    run_one();
    more = passes.end_pass();
  }
  return count;
}

Replayer::Guards Replayer::begin(HostGuard& host) {
  host_ = &host;
  return {options_.instruments != nullptr ? options_.instruments->begin_replay() : nullptr,
          gpu_.pause_timing()};
}

void Replayer::prepare(const Window& window, Guards& guards) {
  gpu_.prepare_replay();
  if (any_work(window, [](const Work& work) { return work.prints; })) guards.muted = gpu_.mute_output();
  choose_blocks(window);
}

bool Replayer::acquits(const Window& window, Snapshot::Checkpoint real_end, HostGuard& host) {
  Guards guards = begin(host);
  std::vector<wire::Traffic> traffic;
  try {
    prepare(window, guards);
    traffic = audit(window);
    if (const std::optional<Refusal> why = host.judge(window.front().works.front(), traffic))
      throw Refusal(*why);
  } catch (...) {
    put_back(real_end);
    throw;
  }
  put_back(real_end);
  return std::ranges::none_of(traffic, &wire::Traffic::uses_host);
}

void Replayer::replay(Window window, Snapshot::Checkpoint real_end, HiddenState hidden, HostGuard& host) {
  hidden_ = std::move(hidden);
  const ScopeExit free_hidden([&] { hidden_ = {}; });
  std::vector<wire::LaunchId> launches;
  std::size_t measured = 0;
  Guards guards = begin(host);
  try {
    prepare(window, guards);
    drop_work_that_stalls(window);
    if (host.needs_audit()) drop_work_that_fails_audit(window);
    launches = launches_of(window);
    for (bool can_resume = !hidden_.to_start; measured < launches.size();) {
      const auto batch = measure(window, std::span(launches).subspan(measured));
      measured += batch.size();
      const auto reached = can_resume && measured < launches.size() ? keep_state() : std::nullopt;
      if (options_.instruments != nullptr && !is_whole(window)) {
        inspect(window, batch, wire::Instrument::sampler);
        inspect(window, batch, wire::Instrument::patches);
      }
      can_resume = reached.has_value();
      if (!reached) continue;
      drop_through(window, batch.back(), *reached);
      memory_.forget_between(real_end);
      forget_order(window);
    }
  } catch (...) {
    if (launches.empty()) launches = launches_of(window);
    launches.erase(launches.begin(), launches.begin() + static_cast<std::ptrdiff_t>(measured));
    // First, because reporting may throw as well.
    put_back(real_end);
    report_skipped(report_, std::move(launches), current_refusal());
    return;
  }
  put_back(real_end);
}

std::optional<Snapshot::Checkpoint> Replayer::keep_state() try {
  if (!host_->is_as_left()) return std::nullopt;
  const Snapshot::Changes changes = memory_.checkpoint();
  return changes.lost.empty() ? std::optional(changes.checkpoint) : std::nullopt;
} catch (const OutOfRoom&) {
  return std::nullopt;
}

void Replayer::drop_work_that_stalls(Window& window) {
  for (Segment& segment : window) {
    if (segment.works.empty() || !segment.works.front().rehearse) continue;
    host_->begin_pass();
    if (hidden_.to_start) hidden_.to_start();
    memory_.restore(segment.start, saved_);
    host_->rewind(segment.works.front());
    if (segment.works.front().rehearse()) continue;
    report_skipped(report_, launches_of(segment.works),
                   {wire::SkipReason::still_running, "a kernel of this graph waits for another"});
    segment.works.clear();
    forget_order(window);
  }
}

std::vector<wire::Traffic> Replayer::audit(const Window& window) {
  std::vector<wire::Traffic> all;
  for (const std::size_t kernels = kernels_in(window); all.size() < kernels;) {
    std::size_t count = kernels - all.size();
    const auto run_one = [&](Passes& passes) { run_kernels(window, all.size(), count, passes); };
    const auto run = [&](Passes& passes) { run_passes(passes, [&] { run_one(passes); }); };
    const Ranges ranges = find_ranges(window, count, run_one);
    count = ranges.places.size();
    std::vector<wire::Traffic> traffic = counters_.audit(0, ranges, run);
    if (std::ranges::any_of(traffic, &wire::Traffic::uses_host)) traffic = counters_.audit(1, ranges, run);
    all.insert(all.end(), traffic.begin(), traffic.end());
  }
  return all;
}

// What follows such work in its segment would lack its results, and goes with it.
void Replayer::drop_work_that_fails_audit(Window& window) {
  const std::vector<wire::Traffic> traffic = audit(window);
  std::span left(traffic);
  for (Segment& segment : window) {
    std::optional<Refusal> why_not;
    std::size_t kept = 0;
    for (const Work& work : segment.works) {
      const auto own = left.first(kernels_in(work));
      left = left.subspan(own.size());
      const std::optional<Refusal> fault = host_->judge(work, own);
      if (fault || why_not) report_skipped(report_, launches_of({&work, 1}), fault ? *fault : *why_not);
      if (fault)
        why_not = {wire::SkipReason::not_replayable, "it follows a launch that uses memory outside the GPU"};
      if (!why_not) ++kept;
    }
    if (why_not) forget_order(window);
    segment.works.resize(kept);
  }
}

Ranges Replayer::find_ranges(const Window& window, std::size_t launches,
                             const std::function<void(Passes&)>& run_one) {
  Ranges ranges = Ranges::in_a_row(launches, is_whole(window));
  if (counters_.can_pause() || ranges.is_pushed) return ranges;
  Places places([this] { return Places::Issued{kernels_ + gpu_.own_kernels(), moves_}; });
  only_counts_kernels_ = true;
  const ScopeExit run_again([this] { only_counts_kernels_ = false; });
  run_passes(places, [&] { run_one(places); });
  return {std::move(places.found)};
}

std::span<const wire::LaunchId> Replayer::measure(const Window& window,
                                                  std::span<const wire::LaunchId> launches) {
  // Only a graph makes a window larger than one pass may be.
  launches = launches.first(std::min(options_.launches_per_pass, launches.size()));
  Ranges ranges = find_ranges(window, launches.size(), [&](Passes& passes) {
    run_pass(window, launches, passes, options_.flush_caches);
  });
  while (ranges.places.size() > 1 && ranges.count() > counters_.most_ranges()) ranges.places.pop_back();
  launches = launches.first(ranges.places.size());
  for (std::uint32_t config = 0; config < counters_.config_count(); ++config)
    report_(measure(window, launches, ranges, config));
  return launches;
}

wire::Counters Replayer::measure(const Window& window, std::span<const wire::LaunchId> launches,
                                 const Ranges& ranges, std::uint32_t config) {
  wire::Counters result{.launches = {launches.begin(), launches.end()},
                        .config = config,
                        .method = launches.size() == 1 ? wire::Method::alone : wire::Method::window,
                        .ranges = ranges.on_wire()};
  if (hidden_.to_start) result.method = wire::Method::cupti_checkpoint;
  const std::unique_ptr<Collection> collection = counters_.collect(config, ranges);
  result.passes =
      run_passes(*collection, [&] { run_pass(window, launches, *collection, options_.flush_caches); });
  result.image = collection->take_image();
  result.sm_clock_hz = gpu_.sm_clock_hz();
  return result;
}

// A failure here costs only the counts that are still missing.
void Replayer::inspect(const Window& window, std::span<const wire::LaunchId> launches,
                       wire::Instrument instrument) {
  std::vector<wire::CodeCounts> all;
  for (const wire::LaunchId launch : launches) all.push_back({launch, instrument});
  std::string failure = "CUPTI returned none";
  try {
    // What patches count does not depend on caches, and the flush would run patched too.
    const bool flushes = options_.flush_caches && instrument == wire::Instrument::sampler;
    const std::unique_ptr<Passes> passes = options_.instruments->collect(instrument, all);
    run_passes(*passes, [&] { run_pass(window, launches, *passes, flushes); });
  } catch (...) {
    failure = current_refusal().detail;
  }
  for (wire::CodeCounts& counts : all) {
    if (counts.metrics.empty() && counts.failure.empty())
      counts.failure = failure.empty() ? "a pass failed" : failure;
    options_.instruments->report_cubins(counts);
    report_(std::move(counts));
  }
}

void Replayer::choose_blocks(const Window& window) {
  in_use_ = saved_ = memory_.covered_blocks();
  if (saved_.size() <= options_.sizes.idle_blocks) return;
  std::vector<Range> near;
  for (const Segment& segment : window) {
    for (const Work& work : segment.works) {
      for (const Address pointer : work.pointers) near.push_back(Range::at(pointer, options_.sizes.near));
    }
  }
  Snapshot::Blocks used = memory_.blocks_in_use(near);
  if (saved_.size() - used.size() > options_.sizes.idle_blocks) in_use_ = std::move(used);
}

// A replay that is in step has left the other blocks as its real run did, which is as they were.
void Replayer::restore(const Segment& segment, bool& is_in_step) {
  memory_.restore(segment.start, std::exchange(is_in_step, true) ? in_use_ : saved_);
}

void Replayer::issue(const Operation& operation) {
  kernels_ += operation.is_kernel ? 1 : 0;
  moves_ += operation.moves_memory ? 1 : 0;
  if (!only_counts_kernels_) host_->issue(operation);
}

void Replayer::run_kernels(const Window& window, std::size_t first, std::size_t count, Passes& passes) {
  bool is_in_step = false;
  std::size_t next = 0;
  for (const Segment& segment : window) {
    is_in_step = is_in_step && segment.follows_on;
    if (!segment.works.empty()) restore(segment, is_in_step);
    for (const Work& work : segment.works) {
      host_->rewind(work);
      for (const Operation& operation : work.operations) {
        const bool counts = operation.is_kernel && next++ >= first;
        if (counts) passes.resume();
        issue(operation);
        if (counts) passes.pause();
        if (next == first + count) return;
      }
    }
  }
}

void Replayer::run_pass(const Window& window, std::span<const wire::LaunchId> launches, Passes& passes,
                        bool flush_caches) {
  bool is_in_step = false;
  for (const Segment& segment : window) {
    is_in_step = is_in_step && segment.follows_on;
    const std::vector<wire::LaunchId> own = launches_of(segment.works);
    if (own.empty() || own.back() < launches.front()) continue;
    restore(segment, is_in_step);
    for (const Work& work : segment.works) {
      host_->rewind(work);
      for (const Operation& operation : work.operations) {
        if (operation.launch != launches.front()) {
          issue(operation);
          continue;
        }
        if (flush_caches) {
          passes.expect_flush();
          gpu_.flush_caches();
          // Counters that already run would take what is left of it for a part of the pushed range.
          if (operation.is_whole && !counters_.can_pause()) gpu_.wait_idle(Patience::limit);
        }
        passes.resume();
        issue(operation);
        passes.pause();
        launches = launches.subspan(1);
        if (launches.empty()) return;
      }
    }
  }
}

void Replayer::put_device_back(Snapshot::Checkpoint state) try {
  // First, since it also brings back the snapshot's own copies.
  if (hidden_.to_real_end) hidden_.to_real_end();
  if (const std::uint64_t changed = memory_.restore(state); changed > 0)
    report_(wire::Notice{wire::NoticeKind::memory_changed, "", changed});
} catch (...) {
  own_up_to_failure();
}

void Replayer::put_back(Snapshot::Checkpoint real_end) try {
  put_device_back(real_end);
  for (const wire::Notice& notice : host_->put_back()) report_(notice);
} catch (...) {
  own_up_to_failure();
}

void Replayer::own_up_to_failure() {
  report_(wire::Notice{wire::NoticeKind::memory_changed, current_refusal().detail, memory_.covered_bytes()});
}

}  // namespace kprof::agent
