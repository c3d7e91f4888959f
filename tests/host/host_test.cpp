#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "collect/host/namer.h"
#include "collect/host/python_lines.h"
#include "collect/host/tracker.h"

namespace kprof::host {
namespace {

using Bytes = std::vector<std::uint8_t>;

TEST(Names, LoseTheirArgumentsAndKeepTheirOperators) {
  EXPECT_EQ(without_arguments("void at::native::add<float, std::pair<int, int> >(at::Tensor const&)"),
            "at::native::add<>");
  EXPECT_EQ(without_arguments("(anonymous namespace)::step(void (*)(int))"), "step");
  EXPECT_EQ(without_arguments("Less::operator()(int, int) const"), "Less::operator() const");
  EXPECT_EQ(without_arguments("std::ostream::operator<<(int)"), "std::ostream::operator<<");
  EXPECT_EQ(without_arguments("Box<int>::operator->()"), "Box<>::operator->");
  EXPECT_EQ(without_arguments("_Z" + std::string(1000, 'x')).size(), 64);
}

TEST(MappedElf, HoldsNoDescriptorAndIsNeverReadOnceOverwritten) {
  namespace fs = std::filesystem;
  const auto descriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  const std::string path = testing::TempDir() + "mapped_elf_" + std::to_string(getpid());
  fs::copy_file("/bin/sh", path);
  const FileStamp first = stamp_of(path);
  const auto before = descriptors();
  const MappedElf overwritten(path, first);
  EXPECT_NE(overwritten.intact(), nullptr);
  EXPECT_EQ(descriptors(), before);
  fs::resize_file(path, fs::file_size(path) + 1);
  EXPECT_EQ(overwritten.intact(), nullptr);
  EXPECT_EQ(MappedElf(path, first).intact(), nullptr);
  const MappedElf deleted(path, std::nullopt);
  fs::remove(path);
  EXPECT_NE(deleted.intact(), nullptr);
}

RC_GTEST_PROP(Names, NeverGrow, (const std::string& before, const std::string& after)) {
  const std::string name = before + "operator" + after;
  RC_ASSERT(without_arguments(name).size() <= name.size());
}

RC_GTEST_PROP(PythonLines, AnyBytesGiveALineOrNone, (const Bytes& table, int first, int instruction)) {
  RC_ASSERT(line_in_310(table, first, instruction) >= 0);
  RC_ASSERT(line_since_311(table, first, instruction) >= 0);
}

RC_GTEST_PROP(PythonLines, FollowTheirSteps, ()) {
  const auto steps = *rc::gen::container<std::vector<int>>(rc::gen::inRange(-127, 128));
  Bytes old_table;
  Bytes new_table;
  for (const int step : steps) {
    old_table.insert(old_table.end(), {4, static_cast<std::uint8_t>(step)});
    const int number = 2 * std::abs(step) + (step < 0 ? 1 : 0);
    new_table.insert(new_table.end(), {0x80 | 13 << 3 | 1, static_cast<std::uint8_t>(0x40 | number % 64),
                                       static_cast<std::uint8_t>(number / 64)});
  }
  constexpr int kFirst = 100'000;
  int line = kFirst;
  for (std::int64_t instruction = 0; instruction < 2 * std::ssize(steps); ++instruction) {
    if (instruction % 2 == 0) line += steps[instruction / 2];
    RC_ASSERT(line_in_310(old_table, kFirst, instruction) == line);
    RC_ASSERT(line_since_311(new_table, kFirst, instruction) == line);
  }
}

RC_GTEST_PROP(Unwinding, EndsOnAnyStack, (std::uint16_t place, const std::vector<std::uint16_t>& words)) {
  static Binary binary("/proc/self/exe", stamp_of("/proc/self/exe"));
  CodeMap code;
  code.map(0, {1 << 20, 0, &binary});
  const std::vector<std::uint64_t> stack(words.begin(), words.end());
  const NativeStack found =
      code.unwind({place * 16U, 0, words.empty() ? 0 : words.front()},
                  {reinterpret_cast<const std::uint8_t*>(stack.data()), 8 * stack.size()});
  RC_ASSERT(!found.frames.empty());
  RC_ASSERT(found.frames.size() <= 256U);
}

RC_GTEST_PROP(CodeMap, HasTheLatestMappingOfEachAddress, ()) {
  static std::array<Binary, 2> binaries{Binary("first", {}), Binary("second", {})};
  CodeMap code;
  std::array<const Binary*, 32> expected{};
  for (int count = *rc::gen::inRange(0, 8); count > 0; --count) {
    const int start = *rc::gen::inRange(0, 31);
    const int end = *rc::gen::inRange(start + 1, 32);
    Binary& binary = binaries.at(count % 2);
    code.map(start, {static_cast<std::uint64_t>(end), 0, &binary});
    std::fill(expected.begin() + start, expected.begin() + end, &binary);
  }
  for (std::uint64_t address = 0; address < expected.size(); ++address) {
    const NativeStack found = code.unwind({address}, {});
    RC_ASSERT((found.frames.empty() ? nullptr : found.frames.front().binary) == expected.at(address));
  }
}

// As after the kernel has dropped any of them.
RC_GTEST_PROP(Tracker, TilesEachThreadsLifeWhateverTheRecords, ()) {
  Tracker tracker(1000, 1000);
  std::uint64_t time = 1;
  for (int count = *rc::gen::inRange(0, 200); count > 0; --count) {
    PerfRecord record{static_cast<PerfRecord::Kind>(*rc::gen::inRange(0, PerfRecord::mapped + 1)),
                      time += *rc::gen::inRange(0, 9), *rc::gen::inRange(1, 4), *rc::gen::inRange(1, 6)};
    record.parent_pid = *rc::gen::inRange(1, 4);
    record.name = "/lib/a.so";
    record.length = 1;
    tracker.add(record);
  }
  tracker.finish(time);
  std::map<wire::HostThreadId, std::pair<std::uint64_t, std::uint64_t>> lives;
  for (const wire::HostThread& thread : tracker.batch.events.threads)
    lives[thread.id] = {thread.start, thread.end != 0 ? thread.end : time};
  for (const wire::ThreadSpan& span : tracker.batch.events.spans)
    RC_ASSERT(std::exchange(lives.at(span.thread).first, span.end) == span.start);
  for (const auto& [id, life] : lives) RC_ASSERT(life.first == life.second);
}

}  // namespace
}  // namespace kprof::host
