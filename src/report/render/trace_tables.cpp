#include <algorithm>
#include <cmath>
#include <ostream>
#include <sstream>
#include <utility>

#include "common/base/units.h"
#include "report/render/escape.h"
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
          fields_.push_back({index, table.columns[index].title.size()});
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

std::string heading_of(const Table& table) {
  return std::string("\n") + table.title + " (" + table.name + ")\n";
}

void write_text_table(const TraceView& view, const Table& table, std::ostream& out) {
  const std::string heading = heading_of(table);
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

void add_csv_field(std::string text, bool is_text, char separator, std::string& line) {
  // A spreadsheet would run a text that starts like a formula.
  if (is_text && text.find_first_of("=+-@") == 0) text.insert(0, "'");
  const bool quoted = text.find_first_of(std::string{separator, '"'}) != std::string::npos;
  if (quoted) line += '"';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  if (quoted) line += '"';
  line += separator;
}

void write_csv_row(const Table& table, const Row& row, char separator, std::ostream& out) {
  std::string line;
  for (std::size_t index = 0; index < row.size(); ++index) {
    add_csv_field(text_of(row[index], table.columns[index], &names::KernelName::demangled),
                  !is_number(row[index]), separator, line);
  }
  line.back() = '\n';
  out << line;
}

Row header_of(const Table& table) {
  return mapped(table.columns, [](const Column& column) { return Cell(column.title); });
}

std::string json_of(const Cell& cell, const Column& column) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&cell)) {
    std::string digits = format_fixed(*real, std::max(column.decimals, 6));
    return digits.erase(std::max(digits.find_last_not_of('0'), digits.find('.') + 1) + 1);
  }
  if (const auto* text = std::get_if<std::string>(&cell)) return json_string(*text);
  if (const auto* kernel = std::get_if<const names::KernelName*>(&cell))
    return json_string((*kernel)->demangled);
  const auto* stack = std::get_if<CallStack>(&cell);
  return stack != nullptr ? "[" + joined(*stack, ",", json_string) + "]" : "null";
}

void write_json_row(const Table& table, const Row& row, std::ostream& out) {
  for (std::size_t index = 0; index < row.size(); ++index) {
    const Column& column = table.columns[index];
    out << (index == 0 ? "{\"" : ",\"") << column.title << "\":" << json_of(row[index], column);
  }
  out << '}';
}

void write_json_table(const TraceView& view, const Table& table, std::ostream& out) {
  out << '"' << table.name << R"(":{"rows":[)";
  bool any = false;
  table.each_row(view.events, [&](const Row& row) {
    write_json_row(table, row, out << (std::exchange(any, true) ? ",\n" : "\n"));
  });
  const store::Absence why = any ? store::Absence{} : why_empty(table, view.events);
  out << R"(],"reason":)" << (any ? "null" : json_string(why.reason)) << R"(,"explanation":)"
      << (any ? "null" : json_string(why.explanation)) << '}';
}

// The same table with its times in another unit, and no digit lost.
class Rescaled {
 public:
  Rescaled(const Table& original, const TimeUnit& unit)
      : table(original), divisor_(std::pow(10, unit.power)) {
    constexpr std::string_view kUsual = "(ns)";
    for (std::size_t index = 0; unit.power != 0 && index < table.columns.size(); ++index) {
      Column& column = table.columns[index];
      if (!column.title.ends_with(kUsual)) continue;
      column.title.replace(column.title.size() - kUsual.size(), kUsual.size(), "(" + unit.name + ")");
      column.decimals += unit.power;
      times_.push_back(index);
    }
  }

  // Returns whether there was any.
  bool each_row(const statistics::Selection& events, const statistics::RowVisitor& visit) const {
    bool any = false;
    table.each_row(events, [&](Row row) {
      for (const std::size_t index : times_) {
        if (const auto* whole = std::get_if<std::int64_t>(&row[index]))
          row[index] = static_cast<double>(*whole);
        if (auto* real = std::get_if<double>(&row[index])) *real /= divisor_;
      }
      visit(row);
      any = true;
    });
    return any;
  }

  Table table;

 private:
  double divisor_;
  std::vector<std::size_t> times_;
};

void write_html_row(const Table& table, const Row& row, const char* tag, std::ostream& out) {
  out << "<tr>";
  for (std::size_t index = 0; index < row.size(); ++index) {
    const std::string text = text_of(row[index], table.columns[index], &names::KernelName::demangled);
    out << '<' << tag << '>' << escape_html(text) << "</" << tag << '>';
  }
  out << "</tr>\n";
}

}  // namespace

bool write_table(const Table& original, const statistics::Selection& events, TableFormat format,
                 const TimeUnit& unit, std::ostream& out) {
  using enum TableFormat;
  const Rescaled rows(original, unit);
  const Table& table = rows.table;
  bool any = false;
  if (format == columns) {
    TextTable text(table, false, out);
    any = rows.each_row(events, [&, first = true](const Row& row) mutable {
      if (std::exchange(first, false)) out << heading_of(table);
      table.subject == statistics::Subject::findings ? write_finding(row, out) : text.add(row);
    });
    text.finish();
  } else if (format == csv || format == tsv) {
    const auto write = [&](const Row& row) { write_csv_row(table, row, format == csv ? ',' : '\t', out); };
    write(header_of(table));
    any = rows.each_row(events, write);
  } else if (format == json) {
    out << '[';
    any = rows.each_row(events, [&, separator = ""](const Row& row) mutable {
      write_json_row(table, row, out << std::exchange(separator, ",\n"));
    });
    out << "]\n";
  } else {
    if (format == html_page)
      out << "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>" << table.name << "</title>\n";
    write_html_row(table, header_of(table), "th", out << "<table>\n");
    any = rows.each_row(events, [&](const Row& row) { write_html_row(table, row, "td", out); });
    out << "</table>\n";
  }
  return any;
}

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
  const store::Trace& trace = view.events.trace;
  if (view.is_overview && trace.coverage.empty() && !trace.settings.switches && !trace.settings.opencl &&
      !trace.settings.opengl) {
    return;
  }
  for (const Table* table : view.tables) write_text_table(view, *table, out);
}

std::vector<store::Message> write_trace_csv(const TraceView& view, std::ostream& out) {
  std::vector<store::Message> reasons;
  for (const Table* table : view.tables) {
    const auto write_header = [&] {
      if (view.tables.size() > 1) out << "==PROF== " << table->name << '\n';
      write_csv_row(*table, header_of(*table), ',', out);
    };
    bool any = false;
    table->each_row(view.events, [&](const Row& row) {
      if (!std::exchange(any, true)) write_header();
      write_csv_row(*table, row, ',', out);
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
