#include "collect/host/binary.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <array>
#include <utility>

namespace kprof::host {
namespace {

// DWARF's numbers.
#ifdef __x86_64__
constexpr unsigned kFramePointer = 6;
constexpr unsigned kStackPointer = 7;
#else
constexpr unsigned kFramePointer = 29;
constexpr unsigned kStackPointer = 31;
#endif

struct Saved {
  enum { elsewhere, undefined, in_place, on_stack } where = elsewhere;
  std::optional<std::int64_t> offset;
};

Saved where_is(Dwarf_Frame* frame, int number) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, number, room.data(), &steps, &count) != 0) return {};
  if (count == 0) return {steps == nullptr ? Saved::in_place : Saved::undefined};
  if (count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst) return {};
  return {Saved::on_stack, static_cast<std::int64_t>(steps[1].number)};
}

}  // namespace

Binary::Binary(std::string file, FileStamp as_mapped) : path(std::move(file)), stamp(as_mapped) {}

Binary::~Binary() { dwarf_cfi_end(rules_); }

Elf* Binary::elf() {
  if (file_) return file_->intact();
  Elf* opened = file_.emplace(path, stamp).intact();
  if (opened != nullptr) rules_ = dwarf_getcfi_elf(opened);
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(opened, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) code_.push_back(segment);
  }
  return opened;
}

std::optional<std::uint64_t> Binary::address_of_offset(std::uint64_t offset) {
  if (!file_) elf();
  for (const Elf64_Phdr& segment : code_) {
    // A mapping starts at a page, which may be before its segment.
    if (offset < segment.p_offset + segment.p_filesz) return offset - segment.p_offset + segment.p_vaddr;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Binary::address_of_export(std::string_view symbol) {
  Elf* file = elf();
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym entry;
    for (int index = 0; gelf_getsym(symbols, index, &entry) != nullptr; ++index) {
      const char* name = elf_strptr(file, header.sh_link, entry.st_name);
      if (name != nullptr && name == symbol && entry.st_shndx != SHN_UNDEF) return entry.st_value;
    }
  }
  return std::nullopt;
}

const std::optional<UnwindRule>& Binary::rule_at(std::uint64_t address) {
  const auto [entry, added] = known_.try_emplace(address);
  if (added) entry->second = read_rule(address);
  return entry->second;
}

std::optional<UnwindRule> Binary::read_rule(std::uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (elf() == nullptr || dwarf_cfi_addrframe(rules_, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  const Saved caller = where_is(frame, dwarf_frame_info(frame, nullptr, nullptr, nullptr));
  if (caller.where == Saved::undefined) return UnwindRule{.is_outermost = true};
  Dwarf_Op* base = nullptr;
  std::size_t count = 0;
  if (caller.where == Saved::elsewhere || dwarf_frame_cfa(frame, &base, &count) != 0) return std::nullopt;
  if (count == 2 && base[0].atom == DW_OP_breg0 + kFramePointer && base[1].atom == DW_OP_deref)
    return UnwindRule{false,         true,         static_cast<std::int64_t>(base->number),
                      caller.offset, std::nullopt, true};
  const Saved frame_pointer = where_is(frame, kFramePointer);
  if (frame_pointer.where == Saved::elsewhere || count != 1 || base->atom != DW_OP_bregx ||
      (base->number != kFramePointer && base->number != kStackPointer)) {
    return std::nullopt;
  }
  return UnwindRule{false, base->number == kFramePointer, static_cast<std::int64_t>(base->number2),
                    caller.offset, frame_pointer.offset};
}

}  // namespace kprof::host
