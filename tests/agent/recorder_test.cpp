#include <gmock/gmock.h>

#include "agent/fake_program.h"

namespace kprof::agent {
namespace {

using testing::ElementsAre;
using wire::SkipReason;

TEST(Recorder, UploadsDownloadsAndUnselectedLaunchesDoNotCloseAWindow) {
  FakeProgram program(4);
  const Range data = program.allocate(256);
  for (int step = 0; step < 6; ++step) {
    program.upload(data.begin, step);
    program.update(data);
    program.recorder.before_download();
    program.launch({.updates = {data}, .selected = false});
  }
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(4, 2));
}

TEST(Recorder, ANewAllocationCostsNoLookAtTheOthers) {
  FakeProgram program(64);
  program.update(program.allocate(1 << 16));
  const std::uint64_t at_first = program.gpu.bytes_hashed;
  for (int step = 0; step < 20; ++step) program.update(program.allocate(64));
  EXPECT_LT(program.gpu.bytes_hashed - at_first, 1U << 16);
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(21));
}

TEST(Recorder, ADownloadCostsNoLookAtIdleMemoryInAnyPass) {
  constexpr std::uint64_t kIdle = 1 << 16;
  const auto hashed = [](std::uint64_t spare, int steps) {
    FakeProgram program(64);
    program.gpu.spare = spare;
    program.gpu.passes = 9;
    program.allocate(kIdle);
    const Range data = program.allocate(64);
    for (int step = 0; step < steps; ++step) {
      program.update(data);
      program.recorder.before_download();
    }
    program.finish();
    EXPECT_TRUE(program.skipped.empty());
    return program.gpu.bytes_hashed;
  };
  // Where it is all saved, the real run looks once for each.
  EXPECT_LT(hashed(1 << 30, 22) - hashed(1 << 30, 2), 21 * kIdle);
  EXPECT_LT(hashed(kIdle, 22) - hashed(kIdle, 2), kIdle);
}

TEST(Recorder, AHiddenWriteToWhatALaterLaunchReachesIsFoundAtTheNextDownload) {
  FakeProgram program;
  program.gpu.spare = 4096;
  program.allocate(1 << 14);
  const Range data = program.allocate(64);
  const Range other = program.allocate(64);
  program.launch({.updates = {data}, .pointers = {other.begin}});
  program.update(data);
  program.recorder.before_download();
  program.update(data);
  program.finish();
  EXPECT_EQ(program.skipped.at(0).reason, SkipReason::wrote_outside_snapshot);
  EXPECT_THAT(program.window_sizes, ElementsAre(1));
}

TEST(Recorder, UnselectedLaunchesCostNoSnapshot) {
  FakeProgram program;
  const Range data = program.allocate(256);
  for (int step = 0; step < 200; ++step) program.launch({.updates = {data}, .selected = false});
  EXPECT_EQ(program.gpu.bytes_copied, 0U);
}

TEST(Recorder, OnlyChangedBlocksAreCopiedAfterTheFirstWindow) {
  FakeProgram program(1);
  const Range data = program.allocate(64 * 100);
  program.update(Range::at(data.begin, 8));
  program.gpu.bytes_copied = 0;
  program.update(Range::at(data.begin, 8));
  // The real end state is saved, and each of two passes rewinds. The last pass ends as the real run did.
  EXPECT_EQ(program.gpu.bytes_copied, 3 * 64U);
}

TEST(Recorder, AKernelThatWaitsForALaterOneIsListedAndTheEarlierOnesAreMeasured) {
  FakeProgram program;
  const Range data = program.allocate(64);
  program.update(data);
  const auto waiter = program.launch({.updates = {data}, .pointers = {data.begin}, .waits = true});
  const auto releaser = program.launch({.updates = {data}, .pointers = {data.begin}, .stream = 2});
  program.release_waiting();
  program.update(data);
  program.finish();
  EXPECT_EQ(program.skipped.size(), 2U);
  EXPECT_EQ(program.skipped.at(waiter).reason, SkipReason::still_running);
  EXPECT_EQ(program.skipped.at(releaser).reason, SkipReason::gpu_busy);
}

TEST(Recorder, AKernelThatKeepsWaitingIsNoLongerWaitedFor) {
  FakeProgram program;
  const Range data = program.allocate(64);
  for (int step = 0; step < 50; ++step) {
    program.launch({.updates = {data}, .pointers = {data.begin}, .waits = true});
    program.upload(data.begin, 1, 2);
    program.release_waiting();
  }
  program.finish();
  EXPECT_EQ(program.gpu.long_waits, 2);
}

TEST(Recorder, HostMemoryIsRewoundOnlyWhileOtherThreadsAreParked) {
  FakeProgram program;
  const Range mapped = program.allocate(64, Kind::pinned);
  const Range holder = program.allocate(8);
  const Range data = program.allocate(64);
  program.upload(holder.begin, mapped.begin);
  const FakeKernel indirect{.updates = {mapped}, .pointers = {holder.begin}};
  program.launch(indirect);
  EXPECT_THAT(program.window_sizes, ElementsAre(1)) << "it must be measured before its call returns";

  program.gpu.threads_parked = false;
  program.gpu.unwritable.push_back(mapped);
  program.update(data);
  program.update(data);
  program.recorder.close();
  EXPECT_THAT(program.window_sizes, ElementsAre(1, 2));

  program.gpu.unwritable.clear();
  const auto refused = program.launch(indirect);
  program.finish();
  EXPECT_EQ(program.skipped.at(refused).reason, SkipReason::host_thread_active);
}

TEST(Recorder, AWriteThatOnlyAReplayMakesToHostMemoryIsUndone) {
  for (const Kind kind : {Kind::pinned, Kind::managed}) {
    FakeProgram program;
    program.launch({.scribbles = program.allocate(64, kind)});
    program.finish();
    EXPECT_THAT(program.window_sizes, ElementsAre(1));
  }
}

TEST(Recorder, AThreadThatWakesBesideRewoundMemoryIsOwnedUpTo) {
  FakeProgram program;
  program.gpu.fails = [&] {
    if (program.gpu.ranges > 0) program.gpu.threads_parked = false;
    return false;
  };
  program.update(program.allocate(64, Kind::pinned));
  program.finish();
  EXPECT_EQ(program.skipped.at(0).reason, SkipReason::host_thread_active);
  EXPECT_THAT(program.notices, ElementsAre(wire::NoticeKind::host_memory_changed));
}

TEST(Recorder, OpaqueMemoryIsNeverRead) {
  FakeProgram program;
  program.space.add({.range = Range::at(4096, 64), .kind = Kind::foreign, .opaque = true});
  program.update(program.allocate(64));
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(1));
}

TEST(Recorder, OnlyLaunchesThatReachForeignMemoryAreRefused) {
  FakeProgram program;
  const Range foreign = program.allocate(64, Kind::foreign);
  const Range outer = program.allocate(8);
  const Range inner = program.allocate(8);
  const Range data = program.allocate(64);
  program.upload(outer.begin, inner.begin);
  program.upload(inner.begin, foreign.begin + 8);
  const auto refused = program.launch({.updates = {foreign}, .pointers = {outer.begin}});
  program.update(data);
  program.finish();
  EXPECT_EQ(program.skipped.size(), 1U);
  EXPECT_EQ(program.skipped.at(refused).reason, SkipReason::shared_with_others);
}

TEST(Recorder, ASmallWriteToAHugeAllocationIsMeasuredInLittleRoom) {
  FakeProgram program;
  const Range huge = program.allocate(1 << 16);
  program.gpu.spare = 4096;
  for (int step = 0; step < 4; ++step) program.update(Range::at(huge.begin + 1024 * step, 128));
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(4));
}

TEST(Recorder, AWriteOutsideTheSavedPartIsNotReplayedAndWidensTheNextWindow) {
  FakeProgram program(1);
  const Range huge = program.allocate(1 << 16);
  program.gpu.spare = 4096;
  const FakeKernel far_write{.updates = {Range::at(huge.begin + 8192, 128)}, .pointers = {huge.begin}};
  program.launch(far_write);
  program.launch(far_write);
  program.finish();
  EXPECT_EQ(program.skipped.size(), 1U);
  EXPECT_EQ(program.skipped.at(0).reason, SkipReason::wrote_outside_snapshot);
  EXPECT_EQ(program.skipped.at(0).bytes, 128U);
}

TEST(Recorder, AWindowInAHugeAllocationOutlastsTransfersButNoOtherKernel) {
  FakeProgram program;
  const Range huge = program.allocate(1 << 16);
  program.gpu.spare = 4096;
  const FakeKernel reader{.updates = {Range::at(huge.begin, 8)}, .reads = {huge}, .pointers = {huge.begin}};
  for (int step = 1; step <= 3; ++step) {
    program.launch(reader);
    program.recorder.before_download();
    program.upload(huge.begin + 8192 * step, step);
  }
  program.launch({.updates = {Range::at(huge.end - 8, 8)}, .selected = false});
  program.launch(reader);
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(3, 1));
}

TEST(Recorder, NorIsAKernelHeldBehindAHostFunctionThatWaits) {
  for (const Address offset : {0, 8192}) {
    FakeProgram program;
    const Range huge = program.allocate(1 << 16);
    program.gpu.spare = 4096;
    program.launch({.reads = {huge}, .pointers = {huge.begin}});
    program.recorder.before_unrecorded(1, Range());
    program.gpu.running.insert(99);
    program.launch({.updates = {Range::at(huge.begin + offset, 8)}, .selected = false});
    program.release_waiting();
    program.finish();
    EXPECT_EQ(program.gpu.long_waits, 0);
    EXPECT_EQ(program.skipped.size(), offset == 0 ? 0U : 1U);
  }
}

TEST(Recorder, AWriteOutsideTheSavedPartAlsoCostsEarlierLaunchesThatMayHaveReadIt) {
  FakeProgram program;
  const Range huge = program.allocate(1 << 16);
  program.gpu.spare = 4096;
  program.launch({.reads = {huge}, .pointers = {huge.begin}});
  program.recorder.before_download();
  program.launch({.updates = {Range::at(huge.begin + 8192, 8)}, .pointers = {huge.begin}});
  program.recorder.before_download();
  program.launch({.reads = {huge}, .pointers = {huge.begin}});
  program.finish();
  EXPECT_EQ(program.skipped.size(), 2U);
  EXPECT_EQ(program.skipped.at(0).reason, SkipReason::wrote_outside_snapshot);
}

TEST(Recorder, NewPinnedMemoryAndItsFillingCostNoLookAtDeviceMemory) {
  FakeProgram program(64);
  const Range data = program.allocate(1 << 16);
  program.allocate(8, Kind::pinned);
  program.update(Range::at(data.begin, 8));
  const std::uint64_t at_first = program.gpu.bytes_hashed;
  for (int step = 0; step < 20; ++step) {
    program.fill_pinned(program.allocate(8, Kind::pinned).begin, step);
    program.update(Range::at(data.begin, 8));
  }
  EXPECT_LT(program.gpu.bytes_hashed - at_first, 1U << 16);
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(21));
}

TEST(Recorder, AReplayThatWritesUnsavedMemoryIsOwnedUpTo) {
  FakeProgram program;
  const Range huge = program.allocate(1 << 16);
  program.gpu.spare = 4096;
  program.launch({.pointers = {huge.begin}, .scribbles = Range::at(huge.begin + 8192, 8)});
  program.recorder.close();
  EXPECT_EQ(program.bytes_changed, 64U);
}

TEST(Recorder, RunningOutOfRoomNamesTheBytesNeeded) {
  FakeProgram program(8, 128);
  const Range mapped = program.allocate(1024, Kind::pinned);
  program.gpu.spare = 0;
  program.update(mapped);
  program.finish();
  EXPECT_EQ(program.skipped.at(0).reason, SkipReason::snapshot_too_large);
  EXPECT_EQ(program.skipped.at(0).bytes, 2048U);
}

TEST(Recorder, GivesAllItsMemoryBack) {
  FakeProgram program;
  const std::uint64_t spare = program.gpu.spare;
  program.update(program.allocate(1024));
  EXPECT_LT(program.gpu.spare, spare);
  EXPECT_TRUE(program.recorder.release_memory());
  EXPECT_EQ(program.gpu.spare, spare);
  EXPECT_THAT(program.window_sizes, ElementsAre(1));
}

TEST(Recorder, AFaultLosesOnlyTheOpenWindow) {
  FakeProgram program(2);
  const Range data = program.allocate(64);
  for (int step = 0; step < 3; ++step) program.update(data);
  program.gpu.faulted = true;
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(2));
  EXPECT_EQ(program.skipped.at(2).reason, SkipReason::gpu_fault);
}

std::vector<FakeKernel> chain_on(Range data, std::size_t nodes) {
  return {nodes, {.updates = {data}, .pointers = {data.begin}}};
}

TEST(Recorder, EachBatchOfALargeGraphStartsWhereTheLastEnded) {
  FakeProgram program(20);
  program.launch_graph(chain_on(program.allocate(256), 90));
  program.finish();
  EXPECT_THAT(program.window_sizes, ElementsAre(20, 20, 20, 20, 10));
  EXPECT_EQ(program.kernels_replayed, 90 * program.gpu.passes);
}

TEST(Recorder, ALargeGraphNeedsRoomForFourStatesAtMost) {
  FakeProgram program(1);
  program.gpu.spare = 4 * 256;
  program.launch_graph(chain_on(program.allocate(256), 30));
  program.finish();
  EXPECT_EQ(program.kernels_replayed, 30 * program.gpu.passes);
}

TEST(Recorder, ALargeGraphStartsOverWhereItsProgressCannotBeSaved) {
  for (const Kind kind : {Kind::device, Kind::pinned}) {
    FakeProgram program(2);
    if (kind == Kind::device) program.gpu.spare = 2 * 256;
    program.launch_graph(chain_on(program.allocate(256, kind), 5));
    program.finish();
    EXPECT_THAT(program.window_sizes, ElementsAre(2, 2, 1));
    EXPECT_EQ(program.kernels_replayed, (2 + 4 + 5) * program.gpu.passes);
  }
}

TEST(Recorder, AGraphThatStallsInRehearsalIsListed) {
  FakeProgram program;
  program.update(program.allocate(64));
  ASSERT_TRUE(program.recorder.before({.operations = {{[] { FAIL() << "replayed"; }, program.launches++}},
                                       .isolated = true,
                                       .rehearse = [] { return false; }}));
  program.recorder.after(2);
  program.finish();
  EXPECT_EQ(program.skipped.size(), 1U);
  EXPECT_EQ(program.skipped.at(1).reason, SkipReason::still_running);
}

}  // namespace
}  // namespace kprof::agent
