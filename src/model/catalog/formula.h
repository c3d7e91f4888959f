#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kprof::catalog {

// Arithmetic over metric names.
struct Expression {
  // Finds the names. Throws std::invalid_argument with the cause; only Formula checks the whole syntax.
  static Expression scan(const std::string& text);

  std::string text;
  std::vector<std::string> inputs;  // distinct, in order of appearance
  std::string code;                 // the text with v0, v1, ... for the inputs

  // Whether the value is that of the only input.
  bool is_copy() const { return code == "v0"; }
};

// A compiled Expression. Safe to use from several threads.
class Formula {
 public:
  // Throws std::invalid_argument with the cause.
  explicit Formula(const Expression& expression);

  // Takes one number for each input. The result need not be finite.
  double operator()(std::span<const double> inputs) const;

 private:
  struct Machine;
  std::shared_ptr<Machine> machine_;
};

}  // namespace kprof::catalog
