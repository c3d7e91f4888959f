#include "common/base/command.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/mapped.h"

namespace kprof {

sigset_t signal_set(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

pid_t spawn(const std::vector<std::string>& command, const SpawnOptions& options) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int standard = 0;
  for (const int given : {options.input, options.output, options.error}) {
    if (given >= 0) posix_spawn_file_actions_adddup2(&actions, given, standard);
    ++standard;
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &options.blocked);
  posix_spawnattr_setsigdefault(&attributes, &options.not_ignored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (options.own_group ? POSIX_SPAWN_SETPGROUP : 0));
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, (options.program.empty() ? command.at(0) : options.program).c_str(), &actions,
                   &attributes, c_strings(command).data(),
                   options.environment != nullptr ? c_strings(*options.environment).data() : environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw CannotSpawn(command.front(), error);
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

std::vector<char*> c_strings(const std::vector<std::string>& texts) {
  auto list = mapped(texts, [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  list.push_back(nullptr);
  return list;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 ||
                        std::string_view("_-./=:,+@%").find(static_cast<char>(c)) != std::string_view::npos);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace kprof
