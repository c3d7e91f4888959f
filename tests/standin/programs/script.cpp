// Runs the steps on its command line through the driver API, on a GPU or on the stand-in. Prints a checksum
// for each lane, and the grid and count of every kernel that ran.

#include <cudaProfiler.h>
#include <linux/aio_abi.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <deque>
#include <sstream>

#include "standin/programs/lane.h"

namespace {

// The steps that concern the whole process.
bool act(const Step& step) {
  const std::map<std::string, std::function<void()>> actions{
      {"start", [] { CHECK(cuProfilerStart()); }},
      {"stop", [] { CHECK(cuProfilerStop()); }},
      {"push", [&] { nvtxRangePushA(step.at(1).c_str()); }},
      {"pop", [] { nvtxRangePop(); }},
      {"reload", [] { CHECK(cuModuleUnload(load_module("script"))); }},
      {"aio",
       [] {
         aio_context_t context = 0;
         if (syscall(SYS_io_setup, 1, &context) != 0) std::exit(77);
       }},
      {"fork",
       [] {
         const pid_t child = fork();
         if (child == 0) std::exit(0);
         waitpid(child, nullptr, 0);
       }},
      {"release",
       [] {
         CHECK(cuDevicePrimaryCtxRelease(0));
         std::exit(0);
       }},
      {"exit", [&] { std::exit(std::stoi(step.at(1))); }},
      {"_exit", [&] { _exit(std::stoi(step.at(1))); }},
      {"signal", [&] { std::raise(std::stoi(step.at(1))); }}};
  if (actions.contains(step.at(0))) actions.at(step[0])();
  return actions.contains(step[0]);
}

void print_log(CUmodule module) {
  CUdeviceptr log = 0;
  CHECK(cuModuleGetGlobal(&log, nullptr, module, "kernel_log"));
  std::uint32_t count = 0;
  CHECK(cuMemcpy(reinterpret_cast<CUdeviceptr>(&count), log, sizeof count));
  std::vector<std::array<std::uint32_t, 2>> entries(std::min(count, kLogEntries));
  if (count > 0) CHECK(cuMemcpy(reinterpret_cast<CUdeviceptr>(entries.data()), log + 4, 8 * entries.size()));
  std::ranges::sort(entries);
  for (const auto [grid, instructions] : entries) std::printf("ran %u %u\n", grid, instructions);
}

}  // namespace

int main(int count, char** words) {
  std::vector<std::vector<Step>> scripts(1);
  for (const std::string& word : Step(words + 1, words + count)) {
    if (word == "lane") {
      scripts.emplace_back();
      continue;
    }
    Step& step = scripts.back().emplace_back();
    std::istringstream parts(word);
    for (std::string part; std::getline(parts, part, ':');) step.push_back(part);
  }

  CUcontext context = nullptr;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxPushCurrent(context));
  CUmodule module = load_module("script");
  std::deque<Lane> lanes;
  for (unsigned number = 0; number < scripts.size(); ++number) lanes.emplace_back(number, module);
  std::vector<std::uint32_t> sums(lanes.size());
  const auto run = [&](std::size_t number) {
    CHECK(cuCtxPushCurrent(context));
    for (const Step& step : scripts[number]) {
      if (!act(step)) lanes[number].take(step);
    }
    sums[number] = lanes[number].finish();
  };
  std::vector<std::thread> threads;
  for (std::size_t number = 1; number < lanes.size(); ++number) threads.emplace_back(run, number);
  run(0);
  for (std::thread& thread : threads) thread.join();
  for (const std::uint32_t sum : sums) std::printf("sum %08x\n", sum);
  print_log(module);
}
