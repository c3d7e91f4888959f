#include "collect/ingest/importer.h"

#include <algorithm>
#include <utility>

#include "collect/ingest/explanations.h"
#include "common/base/mapped.h"
#include "common/names/library_kernels.h"
#include "common/wire/codec.h"
#include "model/analysis/roofs.h"

namespace kprof::collect {
namespace {

using store::Severity;

template <class Map>
auto& announced(Map& map, typename Map::key_type key, const char* what) {
  const auto found = map.find(key);
  if (found == map.end()) throw wire::Malformed(std::string("a record names an unknown ") + what);
  return found->second;
}

store::Outcome outcome_of(const store::Message& why) { return {.reason = why.code, .explanation = why.text}; }

bool is_application_replay(wire::Method method) {
  return method == wire::Method::application || method == wire::Method::application_range;
}

// Otherwise an image without values is rather one of a kernel that differed between passes.
bool mixes_versions(const wire::Hello& process) {
  const bool has_cupti_13 = process.cupti_version >= 130000;
  return has_cupti_13 != (process.driver_version >= 13000) ||
         process.cupti_version != evaluate::cupti_version();
}

std::string access_code(wire::CounterAccess access) {
  switch (access) {
    case wire::CounterAccess::granted:  // by the driver, for a chip that kprof's own CUPTI does not know
    case wire::CounterAccess::unsupported_chip:
      return "unsupported_chip";
    case wire::CounterAccess::unsupported_mode:
      return "unsupported_mode";
    default:
      return std::string("counters_") + code_of(access);
  }
}

}  // namespace

Importer::Importer(const Shared& shared)
    : shared_(shared),
      gatherer_(shared.writer, shared.source,
                [&log = shared.log](const store::Message& message) { log.say(message); }) {}

void Importer::handle(Event event) {
  if (gave_up_ && !std::holds_alternative<Closed>(event)) return;
  try {
    std::visit([this](auto& happening) { on(std::move(happening)); }, event);
  } catch (const wire::Malformed& error) {
    give_up(error.what());
  }
}

void Importer::on(wire::Record record) {
  std::visit([this](auto& content) { on(std::move(content)); }, record);
}

void Importer::pass_on(wire::Record record) const {
  if (shared_.capture) shared_.capture(process_, std::move(record));
}

void Importer::give_up(const std::string& why) {
  gave_up_ = true;
  on(wire::Notice{wire::NoticeKind::agent_failed, why});
}

void Importer::on(wire::Hello hello) {
  if (hello.driver_version != 0) shared_.log.has_cuda_started = true;
  hello_ = std::move(hello);
}

void Importer::on(const wire::Settings& settings) {
  settings_ = settings;
  if (process_ != 0)
    return shared_.writer.set_versions(process_, hello_.driver_version, hello_.cupti_version);
  shared_.log.count_process(settings.enabled);
  if (hello_.protocol != wire::kProtocolVersion) {
    shared_.log.say({Severity::error, "agent_mismatch",
                     "the agent in " + hello_.process_name + " speaks protocol " +
                         std::to_string(hello_.protocol) + ", and this kprof speaks " +
                         std::to_string(wire::kProtocolVersion),
                     "bin/kprof and lib/kprof come from different versions: install kprof again."});
  }
  if (!settings.enabled) return;
  process_ = shared_.writer.add_process({hello_.pid,
                                         hello_.parent_pid,
                                         hello_.process_name,
                                         hello_.command,
                                         hello_.driver_version,
                                         hello_.cupti_version,
                                         std::nullopt,
                                         "",
                                         {hello_.rank, hello_.ranks}});
  events_.emplace(shared_.writer, process_, settings);
  if (settings.trace || hello_.cupti_version == 0) return;
  if (const std::uint32_t own = evaluate::cupti_version().value_or(0);
      own != 0 && hello_.cupti_version != own && !shared_.recording) {
    shared_.log.say({Severity::note, "cupti_mismatch",
                     hello_.process_name + " uses CUPTI " + std::to_string(hello_.cupti_version) + " (" +
                         hello_.cupti_path + "), and kprof uses " + std::to_string(own),
                     "If passes fail, set KPROF_CUPTI to a CUPTI that has libnvperf_host.so beside it. Both "
                     "then use it."});
  }
}

void Importer::on(const wire::Kernel& kernel) {
  const auto [entry, added] =
      kernels_.try_emplace(kernel.id, Kernel{names::name_kernel(kernel.mangled_name)});
  if (!added) throw wire::Malformed("two kernels have the same number");
  shared_.log.count_kernel(entry->second.name);
}

void Importer::on(wire::Device device) { unplanned_ = std::move(device); }

void Importer::on(const wire::Plan& plan) {
  if (!unplanned_ || process_ == 0) throw wire::Malformed("a plan comes before its device or process");
  const wire::Device device = *std::exchange(unplanned_, std::nullopt);
  const evaluate::Plan today = shared_.planner.plan(device);
  devices_.try_emplace(device.ordinal, shared_.writer, process_, device, today, plan, shared_.recording);
  if (settings_.capture) return;  // needs no counter
  if (const auto problem = evaluate::access_problem(shared_.planner.catalog(), device)) {
    shared_.log.say({Severity::error, access_code(device.access), problem->cause, problem->way_out});
  }
  const auto is_roof = [](const auto& metric) { return metric.name.starts_with(analysis::kRoofPrefix); };
  if (!device.ignored_calibration.empty() && std::ranges::any_of(today.layout().metrics, is_roof)) {
    shared_.log.say({Severity::warning, "calibration_ignored", device.ignored_calibration,
                     "kprof calibrate --device " + std::to_string(device.ordinal) +
                         " makes a new one in a few seconds."});
  }
  for (const std::string& warning : today.layout().warnings) {
    shared_.log.say({Severity::warning, "unknown_metric", warning, "kprof --query-metrics lists the names."});
  }
}

store::Id Importer::kernel_row(std::uint32_t kernel) {
  Kernel& known = announced(kernels_, kernel, "kernel");
  if (known.row == 0) known.row = shared_.writer.add_kernel(known.name);
  return known.row;
}

void Importer::on(const wire::Launch& launch) {
  const store::Id kernel = kernel_row(launch.kernel);
  const store::Id device = announced(devices_, launch.device, "device").id();
  if (pending_.contains(launch.id)) throw wire::Malformed("two launches have the same number");
  // Stored as lost, which stays true if kprof is killed.
  const store::Id row =
      shared_.writer.add_launch({0, device, kernel, launch.context, launch.stream, launch.thread, launch.grid,
                                 launch.block, launch.graph_launch, outcome_of(explain_lost())});
  pending_[launch.id] = {row, launch};
  pending_[launch.id].launch.from_library = names::is_library_kernel(kernels_.at(launch.kernel).name);
  ++shared_.log.launches;
  events_->set_origin(row, launch);
}

void Importer::on(const wire::Events& events) {
  if (!events_) throw wire::Malformed("events come before their process");
  shared_.log.events += events_->add(events);
  if (events.untracked_ranges > 0) shared_.log.say(explain_untracked_ranges());
}

void Importer::on(wire::Counters counters) {
  if (!counters.complete || counters.launches.empty()) return;
  const std::vector<wire::LaunchId> ids = counters.launches;
  // A launch that an earlier config left incomplete still has its range in this image.
  evaluate::Measurement discarded;
  std::vector<evaluate::Measurement*> measurements;
  DeviceImporter* device = nullptr;
  for (const wire::LaunchId id : ids) {
    const auto found = pending_.find(id);
    measurements.push_back(found != pending_.end() ? &found->second.measurement : &discarded);
    if (found == pending_.end()) continue;
    DeviceImporter* own = &devices_.at(found->second.launch.device);
    if (device != nullptr && device != own) throw wire::Malformed("one counter image spans two devices");
    device = own;
    found->second.configs.insert(counters.config);
    found->second.passes += counters.passes;
  }
  if (device == nullptr) return;
  const wire::Method method = counters.method;
  try {
    if (!device->read(std::move(counters), measurements) && mixes_versions(hello_))
      shared_.log.say(explain_blank_counters(hello_));
  } catch (const store::DatabaseError&) {
    throw;
  } catch (const Fault& fault) {
    leave_unmeasured(ids, explain_unreadable_counters(fault.what(), settings_, hello_));
  }
  for (const wire::LaunchId id : ids) {
    const auto found = pending_.find(id);
    if (found == pending_.end() || found->second.configs.size() != device->configs()) continue;
    found->second.method = method;
    const wire::Launch& launch = found->second.launch;
    if (!settings_.source || is_application_replay(method) || wire::is_whole(launch.grid, launch.block))
      settle_measured(id);
  }
}

void Importer::on(wire::CodeCounts counts) {
  const auto found = pending_.find(counts.launch);
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  // The sampler's come first, and those of the patches last.
  if (!pending.method || pending.code.size() != static_cast<std::size_t>(counts.instrument)) {
    throw wire::Malformed("a launch's counts of instructions come out of order");
  }
  const DeviceImporter& device = devices_.at(pending.launch.device);
  if (device.shows_source()) gatherer_.look_ahead(counts, device.architecture());
  pending.passes += counts.passes;
  if (pending.code.emplace_back(std::move(counts)).instrument == wire::Instrument::patches) {
    settle_measured(found->first);
  }
}

void Importer::on(const wire::Skipped& skipped) {
  const auto first = skipped.launches.empty() ? pending_.end() : pending_.find(skipped.launches.front());
  const bool in_graph = first != pending_.end() && first->second.launch.graph_launch != 0;
  leave_unmeasured(skipped.launches, explain(skipped, settings_, in_graph), skipped.bytes);
}

void Importer::on(const wire::Duration& duration) {
  const auto found = pending_.find(duration.launch);
  if (found == pending_.end()) return;
  Pending& pending = found->second;
  pending.measurement.nanoseconds = duration.nanoseconds;
  if (devices_.at(pending.launch.device).configs() > 0) return;
  pending.measurement.why_missing = "no counters were collected";
  settle(duration.launch, {"timed"});
}

void Importer::on(const wire::Notice& notice) {
  if (notice.kind == wire::NoticeKind::unlisted_launches) shared_.log.has_unlisted_launches = true;
  if (notice.kind == wire::NoticeKind::cuda_init_failed) {
    shared_.log.say_at_end(explain(notice, hello_));
  } else if (notice.kind == wire::NoticeKind::gpu_shared && settings_.trace) {
    shared_.log.say({Severity::warning, "gpu_shared",
                     "several processes used the " + notice.detail +
                         ", and its sampled counters include whatever the others ran",
                     "nvidia-smi lists them. Profile with the GPU to yourself if they were at work."});
  } else {
    shared_.log.say(explain(notice, hello_));
  }
}

void Importer::on(const wire::Unsampled& failure) {
  const auto problem = evaluate::access_problem(shared_.planner.catalog(), failure.device);
  if (!problem) throw wire::Malformed("sampling fails without a cause");
  shared_.log.say({Severity::warning, "not_sampled", "kernels are timed without counters: " + problem->cause,
                   problem->way_out});
}

void Importer::on(const Diverged& diverged) {
  if (diverged.launches.empty()) shared_.log.say(explain(diverged));
  leave_unmeasured(diverged.launches, explain(diverged));
}

void Importer::on(const Closed& closed) {
  if (!closed.error.empty() && !gave_up_) give_up(closed.error);
  std::vector<wire::LaunchId> lost;
  std::vector<wire::LaunchId> counted;
  for (const auto& [id, pending] : pending_) (pending.method ? counted : lost).push_back(id);
  for (const wire::LaunchId id : counted) settle_measured(id);
  leave_unmeasured(lost, explain_lost());
  if (events_) events_->close(goodbye_ ? &*goodbye_ : nullptr);
  if (!goodbye_ || process_ == 0) return;
  const auto phases =
      mapped(goodbye_->phases, [](auto& own) { return store::Phase{own.name, own.nanoseconds}; });
  shared_.writer.set_totals(process_, goodbye_->launches_seen, phases);
  shared_.log.count_totals(*goodbye_);
  add_tallies();
}

void Importer::add_tallies() {
  for (const auto& [kernel, device, shape, launches, times, measured] : goodbye_->tallies) {
    if (launches == 0) continue;
    shared_.writer.add_tally({announced(devices_, device, "device").id(), kernel_row(kernel), shape.grid,
                              shape.block, shape.dynamic_shared_bytes, launches, times.count, times.total,
                              times.shortest, times.longest, measured});
  }
}

void Importer::settle_measured(wire::LaunchId id) {
  Pending& pending = pending_.at(id);
  if (devices_.at(pending.launch.device).shows_source()) pending.measurement.source = source_totals(pending);
  const char* method = code_of(pending.method.value_or(wire::Method::window));
  settle(id, {pending.launch.green_sms != 0 ? wire::kInGreenContext : method, pending.passes});
}

source::Totals Importer::source_totals(Pending& pending) {
  if (!settings_.source) return source::absent_totals("the recording lacks it");
  if (wire::is_whole(pending.launch.grid, pending.launch.block))
    return source::absent_totals("only a single kernel has it");
  if (pending.method && is_application_replay(*pending.method)) {
    shared_.log.say({Severity::warning, "source_needs_replay",
                     "application replay cannot collect the section source",
                     "Profile again with --replay-mode kernel --section source."});
    return source::absent_totals("application replay cannot collect it");
  }
  return gatherer_.store(pending.row, std::move(pending.code));
}

void Importer::settle(wire::LaunchId id, const store::Outcome& outcome) {
  const Pending pending = std::move(pending_.extract(id).mapped());
  devices_.at(pending.launch.device).settle(pending.row, pending.launch, pending.measurement, outcome);
  ++shared_.log.settled;
}

void Importer::leave_unmeasured(const std::vector<wire::LaunchId>& launches, const store::Message& why,
                                std::uint64_t bytes) {
  for (const wire::LaunchId id : launches) {
    const auto found = pending_.find(id);
    if (found == pending_.end()) continue;
    Pending& pending = found->second;
    shared_.log.count_unmeasured(why, kernels_.at(pending.launch.kernel).name.short_name, bytes);
    pending.measurement.readings.clear();
    pending.measurement.why_missing = "the launch was not measured (" + why.code + ")";
    settle(id, outcome_of(why));
  }
}

}  // namespace kprof::collect
