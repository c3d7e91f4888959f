#pragma once

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace kprof {

// The sections of a cubin, whose bytes must outlive it. Every function throws Fault on finding it damaged.
class Elf {
 public:
  explicit Elf(std::span<const std::uint8_t> image) : image_(image) {
    const auto header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front();
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) fail();
    // With very many sections, the first one holds the numbers that the header cannot.
    const auto first = table<Elf64_Shdr>(header.e_shoff, sizeof(Elf64_Shdr)).front();
    const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
    if (count > image.size()) fail();
    sections_ = table<Elf64_Shdr>(header.e_shoff, count * sizeof(Elf64_Shdr));
    names_ = header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link;
  }

  const Elf64_Shdr& section(std::size_t index) const {
    if (index >= sections_.size()) fail();
    return sections_[index];
  }
  const Elf64_Shdr* find(std::string_view name) const {
    for (const Elf64_Shdr& candidate : sections_) {
      if (name_of(candidate) == name) return &candidate;
    }
    return nullptr;
  }
  std::string_view name_of(const Elf64_Shdr& header) const { return text(names_, header.sh_name); }
  std::string_view text(std::size_t string_section, std::size_t offset) const {
    const auto strings = contents(section(string_section));
    if (offset >= strings.size()) fail();
    const auto* start = reinterpret_cast<const char*>(&strings[offset]);
    return {start, strnlen(start, strings.size() - offset)};
  }
  std::span<const std::uint8_t> contents(const Elf64_Shdr& header) const {
    return bytes(header.sh_offset, header.sh_size);
  }
  template <class Entry>
  std::vector<Entry> entries(const Elf64_Shdr& header) const {
    return table<Entry>(header.sh_offset, header.sh_size);
  }

 private:
  [[noreturn]] static void fail() { throw Fault("a module is not a cubin that kprof can read"); }

  std::span<const std::uint8_t> bytes(std::uint64_t offset, std::uint64_t size) const {
    if (offset > image_.size() || size > image_.size() - offset) fail();
    return image_.subspan(offset, size);
  }
  template <class Entry>
  std::vector<Entry> table(std::uint64_t offset, std::uint64_t size) const {
    const auto source = bytes(offset, size);
    std::vector<Entry> copy(size / sizeof(Entry));
    std::copy_n(source.begin(), copy.size() * sizeof(Entry), reinterpret_cast<std::uint8_t*>(copy.data()));
    return copy;
  }

  std::span<const std::uint8_t> image_;
  std::vector<Elf64_Shdr> sections_;
  std::size_t names_ = 0;
};

}  // namespace kprof
