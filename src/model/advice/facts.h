#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "model/catalog/tables.h"
#include "report/store/report.h"

namespace kprof::advice {

// A formula or metric has no number for a launch.
struct NoNumber {
  std::string why;
};
using Number = std::variant<NoNumber, double>;

// Answers a rule's formulas and fills its texts from one launch of a report at a time.
class Facts {
 public:
  explicit Facts(const store::Report& report);

  void turn_to(const store::Launch& launch) { values_.emplace(report_.values(launch)); }

  Number number(const std::string& metric) const;
  // The recipe must outlive this object.
  Number compute(const catalog::Recipe& recipe);
  std::string fill(const catalog::Sentence& sentence) const;
  // Of a metric that has a number.
  const std::string& label(const std::string& metric) const;

 private:
  const store::Value* find(const std::string& metric) const;
  std::string show(const std::string& metric) const;

  const store::Report& report_;
  std::unordered_map<std::string, store::Id> ids_;
  std::map<const catalog::Recipe*, catalog::Formula> formulas_;
  std::optional<store::Values> values_;
};

}  // namespace kprof::advice
