#include "agent/source/loaded_cubins.h"

#include "common/base/elf.h"
#include "common/wire/sass_metrics.h"

namespace kprof::agent {
namespace {

bool holds_code_of(const wire::Bytes& image, const std::string& function) try {
  return Elf(image).find(".text." + function) != nullptr;
} catch (const Fault&) {
  return false;
}

}  // namespace

void LoadedCubins::add(Module module, std::span<const std::uint8_t> image) {
  const std::lock_guard guard(mutex_);
  entries_[module] = {{image.begin(), image.end()}};
  latest_[std::this_thread::get_id()] = module;
}

void LoadedCubins::remove(Module module) {
  const std::lock_guard guard(mutex_);
  entries_.erase(module);
}

// Samples carry all 64 bits of it and SASS metrics the low 32, which are the only ones in use.
std::uint32_t LoadedCubins::crc_of(Entry& entry) const {
  if (!entry.crc) {
    CUpti_GetCubinCrcParams params{CUpti_GetCubinCrcParamsSize, entry.image.size(), entry.image.data()};
    cupti_.cuptiGetCubinCrc(&params);
    entry.crc = static_cast<std::uint32_t>(params.cubinCrc);
  }
  return *entry.crc;
}

std::uint32_t LoadedCubins::hash_of(Entry& entry) {
  const std::string_view bytes(reinterpret_cast<const char*>(entry.image.data()), entry.image.size());
  if (!entry.hash) entry.hash = static_cast<std::uint32_t>(std::hash<std::string_view>{}(bytes));
  return *entry.hash;
}

// CUPTI's CRC reads only a few dozen bytes, so two builds of one kernel often share it.
std::optional<wire::Cubin> LoadedCubins::take(CUcontext context, CUmodule launched,
                                              wire::FunctionCounts& function) {
  const std::lock_guard guard(mutex_);
  std::vector<Entry*> found;
  for (auto& [module, entry] : entries_) {
    if (module.first == context && crc_of(entry) == function.cubin) found.push_back(&entry);
  }
  if (found.size() > 1)
    std::erase_if(found, [&](const Entry* entry) { return !holds_code_of(entry->image, function.name); });
  if (found.empty()) return std::nullopt;
  if (const auto own = std::ranges::find(found, launched, &Entry::handle);
      launched != nullptr && own != found.end())
    found = {*own};
  function.cubin = hash_of(*found.front());
  if (std::ranges::any_of(found, [&](Entry* entry) { return hash_of(*entry) != function.cubin; }))
    throw Fault(wire::kAmbiguousCode);
  if (!taken_.insert(function.cubin).second) return std::nullopt;
  return wire::Cubin{function.cubin, found.front()->image};
}

void LoadedCubins::forget_taken() {
  const std::lock_guard guard(mutex_);
  taken_.clear();
}

void LoadedCubins::name_latest(CUmodule handle) {
  const std::lock_guard guard(mutex_);
  const auto latest = latest_.extract(std::this_thread::get_id());
  if (const auto entry = latest ? entries_.find(latest.mapped()) : entries_.end(); entry != entries_.end()) {
    entry->second.handle = handle;
  }
}

std::vector<wire::Bytes> LoadedCubins::holding(CUcontext context, CUmodule handle,
                                               const std::string& kernel) {
  const std::lock_guard guard(mutex_);
  std::set<wire::Bytes> codes;
  std::vector<wire::Bytes> images;
  for (const auto& [module, entry] : entries_) {
    if (module.first != context) continue;
    try {
      const Elf elf(entry.image);
      const Elf64_Shdr* text = elf.find(".text." + kernel);
      if (text == nullptr) continue;
      if (entry.handle == handle) return {entry.image};
      const auto code = elf.contents(*text);
      if (codes.emplace(code.begin(), code.end()).second) images.push_back(entry.image);
    } catch (const Fault&) {
      continue;  // no kernel of it can be captured
    }
  }
  return images;
}

}  // namespace kprof::agent
