#include "model/advice/facts.h"

#include <cmath>

#include "common/base/units.h"

namespace kprof::advice {
namespace {

// With two or three significant digits.
std::string short_number(double value) {
  const double size = std::abs(value);
  return format_fixed(value, size >= 10 || value == std::floor(value) ? 0 : size >= 1 ? 1 : 2);
}

// Shares, times and sizes carry their unit; the sentence itself names what a count counts.
std::string with_unit(double value, const std::string& unit) {
  if (unit == "%") return short_number(value) + "%";
  if ((unit == "byte" || unit == "byte/block" || unit == "byte/thread") && value >= 0 && value < 0x1p63) {
    return format_bytes(static_cast<std::uint64_t>(value));
  }
  if (unit != "ns" && !unit.ends_with("/s")) return short_number(value);
  const ScaledUnit scaled = scale_unit(unit, value);
  return short_number(value / scaled.divisor) + " " + scaled.unit;
}

}  // namespace

Facts::Facts(const store::Report& report) : report_(report) {
  for (const auto& [id, metric] : report.metrics) ids_[metric.name] = id;
}

const store::Value* Facts::find(const std::string& metric) const {
  const auto id = ids_.find(metric);
  return id == ids_.end() || !values_ ? nullptr : values_->find(id->second);
}

const std::string& Facts::label(const std::string& metric) const {
  return report_.metrics.at(ids_.at(metric)).label;
}

Number Facts::number(const std::string& metric) const {
  const store::Value* value = find(metric);
  if (value == nullptr) return NoNumber{metric + " was not measured"};
  if (const auto* number = std::get_if<double>(&value->content)) return *number;
  const auto* absence = std::get_if<store::Absence>(&value->content);
  return NoNumber{absence != nullptr ? absence->explanation : metric + " is text, not a number"};
}

Number Facts::compute(const catalog::Recipe& recipe) {
  std::vector<double> inputs;
  for (const std::string& metric : recipe.expression.inputs) {
    Number input = number(metric);
    if (std::holds_alternative<NoNumber>(input)) return input;
    inputs.push_back(std::get<double>(input));
  }
  const double result = formulas_.try_emplace(&recipe, recipe.expression).first->second(inputs);
  if (std::isfinite(result)) return result;
  return NoNumber{"the formula at " + recipe.origin.text() + " gives no finite number"};
}

std::string Facts::show(const std::string& metric) const {
  const store::Value* value = find(metric);
  if (value == nullptr || std::holds_alternative<store::Absence>(value->content)) return "n/a";
  if (const auto* text = std::get_if<std::string>(&value->content)) return *text;
  return with_unit(std::get<double>(value->content), report_.metrics.at(ids_.at(metric)).unit);
}

std::string Facts::fill(const catalog::Sentence& sentence) const {
  std::string text = sentence.texts.front();
  for (std::size_t at = 0; at < sentence.metrics.size(); ++at) {
    text += show(sentence.metrics[at]) + sentence.texts.at(at + 1);
  }
  return text;
}

}  // namespace kprof::advice
