#include "report/render/source_text.h"

#include <algorithm>
#include <array>
#include <ostream>
#include <span>
#include <utility>

#include "common/base/text.h"
#include "common/base/units.h"
#include "report/render/source_data.h"
#include "report/render/words.h"

namespace kprof::render {
namespace {

using source::Listing;
using store::Activity;

constexpr std::size_t kHottest = 5;
// Lines without code are shown between two that have some, unless there are more of them than this.
constexpr std::uint32_t kLongestGap = 8;
constexpr std::size_t kLongestHotText = 100;

enum Column : std::uint8_t {
  place,
  caused,
  waiting,
  stall,
  executed,
  threads,
  divergent,
  uncoalesced,
  conflicts,
  code,
  column_count
};

// Rows of code with their figures. A column that no row fills is left out.
class CodeTable {
 public:
  CodeTable(const Listing& listing, std::string title)
      : samples_(source::samples_of(listing.total).caused),
        rows_{{std::move(title), "Samples", "Waiting", "Main Stall", "Executed", "Threads", "Divergent",
               "Uncoalesced", "Conflicts", "Code"}} {}

  void add(const std::string& where, const Activity& activity, const std::string& text) {
    const store::Samples samples = source::samples_of(activity);
    const store::Executions& run = activity.executions;
    const double width =
        static_cast<double>(run.threads) / static_cast<double>(std::max<std::uint64_t>(run.warps, 1));
    rows_.push_back({printable(where), share(samples.caused), share(samples.waiting),
                     printable(source::main_stall(activity)), count(run.warps),
                     run.warps > 0 ? format_fixed(width, 1) : "", count(run.divergent_branches),
                     count(run.excess_sectors), count(run.bank_conflicts), printable(text)});
  }
  // A line of its own, outside the columns.
  void add_heading(const std::string& text) { headings_[rows_.size()] += "  " + printable(text) + "\n"; }
  void leave_out(Column column) {
    for (Row& row : rows_) row[column].clear();
  }

  void write(std::ostream& out) const {
    std::array<std::size_t, column_count> widths{};
    for (const Row& row : std::span(rows_).subspan(1)) {
      for (std::size_t column = 0; column < column_count; ++column) {
        if (row[column].empty()) continue;
        widths[column] = std::max({widths[column], row[column].size(), rows_.front()[column].size()});
      }
    }
    out << '\n';
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      if (const auto heading = headings_.find(index); heading != headings_.end()) out << heading->second;
      std::string line;
      for (std::size_t column = 0; column < column_count; ++column) {
        if (widths[column] == 0) continue;
        const std::string& cell = rows_[index][column];
        const std::string gap(column == code ? 0 : widths[column] - cell.size(), ' ');
        line += "  ";
        line += column == place || column == stall ? cell + gap : gap + cell;
      }
      out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
    }
  }

 private:
  using Row = std::array<std::string, column_count>;

  static std::string count(std::uint64_t number) { return number > 0 ? std::to_string(number) : ""; }
  std::string share(std::uint64_t samples) const {
    if (samples == 0) return "";
    return format_fixed(100 * static_cast<double>(samples) / static_cast<double>(samples_), 1) + "%";
  }

  std::uint64_t samples_;
  std::vector<Row> rows_;
  std::map<std::size_t, std::string> headings_;  // by the row that follows
};

std::string place_of(source::Files& files, store::Id file, std::uint32_t line) {
  return file == 0 ? "(no line)" : files[file].name() + ":" + std::to_string(line);
}

// Without nvdisasm, what kprof can tell by itself.
std::string text_of(const Listing::Instruction& instruction) {
  return !instruction.text.empty() || instruction.kind.empty() ? instruction.text
                                                               : "(" + instruction.kind + ")";
}

std::string shortened(const std::string& text) {
  return text.size() <= kLongestHotText ? text
                                        : std::string(utf8_prefix(valid_utf8(text), kLongestHotText)) + "...";
}

void write_basis(const Listing& listing, const Fold& fold, std::ostream& out) {
  const std::uint64_t samples = source::samples_of(listing.total).caused;
  if (fold.launches.size() > 1) out << "  These are totals over the launches.\n";
  if (samples > 0 && samples < source::kFewSamples) {
    out << "  (!) The shares are rough: there " << (samples == 1 ? "is" : "are") << " only "
        << format_count(samples, "sample", "samples") << ".\n";
  }
}

void add_instructions(const View& view, const Listing& listing, source::Files& files, CodeTable& table) {
  store::Id function = 0;
  for (const Listing::Instruction& instruction : listing.instructions) {
    if (std::exchange(function, instruction.function) != instruction.function) {
      table.add_heading("function " + view.report().function_name(function));
    }
    const std::string line =
        instruction.file != 0 ? " " + place_of(files, instruction.file, instruction.line) : "";
    table.add(format_address(instruction.offset) + line, instruction.activity, text_of(instruction));
  }
}

void add_lines(const Listing& listing, bool with_instructions, source::Files& files, CodeTable& table) {
  const Listing::Line* previous = nullptr;
  for (const Listing::Line& line : listing.lines) {
    if (line.file == 0) {
      table.add(place_of(files, 0, 0), line.activity, "");
    } else {
      const source::Files::File& file = files[line.file];
      if (previous == nullptr || previous->file != line.file) {
        table.add_heading("file " + file.path +
                          (file.problem.empty() ? "" : " (no text: " + file.problem + ")"));
      } else if (line.number - previous->number - 1 > kLongestGap) {
        table.add("...", {}, "");
      } else if (file.problem.empty()) {
        for (std::uint32_t number = previous->number + 1; number < line.number; ++number) {
          table.add(std::to_string(number), {}, std::string(file.line(number)));
        }
      }
      table.add(std::to_string(line.number), line.activity, std::string(file.line(line.number)));
    }
    previous = &line;
    if (!with_instructions) continue;
    for (const std::size_t index : line.instructions) {
      const Listing::Instruction& instruction = listing.instructions[index];
      table.add("  " + format_address(instruction.offset), instruction.activity,
                "        " + text_of(instruction));
    }
  }
}

}  // namespace

void write_hottest(const View& view, const Fold& fold, std::ostream& out) {
  if (!view.shows_source()) return;
  const Listing listing(view.report(), fold.launches);
  if (listing.instructions.empty()) return;
  source::Files files(view.report());
  CodeTable table(listing, listing.has_lines() ? "Hottest Lines" : "Hottest Instructions");
  if (listing.has_lines()) {
    for (const std::size_t index : source::hottest(listing.lines, kHottest)) {
      const Listing::Line& line = listing.lines[index];
      table.add("  " + place_of(files, line.file, line.number), line.activity,
                line.file != 0 ? shortened(files[line.file].trimmed_line(line.number)) : "");
    }
  } else {
    for (const std::size_t index : source::hottest(listing.instructions, kHottest)) {
      const Listing::Instruction& instruction = listing.instructions[index];
      table.add("  " + format_address(instruction.offset), instruction.activity, text_of(instruction));
    }
  }
  table.leave_out(waiting);
  table.write(out);
  write_basis(listing, fold, out);
}

void write_listing(const View& view, const Fold& fold, const Style& style, std::ostream& out) {
  const Listing listing(view.report(), fold.launches);
  if (listing.instructions.empty()) return;
  source::Files files(view.report());
  const bool by_line = style.source_lines && listing.has_lines();
  CodeTable table(listing, by_line ? "Line" : "Address");
  if (by_line) {
    add_lines(listing, style.source_instructions, files, table);
  } else {
    add_instructions(view, listing, files, table);
  }
  table.write(out);
  write_basis(listing, fold, out);
}

}  // namespace kprof::render
