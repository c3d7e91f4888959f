#include "report/render/source_data.h"

#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

#include "report/render/csv_record.h"
#include "report/render/json_values.h"

namespace kprof::render {
namespace {

using source::Listing;
using store::Activity;
using store::Executions;

struct Count {
  const char* key;
  const char* column;
  std::uint64_t Executions::* field;
};
constexpr std::array kCounts = {
    Count{"executed", "Instructions Executed", &Executions::warps},
    Count{"threads_executed", "Thread Instructions Executed", &Executions::threads},
    Count{"divergent_branches", "Divergent Branches", &Executions::divergent_branches},
    Count{"sectors", "Sectors", &Executions::sectors},
    Count{"uncoalesced_sectors", "Uncoalesced Sectors", &Executions::excess_sectors},
    Count{"wavefronts", "Wavefronts", &Executions::wavefronts},
    Count{"bank_conflicts", "Bank Conflicts", &Executions::bank_conflicts},
};

void add_place(store::Id file, std::uint32_t line, source::Files& files, Json& json) {
  json["file"] = file != 0 ? Json(files[file].path) : Json();
  json["line"] = file != 0 ? Json(line) : Json();
}

void add_activity(const Listing& listing, const Activity& activity, Json& json) {
  const store::Samples samples = source::samples_of(activity);
  Json stalls = Json::object();
  for (const auto& [reason, own] : activity.stalls) {
    stalls[reason] = {{"samples", own.caused}, {"waiting_samples", own.waiting}};
  }
  json["samples"] = listing.has_samples() ? Json(samples.caused) : Json();
  json["waiting_samples"] = listing.has_samples() ? Json(samples.waiting) : Json();
  json["stalls"] = std::move(stalls);
  for (const Count& count : kCounts) {
    json[count.key] = listing.has_counts() ? Json(activity.executions.*count.field) : Json();
  }
}

class SourceTable {
 public:
  SourceTable(const View& view, const Style& style, std::ostream& out)
      : report_(view.report()), style_(style), out_(out), files_(report_) {
    view.each_launch([&](const store::Launch& launch) {
      report_.each_activity(launch.id, [&](store::Id, std::uint32_t, const Activity& activity) {
        for (const auto& [reason, samples] : activity.stalls) reasons_.insert(reason);
      });
    });
  }

  void write_header() const {
    Record header = {"ID",       "Launches", "Kernel Name", "Kind",    "File",           "Line",
                     "Function", "Address",  "Code",        "Samples", "Waiting Samples"};
    for (const Count& count : kCounts) header.add({count.column});
    for (const std::string& reason : reasons_) header.add({"stall_" + reason});
    header.write(out_);
  }

  void write(const Fold& fold) {
    const Listing listing(report_, fold.launches);
    const Record start = {std::to_string(fold.first.id), std::to_string(fold.launches.size()),
                          report_.kernels.at(fold.first.kernel).short_name};
    if (!style_.source_lines) {
      for (const Listing::Instruction& instruction : listing.instructions) write(start, listing, instruction);
      return;
    }
    for (const Listing::Line& line : listing.lines) {
      Record record = with_place(start, "line", line.file, line.number);
      record.add({"", "", line.file != 0 ? files_[line.file].trimmed_line(line.number) : ""});
      finish(record, listing, line.activity);
      if (!style_.source_instructions) continue;
      for (const std::size_t index : line.instructions) write(start, listing, listing.instructions[index]);
    }
  }

 private:
  void write(const Record& start, const Listing& listing, const Listing::Instruction& instruction) {
    const auto [function, is_new] = functions_.try_emplace(instruction.function);
    if (is_new) function->second = report_.function_name(instruction.function);
    Record record = with_place(start, "instruction", instruction.file, instruction.line);
    record.add({function->second, format_address(instruction.offset), instruction.text});
    finish(record, listing, instruction.activity);
  }

  Record with_place(Record record, const char* kind, store::Id file, std::uint32_t line) {
    record.add({kind, file != 0 ? files_[file].path : "", file != 0 ? std::to_string(line) : ""});
    return record;
  }

  void finish(Record& record, const Listing& listing, const Activity& activity) const {
    const auto add = [&](bool measured, std::uint64_t count) {
      record.add({measured ? std::to_string(count) : kNoValue});
    };
    const store::Samples samples = source::samples_of(activity);
    add(listing.has_samples(), samples.caused);
    add(listing.has_samples(), samples.waiting);
    for (const Count& count : kCounts) add(listing.has_counts(), activity.executions.*count.field);
    for (const std::string& reason : reasons_) {
      const auto stall = activity.stalls.find(reason);
      add(listing.has_samples(), stall != activity.stalls.end() ? stall->second.caused : 0);
    }
    record.write(out_);
  }

  const store::Report& report_;
  const Style& style_;
  std::ostream& out_;
  source::Files files_;
  std::set<std::string> reasons_;
  std::map<store::Id, std::string> functions_;
};

}  // namespace

std::string format_address(std::uint32_t offset) { return fmt::format("{:#06x}", offset); }

void write_source_csv(const View& view, const Style& style, std::ostream& out) {
  out << "==PROF== " << printable(summarize(view)) << '\n';
  SourceTable table(view, style, out);
  table.write_header();
  each_fold(view, style.summary, [&](const Fold& fold) { table.write(fold); });
}

Json source_json(const View& view, const store::Launch& launch, source::Files& files) {
  const Listing listing(view.report(), {&launch.id, 1});
  if (listing.instructions.empty()) return nullptr;
  Json result = {{"lines", Json::array()}};
  for (const Listing::Line& line : listing.lines) {
    Json& json = result["lines"].emplace_back();
    add_place(line.file, line.number, files, json);
    json["code"] = unless_empty(line.file != 0 ? files[line.file].trimmed_line(line.number) : "");
    add_activity(listing, line.activity, json);
  }
  if (view.page() != Page::source) return result;
  store::Id function = 0;
  for (const Listing::Instruction& instruction : listing.instructions) {
    if (std::exchange(function, instruction.function) != instruction.function) {
      result["functions"].push_back(Json{{"name", view.report().function_name(function)}});
    }
    Json& json = result["functions"].back()["instructions"].emplace_back();
    json["address"] = instruction.offset;
    add_place(instruction.file, instruction.line, files, json);
    json["code"] = unless_empty(instruction.text);
    add_activity(listing, instruction.activity, json);
  }
  return result;
}

}  // namespace kprof::render
