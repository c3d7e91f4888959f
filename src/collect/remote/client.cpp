#include "collect/remote/client.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "collect/remote/copy.h"
#include "collect/remote/line.h"
#include "collect/remote/server.h"
#include "collect/run/progress_line.h"
#include "common/base/command.h"
#include "common/base/error.h"
#include "common/base/units.h"
#include "report/render/words.h"

namespace kprof::remote {
namespace {

constexpr int kSshFailed = 255;
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

// The remote shell expands a leading ~/, and nothing else.
std::string remote_word(const std::string& path) {
  return path.starts_with("~/") ? "~/" + shell_word(path.substr(2)) : shell_word(path);
}

class Client {
 public:
  Client(const Request& request, const std::string& report_path)
      : request_(request),
        report_(open(report_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    // ssh stays in the terminal's group so that it can ask for a password, but outlives Ctrl-C.
    const SpawnOptions options{.input = to_ssh_.reading.get(),
                               .output = from_ssh_.writing.get(),
                               .blocked = signal_set({SIGINT, SIGTERM})};
    try {
      ssh_ =
          spawn({"ssh", "-T", "--", request.host, remote_word(request.program) + " " + kServeWord}, options);
    } catch (const Fault& fault) {
      throw UserError(fault.what(), "--remote needs OpenSSH's client on this machine's PATH.");
    }
    to_ssh_.reading.reset();
    from_ssh_.writing.reset();
  }
  Client(Client&&) = delete;

  ~Client() {
    if (ssh_ == 0) return;
    if (!ending_) kill(ssh_, SIGHUP);
    to_ssh_.writing.reset();
    from_ssh_.reading.reset();
    wait_for(ssh_);
  }

  store::Ending run() {
    while (!ending_) {
      std::array<pollfd, 3> sources = {
          {{line_.input(), POLLIN}, {wants_input_ ? STDIN_FILENO : -1, POLLIN}, {signals_.get(), POLLIN}}};
      poll(sources.data(), sources.size(), -1);
      if (const int signal = take_signal(signals_); signal != 0 && signal != SIGPIPE) {
        if (!greeted_) return {.signal = signal};
        line_.send(Kind::signal, std::to_string(signal));
      }
      if (sources[1].revents != 0) {
        wants_input_ = false;
        line_.send(Kind::input, read_some(STDIN_FILENO));
      }
      if (sources[0].revents != 0) receive();
    }
    line_.send(Kind::received);
    return *ending_;
  }

 private:
  void receive() {
    if (!line_.fill()) throw explain_end();
    if (!greeted_ && !take_greeting()) return;
    while (const std::optional<Frame> frame = line_.next()) on(*frame);
  }

  // A login script may print before it.
  bool take_greeting() {
    std::string& text = line_.unread();
    const std::size_t start = text.find(kGreeting);
    const std::size_t end = text.find('\n', start);
    if (end == std::string::npos) return false;
    write_all(STDERR_FILENO, text.substr(0, start));
    const std::string version = text.substr(start + kGreeting.size(), end - start - kGreeting.size());
    if (version != KPROF_VERSION) {
      throw UserError(request_.host + " has kprof " + version + ", and this is kprof " KPROF_VERSION,
                      "Install the same version on both, or name another there with --remote-kprof PATH.");
    }
    text.erase(0, end + 1);
    if (!request_.copies.empty() && !send_files()) return false;
    for (const std::string& word : request_.words) line_.send(Kind::word, word);
    line_.send(Kind::run, request_.subcommand);
    // A job in the background is stopped if it reads its terminal.
    wants_input_ = isatty(STDIN_FILENO) == 0 || tcgetpgrp(STDIN_FILENO) == getpgrp();
    greeted_ = true;
    return true;
  }

  // False if a signal ended the run.
  bool send_files() {
    const bool is_sent = pack(request_.copies, [this](std::string_view part) {
      if (const int signal = take_signal(signals_); signal != 0 && signal != SIGPIPE)
        ending_ = {.signal = signal};
      return !ending_ && line_.send(Kind::files, part);
    });
    if (!is_sent && !ending_) throw explain_end();
    return is_sent;
  }

  void on(const Frame& frame) {
    const auto number = [&] { return static_cast<int>(parse_count(frame.bytes).value_or(1)); };
    if (frame.kind == Kind::path) {
      remote_path_ = frame.bytes;
    } else if (frame.kind == Kind::input_taken) {
      wants_input_ = true;
    } else if (frame.kind == Kind::output) {
      if (!write_all(STDOUT_FILENO, frame.bytes)) line_.send(Kind::signal, std::to_string(SIGTERM));
    } else if (frame.kind == Kind::progress) {
      const std::string state = frame.bytes.empty() ? "running" : frame.bytes;
      progress_.show(render::printable("[kprof on " + request_.host + ": " + state + "]"));
    } else if (frame.kind == Kind::report) {
      if (!write_all(report_.get(), frame.bytes)) {
        throw UserError(std::string("cannot write the report here: ") + std::strerror(errno), where_it_is());
      }
    } else if (frame.kind == Kind::exited) {
      ending_ = {.exit_code = number()};
    } else if (frame.kind == Kind::killed) {
      ending_ = {.signal = number()};
    }
  }

  std::string where_it_is() const {
    return "What was measured is there in " + remote_path_ + "\nFetch it with: scp " +
           shell_word(request_.host + ":" + remote_path_) + " .";
  }

  UserError explain_end() {
    const int status = wait_for(std::exchange(ssh_, 0));
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : kSshFailed;
    const std::string& host = request_.host;
    if (!remote_path_.empty()) return {"the connection to " + host + " was lost", where_it_is()};
    if (code == kSshFailed)
      return {"ssh could not reach " + host, "Check that this works: ssh " + shell_word(host) + " true"};
    if (code == kNotFound || code == kNotExecutable) {
      return {
          request_.program + " was not found on " + host,
          "Install it there, or say where it is with --remote-kprof PATH. ssh gives a shorter PATH than a "
          "login does."};
    }
    return {request_.program + " on " + host + " did not answer as kprof " KPROF_VERSION " does",
            "Install the same version on both, or name another there with --remote-kprof PATH."};
  }

  const Request& request_;
  UniqueFd report_;
  UniqueFd signals_ = catch_signals({SIGINT, SIGTERM, SIGPIPE});
  Pipe to_ssh_;
  Pipe from_ssh_;
  Line line_{from_ssh_.reading.get(), to_ssh_.writing.get()};
  collect::ProgressLine progress_;
  pid_t ssh_ = 0;
  bool greeted_ = false;
  bool wants_input_ = false;
  std::string remote_path_;
  std::optional<store::Ending> ending_;
};

}  // namespace

store::Ending run(const Request& request, const std::string& report_path) {
  for (const std::string& path : request.copies) require_copyable(path);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, nullptr, &before);
  const store::Ending ending = Client(request, report_path).run();
  for (const UniqueFd late = catch_signals({SIGPIPE}); take_signal(late) != 0;) {
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return ending;
}

}  // namespace kprof::remote
