#pragma once

#include <unordered_map>

#include "agent/memory/reach.h"
#include "agent/replay/window.h"

namespace kprof::agent {

// Which kernels use memory outside the GPU: by their pointers, and by what they were seen to do.
class HostUsers {
 public:
  // Throws Refusal for a banned kernel.
  HostUse use_of(std::uint32_t kernel, const Reach& reach) const {
    if (const auto ban = banned_.find(kernel); ban != banned_.end()) throw Refusal(ban->second);
    const auto seen = uses_.find(kernel);
    if (!reach.host_shared_is_doubtful || (seen != uses_.end() && seen->second)) return HostUse::known;
    return reach.host_shared.empty() || seen != uses_.end() ? HostUse::unseen : HostUse::suspected;
  }

  void confirm(std::uint32_t kernel) { uses_[kernel] = true; }
  // Its stored pointers to pinned memory are stale.
  void acquit(std::uint32_t kernel) { uses_.try_emplace(kernel, false); }
  void ban(std::uint32_t kernel, const Refusal& why) { banned_.try_emplace(kernel, why); }

 private:
  std::unordered_map<std::uint32_t, bool> uses_;
  std::unordered_map<std::uint32_t, Refusal> banned_;
};

}  // namespace kprof::agent
