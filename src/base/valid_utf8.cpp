#include "base/valid_utf8.h"

#include <utf8.h>

namespace kprof {

std::string valid_utf8(std::string_view text) { return utf8::replace_invalid(text); }

}  // namespace kprof
