// Lets the agent measure its open window before _exit or a fatal signal ends the process. A signal handler
// may not call CUDA, so it wakes an agent thread and waits. The handler stands in for the default action, and
// the application is told that the default is in place.

#include <dlfcn.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "agent/shim/cupti_watch.h"
#include "agent/shim/interpose.h"
#include "agent/shim/shim.h"
#include "common/base/thread_id.h"

namespace kprof::shim {
namespace {

constexpr int kLongestWaitSeconds = 60;
constexpr std::array kFatalSignals{SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
                                   SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU};

std::atomic<pid_t> attached_process = 0;
std::atomic<pid_t> serving_thread = 0;
std::atomic<pid_t> waiting_thread = 0;
std::atomic<int> fatal_signal = 0;
std::atomic<bool> finished = false;
sem_t wake_agent;

// A preloaded library's initial-exec variables need no allocation, so a handler may use them.
thread_local __attribute__((tls_model("initial-exec"))) bool in_cuda = false;

std::atomic<int (*)(int, const struct sigaction*, struct sigaction*)> next_sigaction = nullptr;
std::atomic<sighandler_t (*)(int, sighandler_t)> next_signal = nullptr;
std::atomic<void (*)(int)> next_exit = nullptr;

int real_sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  return next(next_sigaction, "sigaction")(signal, action, old);
}

// Looking a function up is not safe in a signal handler or after vfork.
__attribute__((constructor)) void find_real_functions() {
  next(next_sigaction, "sigaction");
  next(next_signal, "signal");
  next(next_exit, "_exit");
}

// False in a forked child, which has no agent thread.
bool is_attached() { return attached_process == getpid(); }

bool is_caught(int signal) {
  bool fatal = false;
  for (const int candidate : kFatalSignals) fatal = fatal || candidate == signal;
  return fatal && is_attached();
}

void die_of(int signal) {
  struct sigaction standard{};
  standard.sa_handler = SIG_DFL;
  real_sigaction(signal, &standard, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

bool holds_up(int thread) { return waiting_thread == thread; }

void wait_for_agent() {
  waiting_thread = this_thread_id();
  sem_post(&wake_agent);
  constexpr int kPollsPerSecond = 1000;
  constexpr timespec kPoll{0, 1'000'000'000 / kPollsPerSecond};
  for (int polls = 0; !finished && polls < kLongestWaitSeconds * kPollsPerSecond; ++polls)
    nanosleep(&kPoll, nullptr);
}

// Sends the signal again when the wait is over, in case the agent never gets to do so.
void repeat_later(int signal) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  int timer = 0;
  const itimerspec once{.it_value = {kLongestWaitSeconds, 0}};
  if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0)
    syscall(SYS_timer_settime, timer, 0, &once, nullptr);
}

void on_fatal_signal(int signal) {
  const int saved_errno = errno;
  const bool is_first =
      is_attached() && fatal_signal.exchange(signal) == 0 && serving_thread != this_thread_id();
  const bool can_continue =
      signal != SIGILL && signal != SIGABRT && signal != SIGBUS && signal != SIGFPE && signal != SIGSEGV;
  if (is_first && in_cuda && can_continue) {
    repeat_later(signal);
    sem_post(&wake_agent);
    errno = saved_errno;
    return;
  }
  // A crash within CUDA leaves nothing that could be measured.
  if (is_first && !in_cuda) wait_for_agent();
  die_of(signal);
}

void catch_signal(int signal) {
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_RESTART | SA_NODEFER | SA_ONSTACK;
  real_sigaction(signal, &action, nullptr);
}

void attach(KprofShim::CuptiListener before_cupti_use) {
  watch_cupti(before_cupti_use);
  sem_init(&wake_agent, 0, 0);
  attached_process = getpid();
  for (const int signal : kFatalSignals) {
    struct sigaction current{};
    if (real_sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_DFL) catch_signal(signal);
  }
}

void serve_sudden_exit(void (*finish)()) {
  serving_thread = this_thread_id();
  while (sem_wait(&wake_agent) != 0) {
  }
  finish();
  finished = true;
  if (fatal_signal != 0) die_of(fatal_signal);
}

void enter_cuda() { in_cuda = true; }

void leave_cuda() {
  in_cuda = false;
  if (fatal_signal == 0 || !is_attached() || serving_thread == this_thread_id()) return;
  wait_for_agent();
  die_of(fatal_signal);
}

[[noreturn]] void exit_now(int status) {
  if (is_attached() && !in_cuda && serving_thread != this_thread_id()) wait_for_agent();
  next(next_exit, "_exit")(status);
  __builtin_unreachable();
}

}  // namespace

KPROF_EXPORT const KprofShim kprof_shim{attach, serve_sudden_exit, enter_cuda, leave_cuda, holds_up};

}  // namespace kprof::shim

using kprof::shim::catch_signal;
using kprof::shim::is_caught;
using kprof::shim::on_fatal_signal;

// NOLINTBEGIN(bugprone-reserved-identifier)
KPROF_EXPORT void _exit(int status) { kprof::shim::exit_now(status); }
KPROF_EXPORT void _Exit(int status) noexcept { kprof::shim::exit_now(status); }
// NOLINTEND(bugprone-reserved-identifier)

KPROF_EXPORT int sigaction(int signal, const struct sigaction* action, struct sigaction* old) noexcept {
  const bool to_default = action != nullptr && action->sa_handler == SIG_DFL;
  const int result = kprof::shim::real_sigaction(signal, action, old);
  if (result == 0 && old != nullptr && old->sa_handler == on_fatal_signal) *old = {};
  if (result == 0 && to_default && is_caught(signal)) catch_signal(signal);
  return result;
}

KPROF_EXPORT sighandler_t signal(int signal, sighandler_t handler) noexcept {
  const sighandler_t old = kprof::shim::next(kprof::shim::next_signal, "signal")(signal, handler);
  if (old != SIG_ERR && handler == SIG_DFL && is_caught(signal)) catch_signal(signal);
  return old == on_fatal_signal ? SIG_DFL : old;
}
