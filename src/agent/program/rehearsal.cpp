#include "agent/program/rehearsal.h"

#include <algorithm>
#include <map>
#include <thread>

#include "common/base/scope_exit.h"

namespace kprof::agent {
namespace {

constexpr const char* kRehearsing = "rehearsing a graph";

bool is_done(const Driver& driver, CUstream stream) {
  const CUresult result = driver.cuStreamQuery(stream);
  if (result != CUDA_ERROR_NOT_READY) driver.check(result, kRehearsing);
  return result == CUDA_SUCCESS;
}

void release_the_rest(const Driver& driver, std::span<const Step> steps, std::size_t stalled,
                      CUstream stalled_on) {
  std::vector<bool> done(steps.size());
  std::fill_n(done.begin(), stalled, true);
  std::map<std::size_t, CUstream> running{{stalled, stalled_on}};
  std::vector<CUstream> created;
  const ScopeExit destroy([&] { std::for_each(created.begin(), created.end(), driver.cuStreamDestroy); });
  while (!running.empty()) {
    std::erase_if(running,
                  [&](const auto& entry) { return bool(done[entry.first] = is_done(driver, entry.second)); });
    for (std::size_t index = stalled + 1; index < steps.size(); ++index) {
      const Step& step = steps[index];
      if (done[index] || running.contains(index)) continue;
      if (!std::ranges::all_of(step.after, [&](std::size_t earlier) { return bool(done[earlier]); }))
        continue;
      CUstream stream = nullptr;
      driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), kRehearsing);
      created.push_back(stream);
      if (step.action) step.action(stream);
      running[index] = stream;
    }
    std::this_thread::yield();
  }
}

}  // namespace

bool rehearse(const Driver& driver, std::span<const Step> steps, CUstream stream,
              std::chrono::milliseconds wait_limit) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (!steps[index].action) continue;
    steps[index].action(stream);
    const auto deadline = std::chrono::steady_clock::now() + wait_limit;
    while (!is_done(driver, stream)) {
      if (std::chrono::steady_clock::now() < deadline) continue;
      release_the_rest(driver, steps, index, stream);
      return false;
    }
  }
  return true;
}

}  // namespace kprof::agent
