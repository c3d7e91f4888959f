#include "collect/run/server.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "common/base/error.h"

namespace kprof::collect {
namespace {

void check(bool succeeded, const std::string& path) {
  if (!succeeded) throw Fault("cannot listen on " + path + ": " + std::strerror(errno));
}

pid_t peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

bool has_ended(pid_t peer) { return peer > 0 && kill(peer, 0) != 0 && errno == ESRCH; }

}  // namespace

Server::Server(const std::string& socket_path)
    : listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      served_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      events_(epoll_create1(EPOLL_CLOEXEC)) {
  check(listener_ && served_ && events_, socket_path);
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
  check(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, socket_path);
  check(listen(listener_.get(), SOMAXCONN) == 0, socket_path);
  for (const int source : {listener_.get(), served_.get()}) {
    // Edge-triggered, so that a connection which cannot be accepted yet does not make the caller spin.
    epoll_event readable{.events = EPOLLIN | EPOLLET};
    check(epoll_ctl(events_.get(), EPOLL_CTL_ADD, source, &readable) == 0, socket_path);
  }
}

Server::~Server() { hang_up(); }

void Server::accept_waiting(const Handler& handler) {
  for (epoll_event event{}; epoll_wait(events_.get(), &event, 1, 0) > 0;) {
  }
  while (UniqueFd socket{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    const pid_t peer = peer_of(socket.get());
    Connection& connection = connections_.emplace_back(wire::Channel(std::move(socket)), peer);
    connection.thread = std::jthread([this, &connection, handler, id = next_id_++] {
      handler(id, connection.channel);
      connection.served = true;
      eventfd_write(served_.get(), 1);
    });
  }
}

void Server::tidy() {
  connections_.remove_if([](const Connection& connection) { return connection.served.load(); });
  for (const Connection& connection : connections_) {
    // A forked child can keep the socket of a dead process open.
    if (has_ended(connection.peer)) shutdown(connection.channel.fd(), SHUT_RDWR);
  }
}

std::optional<pid_t> Server::living_peer() const {
  for (const Connection& connection : connections_) {
    if (!has_ended(connection.peer)) return connection.peer;
  }
  return std::nullopt;
}

void Server::hang_up() {
  for (const Connection& connection : connections_) shutdown(connection.channel.fd(), SHUT_RDWR);
}

}  // namespace kprof::collect
