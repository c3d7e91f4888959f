#include "agent/program/functions.h"

#include <array>
#include <set>
#include <utility>

namespace kprof::agent {
namespace {

// Compared by address, to tell a variable from an allocation that has taken its place.
constexpr const char* kVariable = "a module variable";

}  // namespace

void Functions::add_cubin(ModuleKey module, std::span<const std::uint8_t> image) {
  std::shared_ptr<const CubinSymbols> symbols;
  try {
    symbols = std::make_shared<const CubinSymbols>(read_cubin(image));
  } catch (const Fault&) {
    return;  // its kernels are then refused, with the reason, as of an unknown module
  }
  const std::lock_guard guard(cubins_mutex_);
  cubins_[module] = std::move(symbols);
}

void Functions::remove_cubin(ModuleKey module) {
  const std::lock_guard guard(cubins_mutex_);
  cubins_.erase(module);
}

std::shared_ptr<const Function> Functions::resolve(Owner context, void* handle) {
  if (const auto known = functions_.find({context.context, handle}); known != functions_.end())
    return known->second;
  if (handle == nullptr) return nullptr;
  CUfunction function = nullptr;
  const bool is_of_library =
      driver_.cuKernelGetFunction(&function, static_cast<CUkernel>(handle)) == CUDA_SUCCESS;
  if (!is_of_library) function = static_cast<CUfunction>(handle);
  const char* name = nullptr;
  if (driver_.cuFuncGetName(&name, function) != CUDA_SUCCESS ||
      driver_.cuFuncLoad(function) != CUDA_SUCCESS) {
    return nullptr;
  }
  const auto found = std::make_shared<const Function>(describe(context, function, name));
  if (is_of_library && found->module != nullptr) modules_[found->module].is_of_library = true;
  return functions_[{context.context, handle}] = found;
}

Function Functions::describe(Owner context, CUfunction handle, const char* name) {
  Function function{.handle = handle, .name = name, .role = names::xla_helper_of(name)};
  for (Function::Parameter next{}; driver_.cuFuncGetParamInfo(handle, function.parameters.size(),
                                                              &next.offset, &next.size) == CUDA_SUCCESS;) {
    function.parameters.push_back(next);
  }
  int local_bytes = 0;
  driver_.cuFuncGetAttribute(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, handle);
  function.local_bytes = local_bytes;

  // CUPTI does not say which module a cubin became, so any with a kernel of this name may be the one.
  Cubins candidates;
  {
    const std::lock_guard guard(cubins_mutex_);
    for (const auto& [id, cubin] : cubins_) {
      const auto kernel = cubin->kernels.find(function.name);
      if (kernel == cubin->kernels.end()) continue;
      function.traits |= kernel->second;
      candidates.push_back(cubin);
    }
  }
  CUmodule module = nullptr;
  if (candidates.empty() || driver_.cuFuncGetModule(&module, handle) != CUDA_SUCCESS) {
    function.obstacle = "kprof could not read its module";
    return function;
  }
  function.module = module;
  if (!modules_.contains(module)) modules_[module] = locate_variables(context, module, candidates);
  function.variables = modules_[module].variables;
  function.obstacle = modules_[module].obstacle;
  return function;
}

// A cubin is another module's if that has no other candidate.
Functions::Cubins Functions::not_of_others(const Cubins& candidates) const {
  if (candidates.size() == 1) return candidates;
  std::set<Cubins::value_type> taken;
  for (const auto& [handle, module] : modules_) {
    if (module.candidates.size() == 1) taken.insert(module.candidates.front());
  }
  Cubins left = candidates;
  std::erase_if(left, [&](const auto& cubin) { return taken.contains(cubin); });
  return left.empty() ? candidates : left;
}

Functions::Module Functions::locate_variables(Owner context, CUmodule module, const Cubins& candidates) {
  drop_stale_variables();
  Module found{.candidates = not_of_others(candidates)};
  bool one_is_complete = false;
  for (const auto& cubin : candidates) {
    bool complete = true;
    for (const auto& [name, constant] : cubin->variables) {
      CUdeviceptr address = 0;
      std::size_t size = 0;
      if (driver_.cuModuleGetGlobal(&address, &size, module, name.c_str()) == CUDA_SUCCESS) {
        add_variable(context, Range::at(address, size), constant);
        found.variables.push_back(address);
      } else if (!constant) {
        complete = false;
        found.obstacle = "kprof could not locate its module's variable " + name;
      }
    }
    one_is_complete = one_is_complete || (complete && std::ranges::count(found.candidates, cubin) > 0);
  }
  if (one_is_complete) found.obstacle.clear();
  return found;
}

void Functions::add_variable(Owner context, Range range, bool constant) {
  drop_stale_variables();
  const Region* known = space_.find(range.begin);
  if (known != nullptr && known->range == range && (!constant || known->kind == Kind::constant)) return;
  const auto [buffer, managed] = buffer_and_managed(range.begin);
  const Kind writable = managed ? Kind::managed : Kind::device;
  space_.add(
      {.range = range, .kind = constant ? Kind::constant : writable, .owner = context, .what = kVariable});
  buffer_of_variable_[range.begin] = buffer;
}

bool Functions::is_only_code(CUmodule module) const {
  const auto known = modules_.find(module);
  return known != modules_.end() && !known->second.is_of_library && known->second.variables.empty() &&
         known->second.obstacle.empty();
}

bool Functions::is_loaded(const Cubins& code) {
  const std::lock_guard guard(cubins_mutex_);
  const auto is_wanted = [&](const auto& entry) {
    return std::ranges::find(code, entry.second) != code.end();
  };
  return std::cmp_equal(std::ranges::count_if(cubins_, is_wanted), code.size());
}

void Functions::forget_module(CUmodule module) {
  std::erase_if(functions_, [&](const auto& entry) {
    return entry.second->module == module || entry.second->module == nullptr;
  });
  modules_.erase(module);
}

void Functions::forget_code() {
  functions_.clear();
  modules_.clear();
  variables_may_be_stale_ = true;
}

// Put off until it matters, because a process unloads hundreds of modules as it exits.
void Functions::drop_stale_variables() {
  if (!std::exchange(variables_may_be_stale_, false)) return;
  std::erase_if(buffer_of_variable_, [&](const auto& entry) {
    const auto [address, buffer] = entry;
    const Region* region = space_.find(address);
    if (region == nullptr || region->what != kVariable) return true;
    if (buffer_and_managed(address).first == buffer) return false;
    space_.remove(region->range);
    return true;
  });
}

std::pair<unsigned long long, bool> Functions::buffer_and_managed(Address address) const {
  unsigned long long buffer = 0;
  unsigned managed = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 2> values{&buffer, &managed};
  driver_.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  return {buffer, managed != 0};
}

}  // namespace kprof::agent
