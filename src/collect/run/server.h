#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <thread>

#include "collect/ingest/event.h"
#include "common/base/unique_fd.h"
#include "common/wire/channel.h"

namespace kprof::collect {

// Listens for agents and serves each on a thread of its own. For use by one thread.
class Server {
 public:
  // Runs until the channel closes, and does not throw.
  using Handler = std::function<void(ConnectionId, wire::Channel&)>;

  explicit Server(const std::string& socket_path);
  Server(Server&&) = delete;
  ~Server();

  // Readable when an agent has connected or one has been served.
  int fd() const { return events_.get(); }
  void accept_waiting(const Handler& handler);
  // Ends the connections of dead processes, and forgets those that have been served.
  void tidy();
  bool is_serving() const { return !connections_.empty(); }
  // One of the processes being served that has not ended.
  std::optional<pid_t> living_peer() const;
  // Lets every handler finish with what has arrived.
  void hang_up();

 private:
  struct Connection {
    Connection(wire::Channel accepted, pid_t pid) : channel(std::move(accepted)), peer(pid) {}

    wire::Channel channel;
    pid_t peer;
    std::atomic<bool> served = false;
    std::jthread thread;
  };

  UniqueFd listener_;
  UniqueFd served_;
  UniqueFd events_;
  ConnectionId next_id_ = 0;
  std::list<Connection> connections_;
};

}  // namespace kprof::collect
