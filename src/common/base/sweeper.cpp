#include "common/base/sweeper.h"

#include <sys/socket.h>

#include <array>
#include <csignal>

#include "common/base/command.h"
#include "common/base/error.h"

namespace kprof {

Sweeper::Sweeper(const std::string& path) {
  // A job's manager sends SIGTERM to all of its processes before it kills any.
  constexpr const char* kScript = R"(trap '' HUP INT TERM; read -r nothing; exec /bin/rm -rf -- "$1")";
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  lifeline_ = UniqueFd(ends[0]);
  const UniqueFd theirs(ends[1]);
  try {
    shell_ = spawn({"/bin/sh", "-c", kScript, "sweeper", path},
                   {.input = theirs.get(), .output = theirs.get(), .error = theirs.get(), .own_group = true});
  } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): a run is worth more than its tidiness
  }
}

Sweeper::~Sweeper() {
  if (shell_ == 0) return;
  kill(shell_, SIGKILL);
  wait_for(shell_);
}

}  // namespace kprof
