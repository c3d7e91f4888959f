#include "common/wire/codec.h"

#include <algorithm>
#include <bit>
#include <type_traits>
#include <utility>

#include "common/base/huge_pages.h"

namespace kprof::wire {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept Scalar =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Dim3> || requires { T::kFixedLayout; };
template <class T>
concept Struct = requires(T value) { value.fields(); };
template <class T>
concept Sequence = requires(T value) { value.resize(0); };

constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
constexpr std::size_t kPartBytes = std::size_t{256} << 10;
constexpr std::size_t kGrowth = 8;

constexpr auto last_of(CounterAccess /*type*/) { return CounterAccess::failed; }
constexpr auto last_of(Method /*type*/) { return Method::application_range; }
constexpr auto last_of(SkipReason /*type*/) { return SkipReason::xla_autotuner; }
constexpr auto last_of(Unit /*type*/) { return Unit::range; }
constexpr auto last_of(CounterApi /*type*/) { return CounterApi::range; }
constexpr auto last_of(Instrument /*type*/) { return Instrument::patches; }
constexpr auto last_of(NoticeKind /*type*/) { return NoticeKind::memory_withheld; }
constexpr auto last_of(TurnStyle /*type*/) { return TurnStyle::pushed; }

template <class T>
std::uint64_t encoded_size(const T& value) {
  if constexpr (Scalar<T>) {
    return sizeof value;
  } else if constexpr (Struct<T>) {
    return std::apply([](const auto&... field) { return (8 + ... + encoded_size(field)); }, value.fields());
  } else if constexpr (Scalar<typename T::value_type>) {
    return 8 + value.size() * sizeof(typename T::value_type);
  } else {
    std::uint64_t size = 8;
    for (const auto& element : value) size += encoded_size(element);
    return size;
  }
}

class Writer {
 public:
  explicit Writer(const Sink& sink) : sink_(sink) {}

  template <class T>
  void put(const T& value) {
    if constexpr (Scalar<T>) {
      put_bytes(&value, sizeof value);
    } else if constexpr (Struct<T>) {
      put<std::uint64_t>(encoded_size(value) - 8);
      std::apply([&](const auto&... field) { (put(field), ...); }, value.fields());
    } else if constexpr (Scalar<typename T::value_type>) {
      put<std::uint64_t>(value.size());
      put_bytes(value.data(), value.size() * sizeof(typename T::value_type));
    } else {
      put<std::uint64_t>(value.size());
      for (const auto& element : value) put(element);
    }
  }

  void flush() {
    if (!buffer_.empty()) sink_(buffer_);
    buffer_.clear();
  }

 private:
  void put_bytes(const void* data, std::size_t size) {
    const std::span bytes(static_cast<const std::uint8_t*>(data), size);
    if (size < kBufferBytes) {
      buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
      return;
    }
    flush();
    sink_(bytes);
  }

  const Sink& sink_;
  Bytes buffer_;
};

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source) {}

  template <class T>
  void get(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = next<std::uint8_t>() != 0;
    } else if constexpr (Scalar<T>) {
      get_bytes(&value, sizeof value);
      if constexpr (std::is_enum_v<T>) {
        if (value > last_of(value)) throw Malformed("a record holds a value unknown to this version");
      }
    } else if constexpr (Struct<T>) {
      get_struct(value);
    } else {
      get_sequence(value);
    }
  }

  void get_bytes(void* data, std::size_t size) {
    claim(size);
    for (std::span rest(static_cast<std::uint8_t*>(data), size); !rest.empty();) {
      const std::size_t got = source_(rest);
      if (got == 0) throw Malformed("the stream ends in the middle of a record");
      rest = rest.subspan(got);
    }
  }

 private:
  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  void claim(std::uint64_t size) {
    if (size > left_) throw Malformed("a field is larger than its record, or a record larger than 8 GiB");
    left_ -= size;
  }

  template <Struct T>
  void get_struct(T& value) {
    const auto size = next<std::uint64_t>();
    claim(size);
    const std::uint64_t after = std::exchange(left_, size);
    std::apply([&](auto&... field) { ((left_ > 0 ? get(field) : void()), ...); }, value.fields());
    for (std::array<std::uint8_t, 256> unknown{}; left_ > 0;) {
      get_bytes(unknown.data(), std::min<std::uint64_t>(left_, unknown.size()));
    }
    left_ = after;
  }

  template <Sequence T>
  void get_sequence(T& value) {
    using Element = typename T::value_type;
    const auto count = next<std::uint64_t>();
    if (count > left_) throw Malformed("a list is longer than its record");
    value.clear();
    if constexpr (Scalar<Element>) {
      get_scalars(value, count);
    } else {
      while (value.size() < count) get(value.emplace_back());
    }
  }

  // Room grows eightfold and ends at `count`, so little is copied and a false count takes little. It is
  // filled a part at a time, so that the sender need not wait while it is cleared.
  template <Sequence T>
  void get_scalars(T& value, std::size_t count) {
    constexpr std::size_t kElementBytes = sizeof(typename T::value_type);
    while (value.size() < count) {
      const std::size_t have = value.size();
      if (have == value.capacity()) {
        std::size_t room = count;
        while (room / kGrowth > std::max(have, kPartBytes / kElementBytes)) room /= kGrowth;
        reserve_huge(value, room);
      }
      value.resize(std::min({count, value.capacity(), have + (kPartBytes / kElementBytes)}));
      get_bytes(value.data() + have, (value.size() - have) * kElementBytes);
    }
  }

  const Source& source_;
  std::uint64_t left_ = kMaxFrameBytes;
};

template <std::size_t Index = 0>
Record empty_record(std::uint32_t type) {
  if constexpr (Index < std::variant_size_v<Record>) {
    return type == Index ? Record(std::in_place_index<Index>) : empty_record<Index + 1>(type);
  } else {
    throw Malformed("record type " + std::to_string(type) + " is unknown to this version");
  }
}

}  // namespace

void write_frame(const Record& record, const Sink& sink) {
  Writer writer(sink);
  writer.put(static_cast<std::uint32_t>(record.index()));
  std::visit([&](const auto& value) { writer.put(value); }, record);
  writer.flush();
}

std::optional<Record> read_frame(const Source& source) {
  std::array<std::uint8_t, 4> type{};
  const std::size_t got = source(type);
  if (got == 0) return std::nullopt;
  Reader reader(source);
  reader.get_bytes(type.data() + got, type.size() - got);
  Record record = empty_record(std::bit_cast<std::uint32_t>(type));
  std::visit([&](auto& value) { reader.get(value); }, record);
  return record;
}

}  // namespace kprof::wire
