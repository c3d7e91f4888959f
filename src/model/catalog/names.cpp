#include "model/catalog/names.h"

#include <algorithm>
#include <regex>

#include "common/base/error.h"
#include "common/base/suggest.h"

namespace kprof::catalog {
namespace {

constexpr std::string_view kRegexPrefix = "regex:";
constexpr std::size_t kMaxPatternLength = 2000;
constexpr std::size_t kMaxQuotedLength = 200;

}  // namespace

std::string squeezed(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return result;
}

std::string printable(std::string_view text) {
  std::string shown(text.substr(0, kMaxQuotedLength));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text.size() > kMaxQuotedLength ? shown + "..." : shown;
}

std::string quoted_name(std::string_view text) { return "'" + printable(text) + "'"; }

std::string did_you_mean(const std::string& name, const std::vector<std::string>& candidates) {
  const std::vector<std::string> found = closest(name, candidates);
  const std::size_t count = found.size();
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    text += (i == 0 ? "Did you mean " : i + 1 == count ? " or " : ", ") + found[i];
  }
  return text.empty() ? text : text + "?";
}

std::optional<Matcher> regex_matcher(const std::string& text, bool ignore_case) {
  if (!text.starts_with(kRegexPrefix)) return std::nullopt;
  const std::string pattern = text.substr(kRegexPrefix.size());
  if (pattern.size() > kMaxPatternLength) {
    throw UserError("a pattern is longer than " + std::to_string(kMaxPatternLength) + " characters",
                    "Give several shorter ones.");
  }
  auto flags = std::regex::ECMAScript | std::regex::nosubs;
  if (ignore_case) flags |= std::regex::icase;
#ifdef __GLIBCXX__
  flags |= std::regex_constants::__polynomial;  // no pattern takes exponential time
#endif
  try {
    // One anchored search that skips ahead is linear in the name; trying every start is quadratic.
    std::regex(pattern, flags).mark_count();
    return [regex = std::regex(".*(?:" + pattern + ")", flags)](const std::string& name) {
      return std::regex_search(name, regex, std::regex_constants::match_continuous);
    };
  } catch (const std::regex_error& error) {
    throw UserError(quoted_name(pattern) + " is not a regular expression: " + error.what(),
                    "Patterns use ECMAScript syntax without back-references; .* stands for any text.");
  }
}

}  // namespace kprof::catalog
