#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <thread>

#include "common/cuda/cupti.h"
#include "common/wire/records.h"

namespace kprof::agent {

// Keeps copies of the loaded cubins until kprof needs them. Thread-safe.
class LoadedCubins {
 public:
  using Module = std::pair<CUcontext, std::uint32_t>;

  explicit LoadedCubins(const Cupti& cupti) : cupti_(cupti) {}

  void add(Module module, std::span<const std::uint8_t> image);
  void remove(Module module);
  // Replaces CUPTI's CRC in `function`, which a launch from `launched` ran, with a hash of its whole cubin.
  // Gives the cubin unless it has been taken before, or was never loaded. Throws Fault if several may be it.
  std::optional<wire::Cubin> take(CUcontext context, CUmodule launched, wire::FunctionCounts& function);
  // For a kprof that has none of them.
  void forget_taken();

  // Says what became of the cubin that this thread added last.
  void name_latest(CUmodule handle);
  // The cubin of `handle`, if it was named; otherwise one for each different code that a kernel of this name
  // has in the context.
  std::vector<wire::Bytes> holding(CUcontext context, CUmodule handle, const std::string& kernel);

 private:
  struct Entry {
    wire::Bytes image;
    std::optional<std::uint32_t> crc;
    std::optional<std::uint32_t> hash;
    CUmodule handle = nullptr;
  };

  std::uint32_t crc_of(Entry& entry) const;
  static std::uint32_t hash_of(Entry& entry);

  const Cupti& cupti_;
  std::mutex mutex_;
  std::map<Module, Entry> entries_;
  std::set<std::uint32_t> taken_;
  std::map<std::thread::id, Module> latest_;
};

}  // namespace kprof::agent
