#include "cli/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "common/base/text.h"
#include "common/base/unique_fd.h"

namespace kprof::cli {
namespace {

namespace fs = std::filesystem;

using store::CannotWrite;

// Stops at the first write that fails.
void write_stream(std::streambuf& buffer, const StreamWriter& writer, const std::string& shown_as,
                  const std::string& way_out = CannotWrite::kWayOut) {
  std::ostream out(&buffer);
  out.exceptions(std::ios::badbit);
  try {
    writer(out);
    out.flush();
  } catch (const std::ios::failure&) {
    throw CannotWrite(shown_as, std::strerror(errno), way_out);
  }
}

void write_file(const std::string& path, const std::string& shown_as, const StreamWriter& writer) {
  std::filebuf file;
  if (file.open(path, std::ios::out) == nullptr) throw CannotWrite(shown_as, std::strerror(errno));
  write_stream(file, writer, shown_as);
  if (file.close() == nullptr) throw CannotWrite(shown_as, std::strerror(errno));
}

// Touches the earlier contents only once there is room for the new ones.
void overwrite_file(const std::string& path, const StreamWriter& writer) {
  std::ostringstream contents;
  writer(contents);
  const auto size = std::ssize(contents.view());
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) throw CannotWrite(path, std::strerror(errno));
  const auto earlier_size = static_cast<std::uintmax_t>(lseek(file.get(), 0, SEEK_END));
  if (const int error = size > 0 ? posix_fallocate(file.get(), 0, size) : 0; error != 0) {
    std::error_code ignored;
    fs::resize_file(path, earlier_size, ignored);
    throw CannotWrite(path, std::strerror(error));
  }
  std::fstream out(path, std::ios::in | std::ios::out);
  if (!(out << contents.view()).flush() || ftruncate(file.get(), size) != 0)
    throw CannotWrite(path, std::strerror(errno));
}

// A pipe, a device or an open descriptor.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) &&
         (path.starts_with("/dev/fd/") || path.starts_with("/proc/") || !fs::is_regular_file(path, ignored));
}

// Streams, files of several names and files in folders that are closed to us can only be written in place.
bool can_be_replaced(const std::string& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return true;
  return !is_stream(path) && fs::hard_link_count(path, ignored) == 1 &&
         access(fs::canonical(path, ignored).parent_path().c_str(), W_OK) == 0;
}

}  // namespace

Destination::Destination(std::string log_file)
    : path_(std::move(log_file)), standard_error_(path_ == "stderr" || path_ == "/dev/stderr") {
  // Opening one of these again would erase what the application wrote to it.
  if (standard_error_ || path_ == "stdout" || path_ == "/dev/stdout") path_.clear();
  if (path_.empty()) return;
  std::error_code ignored;
  if (fs::is_directory(path_, ignored)) throw CannotWrite(path_, "it is a folder");
  if (fs::exists(path_, ignored) && access(path_.c_str(), W_OK) != 0)
    throw CannotWrite(path_, std::strerror(errno));
  if (can_be_replaced(path_)) const store::PendingFile trial(path_, true);
}

bool Destination::is_terminal() const {
  return !is_file() && isatty(standard_error_ ? STDERR_FILENO : STDOUT_FILENO) != 0;
}

bool Destination::takes_colour() const {
  const std::string terminal = environment_variable("TERM");
  return is_terminal() && environment_variable("NO_COLOR").empty() && !terminal.empty() && terminal != "dumb";
}

void Destination::write(const StreamWriter& writer) const {
  if (!is_file()) {
    write_stream(standard_error_ ? *std::clog.rdbuf() : *std::cout.rdbuf(), writer, "the results",
                 "Send them to a file on a disk with room left, or to a program that reads them all.");
  } else if (can_be_replaced(path_)) {
    store::PendingFile file(path_, true);
    write_file(file.path(), file.final_path(), writer);
    file.publish();
  } else if (is_stream(path_)) {
    write_file(path_, path_, writer);
  } else {
    overwrite_file(path_, writer);
  }
}

void print(const StreamWriter& writer) { Destination("").write(writer); }

}  // namespace kprof::cli
