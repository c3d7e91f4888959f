#pragma once

#include <csignal>
#include <functional>
#include <string>

namespace kprof::cli {

// Writes a command's outputs so that one that fails does not cost the others.
class Attempts {
 public:
  // Holds SIGPIPE back from here on.
  Attempts();

  // Keeps the CannotWrite that `write` may throw for later.
  void make(const std::function<void()>& write);
  // Throws a UserError that names every failure. If the only one is a broken pipe, SIGPIPE ends kprof here.
  void conclude() const;

 private:
  sigset_t earlier_mask_{};
  int failures_ = 0;
  std::string causes_;
  std::string ways_out_;
};

}  // namespace kprof::cli
