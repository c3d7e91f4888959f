#include "collect/capture/changes.h"

#include <algorithm>
#include <cstring>

namespace kprof::capture {
namespace {

constexpr std::uint64_t kGapBytes = 256;

void note_change(std::uint64_t begin, std::uint64_t end, Changes& find_changes) {
  ++find_changes.changed;
  auto& spans = find_changes.spans;
  if (spans.empty() || (begin - spans.back().second >= kGapBytes && spans.size() < Changes::kMostSpans)) {
    spans.emplace_back(begin, end);
  }
  spans.back().second = end;
}

bool is_close(long double expected, long double actual, Tolerance tolerance) {
  if (tolerance.relative == 0 && tolerance.absolute == 0) return false;
  if (!std::isfinite(expected) || !std::isfinite(actual)) return std::isnan(expected) && std::isnan(actual);
  return std::abs(actual - expected) <= tolerance.absolute + (tolerance.relative * std::abs(expected));
}

}  // namespace

void ValueRange::add(long double value) {
  if (std::isnan(value)) {
    ++nans;
  } else if (std::isinf(value)) {
    ++infinities;
  } else {
    min = std::min(min, value);
    max = std::max(max, value);
  }
}

Changes find_changes(const store::CaptureFile& file, const wire::Buffer& buffer, const ElementType& type) {
  Changes found;
  file.read(buffer, [&](std::uint64_t address, Bytes before, Bytes after) {
    for (std::size_t at = 0; at < before.size(); at += type.size) {
      const std::size_t size = std::min(type.size, before.size() - at);
      const bool changed = before.data() != after.data() && std::memcmp(&before[at], &after[at], size) != 0;
      const std::uint64_t offset = address - buffer.address + at;
      if (changed) note_change(offset, offset + size, found);
      if (size < type.size) break;
      const long double old = type.read(&before[at]);
      const long double now = changed ? type.read(&after[at]) : old;
      found.before.add(old);
      found.after.add(now);
      if (changed) found.written.add(now);
    }
  });
  return found;
}

void Mismatch::compare(std::uint64_t offset, Bytes expected_bytes, Bytes actual_bytes,
                       const ElementType& type, Tolerance tolerance) {
  if (std::ranges::equal(expected_bytes, actual_bytes)) return;
  for (std::size_t at = 0; at < expected_bytes.size(); at += type.size) {
    const std::size_t size = std::min(type.size, expected_bytes.size() - at);
    if (std::memcmp(&expected_bytes[at], &actual_bytes[at], size) == 0) continue;
    const long double wanted = size == type.size ? type.read(&expected_bytes[at]) : NAN;
    const long double got = size == type.size ? type.read(&actual_bytes[at]) : NAN;
    if (size == type.size && type.is_real && is_close(wanted, got, tolerance)) {
      ++tolerated;
    } else if (count++ == 0) {
      first_offset = offset + at;
      expected = wanted;
      actual = got;
    }
  }
}

}  // namespace kprof::capture
