// The twins of kernels.cu, loaded.cu and plain.cu.

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "standin/programs/kernels.h"
#include "standin/twin.h"

namespace standin {
namespace {

void finish(Core& core, unsigned count, Address log) {
  core.count_instructions(count);
  const std::uint32_t entry =
      std::atomic_ref(*static_cast<std::uint32_t*>(core.writable(log, 4)))++ % kLogEntries;
  core.store(log + 4 + (8 * entry), std::array{core.blocks(), count});
}

void finish(Core& core, unsigned count) { finish(core, count, core.variable("kernel_log")); }

void loaded(Core& core, Job job, Address log) { finish(core, mix_samples(core, job, 0), log); }

void mix(Core& core, Job job) {
  const auto own = [&](const char* name) {
    return core.load<std::uint32_t>(core.variable(name) + (4 * kSamples * job.lane));
  };
  finish(core, mix_samples(core, job, own("constants") + own("variables")));
}

void say(Core& core, Job job) {
  mix(core, job);
  core.print("said\n");
}

void set(Core& core, Job job) { finish(core, set_samples(core, job)); }

std::uint64_t nanoseconds() {
  std::this_thread::sleep_for(std::chrono::microseconds(100));
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

void linger(Core& core, Job /*job*/) { finish(core, let_time_pass(nanoseconds)); }
void await(Core& core, Job job) { finish(core, await_flag(core, job, nanoseconds)); }

void delay(Core& core, Job job) { finish(core, await_flag(core, job, nanoseconds, kLongestDelay)); }
void check(Core& core, Job job) { finish(core, flag_difference(core, job)); }

void count_one(Core& core, Address word) {
  core.count_instructions(7);
  core.store(word, core.load<std::uint32_t>(word) + 1);
}

}  // namespace

STANDIN_TWIN(count_one, count_one);
STANDIN_TWIN(mix, mix);
STANDIN_TWIN(stir, mix);
STANDIN_TWIN(say, say);
STANDIN_TWIN(set, set);
STANDIN_TWIN(linger, linger);
STANDIN_TWIN(await, await);
STANDIN_TWIN(loaded, loaded);
// NOLINTBEGIN(bugprone-reserved-identifier): the names are mangled
STANDIN_TWIN(_ZN15stream_executor3gpu11DelayKernelE3Job, delay);
STANDIN_TWIN(_ZN15stream_executor3gpu26RedzoneAllocatorKernelImplE3Job, check);
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace standin
