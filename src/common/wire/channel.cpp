#include "common/wire/channel.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/wire/codec.h"

namespace kprof::wire {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{64} << 10;
// Counter images are large; the kernel lowers this to its own limit.
constexpr int kSocketBufferBytes = 4 << 20;

[[noreturn]] void fail(const std::string& action) { throw Fault(action + ": " + std::strerror(errno)); }

}  // namespace

Channel::Channel(UniqueFd socket) : socket_(std::move(socket)), buffer_(kBufferBytes) {
  setsockopt(fd(), SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof kSocketBufferBytes);
}

Channel Channel::connect(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) throw Fault("the socket path " + path + " is too long");
  path.copy(address.sun_path, path.size());
  UniqueFd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) fail("cannot create a socket");
  while (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno != EINTR) fail("cannot connect to " + path);
  }
  return Channel(std::move(socket));
}

void Channel::send(const Record& record) {
  write_frame(record, [this](std::span<const std::uint8_t> bytes) {
    while (!bytes.empty()) {
      const ssize_t sent = ::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) fail("cannot send a record");
      if (sent > 0) bytes = bytes.subspan(sent);
    }
  });
}

std::optional<Record> Channel::receive() {
  return read_frame([this](std::span<std::uint8_t> into) { return read_some(into); });
}

std::size_t Channel::read_some(std::span<std::uint8_t> into) {
  if (unread_.empty()) {
    if (into.size() >= buffer_.size()) return read_socket(into);
    unread_ = std::span(buffer_).first(read_socket(buffer_));
  }
  const std::size_t size = std::min(into.size(), unread_.size());
  std::copy_n(unread_.begin(), size, into.begin());
  unread_ = unread_.subspan(size);
  return size;
}

std::size_t Channel::read_socket(std::span<std::uint8_t> into) {
  while (true) {
    const ssize_t got = ::recv(fd(), into.data(), into.size(), 0);
    if (got >= 0) return got;
    if (errno == ECONNRESET) return 0;
    if (errno != EINTR) fail("cannot receive a record");
  }
}

}  // namespace kprof::wire
