#include "agent/host/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <functional>

#include "agent/host/process.h"
#include "common/base/loaded_module.h"

namespace kprof::agent {
namespace {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<Elf64_Xword> dynamic_entries(const dl_phdr_info& library, Elf64_Sxword tag) {
  std::vector<Elf64_Xword> found;
  for (const Elf64_Phdr& segment : segments(library)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + segment.p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) found.push_back(entry->d_un.d_val);
    }
  }
  return found;
}

// Zero if the library has no such entry.
Elf64_Xword dynamic_entry(const dl_phdr_info& library, Elf64_Sxword tag) {
  const std::vector<Elf64_Xword> found = dynamic_entries(library, tag);
  return found.empty() ? 0 : found.front();
}

template <class Element>
const Element* dynamic_table(const dl_phdr_info& library, Elf64_Sxword tag) {
  const Elf64_Addr address = dynamic_entry(library, tag);
  // The loader has added the base already, unless the dynamic section is read-only.
  return reinterpret_cast<const Element*>(address < library.dlpi_addr ? library.dlpi_addr + address
                                                                      : address);
}

// Unlike dladdr, this does not wait for a thread that is held up inside dlopen.
void for_each_library(std::function<void(const dl_phdr_info&)> visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
        (*static_cast<decltype(visit)*>(data))(*library);
        return 0;
      },
      &visit);
}

// Gives `visit` a symbol's name and the word for its address.
template <class Visit>
void for_each_import(const dl_phdr_info& library, Visit visit) {
  const auto* symbols = dynamic_table<Elf64_Sym>(library, DT_SYMTAB);
  const auto* names = dynamic_table<char>(library, DT_STRTAB);
  for (const auto& [table, size] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
    const std::span relocations(dynamic_table<Elf64_Rela>(library, table),
                                dynamic_entry(library, size) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      const Elf64_Xword symbol = ELF64_R_SYM(relocation.r_info);
      if (symbol == STN_UNDEF || relocation.r_addend != 0) continue;
      visit(names + symbols[symbol].st_name,
            reinterpret_cast<void**>(library.dlpi_addr + relocation.r_offset));
    }
  }
}

bool is_linked_with(const dl_phdr_info& library, std::string_view file) {
  return std::ranges::any_of(dynamic_entries(library, DT_NEEDED), [&](Elf64_Xword name) {
    return file_name(dynamic_table<char>(library, DT_STRTAB) + name) == file;
  });
}

void redirect(const dl_phdr_info& library, std::span<const Redirection> redirections) {
  for_each_import(library, [&](std::string_view name, void** word) {
    const auto wanted = std::ranges::find(redirections, name, &Redirection::function);
    // Until its first call, a word may point into its own library. Any other is still being loaded.
    if (wanted != redirections.end() && (*word == wanted->original || holds(library, *word)))
      overwrite(word, wanted->replacement);
  });
}

}  // namespace

void keep_loaded(const void* code) { dlopen(module_at(code).path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE); }

void overwrite(void** word, void* value) {
  const auto address = reinterpret_cast<std::uintptr_t>(word);
  const bool is_read_only = !host_mapping_at(address).writable;
  if (is_read_only && mprotect(page_of(address), 1, PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref(*word).store(value);
  if (is_read_only) mprotect(page_of(address), 1, PROT_READ);
}

std::vector<void**> imports_of_variable(std::string_view library, std::string_view variable) {
  std::vector<void**> found;
  for_each_library([&](const dl_phdr_info& loaded) {
    if (!file_name(loaded.dlpi_name).starts_with(library)) return;
    for_each_import(loaded, [&](std::string_view name, void** word) {
      if (name == variable) found.push_back(word);
    });
  });
  return found;
}

void redirect_calls_to(std::string_view library, std::span<const Redirection> redirections) {
  for_each_library([&](const dl_phdr_info& loaded) {
    if (file_name(loaded.dlpi_name) != library && is_linked_with(loaded, library))
      redirect(loaded, redirections);
  });
}

void redirect_calls_from(std::string_view library, std::span<const Redirection> redirections) {
  for_each_library([&](const dl_phdr_info& loaded) {
    if (file_name(loaded.dlpi_name).starts_with(library)) redirect(loaded, redirections);
  });
}

}  // namespace kprof::agent
