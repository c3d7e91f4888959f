#include "report/render/escape.h"

#include <algorithm>

#include "report/render/words.h"

namespace kprof::render {

std::string escape_html(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += special ? "&#" + std::to_string(c) + ";" : std::string(1, c);
  }
  return result;
}

std::string escape_markdown(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~#$@").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string markdown_code(std::string_view text, bool in_table) {
  std::string content;
  std::size_t longest = 0;
  std::size_t ticks = 0;
  for (const char c : printable(text)) {
    ticks = c == '`' ? ticks + 1 : 0;
    longest = std::max(longest, ticks);
    if (c == '|' && in_table) content += '\\';
    content += c;
  }
  const std::string fence(longest + 1, '`');
  const std::string pad = longest > 0 ? " " : "";
  return content.empty() ? "" : fence + pad + content + pad + fence;
}

}  // namespace kprof::render
