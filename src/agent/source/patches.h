#pragma once

#include "agent/source/instrument.h"

namespace kprof::agent {

// SASS metrics, in one pass. Use it after the sampler: until PC sampling has been enabled, CUPTI 13.0 counts
// only the first launch of a process.
std::unique_ptr<Passes> make_patches(const Bench& bench, std::span<wire::CodeCounts> counts);

// CUPTI keeps a device's patches in the context that first used them. If they outlive it, the next patched
// kernel faults, and so does CUPTI's exit handler.
void release_patches(const Bench& bench);

}  // namespace kprof::agent
