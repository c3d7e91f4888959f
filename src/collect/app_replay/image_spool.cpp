#include "collect/app_replay/image_spool.h"

#include <fcntl.h>
#include <zstd.h>

#include "common/base/error.h"

namespace kprof::collect {
namespace {

constexpr int kLevel = 1;  // the application waits for it

[[noreturn]] void fail(const char* why) {
  throw Fault(std::string("cannot keep counters between runs: ") + why);
}

}  // namespace

ImageSpool::ImageSpool(const std::string& path)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) {
  unlink(path.c_str());
}

ImageSpool::Ticket ImageSpool::put(const wire::Bytes& image) {
  wire::Bytes stored(ZSTD_compressBound(image.size()));
  const std::size_t size = ZSTD_compress(stored.data(), stored.size(), image.data(), image.size(), kLevel);
  if (ZSTD_isError(size)) fail(ZSTD_getErrorName(size));
  Ticket ticket{end_.fetch_add(size), size, image.size()};
  const ssize_t written = pwrite(file_.get(), stored.data(), size, static_cast<off_t>(ticket.offset));
  if (written != static_cast<ssize_t>(size))
    ticket.in_memory = std::make_shared<wire::Bytes>(stored.data(), stored.data() + size);
  return ticket;
}

wire::Bytes ImageSpool::get(const Ticket& ticket) const {
  wire::Bytes stored = ticket.in_memory ? *ticket.in_memory : wire::Bytes(ticket.stored_bytes);
  wire::Bytes image(ticket.image_bytes);
  const bool has_all = ticket.in_memory || pread(file_.get(), stored.data(), stored.size(),
                                                 static_cast<off_t>(ticket.offset)) == std::ssize(stored);
  if (!has_all || ZSTD_decompress(image.data(), image.size(), stored.data(), stored.size()) != image.size()) {
    fail("they cannot be read back");
  }
  return image;
}

}  // namespace kprof::collect
