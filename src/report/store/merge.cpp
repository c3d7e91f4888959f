#include "report/store/merge.h"

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "report/store/row_copier.h"
#include "report/store/trace.h"
#include "report/store/writer.h"

namespace kprof::store {
namespace {

// What must be known of every input before the first is copied.
struct Input {
  std::string path;
  Run run;
  std::set<std::int32_t> ranks;
  std::int32_t rank_count = -1;
  std::optional<TraceSettings> trace;
  bool cut_short = false;
};

Input read_input(const std::string& path) {
  const Report report = Report::open(path);
  Input input{path, report.run, {report.run.rank.index}, report.run.rank.count};
  for (const auto& [id, process] : report.processes) {
    input.ranks.insert(process.rank.index);
    input.rank_count = std::max(input.rank_count, process.rank.count);
  }
  input.ranks.erase(-1);
  input.cut_short = !report.run.ending || report.run.ending->signal != 0;
  try {
    if (!is_trace(report)) return input;
    const Trace trace(report);
    input.trace = trace.settings;
    for (const auto& [process, coverage] : trace.coverage) input.cut_short |= coverage.cut_short;
  } catch (const DatabaseError& error) {
    throw damaged_report(path, error);
  }
  return input;
}

using Spans = std::vector<std::pair<std::int64_t, std::int64_t>>;

// "rank 3", "ranks 0, 4-7"
std::string name_ranks(const Spans& spans) {
  const std::string text = joined(spans, ", ", [](const auto& span) {
    return span.second > span.first ? fmt::format("{}-{}", span.first, span.second)
                                    : std::to_string(span.first);
  });
  return (spans.size() == 1 && spans[0].first == spans[0].second ? "rank " : "ranks ") + text;
}

std::string name_ranks(const std::set<std::int32_t>& ranks) {
  Spans spans;
  for (const std::int32_t rank : ranks) {
    if (spans.empty() || spans.back().second + 1 != rank) spans.emplace_back(rank, rank);
    spans.back().second = rank;
  }
  return name_ranks(spans);
}

std::string name_of(const Input& input) {
  return input.ranks.empty() ? input.path : name_ranks(input.ranks) + " (" + input.path + ")";
}

std::vector<Message> check_ranks(const std::vector<Input>& inputs) {
  std::vector<Message> messages;
  std::map<std::int32_t, const Input*> seen;
  std::int64_t count = 0;
  for (const Input& input : inputs) {
    count = std::max<std::int64_t>(count, input.rank_count);
    for (const std::int32_t rank : input.ranks) {
      const auto [first, added] = seen.try_emplace(rank, &input);
      if (added) continue;
      messages.push_back(
          {Severity::warning, "duplicate_rank",
           "rank " + std::to_string(rank) + " is in both " + first->second->path + " and " + input.path,
           "Its times are added up. If one file is from another run, merge again without it."});
    }
    if (!input.cut_short) continue;
    messages.push_back({Severity::warning, "rank_cut_short", name_of(input) + " was cut short",
                        "What it had measured is merged, so its totals may be low."});
  }
  Spans missing;
  std::int64_t next = 0;
  for (const auto& [rank, input] : seen) {
    if (rank > next) missing.emplace_back(next, rank - 1);
    next = std::int64_t{rank} + 1;
  }
  if (count > next) missing.emplace_back(next, count - 1);
  if (!missing.empty()) {
    messages.push_back({Severity::warning, "missing_rank", "no report was given for " + name_ranks(missing),
                        "Unless --ranks left them out, look for their files on the hosts where they ran."});
  }
  return messages;
}

void require_alike(const std::vector<Input>& inputs) {
  const Input& first = inputs.front();
  for (const Input& input : inputs) {
    if (input.trace.has_value() == first.trace.has_value()) continue;
    throw UserError((input.trace ? input : first).path + " is a trace, and " +
                        (input.trace ? first : input).path + " a profile",
                    "Merge the traces into one file, and the profiles into another.");
  }
}

// One message for all the inputs that say the same.
class Messages {
 public:
  void add(const Input& input, const Message& message) {
    if (message.code == "unfinished" || message.code == "missing_rank")
      return;  // check_ranks says these anew
    const auto [entry, added] = index_.try_emplace({message.code, message.text}, said_.size());
    if (added) said_.push_back({message});
    Said& said = said_[entry->second];
    said.ranks.insert(input.ranks.begin(), input.ranks.end());
  }

  void write(Writer& writer) const {
    for (auto [message, ranks] : said_) {
      if (!ranks.empty()) message.text = name_ranks(ranks) + ": " + message.text;
      writer.add_message(message);
    }
  }

 private:
  struct Said {
    Message message;
    std::set<std::int32_t> ranks;
  };
  std::map<std::pair<std::string, std::string>, std::size_t> index_;
  std::vector<Said> said_;
};

// The merged trace begins with the earliest.
std::int64_t begin_trace(const std::vector<Input>& inputs, Writer& writer) {
  TraceSettings all{.from_start = true, .started_unix_ns = INT64_MAX};
  for (const Input& input : inputs) {
    if (!input.trace) return 0;
    all = {all.cuda || input.trace->cuda,
           all.nvtx || input.trace->nvtx,
           all.osrt || input.trace->osrt,
           all.from_start && input.trace->from_start,
           all.call_stacks || input.trace->call_stacks,
           std::min(all.started_unix_ns, input.trace->started_unix_ns),
           all.counters || input.trace->counters,
           all.top || input.trace->top,
           all.opencl || input.trace->opencl,
           all.opengl || input.trace->opengl,
           all.switches || input.trace->switches,
           all.cpu_samples || input.trace->cpu_samples,
           all.capture_range.empty() ? input.trace->capture_range : all.capture_range};
  }
  writer.describe_trace(all);
  return all.started_unix_ns;
}

}  // namespace

Report merge(const std::vector<std::string>& paths, PendingFile& merged) {
  std::vector<Input> inputs = mapped(paths, read_input);
  require_alike(inputs);
  std::ranges::stable_sort(inputs, {}, &Input::ranks);

  Run run = inputs.front().run;
  run.rank = {};
  Writer writer(run, &merged);
  const auto require_saved = [&](const Database& file) {
    if (!file.why_unsaved().empty()) throw CannotWrite(merged.final_path(), file.why_unsaved());
  };
  Messages messages;
  Ending ending;
  Database& database = writer.database();
  const std::int64_t began = begin_trace(inputs, writer);
  RowCopier copier(database, {"run", "trace", "messages"});
  for (const Input& input : inputs) {
    const Report report = Report::open(input.path);
    try {
      copier.append(report.database(), input.trace ? input.trace->started_unix_ns - began : 0);
    } catch (const DatabaseError& error) {
      throw UserError("cannot merge " + input.path + ": " + error.what(), "If it was copied, copy it again.");
    }
    require_saved(database);
    for (const Message& message : report.messages) messages.add(input, message);
    if (!ending.failed() && input.run.ending && input.run.ending->signal == 0) ending = *input.run.ending;
  }
  messages.write(writer);
  for (const Message& message : check_ranks(inputs)) writer.add_message(message);
  Report report = writer.finish(ending);
  require_saved(report.database());
  publish_report(merged);
  return report;
}

}  // namespace kprof::store
