#include "report/store/pending_file.h"

#include <fcntl.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <random>

#include "common/base/unique_fd.h"

namespace kprof::store {

namespace fs = std::filesystem;

PendingFile::PendingFile(const std::string& path, bool overwrite) {
  const auto refuse = [&](const std::string& why) { return CannotWrite(path, why); };
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw refuse(error.message());
  final_ = target;
  if (fs::exists(target, error)) {
    if (!fs::is_regular_file(target, error)) throw refuse("it is not a regular file");
    if (!overwrite)
      throw UserError(path + " already exists", "Add -f to overwrite it, or choose another name.");
  }
  current_ = target.parent_path() / (".kprof-" + std::to_string(std::random_device()()) + ".part");
  const UniqueFd file(open(current_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) throw refuse(std::strerror(errno));
  // A full disk still has room for an empty file. Too much to fit in the file's own entry shows it.
  const std::string trial(4096, 0);
  if (pwrite(file.get(), trial.data(), trial.size(), 0) < 0 || ftruncate(file.get(), 0) != 0) {
    const std::string why = std::strerror(errno);
    unlink(current_.c_str());
    throw refuse(why);
  }
  if (fs::exists(target, error))
    fs::permissions(current_, fs::status(target, error).permissions() | fs::perms::owner_write, error);
  sweeper_.emplace(current_);
}

PendingFile::~PendingFile() {
  if (!published()) unlink(current_.c_str());
}

bool PendingFile::would_replace() const { return !published() && access(final_.c_str(), F_OK) == 0; }

void PendingFile::publish() {
  if (published()) return;
  if (rename(current_.c_str(), final_.c_str()) != 0) throw CannotWrite(final_, std::strerror(errno));
  current_ = final_;
  sweeper_.reset();
}

}  // namespace kprof::store
