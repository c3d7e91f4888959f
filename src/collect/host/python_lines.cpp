#include "collect/host/python_lines.h"

#include <algorithm>
#include <climits>

namespace kprof::host {
namespace {

// The forms of an entry since 3.11. Those below the first stay on their line.
enum Form : unsigned { next_lines = 10, no_columns = 13, long_form = 14, no_line = 15 };
constexpr std::uint8_t kEntryMark = 0x80;

int clamped(std::int64_t line) { return static_cast<int>(std::clamp<std::int64_t>(line, 0, INT_MAX)); }

// Six bits to a byte, the lowest first; the lowest of all is the sign.
std::int64_t signed_number(std::span<const std::uint8_t> bytes) {
  std::int64_t number = 0;
  for (std::size_t at = 0; at < std::min<std::size_t>(bytes.size(), 6); ++at) {
    number |= std::int64_t{bytes[at] & 0x3f} << (6 * at);
    if ((bytes[at] & 0x40) == 0) break;
  }
  return number % 2 == 0 ? number / 2 : -(number / 2);
}

}  // namespace

int line_in_310(std::span<const std::uint8_t> table, int first_line, std::int64_t instruction) {
  if (instruction < 0) return clamped(first_line);
  std::int64_t line = first_line;
  std::int64_t end = 0;
  for (std::size_t at = 0; at + 1 < table.size(); at += 2) {
    const auto step = static_cast<std::int8_t>(table[at + 1]);
    if (step != INT8_MIN) line += step;
    end += table[at];
    if (end > 2 * instruction) return step != INT8_MIN ? clamped(line) : 0;
  }
  return 0;
}

int line_since_311(std::span<const std::uint8_t> table, int first_line, std::int64_t instruction) {
  if (instruction < 0) return clamped(first_line);
  std::int64_t line = first_line;
  std::int64_t end = 0;
  for (std::size_t at = 0; at < table.size(); ++at) {
    if ((table[at] & kEntryMark) == 0) continue;
    const unsigned form = table[at] >> 3 & 0xf;
    if (form >= next_lines && form < no_columns) line += form - next_lines;
    if (form == no_columns || form == long_form) line += signed_number(table.subspan(at + 1));
    end += (table[at] & 7) + 1;
    if (end > instruction) return form != no_line ? clamped(line) : 0;
  }
  return 0;
}

}  // namespace kprof::host
