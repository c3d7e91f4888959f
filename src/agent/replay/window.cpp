#include "agent/replay/window.h"

#include "common/base/error.h"

namespace kprof::agent {

std::vector<wire::LaunchId> launches_of(std::span<const Work> works) {
  std::vector<wire::LaunchId> launches;
  for (const Work& work : works) {
    for (const Operation& operation : work.operations) {
      if (operation.launch) launches.push_back(*operation.launch);
    }
  }
  return launches;
}

std::vector<wire::LaunchId> launches_of(const Window& window) {
  std::vector<wire::LaunchId> launches;
  for (const Segment& segment : window) {
    const auto more = launches_of(segment.works);
    launches.insert(launches.end(), more.begin(), more.end());
  }
  return launches;
}

void report_skipped(const RecordSink& report, std::vector<wire::LaunchId> launches, const Refusal& why) {
  if (!launches.empty()) report(wire::Skipped{std::move(launches), why.reason, why.detail, why.bytes});
}

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const OutOfRoom& shortage) {
    return {wire::SkipReason::snapshot_too_large, "", shortage.bytes_needed};
  } catch (const Fault& fault) {
    return {wire::SkipReason::pass_failed, fault.what()};
  }
}

}  // namespace kprof::agent
