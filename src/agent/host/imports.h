#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace kprof::agent {

// The words through which loaded libraries reach another's variable: the loader has put its address in each.
// Looks at the libraries whose file names start with `library`. The words may be in read-only memory.
std::vector<void**> imports_of_variable(std::string_view library, std::string_view variable);

// From here on, dlclose leaves the library with that code in place.
void keep_loaded(const void* code);

// Also in read-only memory. A word that cannot be written is left as it is.
void overwrite(void** word, void* value);

struct Redirection {
  std::string_view function;
  void* original;
  void* replacement;
};

// From here on, some loaded libraries call the replacements: those that are linked with the file named
// `library`, or those whose file names start with it. One whose table cannot be written is left as it is.
void redirect_calls_to(std::string_view library, std::span<const Redirection> redirections);
void redirect_calls_from(std::string_view library, std::span<const Redirection> redirections);

}  // namespace kprof::agent
