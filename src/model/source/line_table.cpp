// DWARF libraries do not serve here: every function of a cubin starts at address 0, so rows can be told apart
// only by the relocation of their sequence, which those libraries apply or ignore but do not report.

#include "model/source/line_table.h"

namespace kprof::source {
namespace {

enum Opcode : std::uint8_t {
  extended = 0,
  copy = 1,
  advance_address = 2,
  advance_line = 3,
  set_file = 4,
  add_constant_address = 8,
  add_fixed_address = 9,
};
enum ExtendedOpcode : std::uint8_t { end_sequence = 1, set_address = 2, nvidia_inlined_call = 0x90 };

[[noreturn]] void fail() { throw Fault("its line table is damaged, or newer than DWARF 4"); }

class Cursor {
 public:
  Cursor(std::span<const std::uint8_t> bytes, std::size_t position) : bytes_(bytes), position_(position) {}

  bool at_end() const { return position_ == bytes_.size(); }
  std::size_t position() const { return position_; }

  // Splits off the next `count` bytes.
  Cursor take(std::uint64_t count) {
    if (count > bytes_.size() - position_) fail();
    position_ += count;
    return {bytes_.first(position_), position_ - count};
  }
  template <class Number>
  Number fixed() {
    Number number{};
    std::memcpy(&number, &bytes_[take(sizeof number).position_], sizeof number);
    return number;
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }
  std::uint64_t leb128(bool is_signed = false) {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      number |= (part & 0x7f) << shift;
      if ((part & 0x80) != 0) continue;
      return is_signed && (part & 0x40) != 0 ? number | (~std::uint64_t{0x7f} << shift) : number;
    }
    fail();
  }
  std::string text() {
    std::string result;
    for (std::uint8_t c = byte(); c != 0; c = byte()) result += static_cast<char>(c);
    return result;
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::size_t position_;
};

struct Address {
  std::size_t section = 0;
  std::uint64_t offset = 0;
};
// What to add to the number at each position of .debug_line.
using Relocations = std::map<std::uint64_t, Address>;

Relocations read_relocations(const Elf& elf) {
  std::vector<Elf64_Rela> entries;
  if (const Elf64_Shdr* section = elf.find(".rela.debug_line")) entries = elf.entries<Elf64_Rela>(*section);
  if (const Elf64_Shdr* section = elf.find(".rel.debug_line")) {
    for (const Elf64_Rel& entry : elf.entries<Elf64_Rel>(*section))
      entries.push_back({entry.r_offset, entry.r_info, 0});
  }
  const Elf64_Shdr* table = elf.find(".symtab");
  if (table == nullptr) fail();
  const auto symbols = elf.entries<Elf64_Sym>(*table);
  Relocations relocations;
  for (const Elf64_Rela& entry : entries) {
    if (ELF64_R_SYM(entry.r_info) >= symbols.size()) fail();
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
    relocations[entry.r_offset] = {symbol.st_shndx, symbol.st_value + entry.r_addend};
  }
  return relocations;
}

bool is_library_header(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  const bool installed =
      path.starts_with("/usr/") || has("/targets/") || has("-packages/") || has("/toolkit/");
  return (installed && has("/include/")) || has("/triton/language/") || has("__nv_nvrtc_builtin");
}

// The rows of one compilation unit.
class Unit {
 public:
  Unit(Cursor& program, const Relocations& relocations, LineTable& table)
      : relocations_(relocations), table_(table), first_file_(table.files.size()) {
    const auto version = program.fixed<std::uint16_t>();
    if (version < 2 || version > 4) fail();
    Cursor header = program.take(program.fixed<std::uint32_t>());
    address_unit_ = header.byte();
    header.take(version == 4 ? 2 : 1);
    line_base_ = header.fixed<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): DWARF's is signed
    line_range_ = header.byte();
    const std::uint8_t first_special = header.byte();
    if (line_range_ == 0) fail();
    while (operand_counts_.size() < first_special) operand_counts_.push_back(header.byte());
    read_files(header);
  }

  void step(Cursor& program) {
    const std::uint8_t opcode = program.byte();
    if (opcode >= operand_counts_.size()) {
      state_.address.offset += address_step(opcode);
      state_.line += line_base_ + ((opcode - operand_counts_.size()) % line_range_);
      return add_row();
    }
    switch (opcode) {
      case extended:
        return step_extended(program.take(program.leb128()));
      case copy:
        return add_row();
      case advance_address:
        state_.address.offset += program.leb128() * address_unit_;
        break;
      case advance_line:
        state_.line += program.leb128(true);
        break;
      case set_file:
        state_.file = program.leb128();
        break;
      case add_constant_address:
        state_.address.offset += address_step(UINT8_MAX);
        break;
      case add_fixed_address:
        state_.address.offset += program.fixed<std::uint16_t>();
        break;
      default:
        for (int operand = 0; operand < operand_counts_[opcode]; ++operand) program.leb128();
    }
  }

 private:
  struct State {
    Address address;
    std::uint64_t file = 1;
    std::uint32_t line = 1;
    std::uint64_t caller = 0;  // the row of the call that was inlined, from 1
    std::vector<LineTable::Place> rows;
  };

  void read_files(Cursor& header) {
    std::vector<std::string> folders(1);
    for (std::string folder; !(folder = header.text()).empty();) folders.push_back(folder + "/");
    for (std::string name; !(name = header.text()).empty();) {
      const std::uint64_t folder = header.leb128();
      if (folder >= folders.size()) fail();
      header.leb128();  // its time
      table_.files.push_back({name.starts_with('/') ? name : folders[folder] + name, header.leb128()});
      in_library_.push_back(is_library_header(table_.files.back().path));
    }
  }

  std::uint64_t address_step(std::uint8_t special) const {
    return (special - operand_counts_.size()) / line_range_ * address_unit_;
  }

  void step_extended(Cursor operands) {
    if (operands.at_end()) return;
    const std::uint8_t opcode = operands.byte();
    if (opcode == end_sequence) {
      table_.sections[state_.address.section].try_emplace(state_.address.offset);
      state_ = {};
    } else if (opcode == set_address) {
      const auto relocation = relocations_.find(operands.position());
      state_.address = relocation != relocations_.end() ? relocation->second : Address{};
      state_.address.offset += operands.fixed<std::uint64_t>();
    } else if (opcode == nvidia_inlined_call) {
      state_.caller = operands.leb128();
    }
  }

  void add_row() {
    LineTable::Place place;
    if (state_.file >= 1 && state_.file <= in_library_.size())
      place = {first_file_ + state_.file - 1, state_.line};
    const auto is_users = [&](LineTable::Place row) {
      return row.line != 0 && !in_library_[row.file - first_file_];
    };
    if (!is_users(place) && state_.caller >= 1 && state_.caller <= state_.rows.size() &&
        is_users(state_.rows[state_.caller - 1])) {
      place = state_.rows[state_.caller - 1];
    }
    state_.rows.push_back(place);
    table_.sections[state_.address.section][state_.address.offset] = place;
  }

  const Relocations& relocations_;
  LineTable& table_;
  std::size_t first_file_;
  std::vector<bool> in_library_;
  std::uint8_t address_unit_ = 1;
  int line_base_ = 0;
  std::uint8_t line_range_ = 1;
  std::vector<std::uint8_t> operand_counts_{0};  // of each opcode below the special ones
  State state_;
};

}  // namespace

LineTable::Place LineTable::find(std::size_t section, std::uint64_t offset) const {
  const auto rows = sections.find(section);
  if (rows == sections.end()) return {};
  const auto after = rows->second.upper_bound(offset);
  return after == rows->second.begin() ? Place{} : std::prev(after)->second;
}

LineTable read_line_table(const Elf& elf) {
  LineTable table;
  const Elf64_Shdr* section = elf.find(".debug_line");
  if (section == nullptr) return table;
  const Relocations relocations = read_relocations(elf);
  for (Cursor units(elf.contents(*section), 0); !units.at_end();) {
    Cursor program = units.take(units.fixed<std::uint32_t>());
    for (Unit unit(program, relocations, table); !program.at_end();) unit.step(program);
  }
  return table;
}

}  // namespace kprof::source
