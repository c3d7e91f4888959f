#include "model/source/disassembler.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <semaphore>
#include <sstream>
#include <thread>

#include "common/base/command.h"
#include "common/base/error.h"
#include "common/base/scope_exit.h"
#include "common/base/text.h"
#include "common/base/toolkit.h"
#include "common/base/unique_fd.h"
#include "model/source/machine_code.h"

namespace kprof::source {
namespace {

constexpr int kFirstWithOwnFeatures = 90;

// What the program prints on either stream. It gets a process group of its own, so that the Ctrl-C that ends
// the application leaves it to finish.
std::string run(const std::string& program, const std::string& target,
                const std::vector<std::uint8_t>& code) {
  const UniqueFd input(memfd_create("code", MFD_CLOEXEC));
  const UniqueFd output(memfd_create("text", MFD_CLOEXEC));
  if (!output || pwrite(input.get(), code.data(), code.size(), 0) != std::ssize(code)) {
    throw Fault("cannot prepare the input of " + program + ": " + std::strerror(errno));
  }
  wait_for(
      spawn({program, "--binary", target, "/dev/stdin"}, {input.get(), output.get(), output.get(), true}));
  return file_text("/proc/self/fd/" + std::to_string(output.get()));
}

// From lines such as "  /*0170*/   @P0   LDG.E R0, desc[UR8][R2.64] ;". Returns whether there were any.
bool parse(const std::string& output, std::vector<std::string>& texts) {
  bool found = false;
  for (const std::string& line : split(output, '\n')) {
    std::istringstream words(line.substr(0, line.rfind(';')));
    std::string word;
    std::size_t offset = 0;
    if (!(words >> word) || !word.starts_with("/*") ||
        std::from_chars(word.data() + 2, word.data() + word.size(), offset, 16).ec != std::errc() ||
        offset / kInstructionBytes >= texts.size()) {
      continue;
    }
    std::string& text = texts[offset / kInstructionBytes];
    while (words >> word) text += (text.empty() ? "" : " ") + word;
    found = true;
  }
  return found;
}

}  // namespace

Disassembly disassemble(const std::vector<std::uint8_t>& code, int architecture) {
  static std::counting_semaphore<> processors(std::max(std::thread::hardware_concurrency(), 1U));
  processors.acquire();
  const ScopeExit release([] { processors.release(); });
  Disassembly result{std::vector<std::string>(code.size() / kInstructionBytes)};
  try {
    const std::string chosen = environment_variable(kDisassemblerVariable);
    const std::string program = chosen.empty() ? find_toolkit_program("nvdisasm") : chosen;
    const std::string output =
        run(program, "SM" + std::to_string(architecture) + (architecture >= kFirstWithOwnFeatures ? "a" : ""),
            code);
    if (!parse(output, result.texts))
      result.problem = program + " failed: " + output.substr(0, output.find('\n'));
  } catch (const Fault& fault) {
    result.problem = fault.what();
  }
  return result;
}

}  // namespace kprof::source
