// The agent's dealings with the process around it, none of which need a GPU.

#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sys/mman.h>

#include <fstream>
#include <future>
#include <latch>
#include <thread>

#include "agent/host/process.h"
#include "agent/host/threads.h"
#include "agent/intercept/call_table.h"
#include "agent/memory/address_space.h"
#include "common/cuda/counter_lock.h"
#include "common/cuda/find_cupti.h"

namespace kprof::agent {
namespace {

using namespace std::chrono_literals;

wire::Bytes test_cubin() {
  std::ifstream file(KPROF_BUILD_DIR "/tests/agent/symbols.cubin", std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

TEST(Cubin, TellsWhatEachKernelUses) {
  const CubinSymbols symbols = read_cubin(test_cubin());
  EXPECT_EQ(symbols.kernels.size(), 3U);
  EXPECT_EQ(symbols.kernels.at("plain"), KernelTraits{});
  EXPECT_EQ(symbols.kernels.at("prints_indirectly"), KernelTraits{.prints = true});
  EXPECT_EQ(symbols.kernels.at("allocates"), KernelTraits{.uses_heap = true});
  std::map<std::string, bool> constant;
  for (const auto& variable : symbols.variables) constant[variable.name] = variable.constant;
  EXPECT_EQ(constant, (decltype(constant){
                          {"counter", false}, {"initialised", false}, {"managed", false}, {"table", true}}));
}

TEST(Cubin, DamageIsRefusedOrReadWithinBounds) {
  const wire::Bytes whole = test_cubin();
  EXPECT_FALSE(launches_from_device(whole));
  EXPECT_FALSE(launches_from_device(std::span(whole).first(whole.size() / 2)));
  EXPECT_THROW(read_cubin(std::span(whole).first(whole.size() / 2)), Fault);
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<std::uint16_t, std::uint8_t>>& changes) {
    wire::Bytes damaged = whole;
    for (const auto& [at, value] : changes) damaged[at * 7919U % damaged.size()] = value;
    try {
      for (const auto& variable : read_cubin(damaged).variables)
        RC_ASSERT(variable.name.size() < damaged.size());
    } catch (const Fault& refusal) {
      RC_ASSERT(*refusal.what() != '\0');
    }
  }));
}

TEST(CallTable, EveryHandlerIsForAFunctionThatCuptiReports) {
  const Cupti cupti(load_cupti());
  std::set<std::string_view> reported;
  for (CUpti_CallbackId id = 1; id < CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
    const char* name = nullptr;
    if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS)
      reported.insert(name);
  }
  const CallTable table(true);
  const std::set<std::string_view> later{"cuMulticastBindAddr_v2", "cuMulticastBindMem_v2"};
  for (const auto& [name, handler] : table.handlers())
    EXPECT_TRUE(reported.contains(name) || later.contains(name) || name.ends_with('*')) << name;
  for (const std::string_view name : reported) {
    const bool writes = name.find("Memcpy") < 6 || name.find("Memset") < 6 || name.find("Launch") < 8;
    EXPECT_TRUE(!writes || table.treatment_of(name).kind == Treatment::Kind::handle) << name;
  }
}

TEST(CallTable, KnowsStreamSuffixesAndDoubtsTheUnknown) {
  const CallTable table;
  EXPECT_TRUE(table.treatment_of("cuMemcpyHtoD_v2_ptds").per_thread);
  EXPECT_FALSE(table.treatment_of("cuLaunchKernel").per_thread);
  EXPECT_EQ(table.treatment_of("cuStreamSynchronize_ptsz").kind, Treatment::Kind::hold);
  EXPECT_EQ(table.treatment_of("cuDeviceGetAttribute").kind, Treatment::Kind::ignore);
  EXPECT_EQ(table.treatment_of("cuSomethingNew").kind, Treatment::Kind::handle);
}

TEST(CallTable, FollowsOrDoubtsGraphCallsOfLaterToolkits) {
  const CallTable table;
  const auto only_closes_windows = [&](const char* name) {
    const Treatment treatment = table.treatment_of(name);
    EXPECT_EQ(treatment.kind, Treatment::Kind::handle) << name;
    const auto* plain = treatment.handler.target<After (*)(const Call&)>();
    return plain != nullptr && *plain == close_windows;
  };
  for (const char* name :
       {"cuStreamBeginCapture_v2_ptsz", "cuStreamBeginCaptureToCig", "cuStreamEndCaptureToCig",
        "cuStreamBeginRecaptureToGraph", "cuGraphLaunchWithArguments", "cuGraphExecNodeSetParams_v2"}) {
    EXPECT_FALSE(only_closes_windows(name)) << name;
  }
  for (const char* name : {"cuGraphCreateWithArguments", "cuGraphSomethingNew"})
    EXPECT_TRUE(only_closes_windows(name)) << name;
  for (const char* name :
       {"cuGraphAddKernelNode_v2", "cuGraphKernelNodeSetParams_v2", "cuGraphExecGetFlags", "cuGraphDestroy",
        "cuGraphExecEventRecordNodeSetEvent", "cuGraphNodeFindInClone"}) {
    EXPECT_EQ(table.treatment_of(name).kind, Treatment::Kind::ignore) << name;
  }
}

TEST(Selector, SkipAndCountApplyToMatchingLaunchesWhileOn) {
  int questions = 0;
  Selector selector({.profile_from_start = false, .launch_skip = 1, .launch_count = 2},
                    [&](const wire::Kernel& kernel) {
                      ++questions;
                      return kernel.mangled_name == "a";
                    });
  EXPECT_FALSE(selector.next({std::string("a")}).launch);
  selector.start();
  std::vector<int> ids;
  for (const std::string name : {"a", "b", "a", "b", "a", "a"})
    ids.push_back(static_cast<int>(selector.next({name}).launch.value_or(-1)));
  EXPECT_THAT(ids, testing::ElementsAre(-1, -1, 0, -1, 1, -1));
  EXPECT_EQ(questions, 2);
  EXPECT_TRUE(selector.is_exhausted());
  EXPECT_EQ(selector.totals().launches_seen, 7U);
  EXPECT_EQ(selector.totals().launches_matched, 4U);
}

TEST(Selector, PerLaunchConfigCountsEachKernelAndShapeApart) {
  Selector selector({.launch_skip = 1, .launch_count = 1, .per_launch_config = true, .devices = {0}},
                    [](const wire::Kernel& kernel) { return kernel.mangled_name != "other"; });
  std::vector<int> ids;
  for (const auto& [name, grid] : std::vector<std::pair<std::string, std::uint32_t>>{
           {"a", 1}, {"a", 2}, {"a", 1}, {"b", 1}, {"a", 1}, {"a", 2}, {"other", 1}, {"a", 1}}) {
    const Selector::Choice choice = selector.next({name, 0, {{grid, 1, 1}}});
    EXPECT_EQ(choice.tally.has_value(), name != "other");
    ids.push_back(static_cast<int>(choice.launch.value_or(-1)));
  }
  EXPECT_THAT(ids, testing::ElementsAre(-1, -1, 0, -1, -1, 1, -1, -1));
  EXPECT_FALSE(selector.next({std::string("a"), 1}).tally);
  EXPECT_FALSE(selector.is_exhausted());
  EXPECT_EQ(selector.totals().tallies.size(), 3U);
  const auto always = [](std::size_t /*tally*/) { return true; };
  const std::string name = "a";
  EXPECT_EQ(selector.next({.name = name, .shape = {{1, 1, 1}}, .is_new_kind = always}).launch, 2U);
}

TEST(AddressSpace, CountsEachAllocationOrGroupBehindSomeAddressesOnce) {
  AddressSpace space;
  space.add({.range = {1000, 1100}});
  space.add({.range = {2000, 2020}, .group = 1900});
  space.add({.range = {2040, 2043}, .group = 1900});
  space.add({.range = {3000, 7000}});
  EXPECT_EQ(space.bytes_around(std::array<Address, 5>{1000, 1050, 2041, 2042, 9000}), 123U);
}

TEST(Gate, ALentGatePassesOnAfterTheLimit) {
  Gate gate(20ms);
  gate.lock();
  gate.lend();
  EXPECT_TRUE(gate.reclaim());
  gate.lend();
  std::thread([&] { const std::lock_guard locked(gate); }).join();
  EXPECT_FALSE(gate.reclaim());
  EXPECT_FALSE(gate.try_lock());
  gate.unlock();
}

TEST(Gate, HoldsOtherCallsWhileLocked) {
  Gate gate(1ms);
  gate.lock();
  auto other = std::async(std::launch::async, [&] { gate.pass(); });
  EXPECT_EQ(other.wait_for(50ms), std::future_status::timeout);
  gate.unlock();
  other.get();
}

bool parks_soon(ParkedThreads& threads) {
  for (int attempt = 0; attempt < 200; ++attempt) {
    if (!threads.wait_until_parked(std::chrono::milliseconds(20))) return true;
  }
  return false;
}

TEST(ParkedThreads, OnlyAWaitWithNoTimeoutCounts) {
  if (read_proc_file("/proc/self/syscall").empty())
    GTEST_SKIP() << "this kernel does not show threads' system calls";
  ParkedThreads threads([](pid_t) { return false; });
  std::promise<void> first;
  std::promise<void> second;
  std::latch in_timed_wait(1);
  std::jthread sleeper([&] {
    first.get_future().wait();
    in_timed_wait.count_down();
    second.get_future().wait_for(1h);
  });
  EXPECT_TRUE(parks_soon(threads));
  EXPECT_FALSE(threads.stirred());
  first.set_value();
  in_timed_wait.wait();
  EXPECT_TRUE(threads.stirred());
  EXPECT_TRUE(threads.wait_until_parked(std::chrono::milliseconds(20)));
  second.set_value();
}

TEST(HostMapping, TellsSharedFromPrivateMemory) {
  const auto map = [](int protection, int flags) {
    return reinterpret_cast<std::uint64_t>(mmap(nullptr, 4096, protection, flags | MAP_ANONYMOUS, -1, 0));
  };
  EXPECT_TRUE(host_mapping_at(map(PROT_WRITE, MAP_SHARED)).shared);
  EXPECT_FALSE(host_mapping_at(map(PROT_WRITE, MAP_PRIVATE)).shared);
  EXPECT_TRUE(host_mapping_at(map(PROT_WRITE, MAP_PRIVATE)).writable);
  EXPECT_FALSE(host_mapping_at(map(PROT_READ, MAP_PRIVATE)).writable);
  EXPECT_TRUE(is_mapped(map(PROT_READ, MAP_PRIVATE) + 5));
  EXPECT_FALSE(is_mapped(4096));
}

TEST(CounterLock, IsHeldByOneAtATime) {
  const std::string gpu = "test-" + std::to_string(getpid());
  {
    const CounterLock first(gpu);
    EXPECT_TRUE(first.held());
    EXPECT_FALSE(first.is_wanted());
    EXPECT_FALSE(CounterLock(gpu, 5ms).held());
    EXPECT_TRUE(first.is_wanted());
  }
  EXPECT_TRUE(CounterLock(gpu, 5ms).held());
}

}  // namespace
}  // namespace kprof::agent
