#include "agent/host/imports.h"

#include <link.h>

#include <span>

namespace kprof::agent {
namespace {

struct Search {
  std::string_view library;
  std::string_view variable;
  std::vector<void**> found;
};

// Zero if the library has no such entry.
Elf64_Xword dynamic_entry(const dl_phdr_info& library, Elf64_Sxword tag) {
  for (const Elf64_Phdr& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + segment.p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
  }
  return 0;
}

template <class Element>
const Element* dynamic_table(const dl_phdr_info& library, Elf64_Sxword tag) {
  const Elf64_Addr address = dynamic_entry(library, tag);
  // The loader has added the base already, unless the dynamic section is read-only.
  return reinterpret_cast<const Element*>(address < library.dlpi_addr ? library.dlpi_addr + address
                                                                      : address);
}

int search_library(dl_phdr_info* library, std::size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  const std::string_view path = library->dlpi_name;
  if (!path.substr(path.rfind('/') + 1).starts_with(search.library)) return 0;
  const auto* symbols = dynamic_table<Elf64_Sym>(*library, DT_SYMTAB);
  const auto* names = dynamic_table<char>(*library, DT_STRTAB);
  const std::span relocations(dynamic_table<Elf64_Rela>(*library, DT_RELA),
                              dynamic_entry(*library, DT_RELASZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& relocation : relocations) {
    const Elf64_Xword symbol = ELF64_R_SYM(relocation.r_info);
    if (symbol != STN_UNDEF && relocation.r_addend == 0 &&
        names + symbols[symbol].st_name == search.variable) {
      search.found.push_back(reinterpret_cast<void**>(library->dlpi_addr + relocation.r_offset));
    }
  }
  return 0;
}

}  // namespace

std::vector<void**> imports_of_variable(std::string_view library, std::string_view variable) {
  Search search{library, variable};
  // Unlike dladdr, this does not wait for a thread that is held up inside dlopen.
  dl_iterate_phdr(search_library, &search);
  return search.found;
}

}  // namespace kprof::agent
