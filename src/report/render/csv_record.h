#pragma once

#include <cmath>
#include <ostream>

#include "common/base/units.h"
#include "report/render/words.h"

namespace kprof::render {

inline constexpr const char* kNoValue = "n/a";

// A line of fields, which can be copied to start several lines.
class Record {
 public:
  Record() = default;
  Record(std::initializer_list<std::string_view> texts) { add(texts); }

  Record& add(std::initializer_list<std::string_view> texts) {
    for (const std::string_view text : texts) {
      std::string field = printable(text);
      // A spreadsheet would run a text that starts like a formula.
      if (field.find_first_of("=+-@") == 0) field.insert(0, "'");
      add_field(field);
    }
    return *this;
  }

  Record& add_fixed(double value, int decimals) { return add_field(format_fixed(value, decimals)); }

  // As ncu: a whole number has no decimals.
  Record& add_number(double value, int decimals = 2) {
    return add_fixed(value, value == std::floor(value) ? 0 : decimals);
  }

  Record& add_value(const store::Value* value, double divisor, int decimals) {
    if (const auto* number = value != nullptr ? std::get_if<double>(&value->content) : nullptr) {
      return add_number(*number / divisor, decimals);
    }
    const auto* text = value != nullptr ? std::get_if<std::string>(&value->content) : nullptr;
    return add({text != nullptr ? text->c_str() : kNoValue});
  }

  // ncu ends a row that lacks the last columns with a comma.
  void leave_open() { line_ += ','; }

  void write(std::ostream& out) const { out << line_ << '\n'; }

 private:
  Record& add_field(const std::string& field) {
    line_ += line_.empty() ? "\"" : ",\"";
    for (const char c : field) line_.append(c == '"' ? 2 : 1, c);
    line_ += '"';
    return *this;
  }

  std::string line_;
};

}  // namespace kprof::render
