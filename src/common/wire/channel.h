#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/base/unique_fd.h"
#include "common/wire/records.h"

namespace kprof::wire {

// Records over a connected local socket. Sending blocks while the other side is behind, which is the
// stream's back-pressure. One thread may send while another receives. Errors are thrown as Fault.
class Channel {
 public:
  explicit Channel(UniqueFd socket);
  static Channel connect(const std::string& path);

  void send(const Record& record);
  // Returns nothing once the other side has closed.
  std::optional<Record> receive();
  int fd() const { return socket_.get(); }

 private:
  std::size_t read_some(std::span<std::uint8_t> into);
  std::size_t read_socket(std::span<std::uint8_t> into);

  UniqueFd socket_;
  Bytes buffer_;
  std::span<const std::uint8_t> unread_;
};

}  // namespace kprof::wire
