#include "collect/run/signal_relay.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <map>
#include <thread>

#include "common/base/command.h"

namespace kprof::collect {
namespace {

// `timeout` and others signal their child and then its group; this lets both arrive, to count as one.
constexpr std::chrono::milliseconds kEchoTime{20};
constexpr int kWitnessWaitMs = 2000;

// SIGPIPE is among them so that a closed terminal or pipe does not cost the report.
const sigset_t kHandled = signal_set({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD, SIGPIPE});

// Notes for each signal whether the kernel sent it, as it does for a key press.
void take_signals(int fd, std::map<int, bool>& from_kernel) {
  for (signalfd_siginfo info{}; read(fd, &info, sizeof info) == sizeof info;) {
    const auto number = static_cast<int>(info.ssi_signo);
    if (number != SIGCHLD && number != SIGPIPE) from_kernel[number] = info.ssi_code == SI_KERNEL;
  }
}

bool is_ignored(int number) {
  struct sigaction action{};
  return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

SignalRelay::SignalRelay() : signals_(signalfd(-1, &kHandled, SFD_NONBLOCK | SFD_CLOEXEC)) {
  if (!signals_) throw Fault(std::string("cannot watch for signals: ") + std::strerror(errno));
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, the application's exit status would be discarded
  pthread_sigmask(SIG_BLOCK, &kHandled, &inherited_mask_);
  start_witness();
}

SignalRelay::~SignalRelay() {
  stop_witness();
  std::map<int, bool> late;
  take_signals(fd(), late);
  pthread_sigmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

int SignalRelay::relay(pid_t application) {
  std::map<int, bool> from_kernel;
  take_signals(fd(), from_kernel);
  if (from_kernel.empty()) return 0;
  std::this_thread::sleep_for(kEchoTime);
  take_signals(fd(), from_kernel);
  const bool group_was_hit = witness_was_hit();
  int stop = 0;
  for (const auto& [number, kernel_sent] : from_kernel) {
    const bool key_press = kernel_sent && (number == SIGINT || number == SIGQUIT);
    const bool delivered = (group_was_hit || key_press) && getpgid(application) == getpgrp();
    if (application > 0 && !delivered) kill(application, number);
    if (number != SIGUSR1 && number != SIGUSR2 && !is_ignored(number)) stop = number;
  }
  return stop;
}

void SignalRelay::start_witness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_line_ = UniqueFd(ends[0]);
  const UniqueFd theirs(ends[1]);
  try {
    // SIGQUIT would make it dump core, and what a preloaded library prints would pass for its echo.
    const std::vector<std::string> none;
    witness_ =
        spawn({"/bin/cat"}, {ends[1], ends[1], ends[1], false, signal_set({SIGQUIT}), kHandled, "", &none});
  } catch (const CannotSpawn&) {  // NOLINT(bugprone-empty-catch): only key presses are then told apart
  }
}

void SignalRelay::stop_witness() {
  if (witness_ == 0) return;
  kill(witness_, SIGKILL);
  wait_for(std::exchange(witness_, 0));
}

// A witness with a signal pending dies before it can echo.
bool SignalRelay::witness_was_hit() {
  if (witness_ == 0) return false;
  char byte = 0;
  send(witness_line_.get(), &byte, 1, MSG_NOSIGNAL);
  pollfd line{witness_line_.get(), POLLIN};
  const bool hit = poll(&line, 1, kWitnessWaitMs) == 1 && recv(line.fd, &byte, 1, 0) != 1;
  stop_witness();
  start_witness();
  return hit;
}

}  // namespace kprof::collect
