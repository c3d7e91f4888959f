#include "collect/host/symbols.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "common/names/kernel_name.h"

namespace kprof::collect {
namespace {

bool is_on_the_way_in(const wire::Frame& frame) {
  return starts_with_any(frame.module, {"libkprof-", "libcupti.", "libcuda.", "libcudart."}) ||
         starts_with_any(frame.function, {"__cudart", "libcudart_static_"});
}

}  // namespace

bool starts_with_any(const std::string& name, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

// A file that is missing or unreadable names nothing.
class Symbols::Module {
 public:
  Module(const std::string& path, std::optional<host::FileStamp> stamp) : file_(path, stamp) {
    Elf* elf = file_.intact();
    if (elf == nullptr) return;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
      read_functions(elf, section);
    }
    std::ranges::sort(functions_, {}, &Function::start);
    dwarf_.reset(dwarf_begin_elf(elf, DWARF_C_READ, nullptr));
  }

  const wire::Frame& frame_at(std::uint64_t return_address) {
    const auto [entry, added] = frames_.try_emplace(return_address, wire::Frame{.offset = return_address});
    if (added && file_.intact() != nullptr) {
      // The address after a call may already belong to the next line or function.
      entry->second.function = function_at(return_address - 1);
      find_line(return_address - 1, entry->second);
    }
    return entry->second;
  }

 private:
  struct Function {
    std::uint64_t start;
    std::uint64_t size;
    const char* name;
  };

  void read_functions(Elf* elf, Elf_Scn* section) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) return;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) {
        functions_.push_back({symbol.st_value, symbol.st_size, name});
      }
    }
  }

  std::string function_at(std::uint64_t address) const {
    const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
    if (after == functions_.begin() || address - after[-1].start >= after[-1].size) return "";
    return names::name_kernel(after[-1].name).demangled;
  }

  void find_line(std::uint64_t address, wire::Frame& frame) const {
    Dwarf_Die unit;
    if (!dwarf_ || !find_unit(address, unit)) return;
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    const char* file = line != nullptr ? dwarf_linesrc(line, nullptr, nullptr) : nullptr;
    int number = 0;
    if (file == nullptr || dwarf_lineno(line, &number) != 0) return;
    frame.file = file;
    frame.line = number;
  }

  bool find_unit(std::uint64_t address, Dwarf_Die& unit) const {
    if (dwarf_addrdie(dwarf_.get(), address, &unit) != nullptr) return true;
    // Clang writes no index of addresses.
    for (Dwarf_CU* next = nullptr;
         dwarf_get_units(dwarf_.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
      if (dwarf_haspc(&unit, address) > 0) return true;
    }
    return false;
  }

  host::MappedElf file_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  std::vector<Function> functions_;
  std::unordered_map<std::uint64_t, wire::Frame> frames_;
};

Symbols::Symbols() = default;
Symbols::~Symbols() = default;

const wire::Frame& Symbols::frame_before(const std::string& path, std::uint64_t return_address,
                                         std::optional<host::FileStamp> stamp) {
  std::unique_ptr<Module>& module = modules_[{path, stamp}];
  if (!module) module = std::make_unique<Module>(path, stamp);
  return module->frame_at(return_address);
}

void Symbols::fill_in(wire::Stack& stack) {
  std::vector<wire::Frame> frames;
  // Python's frames follow the native ones, and stand for those from the interpreter outwards.
  const bool has_python = !stack.frames.empty() && !stack.frames.back().file.empty();
  bool is_in_interpreter = false;
  for (const wire::Frame& raw : stack.frames) {
    if (!raw.file.empty()) frames.push_back(raw);
    if (!raw.file.empty() || is_in_interpreter) continue;
    wire::Frame frame{std::filesystem::path(raw.module).filename()};
    if (frames.empty() && is_on_the_way_in(frame)) continue;
    std::string name = std::move(frame.module);
    frame = frame_before(raw.module, raw.offset);
    frame.module = std::move(name);
    is_in_interpreter = has_python && frame.function.starts_with("_PyEval_");
    if (!is_in_interpreter && (!frames.empty() || !is_on_the_way_in(frame)))
      frames.push_back(std::move(frame));
  }
  stack.frames = std::move(frames);
}

}  // namespace kprof::collect
