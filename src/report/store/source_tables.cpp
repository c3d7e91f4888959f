#include "report/store/source.h"
#include "report/store/writer.h"

namespace kprof::store {

Id Writer::add_source_file(const SourceFile& file) {
  const std::lock_guard lock(mutex_);
  database_->run("INSERT OR IGNORE INTO source_files VALUES (NULL, ?, ?, nullif(?, ''))", file.path,
                 file.digest, file.content);
  return database_->integer("SELECT id FROM source_files WHERE path = ? AND digest = ?", file.path,
                            file.digest);
}

Id Writer::add_function(const std::string& name, const std::vector<Instruction>& instructions) {
  const std::lock_guard lock(mutex_);
  const Id id = database_->integer("INSERT INTO functions VALUES (NULL, ?) RETURNING id", name);
  for (const Instruction& row : instructions) {
    database_->run(
        "INSERT INTO instructions VALUES (?, ?, nullif(?, ''), nullif(?, ''), nullif(?, 0), nullif(?, 0))",
        id, row.offset, row.kind, row.text, row.file, row.line);
  }
  return id;
}

void Writer::add_activity(Id launch, Id function, std::uint32_t offset, const Activity& activity) {
  const std::lock_guard lock(mutex_);
  if (const Executions& run = activity.executions; run.warps > 0) {
    database_->run("INSERT OR REPLACE INTO instruction_counts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", launch,
                   function, offset, run.warps, run.threads, run.divergent_branches, run.sectors,
                   run.excess_sectors, run.wavefronts, run.bank_conflicts);
  }
  for (const auto& [reason, samples] : activity.stalls) {
    database_->run("INSERT OR REPLACE INTO instruction_samples VALUES (?, ?, ?, ?, ?, ?)", launch, function,
                   offset, reason, samples.waiting, samples.caused);
  }
}

SourceFile Report::source_file(Id id) const {
  SourceFile file;
  database_.each_row(
      "SELECT path, digest, content FROM source_files WHERE id = ?",
      [&](Columns& row) { row.into(file.path, file.digest, file.content); }, id);
  return file;
}

std::string Report::function_name(Id function) const {
  std::string name;
  database_.each_row(
      "SELECT name FROM functions WHERE id = ?", [&](Columns& row) { row.into(name); }, function);
  return name;
}

std::vector<Instruction> Report::instructions(Id function) const {
  std::vector<Instruction> all;
  const auto add = [&](Columns& row) {
    Instruction& next = all.emplace_back(Instruction{function});
    row.into(next.offset, next.kind, next.text, next.file, next.line);
  };
  database_.each_row(
      "SELECT address, kind, sass, file, line FROM instructions WHERE function = ? ORDER BY address", add,
      function);
  return all;
}

void Report::each_activity(Id launch, const ActivityHandler& visit) const {
  const auto counts = [&](Columns& row) {
    Instruction place;
    Executions counted;
    row.into(place.function, place.offset, counted.warps, counted.threads, counted.divergent_branches,
             counted.sectors, counted.excess_sectors, counted.wavefronts, counted.bank_conflicts);
    visit(place.function, place.offset, {counted});
  };
  database_.each_row(
      "SELECT function, address, warps, threads, divergent_branches, sectors, excess_sectors, wavefronts, "
      "bank_conflicts FROM instruction_counts WHERE launch = ?",
      counts, launch);
  const auto samples = [&](Columns& row) {
    Instruction place;
    row.into(place.function, place.offset);
    Activity activity;
    Samples& stall = activity.stalls[row.text()];
    row.into(stall.waiting, stall.caused);
    visit(place.function, place.offset, activity);
  };
  database_.each_row(
      "SELECT function, address, reason, waiting, caused FROM instruction_samples WHERE launch = ?", samples,
      launch);
}

}  // namespace kprof::store
