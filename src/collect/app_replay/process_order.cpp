#include "collect/app_replay/process_order.h"

#include <unistd.h>

#include <filesystem>
#include <sstream>
#include <string>

#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::collect {
namespace {

// Empty once the process is gone.
std::string read_proc(pid_t pid, const char* name) {
  return file_text(fmt::format("/proc/{}/{}", pid, name));
}

// Numbered as in proc(5). The second field is the name, which can hold spaces and parentheses.
std::uint64_t stat_field(pid_t pid, int number) {
  const std::string stat = read_proc(pid, "stat");
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string field;
  for (int at = 2; at < number; ++at) fields >> field;
  return parse_count(field).value_or(0);
}

bool descends_from_kprof(pid_t pid) {
  constexpr int kParentField = 4;
  while (pid > 1 && pid != getpid()) pid = static_cast<pid_t>(stat_field(pid, kParentField));
  return pid == getpid();
}

}  // namespace

Birth birth_of(pid_t pid) {
  constexpr int kStartTimeField = 22;
  return {stat_field(pid, kStartTimeField), pid};
}

std::set<Birth> living_namesakes(pid_t pid) {
  const std::string command = read_proc(pid, "cmdline");
  std::set<Birth> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto other = static_cast<pid_t>(parse_count(entry.path().filename().string()).value_or(0));
    if (other > 0 && descends_from_kprof(other) && read_proc(other, "cmdline") == command) {
      found.insert(birth_of(other));
    }
  }
  return found;
}

}  // namespace kprof::collect
