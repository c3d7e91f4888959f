#include "common/cuda/counter_lock.h"

#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <mutex>
#include <set>
#include <thread>

namespace kprof {
namespace {

struct OpenSockets {
  std::mutex mutex;
  std::set<UniqueFd*> all;
};

OpenSockets& open_sockets() {
  static OpenSockets* const sockets = [] {
    const auto close_in_child = [] {
      for (UniqueFd* socket : std::exchange(open_sockets().all, {})) socket->reset();
      open_sockets().mutex.unlock();
    };
    pthread_atfork([] { open_sockets().mutex.lock(); }, [] { open_sockets().mutex.unlock(); },
                   close_in_child);
    return new OpenSockets;
  }();
  return *sockets;
}

}  // namespace

CounterLock::~CounterLock() {
  const std::lock_guard lock(open_sockets().mutex);
  open_sockets().all.erase(&socket_);
  socket_.reset();
}

CounterLock::CounterLock(const std::string& gpu, std::chrono::milliseconds longest_wait) {
  {
    const std::lock_guard lock(open_sockets().mutex);
    socket_ = UniqueFd(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    open_sockets().all.insert(&socket_);
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  ("kprof-counters-" + gpu).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  // Where such sockets do not exist at all, CUPTI's own refusal is what reports a clash.
  const auto* name = reinterpret_cast<const sockaddr*>(&address);
  while (::bind(socket_.get(), name, sizeof address) != 0 && errno == EADDRINUSE) {
    ::sendto(socket_.get(), "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL, name, sizeof address);
    if (std::chrono::steady_clock::now() >= deadline) {
      held_ = false;
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

bool CounterLock::is_wanted() const {
  char byte = 0;
  return ::recv(socket_.get(), &byte, 1, MSG_DONTWAIT | MSG_PEEK) > 0;
}

}  // namespace kprof
