#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cli/file_names.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's
class App;
class Option;
}  // namespace CLI

namespace kprof::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

using Texts = std::vector<std::string>;

// A command ties each of its options to a field of its request, which parse() then fills. Options have ncu's
// forms: --name value, --name=value, -n value, and any unambiguous prefix of a name. Throws UserError.
class Command {
 public:
  // Options end at "--", or at the first other word if that is a program.
  enum class Operands { program, anywhere };
  struct OptionInfo {
    std::string group;  // empty for a hidden option
    std::string name;
    std::string letter;
    std::string value;  // its placeholder, or its choices as "a|b"; empty for a flag
    std::string help;
  };

  // One option, by its whole name. A flag has no value.
  struct Setting {
    std::string name;
    std::string value;
    std::string file;  // that it comes from; empty for the command line
  };
  using Settings = std::vector<Setting>;

  virtual ~Command();
  // Returns the help if that was asked for.
  std::string parse(const Texts& words);
  // Returns the exit status.
  virtual int run() = 0;

  // After parse(): whether the operand is what this command acts on, rather than an argument for a program
  // that has the command's name.
  virtual bool has_own_operand() const { return true; }

  std::vector<OptionInfo> options() const;
  // Of "-c" or "--launch-c", without dashes.
  std::string whole_name(const std::string& typed) const;
  bool takes_value(const std::string& name) const;
  bool has(const std::string& name) const { return !given(name).empty(); }
  // As typed. Empty too for an option that this command lacks.
  Texts given(const std::string& name) const;

  const char* const usage;
  const Operands operand_style;

 protected:
  using Take = std::function<void(const std::string&)>;

  Command(const char* its_usage, Operands style);

  // The heading of the options that follow; an empty one hides them.
  void group(const char* heading) { group_ = heading; }
  // From here on, only such options are added, under these headings.
  void borrow(const char* heading, const Texts& names);
  void hide(const Texts& names);
  void read_from_environment(const std::string& name, const char* variable);
  // These are newer than the others, which keep every prefix that was theirs alone.
  void yield_prefixes(const Texts& names) { newer_.insert(names.begin(), names.end()); }
  // More options, which go before those that were typed.
  virtual Settings settings_from_files(const Settings& /*typed*/) { return {}; }
  Settings spell_out(const Texts& words, Texts& operands) const;

  // `names` is as in "-k,--kernel-name". Values are taken in the order in which their options were added.
  void flag(const std::string& names, bool& target, const char* help);
  // A hidden option that only has() and given() show.
  void accept(const std::string& names, bool with_value);
  void repeatable(const std::string& names, const char* value, const char* help,
                  const std::function<void(const Texts&)>& take);
  void repeatable(const std::string& names, const char* value, Texts& target, const char* help);
  // Each value is split at the commas that are not inside the brackets of a pattern.
  void list(const std::string& names, const char* value, const char* help,
            const std::function<void(const Texts&)>& take);
  void list(const std::string& names, const char* value, Texts& target, const char* help);
  // For the rest, the last value counts.
  void option(const std::string& names, const char* value, const char* help, const Take& take);
  void option(const std::string& names, const char* value, std::string& target, const char* help);
  void toggle(const std::string& names, bool& target, const char* help);
  void input_file(const std::string& names, std::string& target, const char* help);
  void output_file(const std::string& names, std::string& target, const char* help,
                   const char* extension = "");
  // `take` is given the place of the value in "a|b". Those in `unlisted` follow, and are never offered.
  void choice(const std::string& names, const char* choices, const char* help,
              const std::function<void(std::size_t)>& take, const Texts& unlisted = {});
  template <class Target>
  void choice(const std::string& names, const char* choices, Target& target,
              const std::vector<Target>& values, const char* help, const Texts& unlisted = {}) {
    choice(
        names, choices, help, [&target, values](std::size_t index) { target = values.at(index); }, unlisted);
  }

  Texts operands_;  // untouched
  FileNames files_;
  bool takes_response_files_ = false;  // @FILE, where an option could stand, stands for the words in it

 private:
  CLI::Option* add(const std::string& names, const char* help, const std::function<void(const Texts&)>& take);
  const CLI::Option& find(const std::string& typed, const std::string& word) const;
  void spell_option(std::deque<std::string>& words, Settings& settings) const;

  std::unique_ptr<CLI::App> app_;
  std::string group_;
  std::map<std::string, std::string> borrowed_;  // their headings
  std::set<std::string> newer_;
};

// "kernel-name", of "-k,--kernel-name"
std::string long_name(const std::string& names);

// Whether it is one of the ways in which a toggle is switched on, or off.
bool is_on(const std::string& value);
bool is_off(const std::string& value);

// "--window cannot be '0'"
UserError bad_value(const std::string& option, const std::string& value, const std::string& way_out);

std::unique_ptr<Command> profile_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> top_command();
std::unique_ptr<Command> trace_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> gate_command();
std::unique_ptr<Command> merge_command();
std::unique_ptr<Command> capture_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> replay_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> calibrate_command();
std::unique_ptr<Command> nsys_profile_command();
std::unique_ptr<Command> stats_command();
std::unique_ptr<Command> export_command();

}  // namespace kprof::cli
