#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "common/base/unique_fd.h"
#include "common/wire/records.h"

namespace kprof::collect {

// Counter images kept compressed in a temporary file, or in memory if that has no room. Safe to use from
// several threads. Throws Fault.
class ImageSpool {
 public:
  struct Ticket {
    std::uint64_t offset = 0;
    std::size_t stored_bytes = 0;
    std::size_t image_bytes = 0;
    std::shared_ptr<const wire::Bytes> in_memory;
  };

  // The file has no name once it is open.
  explicit ImageSpool(const std::string& path);

  Ticket put(const wire::Bytes& image);
  wire::Bytes get(const Ticket& ticket) const;

 private:
  UniqueFd file_;
  std::atomic<std::uint64_t> end_ = 0;
};

}  // namespace kprof::collect
