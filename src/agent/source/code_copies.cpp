#include "agent/source/code_copies.h"

namespace kprof::agent {

CodeCopies::~CodeCopies() {
  for (const auto& [function, copy] : copies_) function->replayed_as = nullptr;
  for (CUmodule module : modules_) driver_.cuModuleUnload(module);
}

bool CodeCopies::add(const Function& function) {
  if (copies_.contains(&function) || !function.variables.empty()) return false;
  return (copies_[&function] = load(function)) != nullptr;
}

void CodeCopies::use(const Function& function, bool is_used) const {
  const auto copy = copies_.find(&function);
  function.replayed_as = is_used && copy != copies_.end() ? copy->second : nullptr;
}

CUfunction CodeCopies::load(const Function& function) {
  const std::vector<wire::Bytes> images = cubins_.holding(context_, function.module, function.name);
  CUmodule module = nullptr;
  if (images.size() != 1 || driver_.cuModuleLoadData(&module, images.front().data()) != CUDA_SUCCESS)
    return nullptr;
  modules_.push_back(module);
  CUfunction copy = nullptr;
  if (driver_.cuModuleGetFunction(&copy, module, function.name.c_str()) != CUDA_SUCCESS) return nullptr;
  for (const CUfunction_attribute attribute :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
    int wanted = 0;
    int given = 0;
    driver_.cuFuncGetAttribute(&wanted, attribute, function.handle);
    driver_.cuFuncGetAttribute(&given, attribute, copy);
    if (wanted != given && driver_.cuFuncSetAttribute(copy, attribute, wanted) != CUDA_SUCCESS)
      return nullptr;
  }
  return copy;
}

}  // namespace kprof::agent
