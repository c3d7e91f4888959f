#include "collect/host/blocked_call.h"

#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>

#include "collect/host/remote_memory.h"

namespace kprof::host {
namespace {

using enum ThreadState;
using Wakers = BlockedCall::Wakers;

BlockedCall wait_on_file(pid_t pid, int descriptor) {
  const std::string link = fmt::format("/proc/{}/fd/{}", pid, descriptor);
  std::error_code ignored;
  const std::string file = std::filesystem::read_symlink(link, ignored);
  if (file.starts_with("pipe:")) return {process, Wakers::other_processes};
  std::array<char, 32> protocol{};
  if (file.starts_with("socket:"))
    getxattr(link.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
  if (std::string_view(protocol.data()).starts_with("UNIX")) return {io, Wakers::other_processes};
  return {file.starts_with("/dev/nvidia") ? gpu : io};
}

BlockedCall wait_on_futex(pid_t pid, std::uint64_t operation, std::uint64_t timeout) {
  BlockedCall call{lock, (operation & FUTEX_PRIVATE_FLAG) != 0 ? Wakers::own_process : Wakers::any};
  if ((static_cast<int>(operation) & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET || timeout == 0) return call;
  using namespace std::chrono;
  const auto end = RemoteBytes(pid, timeout, sizeof(timespec)).at<timespec>(0);
  if (end.tv_sec == 0) return call;
  call.deadline = static_cast<std::uint64_t>(end.tv_sec) * 1'000'000'000 + end.tv_nsec;
  if ((operation & FUTEX_CLOCK_REALTIME) != 0)
    call.deadline -=
        nanoseconds(system_clock::now().time_since_epoch() - steady_clock::now().time_since_epoch()).count();
  return call;
}

// `values` begins with the call's arguments.
BlockedCall classify(pid_t pid, long number, const std::vector<std::uint64_t>& values) {
  switch (number) {
    case SYS_futex:
      return wait_on_futex(pid, values[1], values[3]);
    case SYS_fcntl:  // which waits for nothing else
    case SYS_flock:
      return {lock, Wakers::any};
    case SYS_wait4:
    case SYS_waitid:
      return {process, Wakers::other_processes};
#ifdef SYS_pause
    case SYS_pause:
#endif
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
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_sendto:
    case SYS_sendmsg:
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
