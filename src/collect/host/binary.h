#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/host/mapped_elf.h"

struct Dwarf_CFI_s;

namespace kprof::host {

// How to find a function's caller from one of its instructions.
struct UnwindRule {
  bool is_outermost = false;
  bool from_frame_pointer = false;  // else from the stack pointer
  std::int64_t to_callers_stack = 0;
  // Both from there. Absent if the register still holds it.
  std::optional<std::int64_t> return_address;
  std::optional<std::int64_t> frame_pointer;
  // GCC's frames with aligned vectors: the caller's stack pointer is kept at `to_callers_stack`, and the
  // caller's frame pointer where this one points.
  bool is_realigned = false;
};

// A program or library, opened when it is first needed. One that is unreadable answers nothing. Addresses are
// those that it was linked with. All but `path` and `stamp` is for one thread.
class Binary {
 public:
  Binary(std::string file, FileStamp as_mapped);
  Binary(Binary&&) = delete;
  ~Binary();

  std::optional<std::uint64_t> address_of_offset(std::uint64_t offset);
  std::optional<std::uint64_t> address_of_export(std::string_view symbol);
  const std::optional<UnwindRule>& rule_at(std::uint64_t address);

  const std::string path;
  const FileStamp stamp;

 private:
  ::Elf* elf();
  std::optional<UnwindRule> read_rule(std::uint64_t address);

  std::optional<MappedElf> file_;
  std::vector<Elf64_Phdr> code_;
  Dwarf_CFI_s* rules_ = nullptr;
  std::unordered_map<std::uint64_t, std::optional<UnwindRule>> known_;
};

}  // namespace kprof::host
