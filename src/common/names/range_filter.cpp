#include "common/names/range_filter.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/names/pattern.h"

namespace kprof::names {
namespace {

constexpr std::string_view kSpecial = "@,[]/*+\\";
constexpr std::size_t npos = std::string_view::npos;

// The first `wanted` that no backslash protects.
std::size_t find_bare(std::string_view text, char wanted) {
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == wanted) return at;
  }
  return npos;
}

std::vector<std::string> split_bare(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at != npos; text.remove_prefix(at + 1)) {
    at = find_bare(text, separator);
    parts.emplace_back(text.substr(0, at));
  }
  return parts;
}

bool ends_with_bare(std::string_view text, char last) {
  if (!text.ends_with(last)) return false;
  text.remove_suffix(1);
  return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 0;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    plain += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
  }
  return plain;
}

// One value of an option.
class Expression {
 public:
  Expression(std::string option, const std::string& written) : option_(std::move(option)), written_(written) {
    is_pattern_ = written.starts_with(kPatternPrefix);
    std::string_view ranges = std::string_view(written).substr(is_pattern_ ? kPatternPrefix.size() : 0);
    domain_ = [](const std::string& domain) { return domain.empty(); };
    if (const std::size_t at = find_bare(ranges, '@'); at != npos) {
      if (ranges.substr(0, at) != "<default domain>") domain_ = test_for(std::string(ranges.substr(0, at)));
      ranges.remove_prefix(at + 1);
    }
    if (find_bare(ranges, '@') != npos) refuse("it names two domains");
    read_ranges(ranges);
  }

  bool operator()(const Ranges& open) const {
    return std::ranges::any_of(open, [&](const Range& range) {
      return range.start_end != push_pop_ && domain_(range.domain) && matches(open, range.domain);
    });
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw UserError(
        option_ + " cannot be '" + written_ + "': " + why,
        "Write NAME/ for a push/pop range, NAME for a start/end range, and DOMAIN@ before either.\n"
        "Within a name, put a backslash before any of @ , [ ] / * +");
  }

  TextTest test_for(const std::string& name) const {
    if (name.empty()) refuse("a name is missing");
    if (is_pattern_) return compile_pattern(option_, name, Extent::whole);
    return [plain = unescaped(name)](const std::string& text) { return text == plain; };
  }

  void read_ranges(std::string_view ranges) {
    std::string text(ranges);
    // In a pattern, a slash says that the outermost bracket is part of the pattern.
    const bool at_bottom = text.starts_with('[');
    if (at_bottom || (is_pattern_ && text.starts_with("/["))) text.erase(0, 1);
    const bool own_bracket = is_pattern_ && text.ends_with("/]");
    const bool at_top = !own_bracket && ends_with_bare(text, ']');
    if (own_bracket) text.erase(text.size() - 2, 1);
    if (at_top) text.pop_back();
    push_pop_ = at_bottom || at_top || find_bare(text, '/') != npos;
    if (!push_pop_) {
      for (const std::string& name : split_bare(text, ',')) steps_.emplace_back(test_for(name));
      return;
    }
    if (ends_with_bare(text, '/')) text.pop_back();
    if (!at_bottom) steps_.emplace_back();
    for (const std::string& name : split_bare(text, '/')) {
      if (name == "+") {
        steps_.emplace_back([](const std::string& /*any*/) { return true; });
      } else {
        steps_.push_back(name == "*" ? TextTest() : test_for(name));
      }
    }
    if (!at_top) steps_.emplace_back();
  }

  bool matches(const Ranges& open, const std::string& domain) const {
    std::vector<std::string> names;
    for (const Range& range : open) {
      if (range.start_end != push_pop_ && range.domain == domain) names.push_back(range.name);
    }
    if (push_pop_) return matches_stack(names);
    return std::ranges::all_of(steps_,
                               [&](const TextTest& test) { return std::ranges::any_of(names, test); });
  }

  bool matches_stack(const std::vector<std::string>& stack) const {
    // covers[n]: the steps so far can account for the n outermost ranges.
    std::vector<bool> covers(stack.size() + 1);
    covers[0] = true;
    for (const TextTest& step : steps_) {
      std::vector<bool> next(covers.size());
      next[0] = !step && covers[0];
      for (std::size_t n = 1; n < covers.size(); ++n) {
        next[n] = step ? covers[n - 1] && step(stack[n - 1]) : covers[n] || next[n - 1];
      }
      covers = std::move(next);
    }
    return covers.back();
  }

  std::string option_;
  std::string written_;
  bool is_pattern_ = false;
  bool push_pop_ = false;
  TextTest domain_;
  std::vector<TextTest> steps_;  // an empty one stands for any number of ranges
};

std::string escaped(const std::string& name) {
  std::string text = name.starts_with(kPatternPrefix) ? "\\" : "";
  for (const char c : name) text.append(kSpecial.find(c) != npos ? "\\" : "") += c;
  return text;
}

}  // namespace

std::string display_name(const std::string& domain, const std::string& name) {
  return domain.empty() ? name : domain + ":" + name;
}

std::string selector_of(const Range& range) {
  return (range.domain.empty() ? "" : escaped(range.domain) + "@") + escaped(range.name) +
         (range.start_end ? "" : "/");
}

RangeFilter::RangeFilter(const std::vector<std::string>& include, const std::vector<std::string>& exclude) {
  for (const std::string& text : include) include_.emplace_back(Expression("--nvtx-include", text));
  for (const std::string& text : exclude) exclude_.emplace_back(Expression("--nvtx-exclude", text));
}

bool RangeFilter::selects(const Ranges& open) const {
  const auto matches = [&](const auto& expression) { return expression(open); };
  return (include_.empty() || std::ranges::any_of(include_, matches)) &&
         std::ranges::none_of(exclude_, matches);
}

}  // namespace kprof::names
