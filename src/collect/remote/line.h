#pragma once

// What two kprofs say to each other over ssh's standard input and output. The remote one begins with
// kGreeting, its version and a line break. Then both send frames: a kind, a 4-byte size and the bytes.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/unique_fd.h"

namespace kprof::remote {

inline constexpr std::string_view kGreeting = "\x01kprof serves, version ";
inline constexpr std::size_t kChunkBytes = 64 << 10;

enum class Kind : std::uint8_t {
  // To the remote kprof.
  word,      // of its command line
  run,       // the subcommand, if any
  input,     // empty at its end; the next one waits for `input_taken`
  signal,    // its number
  received,  // the report is safe, and the remote copy can go
  // From it.
  path,  // of the report there
  input_taken,
  output,
  progress,
  report,  // the next part
  exited,  // the status
  killed,  // the signal
  // To it again.
  files,  // the next part of their archive, before `run`
};

struct Frame {
  Kind kind;
  std::string bytes;
};

// One end of the connection.
class Line {
 public:
  Line(int input, int output) : input_(input), output_(output) {}

  int input() const { return input_; }
  // False if the other side has gone.
  bool send(Kind kind, std::string_view bytes = {}) const;
  // Reads once, which blocks unless input() is ready. False at the end.
  bool fill();
  // Of what fill() has read. Throws Fault for something that is no frame.
  std::optional<Frame> next();
  std::string& unread() { return unread_; }

 private:
  int input_;
  int output_;
  std::string unread_;
};

struct Pipe {
  // Throws Fault.
  Pipe();
  UniqueFd reading;
  UniqueFd writing;
};

// False if not all could be written.
bool write_all(int fd, std::string_view bytes);
// Up to kChunkBytes; empty at the end or on an error.
std::string read_some(int fd);

// Blocks these signals, and makes a descriptor from which they can be read.
UniqueFd catch_signals(std::initializer_list<int> signals);
// 0 if none has come.
int take_signal(const UniqueFd& signals);

}  // namespace kprof::remote
