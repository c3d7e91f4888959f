#include "collect/run/other_processes.h"

#include <condition_variable>
#include <mutex>

#include "common/base/shared_library.h"

namespace kprof::collect {
namespace {

constexpr std::chrono::milliseconds kInterval{500};

// NVML comes with the driver, and its header with only some toolkits.
struct Nvml {
  int (*find)(const char* uuid, void** device) = nullptr;
  int (*list)(void* device, unsigned* count, void* processes) = nullptr;
};

Nvml load_nvml() {
  const auto library = SharedLibrary::open("libnvidia-ml.so.1");
  const auto start = library ? reinterpret_cast<int (*)()>(library->find("nvmlInit_v2")) : nullptr;
  if (start == nullptr || start() != 0) return {};
  return {reinterpret_cast<decltype(Nvml::find)>(library->find("nvmlDeviceGetHandleByUUID")),
          reinterpret_cast<decltype(Nvml::list)>(library->find("nvmlDeviceGetComputeRunningProcesses_v3"))};
}

unsigned count_processes(std::string gpu) {
  static const Nvml nvml = load_nvml();
  if (nvml.find == nullptr || nvml.list == nullptr || gpu.size() != 32) return 0;
  for (const std::size_t dash : {20, 16, 12, 8}) gpu.insert(dash, "-");
  void* device = nullptr;
  unsigned count = 0;
  // Given no room for the list, it says how long that is.
  if (nvml.find(("GPU-" + gpu).c_str(), &device) == 0) nvml.list(device, &count, nullptr);
  return count;
}

}  // namespace

OtherProcesses::OtherProcesses(const std::string& gpu)
    : thread_([this, gpu](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        do {
          seen_ = count_processes(gpu) > 1;
        } while (!seen_ && !never.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); }));
      }) {}

bool OtherProcesses::were_seen() {
  thread_ = {};
  return seen_;
}

}  // namespace kprof::collect
