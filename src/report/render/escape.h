#pragma once

// Users' text stays text in every format.

#include <string>
#include <string_view>

namespace kprof::render {

// For an element's content or a quoted attribute.
std::string escape_html(std::string_view text);

// For a paragraph, a heading or a table's cell.
std::string escape_markdown(std::string_view text);

// As a code span, in which not even an address becomes a link. Inside a table, bars need escaping too.
std::string markdown_code(std::string_view text, bool in_table);

}  // namespace kprof::render
