#include "report/store/advice.h"

#include <cmath>

namespace kprof::store {
namespace {

std::optional<double> read_time(Columns& row) {
  const Field field = row.field();
  const auto* number = std::get_if<double>(&field);
  return number != nullptr && std::isfinite(*number) && *number >= 0 ? std::optional(*number) : std::nullopt;
}

}  // namespace

void AdviceWriter::add(Id id, const Rule& rule) {
  database_.run("INSERT INTO rules VALUES (?, ?, ?, ?, ?, nullif(?, ''))", id, rule.name, rule.title,
                rule.section, rule.selected, rule.unchecked);
}

void AdviceWriter::add(const Finding& finding) {
  const BlamedLine line = finding.line.value_or(BlamedLine{});
  database_.run(
      "INSERT INTO findings VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, nullif(?, ''), nullif(?, ''), "
      "nullif(?, 0), nullif(?, ''))",
      finding.launch, finding.rule, finding.launch_ns,
      finding.saved_ns ? Field(*finding.saved_ns) : Field(nullptr), finding.capped_by, finding.evidence,
      finding.change, finding.link, line.file, line.number, line.text);
}

void AdviceWriter::commit() {
  database_.commit();
  database_.run("BEGIN");
}

Advice::Advice(const Report& report) : database_(report.database()) {
  database_.each_row("SELECT id, name, title, section, selected, unchecked FROM rules", [&](Columns& row) {
    Rule& rule = rules[row.integer()];
    row.into(rule.name, rule.title, rule.section, rule.selected, rule.unchecked);
  });
}

void Advice::each_finding(Id launch, const std::function<void(const Finding&)>& visit) const {
  const auto read = [&](Columns& row) {
    Finding finding{.launch = launch, .rule = row.integer()};
    if (!rules.contains(finding.rule)) throw DatabaseError("a finding refers to a rule that is missing");
    finding.launch_ns = read_time(row).value_or(0);
    finding.saved_ns = read_time(row);
    BlamedLine line;
    row.into(finding.capped_by, finding.evidence, finding.change, finding.link, line.file, line.number,
             line.text);
    if (line.number != 0) finding.line = std::move(line);
    visit(finding);
  };
  database_.each_row(
      "SELECT rule, launch_ns, saved_ns, capped_by, evidence, change, link, file, line, line_text "
      "FROM findings WHERE launch = ? ORDER BY saved_ns DESC, rule",
      read, launch);
}

double Advice::kernel_ns() const {
  double total = 0;
  // CROSS JOIN fixes the order of the loops, so that each value is found by its key.
  database_.each_row(
      "SELECT total(value) FROM metrics CROSS JOIN launches CROSS JOIN launch_values "
      "ON launch = launches.id AND metric = metrics.id WHERE name = 'duration'",
      [&](Columns& row) { total = read_time(row).value_or(0); });
  return total;
}

}  // namespace kprof::store
