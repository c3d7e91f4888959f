#include "collect/app_replay/application_replay.h"

#include <algorithm>
#include <utility>

#include "collect/app_replay/launch_matcher.h"
#include "common/base/error.h"
#include "common/base/mapped.h"

namespace kprof::collect {
namespace {

// How far one launch of the first run has come.
struct Progress {
  wire::LaunchId id = 0;
  std::shared_ptr<const std::vector<std::uint32_t>> passes;  // of each config
  std::uint32_t config = 0;
  std::uint32_t pass = 0;
  ImageSpool::Ticket image;  // of the run before, unless `pass` is 0
  wire::TurnStyle style = wire::TurnStyle::automatic;
  bool open = true;
};

struct Result {
  wire::Counters counters;  // without the image
  ImageSpool::Ticket image;
};

}  // namespace

// A process of the first run.
struct ApplicationReplay::Original {
  ConnectionId connection = 0;
  Identity identity;
  std::string name;
  LaunchLog log;
  std::vector<Progress> launches;  // parallel to the log
  bool claimed = false;            // by a process of this run
};

// A process of the current run. It alone touches its Original until the run ends.
class ApplicationReplay::Visit : public Route {
 public:
  Visit(ApplicationReplay& replay, ConnectionId connection)
      : replay_(replay), connection_(connection), first_run_(replay.run_ == 0) {}

  void deliver(Event event) override {
    if (auto* closed = std::get_if<Closed>(&event); closed != nullptr && original) {
      if (!closed->error.empty()) forward(wire::Notice{wire::NoticeKind::agent_failed, closed->error});
      return;
    }
    auto* record = std::get_if<wire::Record>(&event);
    const bool consumed =
        record != nullptr && std::visit([this](auto& content) { return on(content); }, *record);
    if (first_run_ && !consumed) replay_.sink_(connection_, std::move(event));
  }

  wire::Turn turn(const wire::TurnQuery& query) override {
    Progress* progress = progress_of(query.launch);
    if (progress == nullptr) return {};
    if (first_run_ && query.may_wait && progress->style != wire::TurnStyle::pushed)
      progress->style = wire::TurnStyle::trial;
    return {true, progress->config, progress->pass,
            progress->pass > 0 ? replay_.last_run_->get(progress->image) : wire::Bytes(), progress->style};
  }

  std::shared_ptr<Original> original;  // null for a process that the first run did not have
  std::optional<LaunchMatcher> matcher;
  std::map<std::size_t, Result> results;  // by position in the first run
  std::set<std::size_t> tried;
  std::string stranger;  // the name of a process with launches but no original

 private:
  // Each returns whether the record is kept from the report.
  template <class Record>
  bool on(const Record& /*record*/) {
    return false;
  }

  bool on(const wire::Hello& hello) {
    name_ = hello.process_name;
    original = replay_.identify(hello, connection_);
    if (original && !first_run_) matcher.emplace(original->log, log_);
    return false;
  }

  bool on(const wire::Kernel& kernel) {
    kernels_[kernel.id] = kernel.mangled_name;
    return false;
  }

  bool on(const wire::Device& device) {
    unplanned_ = device.ordinal;
    return false;
  }

  bool on(const wire::Plan& plan) {
    auto passes = mapped(plan.configs, &wire::CounterConfig::passes);
    passes_[unplanned_] = std::make_shared<const std::vector<std::uint32_t>>(std::move(passes));
    return false;
  }

  bool on(const wire::Launch& launch) {
    if (!original) stranger = name_;
    const auto& passes = passes_[launch.device];
    const bool is_whole = wire::is_whole(launch.grid, launch.block);
    // The kernel nodes of a graph are replayed as usual in the first run.
    if (!original || !passes || (launch.graph_launch != 0 && !is_whole)) return false;
    if (first_run_) {
      positions_[launch.id] = original->log.add(kernels_[launch.kernel], launch);
      original->launches.push_back({.id = launch.id,
                                    .passes = passes,
                                    .style = is_whole ? wire::TurnStyle::pushed : wire::TurnStyle::automatic,
                                    .open = !passes->empty()});
    } else if (const auto position = matcher->guess(log_.add(kernels_[launch.kernel], launch))) {
      positions_[launch.id] = *position;
      if (*original->launches[*position].passes != *passes) {
        on(wire::Skipped{{launch.id}, wire::SkipReason::counters_busy, "a later run could not use them"});
      }
    }
    return false;
  }

  bool on(const wire::Counters& counters) {
    if (counters.method != wire::Method::application) {
      for (const wire::LaunchId launch : counters.launches) {
        if (Progress* progress = progress_of(launch)) progress->open = false;
      }
      return false;
    }
    if (counters.launches.size() != 1) throw Fault("a pass of application replay must hold one launch");
    if (progress_of(counters.launches.front()) != nullptr) {
      results[positions_.at(counters.launches.front())] = {{.config = counters.config,
                                                            .method = counters.method,
                                                            .complete = counters.complete,
                                                            .sm_clock_hz = counters.sm_clock_hz,
                                                            .ranges = counters.ranges},
                                                           replay_.this_run_->put(counters.image)};
    }
    return true;
  }

  bool on(const wire::TrialResult& trial) {
    if (Progress* progress = progress_of(trial.launch)) {
      progress->style = trial.outlasted ? wire::TurnStyle::pushed : wire::TurnStyle::automatic;
      tried.insert(positions_.at(trial.launch));
    }
    return true;
  }

  bool on(const wire::Skipped& skipped) {
    wire::Skipped renumbered{{}, skipped.reason, skipped.detail, skipped.bytes};
    for (const wire::LaunchId launch : skipped.launches) {
      if (Progress* progress = progress_of(launch)) {
        progress->open = false;
        renumbered.launches.push_back(progress->id);
      }
    }
    if (!first_run_) forward(std::move(renumbered));
    return false;
  }

  bool on(const wire::Notice& notice) {
    if (!first_run_) forward(notice);
    return false;
  }

  void forward(wire::Record record) {
    if (original) replay_.sink_(original->connection, std::move(record));
  }

  // Null unless the launch has a partner with passes left.
  Progress* progress_of(wire::LaunchId launch) {
    const auto position = positions_.find(launch);
    if (position == positions_.end()) return nullptr;
    Progress& progress = original->launches[position->second];
    return progress.open ? &progress : nullptr;
  }

  ApplicationReplay& replay_;
  ConnectionId connection_;
  bool first_run_;
  std::string name_;
  std::map<std::uint32_t, std::string> kernels_;
  std::int32_t unplanned_ = 0;
  std::map<std::int32_t, std::shared_ptr<const std::vector<std::uint32_t>>> passes_;
  LaunchLog log_;
  std::map<wire::LaunchId, std::size_t> positions_;
};

ApplicationReplay::ApplicationReplay(const PrivateFolder& folder, Sink sink)
    : folder_(folder),
      sink_(std::move(sink)),
      this_run_(std::make_unique<ImageSpool>(folder.file("images"))) {}

ApplicationReplay::~ApplicationReplay() = default;

Route& ApplicationReplay::route(ConnectionId connection) {
  const std::lock_guard lock(mutex_);
  return visits_.emplace_back(*this, connection);
}

std::shared_ptr<ApplicationReplay::Original> ApplicationReplay::identify(const wire::Hello& hello,
                                                                         ConnectionId connection) {
  const Birth birth = birth_of(hello.pid);
  std::set<Birth> namesakes = living_namesakes(hello.pid);
  const std::lock_guard lock(mutex_);
  std::set<Birth>& connected = connected_[hello.command];
  connected.insert(birth);
  namesakes.insert(connected.begin(), connected.end());
  const Identity identity{hello.command, std::distance(namesakes.begin(), namesakes.find(birth))};
  ranks_[hello.command].insert(identity.second);
  if (run_ == 0) {
    auto original = std::make_shared<Original>();
    original->connection = connection;
    original->identity = identity;
    original->name = hello.process_name;
    return originals_.emplace_back(std::move(original));
  }
  for (const auto& original : originals_) {
    if (original->identity == identity && !std::exchange(original->claimed, true)) return original;
  }
  return nullptr;
}

bool ApplicationReplay::finish_run() {
  if (run_ == 0) first_ranks_ = ranks_;
  std::map<const Original*, const Visit*> visit_of;
  for (const Visit& visit : visits_) {
    visit_of[visit.original.get()] = &visit;
    if (visit.stranger.empty()) continue;
    note_difference("run " + std::to_string(run_ + 1) + " has a process, " + visit.stranger +
                    ", whose command line run 1 did not have");
  }
  bool passes_remain = false;
  for (const auto& original : originals_) {
    settle(*original, visit_of[original.get()]);
    original->claimed = false;
    passes_remain |= std::ranges::any_of(original->launches, &Progress::open);
  }
  visits_.clear();
  connected_.clear();
  ranks_.clear();
  last_run_ = std::exchange(this_run_, std::make_unique<ImageSpool>(folder_.file("images")));
  ++run_;
  return passes_remain;
}

void ApplicationReplay::settle(Original& original, const Visit* visit) {
  const Command& command = original.identity.first;
  const bool same_processes = visit != nullptr && ranks_[command] == first_ranks_[command] &&
                              ranks_[command].count(original.identity.second) == 1;
  LaunchMatcher::Pairing pairing;
  if (same_processes && visit->matcher) pairing = visit->matcher->verify(run_ + 1);
  if (!pairing.difference.empty()) note_difference("in " + original.name + ", " + pairing.difference);

  for (std::size_t position = 0; position < original.launches.size(); ++position) {
    Progress& progress = original.launches[position];
    // Unless it moves on below, this was its last run. One with no result is left to be listed as lost.
    if (!std::exchange(progress.open, false)) continue;
    if (!same_processes) {
      pairing.rejected[position] = "run " + std::to_string(run_ + 1) + " has no process that is surely the " +
                                   original.name + " of run 1, by command line and order of starting";
    }
    if (const auto why = pairing.rejected.find(position); why != pairing.rejected.end()) {
      sink_(original.connection, Diverged{{progress.id}, why->second});
      continue;
    }
    progress.open = visit->tried.contains(position);
    const auto result = visit->results.find(position);
    if (result == visit->results.end()) continue;
    wire::Counters counters = result->second.counters;
    progress.image = result->second.image;
    ++progress.pass;
    if (counters.config != progress.config ||
        (!counters.complete && progress.pass >= progress.passes->at(progress.config))) {
      sink_(original.connection,
            wire::Record(wire::Skipped{
                {progress.id}, wire::SkipReason::pass_failed, "the passes do not fit the plan"}));
      continue;
    }
    if (counters.complete) {
      counters.launches = {progress.id};
      if (progress.style == wire::TurnStyle::pushed) counters.method = wire::Method::application_range;
      counters.passes = std::exchange(progress.pass, 0);
      counters.image = this_run_->get(progress.image);
      sink_(original.connection, wire::Record(std::move(counters)));
      ++progress.config;
    }
    progress.open = progress.config < progress.passes->size();
  }
}

void ApplicationReplay::note_difference(const std::string& text) {
  if (!std::exchange(difference_noted_, true)) sink_(originals_.front()->connection, Diverged{{}, text});
}

void ApplicationReplay::finish() {
  for (const auto& original : originals_) sink_(original->connection, Closed{});
}

}  // namespace kprof::collect
