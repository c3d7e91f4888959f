#include "agent/opencl/vendors.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <shared_mutex>
#include <tuple>
#include <vector>

#include "agent/host/imports.h"
#include "agent/opencl/layer.h"
#include "common/base/loaded_module.h"
#include "common/base/text.h"

namespace kprof::agent::opencl {
namespace {

// Every object of OpenCL's begins with the address of its vendor's table.
cl_icd_dispatch* table_of(const void* object) { return *static_cast<cl_icd_dispatch* const*>(object); }

struct Vendor {
  cl_icd_dispatch* table;
  cl_icd_dispatch own;  // what the table held
};

std::shared_mutex mutex;
std::vector<const Vendor*>& vendors = *new std::vector<const Vendor*>;

// With no object, the first, as loaders have it.
const cl_icd_dispatch& functions_for(const void* object) {
  const std::shared_lock lock(mutex);
  if (object == nullptr) return vendors.front()->own;
  const auto found = std::ranges::find(vendors, table_of(object), &Vendor::table);
  return found != vendors.end() ? (*found)->own : *table_of(object);
}

// The argument that a loader goes by.
const void* object_in(const void* first, auto... /*rest*/) { return first; }
const void* object_in(cl_uint /*count*/, const cl_event* events) { return events[0]; }
const void* object_in(const cl_context_properties* list, auto... rest) {
  for (; list != nullptr && *list != 0; list += 2) {
    if (*list == CL_CONTEXT_PLATFORM) return reinterpret_cast<const void*>(list[1]);
  }
  if constexpr ((std::is_same_v<decltype(rest), const cl_device_id*> || ...))
    return std::get<const cl_device_id*>(std::tuple(rest...))[0];
  return nullptr;
}

template <auto kEntry, class Result, class... Arguments>
void route(Result (*&entry)(Arguments...)) {
  if constexpr (requires(Arguments... arguments) { object_in(arguments...); }) {
    entry = [](Arguments... arguments) {
      return (functions_for(object_in(arguments...)).*kEntry)(arguments...);
    };
  }
}

// Each entry passes its call on to the object's vendor. Those that a loader calls for itself are null.
cl_icd_dispatch routes() {
  cl_icd_dispatch table{};
#define KPROF_CALL(name) route<&cl_icd_dispatch::name>(table.name);
#define KPROF_WAIT KPROF_CALL
#define KPROF_KERNEL KPROF_CALL
#define KPROF_TRANSFER(name, size_at) KPROF_CALL(name)
#define KPROF_DISGUISED(name, target) KPROF_CALL(name)
#include "agent/opencl/calls.inc"
  table.clGetPlatformInfo = nullptr;
  table.clGetExtensionFunctionAddress = nullptr;
  return table;
}

// A table ends with the functions of its version.
std::size_t entries_of(cl_platform_id platform) {
  std::array<char, 1024> text{};
  table_of(platform)->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, text.size() - 1, text.data(), nullptr);
  const std::string_view version = text.data();
  const std::size_t bytes = version >= "OpenCL 3"     ? sizeof(cl_icd_dispatch)
                            : version >= "OpenCL 2"   ? offsetof(cl_icd_dispatch, clGetKernelSubGroupInfoKHR)
                            : version >= "OpenCL 1.2" ? offsetof(cl_icd_dispatch, clCreateFromGLTexture)
                                                      : 0;
  return bytes / sizeof(void*);
}

void enter(cl_platform_id platform, const cl_icd_dispatch& hooks) {
  const std::size_t entries = entries_of(platform);
  const std::lock_guard lock(mutex);
  if (std::ranges::count(vendors, table_of(platform), &Vendor::table) > 0) return;
  auto* vendor = new Vendor{table_of(platform)};
  vendors.push_back(vendor);
  auto* const words = reinterpret_cast<void**>(vendor->table);
  std::copy_n(words, entries, reinterpret_cast<void**>(&vendor->own));
  for (std::size_t at = 0; at < entries; ++at) {
    void* hook = reinterpret_cast<void* const*>(&hooks)[at];
    if (hook != nullptr && words[at] != nullptr) overwrite(&words[at], hook);
  }
}

}  // namespace

bool is_loader_without_layers(const void* code) {
  const std::filesystem::path library = module_at(code).path;
  return library.filename().string().starts_with("libOpenCL") &&
         !contains(file_text(library), "OPENCL_LAYERS");
}

void enter_vendor(void* find_extension) {
  static const cl_icd_dispatch* const hooks = stand_before(routes(), sizeof(cl_icd_dispatch) / sizeof(void*));
  const auto list = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(
      reinterpret_cast<void* (*)(const char*)>(find_extension)("clIcdGetPlatformIDsKHR"));
  cl_uint count = 0;
  if (hooks == nullptr || list == nullptr || list(0, nullptr, &count) != CL_SUCCESS) return;
  std::vector<cl_platform_id> platforms(count);
  if (list(count, platforms.data(), nullptr) != CL_SUCCESS) return;
  for (cl_platform_id platform : platforms) enter(platform, *hooks);
}

}  // namespace kprof::agent::opencl
