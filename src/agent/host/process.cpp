#include "agent/host/process.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <string_view>

#include "common/base/rank.h"
#include "common/base/text.h"
#include "common/base/unique_fd.h"

namespace kprof::agent {

std::string read_proc_file(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t got = 0; (got = ::read(file.get(), buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), got);
  return text;
}

wire::Hello describe_process() {
  std::error_code ignored;
  const Rank rank = own_rank();
  return {.pid = getpid(),
          .parent_pid = getppid(),
          .process_name = std::filesystem::read_symlink("/proc/self/exe", ignored).filename(),
          .command = split(read_proc_file("/proc/self/cmdline"), '\0'),
          .rank = rank.index,
          .ranks = rank.count};
}

void* page_of(std::uint64_t address) {
  const std::uint64_t page = sysconf(_SC_PAGESIZE);
  return reinterpret_cast<void*>(address / page * page);
}

bool is_mapped(std::uint64_t address) {
  unsigned char resident = 0;
  return mincore(page_of(address), 1, &resident) == 0;
}

HostMapping host_mapping_at(std::uint64_t address) {
  // Lines start "7f01a000-7f01c000 rw-p".
  for (const std::string& line : split(read_proc_file("/proc/self/maps"), '\n')) {
    const char* line_end = line.data() + line.size();
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    const char* dash = std::from_chars(line.data(), line_end, begin, 16).ptr;
    if (dash == line_end) continue;
    const std::string_view access(std::from_chars(dash + 1, line_end, end, 16).ptr, line_end);
    if (address >= begin && address < end && access.size() > 4) return {access[2] == 'w', access[4] == 's'};
  }
  return {};
}

}  // namespace kprof::agent
