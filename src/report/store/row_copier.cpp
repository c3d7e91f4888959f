#include "report/store/row_copier.h"

#include "common/base/mapped.h"

namespace kprof::store {

RowCopier::RowCopier(Database& target, const std::set<std::string>& left_out) : target_(target) {
  std::vector<std::string> names;
  target_.each_row("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid",
                   [&](Columns& row) { names.push_back(row.text()); });
  for (const std::string& name : names) {
    if (!left_out.contains(name)) tables_.push_back(describe(name));
  }
}

RowCopier::Table RowCopier::describe(const std::string& name) {
  Table table{name};
  std::string columns;
  std::string marks;
  const auto add_column = [&](Columns& row) {
    const std::string column = row.text();
    table.has_id = table.has_id || column == "id";
    table.columns.push_back({row.text(), column == "start_ns" || column == "end_ns" || column == "time_ns"});
    columns += (columns.empty() ? "" : ", ") + column;
    marks += marks.empty() ? "?" : ", ?";
  };
  target_.each_row(
      "SELECT name, (SELECT \"table\" FROM pragma_foreign_key_list(?1) WHERE \"from\" = name) "
      "FROM pragma_table_info(?1) ORDER BY cid",
      add_column, name);
  // The command that kprof started belongs to the run.
  table.select = "SELECT " + columns + " FROM " + name +
                 (name == "arguments" ? " WHERE process NOT NULL" : "") +
                 (table.has_id ? " ORDER BY id" : "");
  table.insert = "INSERT INTO " + name + " VALUES (" + marks + ") ON CONFLICT DO " +
                 (table.has_id ? "UPDATE SET id = id RETURNING id" : "NOTHING");
  return table;
}

void RowCopier::append(Database& source, std::int64_t delay_ns) {
  Numbers numbers;
  for (const Table& table : tables_) append_table(table, source, delay_ns, numbers);
}

void RowCopier::append_table(const Table& table, Database& source, std::int64_t delay_ns, Numbers& numbers) {
  const auto renumbered = mapped(table.columns, [&](const Column& column) {
    return column.references.empty() ? nullptr : &numbers[column.references];
  });
  std::map<Id, Id>& own = numbers[table.name];
  const bool counts_from_zero = table.name == "launches";
  std::vector<Field> fields(table.columns.size());
  source.each_row(table.select, [&](Columns& row) {
    for (std::size_t at = 0; at < fields.size(); ++at) {
      fields[at] = row.field();
      auto* number = std::get_if<std::int64_t>(&fields[at]);
      if (number == nullptr) continue;
      if (table.columns[at].is_moment) *number += delay_ns;
      if (renumbered[at] == nullptr) continue;
      const auto found = renumbered[at]->find(*number);
      if (found == renumbered[at]->end() && *number != 0)
        throw DatabaseError("a row refers to one that is missing");
      if (found != renumbered[at]->end()) *number = found->second;
    }
    const auto* id = table.has_id ? std::get_if<std::int64_t>(fields.data()) : nullptr;
    const Id old = id != nullptr ? *id : 0;
    if (table.has_id) fields[0] = counts_from_zero ? Field(launches_++) : Field(nullptr);
    target_.step_all(table.insert, fields, [&](Columns& inserted) { own[old] = inserted.integer(); });
  });
}

}  // namespace kprof::store
