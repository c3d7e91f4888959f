#include "collect/remote/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <vector>

#include "collect/remote/copy.h"
#include "collect/remote/line.h"
#include "common/base/command.h"
#include "common/base/units.h"
#include "report/store/report.h"

namespace kprof::remote {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kProgressInterval{500};
constexpr int kNotRun = 2;

// Somewhere that outlives a dropped connection.
std::string new_path(const char* extension) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const fs::path folder = fs::absolute(cache != nullptr && *cache != 0 ? cache : ".cache") / "kprof";
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return folder /
         ("remote-" + std::to_string(std::time(nullptr)) + "-" + std::to_string(getpid()) + extension);
}

std::string without_macros(const std::string& path) {
  std::string plain;
  for (const char c : path) plain.append(c == '%' ? 2 : 1, c);
  return plain;
}

class Server {
 public:
  int run() {
    write_all(STDOUT_FILENO, std::string(kGreeting) + KPROF_VERSION "\n");
    while (child_ == 0) {
      if (!receive()) return 1;
    }
    int status = 0;
    while (waitpid(child_, &status, WNOHANG) == 0) wait_for_something();
    while (pass_output()) {
    }
    if (copy_ && !copy_->discard()) {
      write_all(STDERR_FILENO,
                "kprof: the program wrote into the copy of its files, which stays on that host in " +
                    copy_->folder().string() + "\n");
    }
    const UniqueFd report(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    for (std::string part; connected_ && !(part = read_some(report.get())).empty();) send(Kind::report, part);
    if (WIFSIGNALED(status)) send(Kind::killed, std::to_string(WTERMSIG(status)));
    if (WIFEXITED(status)) send(Kind::exited, std::to_string(WEXITSTATUS(status)));
    child_ = 0;
    while (connected_ && receive()) {
    }
    return 0;
  }

 private:
  void send(Kind kind, std::string_view bytes = {}) {
    if (connected_ && !line_.send(kind, bytes)) hang_up();
  }

  // The run ends as if it had been told to, and its report stays here.
  void hang_up() {
    if (std::exchange(connected_, false) && child_ != 0) kill(-child_, SIGTERM);
    input_.writing.reset();
  }

  bool receive() {
    if (!line_.fill()) return false;
    while (std::optional<Frame> frame = line_.next()) on(std::move(*frame));
    return true;
  }

  void on(Frame frame) {
    if (frame.kind == Kind::word) {
      words_.push_back(std::move(frame.bytes));
    } else if (frame.kind == Kind::files) {
      if (!copy_) copy_.emplace(new_path(""));
      copy_->add(frame.bytes);
    } else if (frame.kind == Kind::run) {
      start(frame.bytes);
    } else if (frame.kind == Kind::input) {
      if (frame.bytes.empty()) input_.writing.reset();
      waiting_input_ = std::move(frame.bytes);
    } else if (frame.kind == Kind::signal && child_ != 0) {
      kill(-child_, static_cast<int>(parse_count(frame.bytes).value_or(SIGTERM)));
    } else if (frame.kind == Kind::received) {
      unlink(path_.c_str());
    }
  }

  void start(const std::string& subcommand) {
    if (copy_ && !copy_->finish()) {
      write_all(STDERR_FILENO, "kprof: the files of --remote-copy could not be unpacked in " +
                                   copy_->folder().string() +
                                   ", so nothing was run.\n       That host needs tar, and room for them.\n");
      copy_.reset();
      return send(Kind::exited, std::to_string(kNotRun));
    }
    path_ = new_path(".kprof");
    if (copy_) fs::current_path(copy_->folder());
    send(Kind::path, path_);
    words_.insert(words_.begin(), {"--no-output", "--unsaved-only", "--export", without_macros(path_)});
    if (!subcommand.empty()) words_.insert(words_.begin(), subcommand);
    words_.insert(words_.begin(), fs::read_symlink("/proc/self/exe"));
    child_ =
        spawn(words_, {.input = input_.reading.get(), .output = output_.writing.get(), .own_group = true});
    input_.reading.reset();
    output_.writing.reset();
    fcntl(input_.writing.get(), F_SETFL, O_NONBLOCK);
    fcntl(output_.reading.get(), F_SETFL, O_NONBLOCK);
  }

  void wait_for_something() {
    std::array<pollfd, 4> sources = {{{connected_ ? line_.input() : -1, POLLIN},
                                      {output_.reading.get(), POLLIN},
                                      {waiting_input_.empty() ? -1 : input_.writing.get(), POLLOUT},
                                      {signals_.get(), POLLIN}}};
    poll(sources.data(), sources.size(), static_cast<int>(kProgressInterval.count()));
    if (sources[0].revents != 0 && !receive()) hang_up();
    if (sources[1].revents != 0 && !pass_output()) output_.reading.reset();
    if (sources[2].revents != 0) pass_input();
    if (const int signal = take_signal(signals_); signal == SIGHUP || signal == SIGTERM) hang_up();
    if (Clock::now() < next_progress_) return;
    send(Kind::progress, store::progress_in(path_));
    next_progress_ = Clock::now() + kProgressInterval;
  }

  bool pass_output() {
    const std::string bytes = read_some(output_.reading.get());
    if (!bytes.empty()) send(Kind::output, bytes);
    return !bytes.empty();
  }

  void pass_input() {
    const ssize_t written = write(input_.writing.get(), waiting_input_.data(), waiting_input_.size());
    if (written < 0 && errno != EAGAIN) input_.writing.reset();
    waiting_input_.erase(0, std::max<ssize_t>(written, 0));
    if (waiting_input_.empty()) send(Kind::input_taken);
  }

  UniqueFd signals_ = catch_signals({SIGCHLD, SIGHUP, SIGTERM, SIGPIPE});
  Line line_{STDIN_FILENO, STDOUT_FILENO};
  bool connected_ = true;
  std::vector<std::string> words_;
  std::optional<Copy> copy_;
  std::string path_;
  pid_t child_ = 0;
  Pipe input_;
  Pipe output_;
  std::string waiting_input_;
  Clock::time_point next_progress_;
};

}  // namespace

int serve() { return Server().run(); }

}  // namespace kprof::remote
