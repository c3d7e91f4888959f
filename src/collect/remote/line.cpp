#include "collect/remote/line.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <cerrno>

#include "common/base/command.h"

namespace kprof::remote {
namespace {

constexpr std::size_t kHeaderBytes = 5;
constexpr std::uint32_t kLargestFrame = 16 << 20;

}  // namespace

bool Line::send(Kind kind, std::string_view bytes) const {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  std::string frame(kHeaderBytes, static_cast<char>(kind));
  std::memcpy(&frame[1], &size, sizeof size);
  return write_all(output_, frame.append(bytes));
}

bool Line::fill() {
  const std::string more = read_some(input_);
  unread_ += more;
  return !more.empty();
}

std::optional<Frame> Line::next() {
  if (unread_.size() < kHeaderBytes) return std::nullopt;
  std::uint32_t size = 0;
  std::memcpy(&size, &unread_[1], sizeof size);
  const auto kind = static_cast<Kind>(unread_.front());
  if (kind > Kind::files || size > kLargestFrame) throw Fault("something else wrote into the connection");
  if (unread_.size() < kHeaderBytes + size) return std::nullopt;
  Frame frame{kind, unread_.substr(kHeaderBytes, size)};
  unread_.erase(0, kHeaderBytes + size);
  return frame;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Fault(std::string("cannot create a pipe: ") + std::strerror(errno));
  reading = UniqueFd(ends[0]);
  writing = UniqueFd(ends[1]);
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (pollfd room{fd, POLLOUT}; errno == EAGAIN) {
      poll(&room, 1, -1);  // ssh makes the streams that it shares non-blocking
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string read_some(int fd) {
  std::string bytes(kChunkBytes, '\0');
  const ssize_t got = TEMP_FAILURE_RETRY(read(fd, bytes.data(), bytes.size()));
  bytes.resize(std::max<ssize_t>(got, 0));
  return bytes;
}

UniqueFd catch_signals(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return UniqueFd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
}

int take_signal(const UniqueFd& signals) {
  signalfd_siginfo info{};
  return read(signals.get(), &info, sizeof info) == sizeof info ? static_cast<int>(info.ssi_signo) : 0;
}

}  // namespace kprof::remote
