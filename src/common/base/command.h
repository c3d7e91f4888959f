#pragma once

// Running other programs, with no shell in between.

#include <csignal>
#include <cstring>
#include <string>
#include <vector>

#include "common/base/error.h"

namespace kprof {

struct SpawnOptions {
  int input = -1;  // -1 shares kprof's own
  int output = -1;
  int error = -1;
  bool own_group = false;  // so that Ctrl-C does not reach it
  sigset_t blocked{};
  sigset_t not_ignored{};
  std::string program;                                    // if it is not the command's first word
  const std::vector<std::string>* environment = nullptr;  // null for kprof's own
};

struct CannotSpawn : Fault {
  CannotSpawn(const std::string& name, int number)
      : Fault("cannot run " + name + ": " + std::strerror(number)), error(number) {}
  int error;
};

sigset_t signal_set(std::initializer_list<int> numbers);

// Looks for the program on PATH. Throws CannotSpawn.
pid_t spawn(const std::vector<std::string>& command, const SpawnOptions& options = {});

// The status as waitpid gives it.
int wait_for(pid_t child);

// The list that exec takes. Valid while the texts are.
std::vector<char*> c_strings(const std::vector<std::string>& texts);

// Quoted for a POSIX shell, if it needs to be.
std::string shell_word(const std::string& word);

}  // namespace kprof
