#pragma once

#include <sys/uio.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace kprof::host {

// A copy of another process's memory, taken while it runs. It is shorter than asked for where that ends.
class RemoteBytes {
 public:
  RemoteBytes(pid_t process, std::uint64_t address, std::size_t size) : bytes(size) {
    const iovec into{bytes.data(), size};
    const iovec from{reinterpret_cast<void*>(address), size};
    bytes.resize(std::max<ssize_t>(process_vm_readv(process, &into, 1, &from, 1, 0), 0));
  }

  // 0 past the end.
  template <class Value = std::uint64_t>
  Value at(std::size_t offset) const {
    Value value{};
    if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
    return value;
  }

  std::vector<std::uint8_t> bytes;
};

}  // namespace kprof::host
