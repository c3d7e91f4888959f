#include "model/evaluate/program.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kprof::evaluate {

using analysis::Absent;
using analysis::Value;
using Kind = catalog::Step::Kind;

Program::Program(catalog::Resolution resolution) : resolution_(std::move(resolution)) {
  const auto& known = analysis::launch_values();
  for (const catalog::Step& step : resolution_.steps) {
    formulas_.emplace_back();
    if (step.kind == Kind::formula) formulas_.back().emplace(step.expression);
    const auto value = known.find(step.source);
    launch_values_.push_back(value == known.end() ? nullptr : &value->second);
  }
}

std::vector<Value> Program::run(const analysis::LaunchFacts& facts, const CounterSource& counter) const {
  std::vector<Value> values;
  values.reserve(resolution_.steps.size());
  for (const catalog::Step& step : resolution_.steps) {
    const std::size_t metric = values.size();
    if (step.kind == Kind::absent) {
      values.emplace_back(Absent{layout().metrics[metric].reason});
    } else if (launch_values_[metric] != nullptr) {
      values.push_back(launch_values_[metric]->read(facts));
    } else if (!step.source.empty()) {
      values.push_back(counter(step.source));
    } else {
      values.push_back(derive(metric, values));
    }
  }
  return values;
}

Value Program::derive(std::size_t metric, const std::vector<Value>& earlier) const {
  const catalog::Step& step = resolution_.steps[metric];
  if (step.kind == Kind::copy) return earlier[step.inputs[0]];
  std::vector<double> numbers;
  for (const std::size_t input : step.inputs) {
    if (std::holds_alternative<Absent>(earlier[input])) return earlier[input];
    numbers.push_back(std::get<double>(earlier[input]));
  }
  const auto undefined = [&](const char* otherwise) {
    return Absent{step.undefined.empty() ? otherwise : step.undefined};
  };
  if (step.kind == Kind::largest) {
    const auto largest = std::ranges::max_element(numbers);
    if (*largest == 0) return undefined("all of its parts are zero in this launch");
    return layout().metrics[step.inputs[largest - numbers.begin()]].label;
  }
  const double result = step.kind == Kind::sum ? std::accumulate(numbers.begin(), numbers.end(), 0.0)
                                               : (*formulas_[metric])(numbers);
  if (!std::isfinite(result)) return undefined("its formula divides by zero in this launch");
  return result;
}

}  // namespace kprof::evaluate
