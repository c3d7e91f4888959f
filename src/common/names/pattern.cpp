#include "common/names/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <memory>

#include "common/base/error.h"

namespace kprof::names {
namespace {

PCRE2_SPTR units(const std::string& text) { return reinterpret_cast<PCRE2_SPTR>(text.c_str()); }

}  // namespace

TextTest compile_pattern(const std::string& option, const std::string& pattern, Extent extent) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  const std::uint32_t flags = extent == Extent::whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0;
  const std::shared_ptr<pcre2_code> code(
      pcre2_compile(units(pattern), pattern.size(), flags, &error, &offset, nullptr), pcre2_code_free);
  if (!code) {
    std::array<PCRE2_UCHAR, 256> why{};
    pcre2_get_error_message(error, why.data(), why.size());
    throw UserError(option + " 'regex:" + pattern +
                        "' is not a regular expression: " + reinterpret_cast<const char*>(why.data()) +
                        " (at character " + std::to_string(offset + 1) + ")",
                    "Write .* for any text, and a backslash before ( [ * + ? to match them literally.");
  }
  return [code](const std::string& name) {
    const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    return pcre2_match(code.get(), units(name), name.size(), 0, 0, data.get(), nullptr) >= 0;
  };
}

TextTest name_test(const std::string& option, const std::string& wanted) {
  if (!wanted.starts_with(kPatternPrefix))
    return [wanted](const std::string& name) { return name == wanted; };
  return compile_pattern(option, wanted.substr(kPatternPrefix.size()), Extent::anywhere);
}

}  // namespace kprof::names
