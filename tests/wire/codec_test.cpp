#include "common/wire/codec.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <sys/socket.h>

#include <numeric>
#include <thread>
#include <utility>

#include "common/wire/channel.h"

namespace kprof::wire {
namespace {

Bytes encode(const Record& record) {
  Bytes bytes;
  write_frame(record, [&](auto part) { bytes.insert(bytes.end(), part.begin(), part.end()); });
  return bytes;
}

// Hands the bytes over a few at a time, as a socket may.
std::optional<Record> decode(std::span<const std::uint8_t> bytes, std::size_t most = 3) {
  return read_frame([&](std::span<std::uint8_t> into) {
    const std::size_t size = std::min({into.size(), bytes.size(), most});
    std::copy_n(bytes.begin(), size, into.begin());
    bytes = bytes.subspan(size);
    return size;
  });
}

TEST(Codec, RecordsSurviveTheRoundTrip) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& command, const Bytes& image, std::int32_t pid) {
    const Hello hello{.pid = pid, .command = command};
    RC_ASSERT(std::get<Hello>(*decode(encode(hello))).fields() == hello.fields());
    const Plan plan{{{image, {}, 3}, {{}, image, 9}}};
    const Plan back = std::get<Plan>(*decode(encode(plan)));
    RC_ASSERT(back.configs.size() == 2U);
    RC_ASSERT(back.configs[0].fields() == plan.configs[0].fields());
    RC_ASSERT(back.configs[1].fields() == plan.configs[1].fields());
  }));
}

TEST(Codec, LongListsArriveWholeAndWithNoRoomToSpare) {
  for (const std::size_t size : {(256 << 10) - 1, 256 << 10, (2 << 20) + 9, (40 << 20) + 3}) {
    Counters sent{.launches = std::vector<LaunchId>(size / 64), .image = Bytes(size)};
    std::iota(sent.launches.begin(), sent.launches.end(), 0);
    for (std::size_t at = 0; at < size; at += 251) sent.image[at] = 1 + (at % 255);
    const auto received = std::get<Counters>(*decode(encode(sent), 100'003));
    EXPECT_TRUE(received.fields() == std::as_const(sent).fields()) << size;
    EXPECT_EQ(received.image.capacity(), size);
  }
}

TEST(Codec, EveryCutShortFrameIsMalformed) {
  const Bytes whole = encode(Skipped{{1, 2, 3}, SkipReason::gpu_fault, "detail", 7});
  EXPECT_FALSE(decode({}).has_value());
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THROW(decode(std::span(whole).first(size)), Malformed) << size;
  }
}

TEST(Codec, DamageIsRefusedOrYieldsAValidRecord) {
  const Bytes whole = encode(Goodbye{.phases = {{"replay", 1}, {"snapshot", 2}}});
  EXPECT_TRUE(rc::check([&](std::uint8_t value) {
    Bytes damaged = whole;
    damaged[*rc::gen::inRange<std::size_t>(0, whole.size())] = value;
    try {
      const Bytes again = encode(*decode(damaged));
      RC_ASSERT(encode(*decode(again)) == again);
    } catch (const Malformed& error) {
      RC_ASSERT(*error.what() != '\0');
    }
  }));
}

TEST(Codec, OlderAndNewerRecordsAreRead) {
  constexpr std::size_t kSizeOffset = 4;
  Bytes older = encode(Duration{5, 6});
  older.resize(older.size() - 8);
  older[kSizeOffset] -= 8;
  EXPECT_EQ(std::get<Duration>(*decode(older)).fields(), (Duration{5, 0}.fields()));

  Bytes newer = encode(Duration{5, 6});
  newer.resize(newer.size() + 8, 0xff);
  newer[kSizeOffset] += 8;
  EXPECT_EQ(std::get<Duration>(*decode(newer)).fields(), (Duration{5, 6}.fields()));
}

TEST(Channel, CarriesRecordsLargerThanTheSocketsBuffer) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  Counters counters{.launches = {4}, .image = Bytes(20 << 20, 7)};
  counters.image.back() = 9;
  const std::jthread agent([&] {
    Channel channel{UniqueFd(ends[0])};
    channel.send(counters);
    channel.send(Selected{true});
  });
  Channel channel{UniqueFd(ends[1])};
  EXPECT_TRUE(std::get<Counters>(*channel.receive()).image == counters.image);
  EXPECT_TRUE(std::get<Selected>(*channel.receive()).selected);
  EXPECT_FALSE(channel.receive().has_value());
}

}  // namespace
}  // namespace kprof::wire
