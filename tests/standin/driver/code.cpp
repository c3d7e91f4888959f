// Modules and launches. A module's variables come from its cubin, and its kernels are their twins.

#include "standin/driver/code.h"

#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <utility>

#include "common/base/elf.h"
#include "standin/driver/graphs.h"
#include "standin/driver/memory.h"

struct CUmod_st {
  std::uint32_t number = 0;
  std::string cubin;  // empty for the agent's own modules
  std::map<std::string, std::pair<standin::Address, std::size_t>, std::less<>> variables;
  std::map<std::string, CUfunction> functions;
  bool is_unloaded = false;
};

struct CUfunc_st {
  CUmodule module;
  std::string name;
  const standin::Twin* twin;
  std::map<CUfunction_attribute, int> attributes;
};

namespace standin {
namespace {

class RunningKernel final : public Core {
 public:
  RunningKernel(CUmodule module, Tally& tally) : module_(module), tally_(tally) {}

  const void* readable(Address address, std::size_t size) override {
    return reach(address, size, tally_.host_reads);
  }
  void* writable(Address address, std::size_t size) override {
    return reach(address, size, tally_.host_writes);
  }
  Address variable(const char* name) override { return module_->variables.at(name).first; }
  void count_instructions(std::uint64_t count) override { tally_.instructions += count; }
  // The text travels through host memory.
  void print(const char* text) override {
    ++tally_.host_writes;
    std::fputs(text, stdout);
  }
  unsigned blocks() const override { return tally_.blocks; }

 private:
  static void* reach(Address address, std::size_t size, std::uint64_t& host_accesses) {
    const auto [bytes, on_host] = as_kernels_see(address, size);
    host_accesses += on_host;
    return bytes;
  }

  CUmodule module_;
  Tally& tally_;
};

void read_cubin(const void* image, CUmod_st& module) {
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  const std::size_t size = std::max(header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr)),
                                    header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr)));
  module.cubin.assign(static_cast<const char*>(image), size);
  const kprof::Elf elf({static_cast<const std::uint8_t*>(image), size});
  const Elf64_Shdr& table = *elf.find(".symtab");
  for (const Elf64_Sym& symbol : elf.entries<Elf64_Sym>(table)) {
    if (symbol.st_size == 0 || ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) continue;
    module.variables.emplace(elf.text(table.sh_link, symbol.st_name),
                             std::pair(allocate(symbol.st_size, Place::device), symbol.st_size));
  }
}

void announce(CUpti_CallbackId event, const CUmod_st& module) {
  CUpti_ModuleResourceData data{module.number, module.cubin.size(), module.cubin.data()};
  if (!module.cubin.empty()) standin::announce(event, current_context(), &data);
}

}  // namespace

Launch::Launch(CUfunction kernel, unsigned grid, unsigned block, void** given, void** extra)
    : function(kernel), blocks(grid), threads(block) {
  require(blocks > 0 && threads <= 1024);
  require(!function->module->is_unloaded, CUDA_ERROR_INVALID_HANDLE);
  const std::vector<std::size_t>& sizes = function->twin->sizes;
  for (const std::size_t size : sizes) arguments.resize(arguments.size() + Twin::room_for(size));
  const std::vector<void*> own = parameters();
  for (std::size_t index = 0; extra == nullptr && index < own.size(); ++index)
    std::memcpy(own[index], given[index], sizes[index]);
  if (extra != nullptr) std::memcpy(arguments.data(), extra[1], *static_cast<std::size_t*>(extra[3]));
}

std::vector<void*> Launch::parameters() {
  std::vector<void*> pointers;
  std::uint8_t* next = arguments.data();
  for (const std::size_t size : function->twin->sizes) {
    pointers.push_back(next);
    next += Twin::room_for(size);
  }
  return pointers;
}

void Launch::run(Finished& done) const {
  done.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  done.kernel = function->name.c_str();
  done.cubin = &function->module->cubin;
  done.threads = threads;
  done.tally.blocks = blocks;
  done.tally.persisting_bytes = persisting_bytes;
  done.tally.spares_sms = spares_sms;
  if (tap().began) tap().began(done);
  RunningKernel core(function->module, done.tally);
  const auto start = std::chrono::steady_clock::now();
  function->twin->run(core, arguments.data());
  if (setting("PROCESSES", 1) == 1) return;
  // Another process takes its turns, and being preempted goes through host memory.
  done.tally.preemptions = (std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(100);
  done.tally.host_reads += done.tally.preemptions;
  done.tally.host_writes += done.tally.preemptions;
}

}  // namespace standin

using namespace standin;

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  static std::atomic<std::uint32_t> modules = 0;
  return TRACED(cuModuleLoadData, module, image) {
    *module = new CUmod_st{++modules};
    if (std::memcmp(image, ELFMAG, SELFMAG) == 0) read_cubin(image, **module);
    announce(CUPTI_CBID_RESOURCE_MODULE_LOADED, **module);
  };
}

CUresult cuModuleUnload(CUmodule given) {
  cuModuleUnload_params params{given};
  return serve(CUPTI_DRIVER_TRACE_CBID_cuModuleUnload, "cuModuleUnload", &params, [&] {
    CUmodule module = as_read(given, params.hmod);
    wait_for(all_work());
    require(!std::exchange(module->is_unloaded, true), CUDA_ERROR_INVALID_HANDLE);
    announce(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, *module);
    for (const auto& [name, variable] : module->variables) release(variable.first);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return QUIET {
    const auto* twin = static_cast<const Twin*>(dlsym(RTLD_DEFAULT, (std::string(name) + "_twin").c_str()));
    require(twin != nullptr, CUDA_ERROR_NOT_FOUND);
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    CUfunction& known = module->functions[name];
    if (known == nullptr)
      known = new CUfunc_st{module,
                            name,
                            twin,
                            {{CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
                             {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, -1}}};
    *function = known;
  };
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return TRACED(cuModuleGetGlobal_v2, address, size, module, name) {
    require(module->variables.contains(name), CUDA_ERROR_NOT_FOUND);
    *address = module->variables.find(name)->second.first;
    if (size != nullptr) *size = module->variables.find(name)->second.second;
  };
}

CUresult cuFuncLoad(CUfunction /*function*/) { return CUDA_SUCCESS; }

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return QUIET { *name = function->name.c_str(); };
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return QUIET { *module = function->module; };
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return QUIET {
    const std::vector<std::size_t>& sizes = function->twin->sizes;
    require(index < sizes.size());
    *offset = 0;
    for (std::size_t earlier = 0; earlier < index; ++earlier) *offset += Twin::room_for(sizes[earlier]);
    *size = sizes[index];
  };
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return QUIET { *value = function->attributes.contains(attribute) ? function->attributes[attribute] : 0; };
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return TRACED(cuFuncSetAttribute, function, attribute, value) { function->attributes[attribute] = value; };
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return TRACED(cuFuncSetCacheConfig, function, config){};
}

static void require_room(CUfunction function, unsigned shared_bytes) {
  const auto limit = function->attributes.find(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  require(limit == function->attributes.end() || static_cast<int>(shared_bytes) <= limit->second);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return TRACED(cuLaunchKernel, function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                stream, parameters, extra) {
    require_room(function, shared_bytes);
    Launch launch(function, grid_x, block_x, parameters, extra);
    launch.persisting_bytes = window_of(stream).num_bytes;
    launch.spares_sms = green_context_of(stream) != nullptr;
    submit(stream, std::move(launch));
  };
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** parameters,
                          void** extra) {
  return TRACED(cuLaunchKernelEx, config, function, parameters, extra) {
    require_room(function, config->sharedMemBytes);
    Launch launch(function, config->gridDimX, config->blockDimX, parameters, extra);
    launch.persisting_bytes = window_of(config->hStream).num_bytes;
    launch.spares_sms = green_context_of(config->hStream) != nullptr;
    for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        launch.persisting_bytes = attribute.value.accessPolicyWindow.num_bytes;
    }
    submit(config->hStream, std::move(launch));
  };
}
