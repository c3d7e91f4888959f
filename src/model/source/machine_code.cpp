#include "model/source/machine_code.h"

#include <array>
#include <cstring>

namespace kprof::source {
namespace {

constexpr int kHopper = 90;
constexpr std::uint64_t kScoreboardCount = 6;
constexpr std::uint64_t kAlwaysTrue = 7;

// The low nine bits name the operation, and the next three the form of its operands.
constexpr std::uint64_t kWaitForScoreboard = 0x11a;
constexpr std::uint64_t kRelativeCall = 0x144;
constexpr std::uint64_t kBranch = 0x147;
constexpr std::uint64_t kExit = 0x14d;
constexpr std::uint64_t kReturn = 0x150;
constexpr std::uint64_t kPlainForm = 4;
constexpr std::uint64_t kLastGlobalLoad = 0x181;

struct KindRange {
  std::uint64_t first;
  std::uint64_t last;
  Kind kind;
};
constexpr std::array kKinds = {
    KindRange{0x028, 0x02b, Kind::fp64},           // DMUL, DADD, DSETP, DFMA
    KindRange{0x143, 0x144, Kind::call},           // CALL
    KindRange{0x160, 0x170, Kind::texture},        // TEX, TLD4, TLD, TMML, TXD, TXQ
    KindRange{0x180, 0x181, Kind::global},         // LD, LDG
    KindRange{0x183, 0x183, Kind::local},          // LDL
    KindRange{0x184, 0x184, Kind::shared},         // LDS
    KindRange{0x185, 0x186, Kind::global},         // ST, STG
    KindRange{0x187, 0x187, Kind::local},          // STL
    KindRange{0x188, 0x188, Kind::shared},         // STS
    KindRange{0x18a, 0x18b, Kind::atomic},         // ATOM
    KindRange{0x18c, 0x18d, Kind::shared_atomic},  // ATOMS
    KindRange{0x18e, 0x18e, Kind::atomic},         // RED
    KindRange{0x194, 0x1a0, Kind::texture},        // SUATOM, SULD, SUST, SURED
    KindRange{0x1a2, 0x1a3, Kind::atomic},         // ATOM and ATOMG of floats
    KindRange{0x1a6, 0x1a6, Kind::atomic},         // RED of floats
    KindRange{0x1a8, 0x1a9, Kind::atomic},         // ATOMG
    KindRange{0x1ae, 0x1ae, Kind::async_copy},     // LDGSTS
    KindRange{0x1af, 0x1af, Kind::async_commit},   // LDGDEPBAR
};

class Word {
 public:
  explicit Word(const std::uint8_t* bytes) { std::memcpy(&bits_, bytes, kInstructionBytes); }

  std::uint64_t field(int first, int count) const {
    return static_cast<std::uint64_t>(bits_ >> first) & ((std::uint64_t{1} << count) - 1);
  }
  std::int64_t signed_field(int first, int count) const {
    return static_cast<std::int64_t>(field(first, count) << (64 - count)) >> (64 - count);
  }
  Scoreboards scoreboard(int first) const {
    return field(first, 3) < kScoreboardCount ? 1U << field(first, 3) : 0;
  }

 private:
  __uint128_t bits_ = 0;
};

// In instructions, from the one after the jump.
std::int64_t jump_distance(const Word& word, int architecture) {
  std::int64_t words = word.signed_field(34, 48);
  if (architecture >= kHopper) words = (words * 256) + static_cast<std::int64_t>(word.field(16, 8));
  return words / 4;
}

bool is_unconditional(const Word& word) {
  return word.field(9, 3) == kPlainForm && word.field(12, 4) == kAlwaysTrue &&
         word.field(87, 4) == kAlwaysTrue && word.field(32, 2) == 0;
}

}  // namespace

const char* name_of(Kind kind) {
  return std::array{"",        "global",     "local",        "shared", "atomic", "shared_atomic",
                    "texture", "async_copy", "async_commit", "fp64",   "call"}
      .at(static_cast<std::size_t>(kind));
}

std::vector<Operation> decode(std::span<const std::uint8_t> code, int architecture) {
  std::vector<Operation> operations(code.size() / kInstructionBytes);
  for (std::size_t index = 0; index < operations.size(); ++index) {
    const Word word(&code[index * kInstructionBytes]);
    const std::uint64_t opcode = word.field(0, 9);
    Operation& operation = operations[index];
    for (const KindRange& range : kKinds) {
      if (opcode >= range.first && opcode <= range.last) operation.kind = range.kind;
    }
    operation.loads_global =
        operation.kind == Kind::async_copy || (operation.kind == Kind::global && opcode <= kLastGlobalLoad);
    operation.holds_for_result = word.scoreboard(110);
    operation.holds_for_operands = word.scoreboard(113);
    operation.awaits = operation.drains = word.field(116, 6);
    if (opcode == kWaitForScoreboard) {
      // It may leave a number of the holders under way.
      operation.awaits |= word.scoreboard(44);
      if (word.field(38, 6) == 0) operation.drains |= word.scoreboard(44);
    }
    if (opcode == kBranch || opcode == kExit || opcode == kReturn)
      operation.falls_through = !is_unconditional(word);
    if (opcode == kBranch || opcode == kRelativeCall) {
      const std::size_t target = index + 1 + jump_distance(word, architecture);
      if (target < operations.size()) operation.target = target;
    }
  }
  return operations;
}

}  // namespace kprof::source
