#include "model/source/cubin.h"

#include <optional>

namespace kprof::source {
namespace {

// The compiler's own subroutines, such as the slow path of a division, have no rows in the line table, and
// would get the last line of the function. They belong to the line that calls them, if there is only one.
void place_subroutine(const Elf64_Sym& symbol, FunctionCode& code) {
  const std::size_t first = symbol.st_value / kInstructionBytes;
  std::optional<LineTable::Place> place;
  for (std::size_t index = 0; index < code.operations.size(); ++index) {
    if (code.operations[index].kind != Kind::call || code.operations[index].target != first) continue;
    place = !place || *place == code.places[index] ? code.places[index] : LineTable::Place{};
  }
  const std::size_t end = std::min(first + (symbol.st_size / kInstructionBytes), code.places.size());
  for (std::size_t index = first; index < end; ++index)
    code.places[index] = place.value_or(LineTable::Place{});
}

}  // namespace

FunctionCode read_code(const Elf& cubin, const LineTable& lines, const std::string& name, int architecture) {
  const Elf64_Shdr* text = cubin.find(".text." + name);
  const Elf64_Shdr* symbols = cubin.find(".symtab");
  if (text == nullptr || symbols == nullptr) throw Fault("its cubin has no code by that name");
  const auto section = static_cast<std::size_t>(text - &cubin.section(0));
  const std::span<const std::uint8_t> bytes = cubin.contents(*text);
  FunctionCode code{{bytes.begin(), bytes.end()}, decode(bytes, architecture)};
  for (std::size_t index = 0; index < code.operations.size(); ++index) {
    code.places.push_back(lines.find(section, index * kInstructionBytes));
  }
  if (!lines.sections.contains(section)) return code;
  for (const Elf64_Sym& symbol : cubin.entries<Elf64_Sym>(*symbols)) {
    if (symbol.st_shndx == section &&
        cubin.text(symbols->sh_link, symbol.st_name).find("$__cuda_") != std::string::npos) {
      place_subroutine(symbol, code);
    }
  }
  return code;
}

}  // namespace kprof::source
