#include "collect/app_replay/launch_matcher.h"

#include <algorithm>

#include "common/base/units.h"
#include "common/names/kernel_name.h"

namespace kprof::collect {
namespace {

std::string describe(const Signature& signature) {
  const auto shape = [](const wire::Dim3& size) {
    return std::to_string(size[0]) + "x" + std::to_string(size[1]) + "x" + std::to_string(size[2]);
  };
  return names::name_kernel(signature.kernel).short_name + " (grid " + shape(signature.grid) + ", block " +
         shape(signature.block) + ")";
}

// Thread numbers differ between runs, but threads that are started in the same order keep their order.
std::vector<std::size_t> in_thread_order(const LaunchLog& log, std::vector<std::size_t> positions) {
  std::ranges::sort(positions, {}, [&](std::size_t at) { return std::pair(log.entries()[at].thread, at); });
  return positions;
}

// Where, in that order, one thread's launches end and the next one's begin.
std::vector<std::size_t> thread_boundaries(const LaunchLog& log, const std::vector<std::size_t>& ordered) {
  std::vector<std::size_t> boundaries;
  for (std::size_t index = 1; index < ordered.size(); ++index) {
    if (log.entries()[ordered[index]].thread != log.entries()[ordered[index - 1]].thread) {
      boundaries.push_back(index);
    }
  }
  return boundaries;
}

bool has_one_thread(const LaunchLog& log) {
  const auto& entries = log.entries();
  return std::ranges::all_of(entries,
                             [&](const auto& entry) { return entry.thread == entries.front().thread; });
}

}  // namespace

std::size_t LaunchLog::add(const std::string& kernel, const wire::Launch& launch) {
  auto& [signature, positions] = *by_signature_
                                      .try_emplace({kernel, launch.device, launch.grid, launch.block,
                                                    launch.cluster, launch.dynamic_shared_bytes})
                                      .first;
  positions.push_back(entries_.size());
  entries_.push_back({&signature, launch.thread, launch.stream});
  return positions.back();
}

LaunchMatcher::LaunchMatcher(const LaunchLog& first, const LaunchLog& later) : first_(first), later_(later) {
  for (const auto& [signature, positions] : first.by_signature()) {
    // One thread's launches keep their order. Threads that race usually have a stream each, which tells
    // their launches apart.
    const bool racing = !thread_boundaries(first, positions).empty();
    auto& queues = unpaired_[signature];
    for (const std::size_t position : positions) {
      queues[racing ? first.entries()[position].stream : 0].push_back(position);
    }
  }
}

std::optional<std::size_t> LaunchMatcher::guess(std::size_t position) {
  const LaunchLog::Entry& entry = later_.entries().at(position);
  auto& streams = unpaired_[*entry.signature];
  if (streams.empty()) return std::nullopt;
  auto stream = streams.find(entry.stream);
  if (stream == streams.end()) {
    stream = std::ranges::min_element(streams, {}, [](const auto& queue) { return queue.second.front(); });
  }
  const std::size_t original = stream->second.front();
  stream->second.pop_front();
  if (stream->second.empty()) streams.erase(stream);
  partner_[original] = position;
  return original;
}

LaunchMatcher::Pairing LaunchMatcher::verify(int run) const {
  Pairing pairing;
  const std::string in_run = "run " + std::to_string(run) + " launched ";
  for (const auto& [signature, positions] : first_.by_signature()) {
    const auto found = later_.by_signature().find(signature);
    const std::vector<std::size_t> ours = in_thread_order(first_, positions);
    const std::vector<std::size_t> theirs = in_thread_order(
        later_, found != later_.by_signature().end() ? found->second : std::vector<std::size_t>());
    const bool same_count = ours.size() == theirs.size();
    const bool same_threads =
        same_count && thread_boundaries(first_, ours) == thread_boundaries(later_, theirs);
    std::string why;
    for (std::size_t index = 0; index < ours.size(); ++index) {
      const auto partner = partner_.find(ours[index]);
      if (same_threads && partner != partner_.end() && partner->second == theirs[index]) continue;
      if (why.empty()) {
        why = in_run + describe(signature) +
              (same_count ? " from its threads in another order than run 1"
                          : " " + format_count(theirs.size(), "time", "times") + ", and run 1 " +
                                format_count(ours.size(), "time", "times"));
      }
      pairing.rejected[ours[index]] = why;
    }
  }
  // The launches of several threads interleave differently in every run.
  if (!pairing.rejected.empty() || first_.entries().size() != later_.entries().size() ||
      has_one_thread(first_)) {
    pairing.difference = first_difference(run);
  }
  return pairing;
}

std::string LaunchMatcher::first_difference(int run) const {
  const auto& ours = first_.entries();
  const auto& theirs = later_.entries();
  const auto [our, their] = std::ranges::mismatch(
      ours, theirs, [](const auto& one, const auto& other) { return *one.signature == *other.signature; });
  if (our == ours.end() && their == theirs.end()) return "";
  return "run " + std::to_string(run) + " first differs from run 1 after " +
         format_count(our - ours.begin(), "selected launch", "selected launches") + ": it launched " +
         (their != theirs.end() ? describe(*their->signature) : "nothing more") + " where run 1 launched " +
         (our != ours.end() ? describe(*our->signature) : "nothing more");
}

}  // namespace kprof::collect
