#include "report/render/workbook.h"

#include <xlsxwriter.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "common/base/text.h"
#include "report/render/advice.h"
#include "report/store/pending_file.h"

namespace kprof::render {
namespace {

using Entry = std::variant<std::monostate, double, std::string>;
using Entries = std::vector<Entry>;

constexpr std::size_t kLongestText = 32767;
constexpr std::size_t kLongestName = 27;  // leaves room for a number within Excel's 31

[[noreturn]] void blame_temporary_folder() {
  throw WorkbookError("the folder for temporary files, where its parts are made, is missing or full",
                      "Set TMPDIR to a folder with room for some ten times the workbook's size.");
}

void check(lxw_error error) {
  switch (error) {
    case LXW_NO_ERROR:
      return;
    case LXW_ERROR_WORKSHEET_INDEX_OUT_OF_RANGE:
      throw WorkbookError("a sheet holds at most 1,048,576 rows and 16,384 columns",
                          "Select less, or use --csv.");
    case LXW_ERROR_CREATING_TMPFILE:
    case LXW_ERROR_READING_TMPFILE:
      blame_temporary_folder();
    case LXW_ERROR_CREATING_XLSX_FILE:
    case LXW_ERROR_ZIP_FILE_OPERATION:
    case LXW_ERROR_ZIP_FILE_ADD:
    case LXW_ERROR_ZIP_CLOSE:
      throw WorkbookError(errno != 0 ? std::strerror(errno) : lxw_strerror(error),
                          store::CannotWrite::kWayOut);
    default:
      throw WorkbookError(lxw_strerror(error), "Select less, or use --csv.");
  }
}

// Rows go to disk as they come.
class Workbook {
 public:
  explicit Workbook(const std::string& path) : path_(path), book_(nullptr, workbook_close) {
    lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = std::getenv("TMPDIR")};
    book_.reset(workbook_new_opt(path.c_str(), &options));
    if (!book_) check(LXW_ERROR_MEMORY_MALLOC_FAILED);
    heading_ = workbook_add_format(book_.get());
    format_set_bold(heading_);
    format_set_text_wrap(heading_);
  }

  void begin_sheet(const std::string& wanted, const Entries& header) {
    std::string stem = wanted.substr(0, kLongestName);
    for (char& c : stem)
      c = std::isalnum(c & 0x7f) != 0 && (c & 0x80) == 0 ? static_cast<char>(std::tolower(c))
          : c == '-'                                     ? c
                                                         : '_';
    std::string name = stem;
    for (int number = 2; !names_.insert(name).second; ++number) name = stem + std::to_string(number);
    sheet_ = workbook_add_worksheet(book_.get(), name.c_str());
    if (sheet_ == nullptr) blame_temporary_folder();
    worksheet_freeze_panes(sheet_, 1, 0);
    check(worksheet_set_column(sheet_, 0,
                               static_cast<lxw_col_t>(std::min<std::size_t>(header.size(), LXW_COL_MAX) - 1),
                               18, nullptr));
    row_ = 0;
    add(header, heading_);
  }

  void add(const Entries& entries, lxw_format* format = nullptr) {
    if (entries.size() > LXW_COL_MAX) check(LXW_ERROR_WORKSHEET_INDEX_OUT_OF_RANGE);
    lxw_col_t column = 0;
    for (const Entry& entry : entries) {
      if (const auto* number = std::get_if<double>(&entry)) {
        check(worksheet_write_number(sheet_, row_, column, *number, format));
        ++values_;
      } else if (const auto* text = std::get_if<std::string>(&entry)) {
        check(worksheet_write_string(sheet_, row_, column, cell_text(*text).c_str(), format));
        values_ += !text->empty();
      }
      ++column;
    }
    ++row_;
  }

  void close() {
    check(workbook_close(book_.release()));
    // The library does not look at whether its temporary files were written.
    if (count_saved_values(path_) != values_) blame_temporary_folder();
  }

 private:
  static std::string cell_text(const std::string& text) {
    std::string valid = printable(text);
    for (const std::string_view not_in_xml : {"\ufffe", "\uffff"}) {
      for (std::size_t at = 0; (at = valid.find(not_in_xml, at)) != std::string::npos;)
        valid.replace(at, not_in_xml.size(), "\ufffd");
    }
    // The library takes a text of this form for markup of its own.
    if (valid.starts_with("<r>") && valid.ends_with("</r>")) valid += ' ';
    return std::string(utf8_prefix(valid, kLongestText));
  }

  std::string path_;
  std::unique_ptr<lxw_workbook, lxw_error (*)(lxw_workbook*)> book_;
  lxw_format* heading_ = nullptr;
  lxw_worksheet* sheet_ = nullptr;
  lxw_row_t row_ = 0;
  std::uint64_t values_ = 0;
  std::set<std::string> names_{"history"};  // Excel keeps that one for itself
};

template <class Number>
Entry number(Number value) {
  return static_cast<double>(value);
}

Entry entry_of(const store::Value* value) {
  if (value == nullptr || std::holds_alternative<store::Absence>(value->content)) return {};
  if (const auto* text = std::get_if<std::string>(&value->content)) return *text;
  return std::get<double>(value->content);
}

Entry entry_of(const statistics::Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return number(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (std::holds_alternative<std::monostate>(cell)) return {};
  return text_of(cell, {}, &names::KernelName::demangled);
}

using Reasons = std::map<store::Id, std::string>;

void add_section(const View& view, const store::Section& section, Workbook& book, Reasons& missing) {
  const store::Report& report = view.report();
  Entries header = {"ID", "Kernel", "Grid", "Block", "Process", "Device", "Measured"};
  for (const store::Row& row : section.rows) {
    const std::string& unit = report.metrics.at(row.metric).unit;
    header.emplace_back(view.label(section, row) + (unit.empty() ? "" : " (" + unit + ")"));
  }
  book.begin_sheet(section.name, header);
  view.each_launch([&](const store::Launch& launch) {
    Entries entries = {
        number(launch.id),
        report.kernels.at(launch.kernel).short_name,
        format_shape(launch.grid),
        format_shape(launch.block),
        number(report.process_of(launch).pid),
        number(report.devices.at(launch.device).ordinal),
        launch.outcome.method.empty() ? "no: " + launch.outcome.reason : launch.outcome.method};
    const store::Values values = report.values(launch);
    for (const store::Row& row : section.rows) {
      const store::Value* value = values.find(row.metric);
      entries.push_back(entry_of(value));
      const auto* absence = value != nullptr ? std::get_if<store::Absence>(&value->content) : nullptr;
      if (absence != nullptr) missing.try_emplace(row.metric, absence->explanation);
    }
    book.add(entries);
  });
}

void add_advice(const View& view, const AdviceView& advice, Workbook& book) {
  book.begin_sheet("advice", {"Kernel", "Rule", "Launches", "Their time (ns)", "Could save (ns)", "File",
                              "Line", "Evidence", "Change", "Link"});
  for (const auto& [kernel, launches, total, timed] : advice.ranked()) {
    book.add({view.report().kernels.at(kernel).short_name, advice.rule(total).title,
              number(launches.size() + timed), total.launch_ns,
              total.saved_ns ? Entry(*total.saved_ns) : Entry(),
              total.line ? Entry(total.line->file) : Entry(),
              total.line ? number(total.line->number) : Entry(), total.evidence, total.change, total.link});
  }
}

void add_messages(const std::vector<store::Message>& messages, Workbook& book) {
  book.begin_sheet("messages", {"Severity", "Code", "Text", "Way out"});
  for (const auto& [severity, code, text, way_out] : messages) {
    std::string one_line = way_out;
    std::ranges::replace(one_line, '\n', ' ');
    book.add({name_of(severity), code, text, one_line});
  }
}

void add_profile(const View& view, const AdviceView& advice, Workbook& book) {
  Reasons missing;
  for (const store::Section& section : view.sections()) add_section(view, section, book, missing);
  add_advice(view, advice, book);
  book.begin_sheet("legend", {"Section", "Label", "Name", "Unit", "Meaning", "Why cells are empty"});
  for (const store::Section& section : view.sections()) {
    for (const store::Row& row : section.rows) {
      const store::Metric& metric = view.report().metrics.at(row.metric);
      book.add({section.name, view.label(section, row), metric.name, metric.unit, metric.description,
                missing[row.metric]});
    }
  }
}

void add_trace(const TraceView& view, Workbook& book) {
  for (const statistics::Table* table : view.tables) {
    book.begin_sheet(table->name, mapped(table->columns, [](auto& column) { return Entry(column.title); }));
    bool any = false;
    table->each_row(view.events, [&](const statistics::Row& row) {
      book.add(mapped(row, [](const statistics::Cell& cell) { return entry_of(cell); }));
      any = true;
    });
    if (!any) book.add({"Empty: " + why_empty(*table, view.events).explanation + "."});
  }
}

}  // namespace

void write_workbook(const View& view, const std::string& path) {
  Workbook book(path);
  if (view.trace() != nullptr) add_trace(*view.trace(), book);
  std::vector<store::Message> messages = view.messages;
  if (view.has_profile()) {
    const AdviceView advice(view);
    add_profile(view, advice, book);
    if (const auto note = autotuning_note(advice)) messages.push_back(*note);
  }
  add_messages(messages, book);
  book.close();
}

}  // namespace kprof::render
