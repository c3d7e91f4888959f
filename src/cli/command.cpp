#include "cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>

#include "cli/option_files.h"
#include "common/base/suggest.h"
#include "common/base/text.h"

namespace kprof::cli {
namespace {

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(38); }
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override { return ""; }
  std::string make_option_opts(const CLI::Option* option) const override {
    return " " + option->get_type_name();
  }
};

constexpr int kMostResponseFiles = 64;
constexpr const char* kToggles = "yes|no|on|off|1|0|true|false";

bool is_toggle(const std::string& value, bool on) {
  const Texts all = split(kToggles, '|');
  const auto found = std::ranges::find(all, lower_case(value));
  return found != all.end() && ((found - all.begin()) % 2 == 0) == on;
}

bool is_response_file(const std::string& word) {
  std::error_code ignored;
  return word.size() > 1 && word.starts_with('@') && !std::filesystem::exists(word, ignored);
}

bool is_flag(const CLI::Option& option) { return option.get_items_expected_max() == 0; }

Texts split_list(const std::string& name, const Texts& values) {
  Texts items;
  for (const std::string& value : values) {
    items.emplace_back();
    int depth = 0;
    for (const char c : value) {
      depth += (c == '{' || c == '[') - (c == '}' || c == ']');
      // Lists are often pasted from files, one name a line.
      if ((c == ',' && depth <= 0) || c == '\n' || c == '\r') {
        items.emplace_back();
      } else {
        items.back() += c;
      }
    }
  }
  for (std::string& item : items) {
    if (item.starts_with("\xef\xbb\xbf")) item.erase(0, 3);
    item = trimmed(item);
  }
  std::erase(items, "");
  if (items.empty()) throw UserError("--" + name + " names nothing", "Give it names, with commas between.");
  return items;
}

}  // namespace

std::string long_name(const std::string& names) { return names.substr(names.find("--") + 2); }

bool is_on(const std::string& value) { return is_toggle(value, true); }
bool is_off(const std::string& value) { return is_toggle(value, false); }

UserError bad_value(const std::string& option, const std::string& value, const std::string& way_out) {
  return {"--" + option + " cannot be '" + value + "'", way_out};
}

Command::Command(const char* its_usage, Operands style)
    : usage(its_usage), operand_style(style), app_(std::make_unique<CLI::App>()) {
  app_->set_help_flag();
  app_->formatter(std::make_shared<HelpFormatter>());
}

Command::~Command() = default;

void Command::borrow(const char* heading, const Texts& names) {
  for (const std::string& name : names) borrowed_[name] = heading;
}

void Command::hide(const Texts& names) {
  for (const std::string& name : names) app_->get_option("--" + name)->group("");
}

void Command::read_from_environment(const std::string& name, const char* variable) {
  if (CLI::Option* option = app_->get_option_no_throw("--" + name)) option->envname(variable);
}

CLI::Option* Command::add(const std::string& names, const char* help,
                          const std::function<void(const Texts&)>& take) {
  if (!borrowed_.empty() && !borrowed_.contains(long_name(names))) return nullptr;
  const CLI::callback_t callback = [=, this](const Texts& /*as CLI11 rewrites them*/) {
    take(given(long_name(names)));
    return true;
  };
  const std::string& heading = borrowed_.empty() ? group_ : borrowed_.at(long_name(names));
  return app_->add_option(names, callback, help)->take_all()->group(*help != 0 ? heading : "");
}

void Command::flag(const std::string& names, bool& target, const char* help) {
  if (CLI::Option* added = add(names, help, [&target](const Texts& /*values*/) { target = true; }))
    added->expected(0);
}

void Command::accept(const std::string& names, bool with_value) {
  CLI::Option* added = add(names, "", [](const Texts& /*values*/) {});
  with_value ? added->type_name("VALUE") : added->expected(0);
}

void Command::repeatable(const std::string& names, const char* value, const char* help,
                         const std::function<void(const Texts&)>& take) {
  if (CLI::Option* added = add(names, help, take)) added->type_name(value);
}

void Command::repeatable(const std::string& names, const char* value, Texts& target, const char* help) {
  repeatable(names, value, help, [&target](const Texts& values) { target = values; });
}

void Command::list(const std::string& names, const char* value, const char* help,
                   const std::function<void(const Texts&)>& take) {
  repeatable(names, value, help,
             [names, take](const Texts& values) { take(split_list(long_name(names), values)); });
}

void Command::list(const std::string& names, const char* value, Texts& target, const char* help) {
  list(names, value, help, [&target](const Texts& items) { target = items; });
}

void Command::option(const std::string& names, const char* value, const char* help, const Take& take) {
  repeatable(names, value, help, [take](const Texts& values) { take(values.back()); });
}

void Command::option(const std::string& names, const char* value, std::string& target, const char* help) {
  option(names, value, help, [&target](const std::string& text) { target = text; });
}

void Command::toggle(const std::string& names, bool& target, const char* help) {
  choice(names, kToggles, help, [&target](std::size_t index) { target = index % 2 == 0; });
}

void Command::input_file(const std::string& names, std::string& target, const char* help) {
  option(names, "FILE", target, help);
  files_.inputs.push_back(&target);
}

void Command::output_file(const std::string& names, std::string& target, const char* help,
                          const char* extension) {
  option(names, "FILE", target, help);
  files_.outputs.push_back({long_name(names), &target, extension});
}

void Command::choice(const std::string& names, const char* choices, const char* help,
                     const std::function<void(std::size_t)>& take, const Texts& unlisted) {
  Texts all = split(choices, '|');
  const std::string way_out = "Choose one of: " + joined(all, ", ") + ".";
  all = mapped(all, lower_case);
  all.insert(all.end(), unlisted.begin(), unlisted.end());
  repeatable(names, choices, help, [=](const Texts& values) {
    for (const std::string& value : values) {
      const auto found = std::ranges::find(all, lower_case(value));
      if (found == all.end()) throw bad_value(long_name(names), value, way_out);
      take(found - all.begin());
    }
  });
}

const CLI::Option& Command::find(const std::string& typed, const std::string& word) const {
  if (const CLI::Option* exact = app_->get_option_no_throw(typed)) return *exact;
  Texts offered;
  Texts longer;
  for (const CLI::Option* option : app_->get_options()) {
    const std::string name = "--" + option->get_single_name();
    if (!option->get_group().empty()) offered.push_back(name);
    if (name.starts_with(typed)) longer.push_back(name);
  }
  Texts older = longer;
  std::erase_if(older, [&](const std::string& name) { return newer_.contains(name.substr(2)); });
  if (older.size() == 1) return *app_->get_option(older.front());
  if (longer.size() == 1) return *app_->get_option(longer.front());
  if (longer.size() > 1)
    throw UserError(typed + " is ambiguous", "It could be " + joined(longer, ", ") + ".");
  const std::string unknown = word.substr(0, word.find('='));
  const Texts near = closest(unknown, offered);
  throw UserError(
      "there is no option " + unknown,
      (near.empty() ? "" : "Closest: " + joined(near, ", ") + ". ") + "--help lists the options.");
}

std::string Command::whole_name(const std::string& typed) const {
  return find(typed, typed).get_single_name();
}

bool Command::takes_value(const std::string& name) const { return !is_flag(*app_->get_option("--" + name)); }

// Takes the first word, and the next if that is its value. Several letters may share a dash.
void Command::spell_option(std::deque<std::string>& words, Settings& settings) const {
  const auto take = [&] {
    std::string first = std::move(words.front());
    words.pop_front();
    return first;
  };
  const std::string word = take();
  const bool is_long = word.starts_with("--");
  for (std::string rest = word.substr(1); !rest.empty();) {
    const std::size_t length = is_long ? std::min(rest.find('='), rest.size()) : 1;
    const CLI::Option& option = find("-" + rest.substr(0, length), word);
    Setting& setting = settings.emplace_back(Setting{option.get_single_name()});
    const std::string name = "--" + setting.name;
    rest.erase(0, length);
    if (is_flag(option) && is_long && !rest.empty())
      throw UserError(name + " takes no value", "Write it alone.");
    if (is_flag(option)) continue;
    setting.value =
        rest.empty() && !words.empty() ? take() : std::exchange(rest, "").erase(0, is_long ? 1 : 0);
    if (setting.value.empty())
      throw UserError(name + " needs a value", "Write " + name + " " + option.get_type_name() + ".");
  }
}

// CLI11 knows no prefixes, and would take a program's "[a,b]" for a list. It gets only options, by their
// whole names.
Command::Settings Command::spell_out(const Texts& words, Texts& operands) const {
  Settings settings;
  std::deque<std::string> left(words.begin(), words.end());
  for (int files = 0; !left.empty();) {
    const std::string word = left.front();
    if (word != "--" && word.size() > 1 && word.starts_with('-')) {
      spell_option(left, settings);
      continue;
    }
    left.pop_front();
    if (takes_response_files_ && is_response_file(word)) {
      if (++files > kMostResponseFiles) {
        throw UserError("more than 64 files of options are read, the last being " + word.substr(1),
                        "Check that none of them names itself.");
      }
      const Texts inner = words_in_file(word.substr(1));
      left.insert(left.begin(), inner.begin(), inner.end());
      continue;
    }
    if (word != "--") operands.push_back(word);
    if (word == "--" || operand_style == Operands::program) break;
  }
  operands.insert(operands.end(), left.begin(), left.end());
  return settings;
}

std::string Command::parse(const Texts& words) {
  app_->set_help_flag("-h,--help", "Show this text")->group("General");
  const Settings typed = spell_out(words, operands_);
  if (std::ranges::count(typed, "help", &Setting::name) > 0) return usage + app_->help();
  Settings settings = settings_from_files(typed);
  const std::string file = settings.empty() ? "" : settings.back().file;
  settings.insert(settings.end(), typed.begin(), typed.end());
  Texts options;
  for (const Setting& setting : settings) {
    options.push_back("--" + setting.name);
    if (takes_value(setting.name)) options.push_back(setting.value);
  }
  try {
    app_->parse(Texts(options.rbegin(), options.rend()));
  } catch (const UserError& error) {
    if (file.empty()) throw;
    throw UserError(error.what(), error.way_out() + (" Options also come from " + file + "."));
  }
  return "";
}

Texts Command::given(const std::string& name) const {
  const CLI::Option* option = app_->get_option_no_throw("--" + name);
  return option != nullptr ? option->results() : Texts();
}

std::vector<Command::OptionInfo> Command::options() const {
  std::vector<OptionInfo> all;
  for (const std::string& heading : app_->get_groups()) {
    for (const CLI::Option* option :
         app_->get_options([&](const CLI::Option* any) { return any->get_group() == heading; })) {
      all.push_back({heading, option->get_single_name(), joined(option->get_snames(), ""),
                     option->get_type_name(), option->get_description()});
    }
  }
  return all;
}

}  // namespace kprof::cli
