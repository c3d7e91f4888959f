// The twins of src/agent/gpu/kernels.cu.

#include <algorithm>
#include <span>
#include <string_view>

#include "agent/memory/gpu_memory.h"
#include "standin/twin.h"

namespace standin {
namespace {

using kprof::agent::Range;
using kprof::agent::Transfer;

void transfer(Core& core, Address jobs, Address hashes) {
  for (std::size_t block = 0; block < core.blocks(); ++block) {
    const auto [from, to, size] = core.load<Transfer>(jobs + (block * sizeof(Transfer)));
    if (size == 0) continue;
    const void* source = core.readable(from, size);
    // What is hashed is what was copied, whatever the host does meanwhile.
    if (to != 0) source = std::memcpy(core.writable(to, size), source, size);
    core.store(hashes + (block * 8), std::hash<std::string_view>{}({static_cast<const char*>(source), size}));
  }
}

void find_pointers(Core& core, Address words, std::uint64_t count, Address table, unsigned size,
                   Address answers) {
  const std::span targets(static_cast<const Range*>(core.readable(table, size * sizeof(Range))), size);
  auto* lowest = static_cast<Address*>(core.writable(answers, size * sizeof(Address)));
  for (const Address word : std::span(static_cast<const Address*>(core.readable(words, count * 8)), count)) {
    if (word < targets.front().begin || word >= targets.back().end) continue;
    const auto target = std::ranges::partition_point(targets, [&](Range range) { return range.end <= word; });
    Address& known = lowest[target - targets.begin()];
    if (target->contains(word)) known = std::min(known, word);
  }
}

void discard(Core& core, Address words, std::uint64_t count) { core.readable(words, count * 16); }

void flush(Core& core, Address words, std::uint64_t count, Address /*never_written*/) {
  discard(core, words, count);
}

void count_cycles(Core& core, std::uint64_t nanoseconds, Address answer) {
  core.store(answer, std::array{nanoseconds, nanoseconds});
}

}  // namespace

STANDIN_TWIN(kprof_transfer, transfer);
STANDIN_TWIN(kprof_find_pointers, find_pointers);
STANDIN_TWIN(kprof_flush, flush);
STANDIN_TWIN(kprof_discard, discard);
STANDIN_TWIN(kprof_clock, count_cycles);

}  // namespace standin
