#include "collect/host/blocked_call.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include <filesystem>
#include <fstream>

#include "collect/host/remote_memory.h"

namespace kprof::host {
namespace {

using enum ThreadState;
using Wakers = BlockedCall::Wakers;

BlockedCall wait_on_file(pid_t pid, int descriptor) {
  std::error_code ignored;
  const std::string file =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, descriptor), ignored);
  if (file.starts_with("pipe:")) return {process, Wakers::other_processes};
  return {file.starts_with("/dev/nvidia") ? gpu : io};
}

// `values` begins with the call's arguments.
BlockedCall classify(pid_t pid, long number, const std::vector<std::uint64_t>& values) {
  switch (number) {
    case SYS_futex:
      return {lock, (values[1] & FUTEX_PRIVATE_FLAG) != 0 ? Wakers::own_process : Wakers::any};
    case SYS_flock:
      return {lock, Wakers::any};
    case SYS_wait4:
    case SYS_waitid:
      return {process, Wakers::other_processes};
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
      return {sleep};
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return values[1] == 0 ? BlockedCall{sleep}
                            : wait_on_file(pid, RemoteBytes(pid, values[0], 4).at<int>(0));
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      return {values[0] == 0 ? sleep : io};
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_ioctl:
      return wait_on_file(pid, static_cast<int>(values[0]));
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_openat:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sendfile:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_io_getevents:
      return {io};
    default:
      return {};
  }
}

}  // namespace

// The file holds "running", or a call's number, its six arguments, the stack pointer and the instruction. In
// a page fault the number is -1, and there are no arguments.
std::optional<BlockedCall> blocked_call_of(pid_t process, pid_t thread) {
  std::ifstream file(fmt::format("/proc/{}/task/{}/syscall", process, thread));
  std::string number;
  if (file >> number && number == "running") return std::nullopt;
  std::vector<std::uint64_t> values;
  for (std::uint64_t value = 0; file >> std::hex >> value;) values.push_back(value);
  if (values.size() < 2) return BlockedCall{};
  BlockedCall call = values.size() > 2 ? classify(process, std::stol(number), values) : BlockedCall{};
  call.registers = {values.back(), values[values.size() - 2]};
  return call;
}

}  // namespace kprof::host
