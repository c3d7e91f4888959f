#include "common/base/private_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "common/base/error.h"

namespace kprof {
namespace {

std::string make_folder() {
  constexpr std::size_t kLongestParent = 80;  // a socket's path has room for 107 characters
  const char* chosen = std::getenv("TMPDIR");
  for (const std::string parent : {chosen != nullptr ? chosen : "", "/tmp", "/var/tmp", "/dev/shm"}) {
    if (!parent.starts_with('/') || parent.size() > kLongestParent || !can_be_preloaded(parent)) continue;
    std::string path = parent + "/kprof-XXXXXX";
    if (mkdtemp(path.data()) != nullptr) return path;
  }
  throw UserError(std::string("cannot create a temporary folder: ") + std::strerror(errno),
                  "Set TMPDIR to a folder that you can write to, with a short path and no spaces or colons.");
}

}  // namespace

PrivateFolder::PrivateFolder() : path_(make_folder()), sweeper_(path_) {}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace kprof
