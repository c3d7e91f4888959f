#include "agent/program/cubin.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "common/base/elf.h"

namespace kprof::agent {
namespace {

// NVIDIA's additions to ELF, as found in what nvcc and nvlink write.
constexpr unsigned char kEntryPointFlag = 0x10;
constexpr unsigned char kCudaObjectType = 13;
struct Call {
  std::uint32_t caller;
  std::uint32_t callee;
};
// In .nv.callgraph, a call from symbol 0 heads a list: this one the direct calls, the others indirect ones.
constexpr std::uint32_t kDirectCalls = 0xffffffff;

KernelTraits traits_of_import(std::string_view name) {
  return {.prints = name == "vprintf",
          .uses_heap = name == "malloc" || name == "free" || name == "__nv_aligned_device_malloc" ||
                       name == "__cuda_syscall_aligned_malloc"};
}

// Nothing if a kernel may run code that its direct calls do not lead to.
std::optional<std::vector<Call>> direct_calls(const Elf& elf, std::size_t symbols) {
  const Elf64_Shdr* graph = elf.find(".nv.callgraph");
  if (graph == nullptr) return std::nullopt;
  std::vector<Call> calls;
  std::uint32_t list = 0;
  for (const Call& call : elf.entries<Call>(*graph)) {
    if (call.caller == 0) {
      list = call.callee;
    } else if (list == kDirectCalls && call.caller < symbols && call.callee < symbols) {
      calls.push_back(call);
    } else {
      return std::nullopt;
    }
  }
  return calls;
}

void spread_to_callers(const std::vector<Call>& calls, std::vector<KernelTraits>& traits) {
  std::unordered_multimap<std::uint32_t, std::uint32_t> callers;
  std::vector<std::uint32_t> changed;
  for (const Call& call : calls) {
    callers.emplace(call.callee, call.caller);
    if (traits[call.callee] != KernelTraits{}) changed.push_back(call.callee);
  }
  while (!changed.empty()) {
    const std::uint32_t callee = changed.back();
    changed.pop_back();
    for (auto [entry, end] = callers.equal_range(callee); entry != end; ++entry) {
      const KernelTraits before = traits[entry->second];
      traits[entry->second] |= traits[callee];
      if (traits[entry->second] != before) changed.push_back(entry->second);
    }
  }
}

bool is_launching_import(std::string_view name) { return name.find("Launch") != std::string_view::npos; }

bool is_literal(std::string_view name) { return name.starts_with("$str") || name.starts_with("__unnamed_"); }

}  // namespace

CubinSymbols read_cubin(std::span<const std::uint8_t> image) {
  const Elf elf(image);
  const Elf64_Shdr* table = elf.find(".symtab");
  if (table == nullptr) throw Fault("a module has no symbols");
  const auto symbols = elf.entries<Elf64_Sym>(*table);

  CubinSymbols found;
  std::vector<KernelTraits> traits(symbols.size());
  KernelTraits of_module;
  std::vector<std::size_t> kernels;
  bool launches_kernels = false;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym& symbol = symbols[index];
    const std::string_view name = elf.text(table->sh_link, symbol.st_name);
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && symbol.st_shndx == SHN_UNDEF) {
      of_module |= traits[index] = traits_of_import(name);
      launches_kernels = launches_kernels || is_launching_import(name);
    } else if (type == STT_FUNC && (symbol.st_other & kEntryPointFlag) != 0) {
      kernels.push_back(index);
    } else if ((type == STT_OBJECT || type == kCudaObjectType) && symbol.st_size > 0 && !is_literal(name) &&
               symbol.st_shndx < SHN_LORESERVE) {
      const std::string_view section = elf.name_of(elf.section(symbol.st_shndx));
      const bool constant = section == ".nv.constant3";
      if (constant || section.starts_with(".nv.global"))
        found.variables.push_back({std::string(name), constant});
    }
  }

  const auto calls = launches_kernels ? std::nullopt : direct_calls(elf, symbols.size());
  if (calls) spread_to_callers(*calls, traits);
  for (const std::size_t index : kernels) {
    found.kernels.emplace(elf.text(table->sh_link, symbols[index].st_name),
                          calls ? traits[index] : of_module);
  }
  return found;
}

bool launches_from_device(std::span<const std::uint8_t> image) try {
  const Elf elf(image);
  const Elf64_Shdr* table = elf.find(".symtab");
  return table != nullptr &&
         std::ranges::any_of(elf.entries<Elf64_Sym>(*table), [&](const Elf64_Sym& symbol) {
           return symbol.st_shndx == SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
                  is_launching_import(elf.text(table->sh_link, symbol.st_name));
         });
} catch (const Fault&) {
  return false;
}

}  // namespace kprof::agent
