#pragma once

#include <map>
#include <set>

#include "agent/memory/reach.h"
#include "agent/replay/window.h"

namespace kprof::agent {

// Which kernels use memory outside the GPU: by their pointers, and by what they were seen to do. A pointer to
// pinned memory is only a suspicion: many are stale, and cuDNN passes one to a flag that only a failure sets.
class HostUsers {
 public:
  // Throws Refusal for a banned kernel.
  HostUse use_of(const Work& work, const Reach& reach) const {
    const std::uint32_t kernel = work.kernel;
    if (const auto ban = banned_.find(kernel); ban != banned_.end()) throw Refusal(ban->second);
    if (work.uses_host_memory || reach.has_managed || confirmed_.contains(kernel)) return HostUse::known;
    if (reach.host_shared.empty()) return HostUse::unseen;
    if (work.flags_differences) return HostUse::acquitted;
    const auto is_acquitted = [&](Range range) { return acquitted_.contains({kernel, range}); };
    return std::ranges::all_of(reach.host_shared, is_acquitted) ? HostUse::acquitted : HostUse::suspected;
  }

  void confirm(std::uint32_t kernel) { confirmed_.insert(kernel); }
  // It had pointers to these, and left them alone.
  void acquit(std::uint32_t kernel, std::span<const Range> pinned) {
    for (const Range& range : pinned) acquitted_.insert({kernel, range});
  }
  const Refusal& ban(std::uint32_t kernel, const Refusal& why) {
    return banned_.try_emplace(kernel, why).first->second;
  }

 private:
  std::set<std::uint32_t> confirmed_;
  std::set<std::pair<std::uint32_t, Range>> acquitted_;
  std::map<std::uint32_t, Refusal> banned_;
};

}  // namespace kprof::agent
