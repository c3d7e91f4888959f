#include "collect/host/code_map.h"

#include <cstring>

namespace kprof::host {
namespace {

constexpr std::size_t kMostFrames = 256;
// Arm signs a return address in the bits above these.
constexpr std::uint64_t kAddressBits = (std::uint64_t{1} << 48) - 1;

}  // namespace

void CodeMap::map(std::uint64_t start, const Mapping& mapping) {
  auto old = mappings_.lower_bound(start);
  if (old != mappings_.begin() && std::prev(old)->second.end > start) --old;
  while (old != mappings_.end() && old->first < mapping.end) {
    const auto [from, earlier] = *old;
    old = mappings_.erase(old);
    if (from < start) mappings_[from] = {start, earlier.offset, earlier.binary};
    if (earlier.end > mapping.end)
      mappings_[mapping.end] = {earlier.end, earlier.offset + (mapping.end - from), earlier.binary};
  }
  mappings_[start] = mapping;
}

NativeStack CodeMap::unwind(Registers registers, std::span<const std::uint8_t> stack) const {
  const std::uint64_t bottom = registers.stack;
  const auto word_at = [&](std::uint64_t address) -> std::optional<std::uint64_t> {
    std::uint64_t word = 0;
    if (address - bottom > stack.size() || stack.size() - (address - bottom) < sizeof word)
      return std::nullopt;
    std::memcpy(&word, &stack[address - bottom], sizeof word);
    return word;
  };
  NativeStack found;
  while (found.frames.size() < kMostFrames) {
    // The address after a call may already belong to the next function.
    const std::uint64_t place = registers.instruction - (found.frames.empty() ? 0 : 1);
    const auto after = mappings_.upper_bound(place);
    if (after == mappings_.begin() || std::prev(after)->second.end <= place) break;
    const auto& [start, mapping] = *std::prev(after);
    const auto linked =
        mapping.binary != nullptr ? mapping.binary->address_of_offset(mapping.offset) : std::nullopt;
    found.frames.push_back({mapping.binary, linked.value_or(0) + (place - start)});
    if (!linked) break;
    const std::optional<UnwindRule>& rule = mapping.binary->rule_at(found.frames.back().address);
    if (!rule) break;
    found.is_whole = rule->is_outermost;
    const auto base = rule->from_frame_pointer ? registers.frame : registers.stack;
    if (found.is_whole || !base) break;
    std::uint64_t callers = *base + rule->to_callers_stack;
    if (rule->is_realigned) {
      callers = word_at(callers).value_or(0);
      registers.frame = word_at(*base);
    }
    const auto caller = rule->return_address ? word_at(callers + *rule->return_address) : registers.link;
    if (!caller || callers < registers.stack) break;
    // The tables go on naming a slot after its register has been popped.
    if (rule->frame_pointer && callers + *rule->frame_pointer >= registers.stack)
      registers.frame = word_at(callers + *rule->frame_pointer);
    registers = {*caller & kAddressBits, callers, registers.frame};
  }
  return found;
}

}  // namespace kprof::host
