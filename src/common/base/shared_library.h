#pragma once

#include <optional>
#include <string>

namespace kprof {

// A library loaded at run time. It stays loaded: NVIDIA's libraries do not survive being unloaded.
class SharedLibrary {
 public:
  // On failure `error`, if given, receives the loader's message.
  static std::optional<SharedLibrary> open(const std::string& name, std::string* error = nullptr);
  // Only a copy that the process already has.
  static std::optional<SharedLibrary> find_loaded(const std::string& name);

  std::string path() const;
  void* find(const char* symbol) const;
  // Throws Fault if the library lacks the symbol.
  void* require(const char* symbol) const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* handle_;
};

}  // namespace kprof

#define KPROF_QUOTE(name) #name
// The function that the headers declare as `name`, after their version macros, from a SharedLibrary.
#define KPROF_FUNCTION(library, name) \
  reinterpret_cast<decltype(&(name))>((library).require(KPROF_QUOTE(name)))
