#include "common/cuda/counter_lock.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <thread>

namespace kprof {

CounterLock::CounterLock(const std::string& gpu, std::chrono::milliseconds longest_wait)
    : socket_(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("kprof-counters-" + gpu).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  // Where such sockets do not exist at all, CUPTI's own refusal is what reports a clash.
  while (::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
         errno == EADDRINUSE) {
    if (std::chrono::steady_clock::now() >= deadline) {
      held_ = false;
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace kprof
