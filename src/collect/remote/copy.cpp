#include "collect/remote/copy.h"

#include <algorithm>
#include <utility>

#include "common/base/command.h"

namespace kprof::remote {

namespace fs = std::filesystem;

void require_copyable(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    throw UserError("--remote-copy cannot find " + path, "Name a file or a folder on this machine.");
  const fs::path given = path;
  if (given.is_absolute() || std::ranges::count(given, fs::path("..")) > 0) {
    throw UserError("--remote-copy needs a path below the current folder, not " + path,
                    "Start kprof in a folder that holds all the files, and give their paths from there.");
  }
}

bool pack(const std::vector<std::string>& paths, const std::function<bool(std::string_view)>& take) {
  std::vector<std::string> command = {"tar", "--create", "--dereference", "--file=-"};
  for (const std::string& path : paths) command.push_back("./" + path);
  Pipe archive;
  pid_t tar = 0;
  try {
    tar = spawn(command, {.output = archive.writing.get(), .own_group = true});
  } catch (const CannotSpawn& fault) {
    throw UserError(fault.what(), "--remote-copy needs tar on both machines.");
  }
  archive.writing.reset();
  bool wants_more = true;
  for (std::string part; wants_more && !(part = read_some(archive.reading.get())).empty();)
    wants_more = take(part);
  if (!wants_more) kill(tar, SIGKILL);
  if (wait_for(tar) != 0 && wants_more) {
    throw UserError("tar could not pack the files of --remote-copy, so nothing was run",
                    "It has named the file above. Mend that, or give paths that leave it out.");
  }
  return wants_more;
}

Copy::Copy(fs::path folder) : folder_(std::move(folder)) {
  try {
    fs::create_directory(folder_);
    fs::permissions(folder_, fs::perms::owner_all);
    tar_ = spawn({"tar", "--extract", "--no-same-owner", "--file=-", "--directory", folder_},
                 {.input = archive_.reading.get(), .output = STDERR_FILENO});
  } catch (const std::runtime_error& error) {
    write_all(STDERR_FILENO, std::string("kprof: ") + error.what() + "\n");
  }
  archive_.reading.reset();
}

void Copy::add(std::string_view part) { write_all(archive_.writing.get(), part); }

bool Copy::finish() {
  archive_.writing.reset();
  if (tar_ != 0 && wait_for(std::exchange(tar_, 0)) == 0) unpacked_ = list();
  return unpacked_.has_value();
}

bool Copy::discard() {
  if (tar_ != 0) {
    kill(tar_, SIGKILL);
    wait_for(std::exchange(tar_, 0));
  }
  if (unpacked_ && !std::ranges::includes(*unpacked_, list())) return false;
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
  return true;
}

// Python's compiled modules are nobody's results.
Copy::Times Copy::list() const {
  Times times;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder_, fs::directory_options::skip_permission_denied, error);
       entry != fs::end(entry); entry.increment(error)) {
    if (entry->path().filename() == "__pycache__") entry.disable_recursion_pending();
    if (!entry->is_directory(error)) times[entry->path()] = entry->last_write_time(error);
  }
  return times;
}

}  // namespace kprof::remote
