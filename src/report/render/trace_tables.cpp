#include <algorithm>
#include <cstring>
#include <ostream>
#include <sstream>
#include <utility>

#include "common/base/units.h"
#include "report/render/formats.h"
#include "report/render/trace_formats.h"

namespace kprof::render {
namespace {

using statistics::CallStack;
using statistics::Cell;
using statistics::Column;
using statistics::Row;
using statistics::Table;

constexpr std::size_t kOverviewRows = 15;
constexpr std::size_t kOverviewFrames = 8;
// A longer table is streamed, with the widths of its start.
constexpr std::size_t kMeasuredRows = 4096;
constexpr std::size_t kProseWidth = 108;

bool is_number(const Cell& cell) {
  return std::holds_alternative<std::int64_t>(cell) || std::holds_alternative<double>(cell);
}

// "1,234,567.8"
std::string grouped(std::string number) {
  const std::size_t first_digit = number.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(number.find('.'), number.size()); at > first_digit + 3;)
    number.insert(at -= 3, ",");
  return number;
}

// Names go last, where their length pushes nothing aside, and a call stack goes below its row.
class TextTable {
 public:
  TextTable(const Table& table, bool shortened, std::ostream& out)
      : table_(table), shortened_(shortened), out_(out) {
    for (const bool names : {false, true}) {
      for (std::size_t index = 0; index < table.columns.size(); ++index) {
        if ((table.columns[index].holds == Column::name) == names)
          fields_.push_back({index, std::strlen(table.columns[index].title)});
      }
    }
  }

  void add(const Row& row) {
    if (++rows_ > kOverviewRows && shortened_) return;
    if (rows_ > kMeasuredRows) return write_row(row);
    waiting_.push_back(row);
    if (rows_ == kMeasuredRows) write_start();
  }

  void finish() {
    if (!waiting_.empty()) write_start();
    if (shortened_ && rows_ > kOverviewRows) {
      out_ << "  ... and " << rows_ - kOverviewRows << " more: --stats " << table_.name << " shows all\n";
    }
  }

 private:
  struct Field {
    std::size_t index;
    std::size_t width;
    bool numeric = false;
  };

  std::string text_in(const Row& row, const Field& field) const {
    const Cell& cell = row[field.index];
    const std::string text = text_of(cell, table_.columns[field.index], &names::KernelName::short_name);
    return is_number(cell) && table_.columns[field.index].holds == Column::amount ? grouped(text) : text;
  }

  void write_start() {
    std::erase_if(fields_, [&](const Field& field) {
      return std::holds_alternative<CallStack>(waiting_[0][field.index]);
    });
    for (Field& field : fields_) {
      for (const Row& row : waiting_) {
        field.width = std::max(field.width, text_in(row, field).size());
        field.numeric |= is_number(row[field.index]);
      }
    }
    write_line([&](const Field& field) { return table_.columns[field.index].title; });
    for (const Row& row : std::exchange(waiting_, {})) write_row(row);
  }

  void write_line(const std::function<std::string(const Field&)>& text_for) {
    std::string line;
    for (const Field& field : fields_) {
      const std::string text = text_for(field);
      const std::string padding(field.width - std::min(field.width, text.size()), ' ');
      line += "  " + (field.numeric ? padding + text : text + padding);
    }
    out_ << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }

  void write_row(const Row& row) {
    write_line([&](const Field& field) { return text_in(row, field); });
    const auto* stack = std::get_if<CallStack>(&row.back());
    if (stack != nullptr) write_stack(*stack, shortened_ ? kOverviewFrames : stack->size(), out_);
  }

  const Table& table_;
  bool shortened_;
  std::ostream& out_;
  std::vector<Field> fields_;
  std::vector<Row> waiting_;
  std::size_t rows_ = 0;
};

// The advice is never broken, because it may be a command.
void write_finding(const Row& row, std::ostream& out) {
  std::istringstream words(printable(std::get<std::string>(row.at(2))));
  std::string line = "  -";
  for (std::string word; words >> word; line += " " + word) {
    if (line.size() + word.size() > kProseWidth) out << std::exchange(line, "   ") << '\n';
  }
  out << line << "\n    " << printable(std::get<std::string>(row.at(3))) << '\n';
}

void write_text_table(const TraceView& view, const Table& table, std::ostream& out) {
  const std::string heading = std::string("\n") + table.title + " (" + table.name + ")\n";
  TextTable text(table, view.is_overview, out);
  bool any = false;
  table.each_row(view.events, [&](const Row& row) {
    if (!std::exchange(any, true)) out << heading;
    table.subject == statistics::Subject::findings ? write_finding(row, out) : text.add(row);
  });
  text.finish();
  if (any || view.hides_if_empty(table)) return;
  out << heading << "  Empty: " << printable(why_empty(table, view.events).explanation) << ".\n";
}

void add_csv_field(std::string text, bool is_text, std::string& line) {
  // A spreadsheet would run a text that starts like a formula.
  if (is_text && text.find_first_of("=+-@") == 0) text.insert(0, "'");
  const bool quoted = text.find_first_of(",\"") != std::string::npos;
  if (quoted) line += '"';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += quoted ? "\"," : ",";
}

void write_csv_line(std::string& line, std::ostream& out) {
  line.back() = '\n';
  out << line;
  line.clear();
}

std::string json_of(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) {
    std::string digits = format_fixed(*real, 6);
    return digits.erase(std::max(digits.find_last_not_of('0'), digits.find('.') + 1) + 1);
  }
  if (const auto* text = std::get_if<std::string>(&cell)) return json_string(*text);
  if (const auto* kernel = std::get_if<const names::KernelName*>(&cell))
    return json_string((*kernel)->demangled);
  const auto* stack = std::get_if<CallStack>(&cell);
  return stack != nullptr ? "[" + joined(*stack, ",", json_string) + "]" : "null";
}

void write_json_table(const TraceView& view, const Table& table, std::ostream& out) {
  out << '"' << table.name << R"(":{"rows":[)";
  bool any = false;
  table.each_row(view.events, [&](const Row& row) {
    out << (std::exchange(any, true) ? ",\n" : "\n");
    for (std::size_t index = 0; index < row.size(); ++index) {
      out << (index == 0 ? "{\"" : ",\"") << table.columns[index].title << "\":" << json_of(row[index]);
    }
    out << '}';
  });
  const store::Absence why = any ? store::Absence{} : why_empty(table, view.events);
  out << R"(],"reason":)" << (any ? "null" : json_string(why.reason)) << R"(,"explanation":)"
      << (any ? "null" : json_string(why.explanation)) << '}';
}

}  // namespace

std::string text_of(const Cell& cell, const Column& column, std::string names::KernelName::* kernel_name) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return format_fixed(*real, column.decimals);
  if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
  if (const auto* kernel = std::get_if<const names::KernelName*>(&cell))
    return printable((*kernel)->*kernel_name);
  const auto* stack = std::get_if<CallStack>(&cell);
  return stack != nullptr ? joined(*stack, " <- ", printable) : "";
}

void write_trace_text(const TraceView& view, std::ostream& out) {
  // A message says why nothing was traced, once and better.
  if (view.is_overview && view.events.trace.coverage.empty()) return;
  for (const Table* table : view.tables) write_text_table(view, *table, out);
}

std::vector<store::Message> write_trace_csv(const TraceView& view, std::ostream& out) {
  std::vector<store::Message> reasons;
  std::string line;
  for (const Table* table : view.tables) {
    const auto write_header = [&] {
      if (view.tables.size() > 1) out << "==PROF== " << table->name << '\n';
      for (const Column& column : table->columns) add_csv_field(column.title, true, line);
      write_csv_line(line, out);
    };
    bool any = false;
    table->each_row(view.events, [&](const Row& row) {
      if (!std::exchange(any, true)) write_header();
      for (std::size_t index = 0; index < row.size(); ++index) {
        add_csv_field(text_of(row[index], table->columns[index], &names::KernelName::demangled),
                      !is_number(row[index]), line);
      }
      write_csv_line(line, out);
    });
    if (any || view.hides_if_empty(*table)) continue;
    write_header();
    reasons.push_back({store::Severity::note, "empty_table",
                       table->name + (" is empty: " + why_empty(*table, view.events).explanation)});
  }
  return reasons;
}

void write_trace_json(const TraceView& view, std::ostream& out) {
  const char* separator = "\n";
  out << '{';
  for (const Table* table : view.tables)
    write_json_table(view, *table, out << std::exchange(separator, ",\n"));
  out << '}';
}

}  // namespace kprof::render
