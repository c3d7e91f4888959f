#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/base/private_folder.h"
#include "common/wire/records.h"

namespace kprof::collect {

// The program is missing or cannot be executed.
class CannotStart : public UserError {
 public:
  CannotStart(const std::string& cause, const std::string& way_out, int exit_status)
      : UserError(cause, way_out), exit_status_(exit_status) {}
  // As a shell's: 127 if missing, otherwise 126.
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

// The program to profile, with the environment that brings the agent into it and its children.
class Application {
 public:
  // Throws CannotStart, or UserError if kprof's own libraries are missing.
  Application(std::vector<std::string> command, const PrivateFolder& folder, const std::string& socket,
              const wire::Settings& settings);

  // It shares kprof's standard streams and process group. Throws CannotStart.
  pid_t start(const sigset_t& blocked_signals) const;

  // False if it is a plain executable with no trace of CUDA.
  bool may_use_cuda() const;
  // "OpenCL" or "OpenGL" if it names such a library; else null.
  const char* other_api() const;

 private:
  std::vector<std::string> command_;
  std::string program_;
  std::vector<std::string> environment_;
};

// Whether there is a program of this name, on PATH or in the current folder.
bool is_program(const std::string& name);

// Replaces kprof with the program, untouched. Throws CannotStart.
[[noreturn]] void become(const std::vector<std::string>& command);

}  // namespace kprof::collect
