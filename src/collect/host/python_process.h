#pragma once

// The Python stacks of another process, which is neither stopped nor changed.

#include <map>
#include <vector>

#include "collect/host/binary.h"
#include "common/base/python_layout.h"

namespace kprof::host {

struct PythonCode {
  std::string function;
  std::string file;
  int first_line = 0;
  std::vector<std::uint8_t> line_table;
};

struct PythonStack {
  struct Frame {
    std::shared_ptr<const PythonCode> code;
    int line;
  };
  std::vector<Frame> frames;  // innermost first
  bool is_whole = true;
};

class PythonProcess {
 public:
  // Nothing unless the binary is CPython 3.10 to 3.13. `address` is where its `offset` is mapped.
  static std::optional<PythonProcess> in(Binary& binary, std::uint64_t address, std::uint64_t offset);

  // Empty if it runs no Python, or changed too much while it was read. The threads are listed at most once in
  // a round.
  PythonStack stack_of(pid_t process, pid_t thread, std::uint64_t round);

 private:
  struct Known {
    std::array<std::uint64_t, 4> fields{};  // which tell code from a later one at its address
    std::shared_ptr<const PythonCode> code;
  };

  PythonProcess(const python::Layout& layout, std::uint64_t runtime, std::uint64_t code_type)
      : layout_(&layout), runtime_(runtime), code_type_(code_type) {}
  pid_t owner_of(pid_t process, std::uint64_t thread_state) const;
  void list_threads(pid_t process);
  PythonStack stack_at(pid_t process, std::uint64_t thread_state);
  std::shared_ptr<const PythonCode> code_at(pid_t process, std::uint64_t address);
  std::string text_at(pid_t process, std::uint64_t address) const;

  const python::Layout* layout_;
  std::uint64_t runtime_;
  std::uint64_t code_type_;
  std::map<pid_t, std::uint64_t> threads_;  // their states' addresses
  std::uint64_t listed_in_ = 0;
  std::unordered_map<std::uint64_t, Known> codes_;
};

}  // namespace kprof::host
