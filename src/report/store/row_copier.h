#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "report/store/database.h"
#include "report/store/model.h"

namespace kprof::store {

// Appends reports to another. It follows the schema, so a new table needs nothing here: a row with an `id`
// gets a new one, or that of its equal under a UNIQUE constraint, and REFERENCES are renumbered to match.
class RowCopier {
 public:
  // The target must outlive the copier.
  RowCopier(Database& target, const std::set<std::string>& left_out);

  // Moments on a trace's clock move `delay_ns` later. Throws DatabaseError.
  void append(Database& source, std::int64_t delay_ns);

 private:
  struct Column {
    std::string references;
    bool is_moment = false;
  };
  struct Table {
    std::string name;
    bool has_id = false;  // as its first column
    std::vector<Column> columns;
    std::string select;
    std::string insert;
  };
  using Numbers = std::map<std::string, std::map<Id, Id>>;

  Table describe(const std::string& name);
  void append_table(const Table& table, Database& source, std::int64_t delay_ns, Numbers& numbers);

  Database& target_;
  std::vector<Table> tables_;  // each after those that it refers to
  Id launches_ = 0;
};

}  // namespace kprof::store
