#include "cli/manual.h"

#include <ostream>
#include <utility>

#include "common/base/text.h"

namespace kprof::cli {
namespace {

constexpr const char* kManPageEnd = R"man(.SH EXIT STATUS
.TP
.B 0
Success.
.TP
.B 1
A message is an error, or a condition of
.B \-\-fail\-if
holds.
.TP
.B 2
An option or a file is wrong.
.TP
.BR 126 ", " 127
The program cannot be executed, or does not exist.
.PP
If the program fails, its status is kprof's.
.SH ENVIRONMENT
.TP
.B KPROF_CUPTI
The CUPTI library to use in place of the toolkit's.
.TP
.B KPROF_COUNTER_API
The default of \-\-counter\-api.
.TP
.B NO_COLOR
If it is not empty, nothing is coloured.
.TP
.B TMPDIR
Where temporary files go.
.SH SEE ALSO
The manual, in
.I share/doc/kprof/docs
beside the folder that holds kprof. Begin with
.IR usage.md ,
or with
.I migrating.md
if you know ncu, nsys or nvprof.
)man";

constexpr const char* kCompletionEnd = R"bash(
_kprof() {
  local current=${COMP_WORDS[COMP_CWORD]} command='' options value='' word at
  [[ $current == = ]] && current=
  ((COMP_CWORD > 1)) && [[ " $_kprof_commands " == *" ${COMP_WORDS[1]} "* ]] && command=${COMP_WORDS[1]}
  for ((at = ${#command} ? 2 : 1; at < COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == = ]]; then
      continue
    elif [[ -n $value ]]; then
      value=
    elif [[ $word == -* && $word != -- ]]; then
      _kprof_value_of "$command" "$word"
    elif [[ " $_kprof_launchers " == *" ${command:-kprof} "* ]]; then
      return # the rest belongs to the program
    fi
  done
  case $value in
    '')
      if [[ $current == -* ]]; then
        _kprof_options_of "$command"
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
      elif [[ " $_kprof_launchers " == *" ${command:-kprof} "* && -n $current && $current != */* ]]; then
        mapfile -t COMPREPLY < <(((COMP_CWORD == 1)) && compgen -W "$_kprof_commands" -- "$current"; compgen -c -- "$current")
      fi
      ;;
    FILE) ;;
    DIR) compopt -o dirnames +o default 2>/dev/null ;;
    *)
      compopt +o default 2>/dev/null
      if [[ $value == --list-* ]]; then
        value=$("$1" "$value" 2>/dev/null | sed -n '2,$s/^\([^ ]\+\).*/\1/p')
      elif [[ $value != *'|'* ]]; then
        value=
      fi
      mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -- "$current")
      ;;
  esac
}
complete -o default -F _kprof kprof
)bash";

std::string roff(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char c : text)
    result += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : std::string(1, c);
  return result;
}

// Indented lines and those of the usage keep their form.
void write_usage(const std::string& usage, std::ostream& out) {
  bool verbatim = false;
  for (const std::string& line : split(usage, '\n')) {
    const bool wanted = line.starts_with(' ') || line.starts_with("Usage:");
    if (std::exchange(verbatim, wanted) != wanted) out << (wanted ? ".nf\n" : ".fi\n");
    out << (line.empty() ? ".PP" : roff(line)) << '\n';
  }
  if (verbatim) out << ".fi\n";
}

void write_options(const Command& command, std::ostream& out) {
  std::string group;
  for (const Command::OptionInfo& option : command.options()) {
    if (option.group.empty()) continue;
    if (std::exchange(group, option.group) != option.group) out << ".SS " << roff(group) << '\n';
    out << ".TP\n";
    if (!option.letter.empty()) out << "\\fB\\-" << option.letter << "\\fR, ";
    out << "\\fB\\-\\-" << roff(option.name) << "\\fR";
    if (!option.value.empty()) out << " \\fI" << roff(option.value) << "\\fR";
    out << '\n' << roff(option.help) << '\n';
  }
}

// What completes an option's value: its placeholder, or the option that lists the names.
std::string completion_of(const Command::OptionInfo& option) {
  if (option.name == "section" || option.name == "set") return "--list-" + option.name + "s";
  return option.name == "chip" || option.name == "chips" ? "--list-chips" : option.value;
}

}  // namespace

void write_man_page(std::ostream& out) {
  out << ".TH KPROF 1 \"\" \"kprof " KPROF_VERSION
         "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nkprof \\- profile the CUDA kernels of a program\n";
  for (const auto& [name, make, gives_way] : kCommands) {
    if (make == report_command) continue;  // it has kprof's own options
    const std::unique_ptr<Command> command = make();
    out << ".SH " << (name.empty() ? "DESCRIPTION" : "KPROF " + upper_case(name)) << '\n';
    write_usage(command->usage, out);
    write_options(*command, out);
  }
  out << kManPageEnd;
}

void write_bash_completion(std::ostream& out) {
  std::string launchers = "kprof";
  std::string options;
  std::string values;
  for (const auto& [name, make, gives_way] : kCommands) {
    const std::unique_ptr<Command> command = make();
    if (std::string_view(command->usage).ends_with("APP [ARGS]\n")) launchers += fmt::format(" {}", name);
    options += fmt::format("    '{}') options='--help", name);
    for (const Command::OptionInfo& option : command->options()) {
      if (!option.group.empty()) options += " --" + option.name;
      if (option.value.empty()) continue;
      const std::string letter = option.letter.empty() ? "" : fmt::format(" | {}:-{}", name, option.letter);
      values +=
          fmt::format("    {}:--{}{}) value='{}' ;;\n", name, option.name, letter, completion_of(option));
    }
    options += "' ;;\n";
  }
  out << "# Bash completion for kprof, from kprof --generate bash-completion.\n\n_kprof_commands='"
      << trimmed(joined(kCommands, " ", &Subcommand::name)) << "'\n_kprof_launchers='" << launchers
      << "'\n\n_kprof_options_of() {\n  case $1 in\n"
      << options << "  esac\n}\n\n_kprof_value_of() {\n  case $1:$2 in\n"
      << values << "  esac\n}\n"
      << kCompletionEnd;
}

}  // namespace kprof::cli
