#include "model/catalog/formula.h"

#include <muParser.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <stdexcept>
#include <string_view>

namespace kprof::catalog {
namespace {

constexpr std::size_t kMaxLength = 4000;
constexpr std::array<std::string_view, 7> kFunctions{"abs", "ceil", "floor", "log2", "max", "min", "sqrt"};
constexpr std::string_view kOperators = "+-*/^()<>=!&|?:,";
constexpr const char* kSpace = " \t\r\n";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The end of the name or number at `start`.
std::size_t word_end(const std::string& text, std::size_t start) {
  std::size_t end = start;
  while (end < text.size() && (starts_name(text[end]) || is_digit(text[end]) || text[end] == '.')) ++end;
  return end;
}

void check_operator(const std::string& text, std::size_t at) {
  if (kOperators.find(text[at]) == std::string_view::npos) {
    throw std::invalid_argument("character " + std::to_string(at + 1) + " is not arithmetic");
  }
  const bool ends_comparison =
      at > 0 && std::string_view("<>=!").find(text[at - 1]) != std::string_view::npos;
  if (text[at] == '=' && !ends_comparison && text[at + 1] != '=') {
    throw std::invalid_argument("a formula cannot assign; compare with ==");
  }
}

std::string describe(const mu::ParserError& error) {
  switch (error.GetCode()) {
    case mu::ecMISSING_PARENS:
    case mu::ecUNEXPECTED_PARENS:
      return "a parenthesis is missing or out of place";
    case mu::ecUNEXPECTED_EOF:
      return "it ends too early";
    case mu::ecUNEXPECTED_VAR:
    case mu::ecUNEXPECTED_VAL:
    case mu::ecUNEXPECTED_FUN:
      return "an operator is missing between two values";
    case mu::ecUNEXPECTED_OPERATOR:
      return "the operator " + error.GetToken() + " lacks a value";
    case mu::ecTOO_MANY_PARAMS:
    case mu::ecTOO_FEW_PARAMS:
      return error.GetToken() + " has the wrong number of arguments";
    case mu::ecMISSING_ELSE_CLAUSE:
    case mu::ecMISPLACED_COLON:
      return "a choice is written CONDITION ? A : B";
    default:
      return "it is not valid arithmetic";
  }
}

}  // namespace

// muParser takes neither dots in names nor names as long as CUPTI's, so they are replaced.
Expression Expression::scan(const std::string& text) {
  if (text.size() > kMaxLength) {
    throw std::invalid_argument("it is longer than " + std::to_string(kMaxLength) + " characters");
  }
  Expression result{.text = text};
  for (std::size_t at = text.find_first_not_of(kSpace); at < text.size();) {
    const std::size_t end = std::max(word_end(text, at), at + 1);
    const std::size_t next = text.find_first_not_of(kSpace, end);
    std::string word = text.substr(at, end - at);
    const bool is_call = starts_name(word[0]) && next < text.size() && text[next] == '(';
    if (is_call) {
      if (std::ranges::count(kFunctions, word) == 0) {
        throw std::invalid_argument("'" + word + "' is none of abs, ceil, floor, log2, max, min and sqrt");
      }
    } else if (starts_name(word[0])) {
      const auto index = std::ranges::find(result.inputs, word) - result.inputs.begin();
      if (index == std::ssize(result.inputs)) result.inputs.push_back(word);
      word = "v" + std::to_string(index);
    } else if (!is_digit(word[0]) && word[0] != '.') {
      check_operator(text, at);
    }
    result.code += word;
    if (!is_call && next > end && next < text.size()) result.code += ' ';
    at = next;
  }
  if (result.code.empty()) throw std::invalid_argument("it is empty");
  return result;
}

struct Formula::Machine {
  std::mutex mutex;
  mu::Parser parser;
  std::vector<double> inputs;
};

Formula::Formula(const Expression& expression) {
  // A parser's construction writes muParser's static locale and keyword state.
  static std::mutex construction;
  const std::scoped_lock lock(construction);
  machine_ = std::make_shared<Machine>();
  machine_->inputs.resize(expression.inputs.size());
  mu::Parser& parser = machine_->parser;
  try {
    parser.EnableOptimizer(false);  // it reorders arithmetic, which makes exact counts inexact
    parser.DefineFun("ceil", +[](double x) { return std::ceil(x); });
    parser.DefineFun("floor", +[](double x) { return std::floor(x); });
    for (std::size_t i = 0; i < machine_->inputs.size(); ++i) {
      parser.DefineVar("v" + std::to_string(i), &machine_->inputs[i]);
    }
    parser.SetExpr(expression.code);
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw std::invalid_argument(describe(error));
  }
  if (parser.GetNumResults() != 1) {
    throw std::invalid_argument("a comma only separates a function's arguments; write 0.5 for a half");
  }
}

double Formula::operator()(std::span<const double> inputs) const {
  const std::scoped_lock lock(machine_->mutex);
  if (inputs.size() != machine_->inputs.size()) throw std::logic_error("a formula got the wrong inputs");
  std::ranges::copy(inputs, machine_->inputs.begin());
  return machine_->parser.Eval();
}

}  // namespace kprof::catalog
