#pragma once

#include <string_view>
#include <vector>

namespace kprof::agent {

// The words through which loaded libraries reach another's variable: the loader has put its address in each.
// Looks at the libraries whose file names start with `library`. The words may be in read-only memory.
std::vector<void**> imports_of_variable(std::string_view library, std::string_view variable);

}  // namespace kprof::agent
