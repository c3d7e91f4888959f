#include "collect/capture/stage.h"

#include <cstring>
#include <iterator>

#include "collect/capture/arguments.h"
#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::capture {
namespace {

std::string architecture(int major, int minor) { return fmt::format("sm_{}{}", major, minor); }

// Machine code runs on its own generation, from its own revision on.
int choose_device(const Driver& driver, const wire::Device& captured) {
  const int major = captured.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = captured.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "counting the GPUs");
  std::string here;
  for (int device = 0; device < count; ++device) {
    int own_major = 0;
    int own_minor = 0;
    driver.cuDeviceGetAttribute(&own_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.cuDeviceGetAttribute(&own_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    if (own_major == major && own_minor >= minor) return device;
    here = architecture(own_major, own_minor);
  }
  throw UserError("the capture holds code for " + architecture(major, minor) + " (" + captured.name +
                      "), and this machine's GPU is " + here,
                  "Replay it on a GPU of that architecture, or capture the launch again here.");
}

class Stage {
 public:
  Stage(const Driver& driver, const store::CaptureFile& file, const Rerun& order)
      : driver_(driver), file_(file), capture_(file.capture), order_(order) {
    load_module();
    find_function();
    for (const wire::Buffer& buffer : capture_.buffers) places_.push_back(place_of(buffer));
  }

  void restore() const {
    refuse_moved_pointers(capture_.arguments);
    for (std::size_t index = 0; index < places_.size(); ++index) {
      each_part(index, [&](CUdeviceptr place, std::uint64_t /*offset*/, Bytes before, Bytes /*after*/) {
        refuse_moved_pointers(before);
        driver_.check(driver_.cuMemcpyHtoDAsync(place, before.data(), before.size(), nullptr),
                      "restoring memory");
        driver_.check(driver_.cuCtxSynchronize(), "restoring memory");
      });
    }
  }

  void launch() const {
    const wire::Launch& launch = capture_.launch;
    driver_.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(launch.dynamic_shared_bytes));
    driver_.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                               launch.shared_carveout);
    std::vector<CUlaunchAttribute> attributes;
    if (launch.cooperative)
      attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
    if (const auto [x, y, z] = launch.cluster; x != 0) {
      driver_.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
      attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = {.clusterDim = {x, y, z}}});
    }
    const CUlaunchConfig config{order_.grid[0],
                                order_.grid[1],
                                order_.grid[2],
                                order_.block[0],
                                order_.block[1],
                                order_.block[2],
                                launch.dynamic_shared_bytes,
                                nullptr,
                                attributes.data(),
                                static_cast<unsigned>(attributes.size())};
    wire::Bytes arguments = capture_.arguments;
    auto parameters = mapped(capture_.parameters, [&](auto& one) -> void* { return &arguments[one.offset]; });
    if (const CUresult result = driver_.cuLaunchKernelEx(&config, function_, parameters.data(), nullptr);
        result != CUDA_SUCCESS) {
      throw UserError("the driver refused the launch: " + driver_.error_name(result),
                      "Check --grid and --block against the kernel's limits.");
    }
  }

  OutputCheck compare() const {
    if (const CUresult result = driver_.cuCtxSynchronize(); result != CUDA_SUCCESS) {
      return {{"the kernel faulted with " + driver_.error_name(result)}};
    }
    OutputCheck outcome;
    const std::vector<const ElementType*> types = buffer_types(file_);
    wire::Bytes actual;
    for (std::size_t index = 0; index < places_.size(); ++index) {
      const ElementType* known = order_.type.empty() ? types[index] : &element_type(order_.type);
      const ElementType& type = known != nullptr ? *known : element_type("u8");
      Mismatch mismatch;
      each_part(index, [&](CUdeviceptr place, std::uint64_t offset, Bytes /*before*/, Bytes after) {
        actual.resize(after.size());
        driver_.check(driver_.cuMemcpyDtoHAsync(actual.data(), place, actual.size(), nullptr),
                      "reading the output");
        driver_.check(driver_.cuCtxSynchronize(), "reading the output");
        mismatch.compare(offset, after, actual, type, order_.tolerance);
      });
      outcome.tolerated += mismatch.tolerated;
      if (mismatch.count == 0) continue;
      outcome.differences.push_back(
          fmt::format("{} has {}; at byte {}, {} where the capture has {}", name_buffer(file_, index),
                      known != nullptr ? format_count(mismatch.count, "other value", "other values")
                                       : format_count(mismatch.count, "other byte", "other bytes") +
                                             " (its type is unknown; see --as)",
                      mismatch.first_offset, type.format(mismatch.actual), type.format(mismatch.expected)));
    }
    return outcome;
  }

 private:
  void load_module() {
    // PTX needs the null that ends a string.
    const std::string image = order_.cubin.empty() ? std::string(capture_.cubin.begin(), capture_.cubin.end())
                                                   : file_text(order_.cubin);
    if (const CUresult result = driver_.cuModuleLoadData(&module_, image.data()); result != CUDA_SUCCESS) {
      throw UserError("the driver cannot load " +
                          (order_.cubin.empty() ? "the captured code" : order_.cubin) + ": " +
                          driver_.error_name(result),
                      "It must be a cubin, fatbin or PTX for this GPU: nvcc -cubin -arch=native makes one.");
    }
  }

  // The kernel of the same signature, else of the same bare name, else the only one.
  void find_function() {
    if (driver_.cuModuleGetFunction(&function_, module_, capture_.kernel.c_str()) != CUDA_SUCCESS) {
      unsigned count = 0;
      driver_.cuModuleGetFunctionCount(&count, module_);
      std::vector<CUfunction> functions(count);
      driver_.cuModuleEnumerateFunctions(functions.data(), count, module_);
      std::erase_if(functions, [&](CUfunction function) {
        const char* name = "";
        driver_.cuFuncGetName(&name, function);
        return count > 1 && names::name_kernel(name).function != file_.kernel.function;
      });
      if (functions.size() != 1) {
        throw UserError(
            "the new code has " + format_count(count, "kernel", "kernels") + ", and none is surely " +
                file_.kernel.function,
            "Keep the name, or leave only one kernel in it. A template needs an explicit instantiation.");
      }
      function_ = functions.front();
      driver_.cuFuncLoad(function_);
    }
    require_same_parameters();
  }

  void require_same_parameters() const {
    for (std::size_t index = 0; index <= capture_.parameters.size(); ++index) {
      wire::Parameter own;
      driver_.cuFuncGetParamInfo(function_, index, &own.offset, &own.size);
      const wire::Parameter wanted =
          index < capture_.parameters.size() ? capture_.parameters[index] : wire::Parameter();
      if (own.fields() == wanted.fields()) continue;
      throw UserError(
          fmt::format("the new kernel's parameter {} differs in size or place from the captured one's",
                      index),
          "Keep the parameters as they are: " + file_.kernel.demangled);
    }
  }

  // A variable lies wherever its module does now; 0 if new code has dropped it.
  CUdeviceptr place_of(const wire::Buffer& buffer) {
    if (buffer.variable.empty()) return buffer.address;
    CUdeviceptr place = 0;
    std::size_t size = 0;
    if (driver_.cuModuleGetGlobal(&place, &size, module_, buffer.variable.c_str()) != CUDA_SUCCESS) place = 0;
    if (place != 0 && size != buffer.size) {
      throw UserError("the variable " + buffer.variable + " has another size in the new code",
                      "Keep it as it was.");
    }
    if (place != buffer.address) {
      moved_.first = std::min(moved_.first, buffer.address);
      moved_.second = std::max(moved_.second, buffer.address + buffer.size);
    }
    return place;
  }

  void refuse_moved_pointers(Bytes bytes) const {
    for (std::size_t at = 0; moved_.second != 0 && at + 8 <= bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      if (word < moved_.first || word >= moved_.second) continue;
      const auto index = file_.buffer_at(word);
      if (!index || places_[*index] == capture_.buffers[*index].address) continue;
      throw UserError("the launch holds a pointer to the variable " + capture_.buffers[*index].variable +
                          ", which a new process cannot put at the same address",
                      "Let the kernel name the variable, or move it into an allocation, and capture again.");
    }
  }

  template <class Visit>
  void each_part(std::size_t index, const Visit& visit) const {
    const wire::Buffer& buffer = capture_.buffers[index];
    if (places_[index] == 0) return;
    file_.read(buffer, [&](std::uint64_t address, Bytes before, Bytes after) {
      visit(places_[index] + (address - buffer.address), address - buffer.address, before, after);
    });
  }

  const Driver& driver_;
  const store::CaptureFile& file_;
  const wire::Capture& capture_;
  const Rerun& order_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  std::vector<CUdeviceptr> places_;                               // of each buffer
  std::pair<std::uint64_t, std::uint64_t> moved_{UINT64_MAX, 0};  // spans the variables that lie elsewhere
};

}  // namespace

OutputCheck run_on_gpu(const store::CaptureFile& file, const Addresses& addresses, const Rerun& order) {
  const std::optional<SharedLibrary> library = Driver::find();
  if (!library) {
    throw UserError("this machine has no NVIDIA driver, so nothing can be replayed",
                    "kprof inspect works without one.");
  }
  const Driver driver(*library);
  driver.check(driver.cuInit(0), "starting CUDA");
  const int device = choose_device(driver, file.capture.device);
  if (!addresses.reserve(driver)) {
    throw UserError("the captured device addresses are taken in this process",
                    "Run it again: they vary from run to run, unless address randomisation is off.");
  }
  CUcontext context = nullptr;
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, device), "starting CUDA");
  const CurrentContext current(driver, context);
  addresses.map(driver, device);
  const Stage stage(driver, file, order);
  stage.restore();
  stage.launch();
  return stage.compare();
}

}  // namespace kprof::capture
