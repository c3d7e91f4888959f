#include "common/base/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include "common/base/error.h"

namespace kprof {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name, std::string* error) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return SharedLibrary(handle);
  const char* message = dlerror();
  if (error != nullptr) *error = message != nullptr ? message : name;
  return std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::find_loaded(const std::string& name) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return SharedLibrary(handle);
  return std::nullopt;
}

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

void* SharedLibrary::require(const char* symbol) const {
  if (void* address = find(symbol)) return address;
  throw Fault(path() + " has no function " + symbol);
}

}  // namespace kprof
