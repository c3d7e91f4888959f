#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "agent/memory/address_space.h"
#include "agent/program/cubin.h"
#include "common/cuda/driver.h"
#include "common/names/xla_helpers.h"

namespace kprof::agent {

// A kernel as loaded in one context.
struct Function {
  struct Parameter {
    std::size_t offset;
    std::size_t size;
  };

  CUfunction handle = nullptr;
  CUmodule module = nullptr;
  std::string name;
  std::vector<Parameter> parameters;
  std::uint32_t local_bytes = 0;
  KernelTraits traits;
  names::XlaHelper role = names::XlaHelper::none;
  std::vector<Address> variables;            // those of its module
  std::string obstacle;                      // why it cannot be replayed; empty if it can
  mutable CUfunction replayed_as = nullptr;  // if set, a copy of the same code, which replays launch
};

// Finds out about the kernels that the application launches, and tracks their modules' variables.
class Functions {
 public:
  Functions(const Driver& driver, AddressSpace& space) : driver_(driver), space_(space) {}

  // CUPTI gives a library's module the same number in every context.
  using ModuleKey = std::pair<CUcontext, std::uint32_t>;
  // These two may be called from any thread at any time.
  void add_cubin(ModuleKey module, std::span<const std::uint8_t> image);
  void remove_cubin(ModuleKey module);

  // `handle` is a CUfunction or a CUkernel. Null if it is neither. `context` must be current.
  std::shared_ptr<const Function> resolve(Owner context, void* handle);
  // For a variable whose address the application asked for.
  void add_variable(Owner context, Range range, bool constant = false);

  // The driver's number for the allocation at an address, or 0, and whether it is managed.
  std::pair<unsigned long long, bool> buffer_and_managed(Address address) const;

  using Cubins = std::vector<std::shared_ptr<const CubinSymbols>>;
  // Whether a kernel of it has been launched, and it has no variables and is no library's.
  bool is_only_code(CUmodule module) const;
  // For such a module: its cubin is among these.
  const Cubins& code_of(CUmodule module) const { return modules_.at(module).candidates; }
  bool is_loaded(const Cubins& code);
  // Call as such a module is unloaded.
  void forget_module(CUmodule module);

  // Call when code or a context is gone: its handles may be reused.
  void forget_code();
  // Stops tracking the variables that went with it.
  void drop_stale_variables();

 private:
  struct Module {
    std::vector<Address> variables;
    std::string obstacle;
    Cubins candidates;
    bool is_of_library = false;
  };

  Function describe(Owner context, CUfunction handle, const char* name);
  Cubins not_of_others(const Cubins& candidates) const;
  Module locate_variables(Owner context, CUmodule module, const Cubins& candidates);

  const Driver& driver_;
  AddressSpace& space_;
  std::map<std::pair<const void*, void*>, std::shared_ptr<const Function>> functions_;
  std::map<CUmodule, Module> modules_;
  std::map<Address, unsigned long long> buffer_of_variable_;
  bool variables_may_be_stale_ = false;

  std::mutex cubins_mutex_;
  std::map<ModuleKey, std::shared_ptr<const CubinSymbols>> cubins_;
};

}  // namespace kprof::agent
