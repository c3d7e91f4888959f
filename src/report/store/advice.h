#pragma once

// A report's advice. docs/advice.md gives the meaning of each field.

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "report/store/report.h"

namespace kprof::store {

// Less is within what two runs of one kernel differ by.
inline constexpr double kLeastWorthwhilePercent = 5;

struct Rule {
  std::string name;
  std::string title;
  std::string section;    // the one that it belongs to
  std::string unchecked;  // why it could be tried on no launch
  bool selected = false;  // the run had all of its sections
};

struct BlamedLine {
  std::string file;
  std::uint32_t number = 0;
  std::string text;
};

// What one rule found in one launch.
struct Finding {
  Id launch = 0;
  Id rule = 0;
  double launch_ns = 0;
  std::optional<double> saved_ns;  // absent for a remark
  std::string capped_by;           // the bottleneck that allows no more; empty if there is none
  std::string evidence;
  std::string change;
  std::string link;
  std::optional<BlamedLine> line;

  double least_worthwhile_ns() const { return launch_ns * kLeastWorthwhilePercent / 100; }
  bool worth_fixing() const { return saved_ns && *saved_ns > 0 && *saved_ns >= least_worthwhile_ns(); }
};

// Adds advice to the report that a Writer has just finished. Throws DatabaseError.
class AdviceWriter {
 public:
  explicit AdviceWriter(Report& report) : database_(report.database()) {}

  void add(Id id, const Rule& rule);
  void add(const Finding& finding);
  void commit();

 private:
  Database& database_;
};

// Reads it back. The report must outlive it. Throws DatabaseError.
class Advice {
 public:
  explicit Advice(const Report& report);

  // The greatest saving first, and remarks last.
  void each_finding(Id launch, const std::function<void(const Finding&)>& visit) const;
  // Of all launches that have a duration.
  double kernel_ns() const;

  std::map<Id, Rule> rules;

 private:
  Database& database_;
};

}  // namespace kprof::store
