#include "collect/calibrate/measure.h"

#include <algorithm>
#include <array>
#include <bit>

#include "collect/calibrate/bench.h"
#include "common/base/scope_exit.h"
#include "common/base/units.h"
#include "common/cuda/probe.h"
#include "model/analysis/fit.h"
#include "model/analysis/roofs.h"

namespace kprof::calibrate {
namespace {

constexpr std::size_t kWantedBytes = std::size_t{1} << 30;
constexpr std::size_t kLeastL2Multiple = 8;
constexpr std::size_t kL1SliceBytes = 4 << 10;
constexpr double kWarmUpNanoseconds = 2e8;
constexpr int kMostUnsteady = 2;  // with more, the steady figures are suspect too
constexpr const char* kUnsteady = "its timings were unsteady; calibrate again when the GPU is idle";

struct Arithmetic {
  const char* figure;
  const char* kernel;
  double operations;  // of one thread in one step
};

constexpr double product(double m, double n, double k, double threads = 32) {
  return kProductsPerStep * 2 * m * n * k / threads;
}

// For each figure, the first kernel that the GPU has.
constexpr std::array<Arithmetic, 16> kArithmetic = {{
    {"fp64_rate", "fma_fp64", 2 * kFmasPerStep},
    {"fp32_rate", "fma_fp32", 2 * kFmasPerStep},
    {"fp16_rate", "fma_fp16", 4 * kFmasPerStep},
    {"tensor_fp64_rate", "mma_fp64", product(16, 8, 8)},
    {"tensor_fp64_rate", "mma_small_fp64", product(8, 8, 4)},
    {"tensor_tf32_rate", "wgmma_tf32", product(64, 128, 8, 128)},
    {"tensor_tf32_rate", "mma_tf32", product(16, 8, 8)},
    {"tensor_fp16_rate", "wgmma_fp16", product(64, 128, 16, 128)},
    {"tensor_fp16_rate", "mma_fp16", product(16, 8, 16)},
    {"tensor_fp16_rate", "mma_small_fp16", product(16, 8, 8)},
    {"tensor_bf16_rate", "wgmma_bf16", product(64, 128, 16, 128)},
    {"tensor_bf16_rate", "mma_bf16", product(16, 8, 16)},
    {"tensor_fp8_rate", "wgmma_fp8", product(64, 128, 32, 128)},
    {"tensor_fp8_rate", "mma_fp8", product(16, 8, 32)},
    {"tensor_int8_rate", "wgmma_int8", product(64, 128, 32, 128)},
    {"tensor_int8_rate", "mma_int8", product(16, 8, 32)},
}};

class Measurements {
 public:
  explicit Measurements(const Bench& bench) : bench_(bench) {}

  void warm_up() const {
    CUfunction kernel = bench_.find("fma_fp32");
    const Bench::Job job{kernel, bench_.full_grid(kernel)};
    double spent = 0;
    for (int round = 0; round < 1000 && spent < kWarmUpNanoseconds; ++round)
      spent += bench_.nanoseconds(job, 256);
  }

  void clock() { rate("sm_frequency", {bench_.find("count_cycles"), 1, 1}, kCyclesPerStep); }

  void memory(std::size_t l2_bytes) {
    const std::size_t all = bench_.data_bytes();
    bandwidth("dram_bandwidth", reading("read_past_l1", all));
    // Where L2 has two halves, each keeps its own copy.
    bandwidth("l2_bandwidth", reading("read_past_l1", l2_bytes / 4));
    Bench::Job in_l1 = reading("read_through_l1", all);
    in_l1.size = kL1SliceBytes / kLoadBytes;
    bandwidth("l1_bandwidth", in_l1);

    link(all / 4);
    const Bench::Job flush = reading("read_past_l1", all / 2, all / 2);
    bench_.nanoseconds(flush, flush.size / (kBlockThreads * kLoadsPerStep));
    latency("dram_latency", "chase_past_l1");
    link(std::min<std::size_t>(l2_bytes / 4, 1 << 20));
    latency("l2_latency", "chase_past_l1");
    link(kL1SliceBytes);
    latency("l1_latency", "chase_through_l1");
  }

  void arithmetic(int major) {
    for (const auto& [figure, name, operations] : kArithmetic) {
      if (std::ranges::count(roofs, figure, &wire::Roof::name) > 0) continue;
      CUfunction kernel = bench_.find(name);
      if (kernel == nullptr) continue;
      // The older instructions run there, but would pass off a fraction of the peak as the roof.
      if ((major == 10 || major == 11) && std::string_view(figure).starts_with("tensor")) {
        roofs.push_back({figure, 0, "kprof has no benchmark of this chip's tcgen05 instructions"});
        continue;
      }
      const Bench::Job job{kernel, bench_.full_grid(kernel), kBlockThreads, 4};
      rate(figure, job, operations * job.blocks * job.threads);
    }
  }

  std::vector<wire::Roof> roofs;

 private:
  // Every SM full of blocks, whose slices together take at most `bytes`.
  Bench::Job reading(const char* name, std::size_t bytes, std::size_t offset = 0) const {
    CUfunction kernel = bench_.find(name);
    const unsigned blocks = bench_.full_grid(kernel);
    const std::size_t loads = std::max<std::size_t>(bytes / blocks / kLoadBytes, kBlockThreads);
    return {kernel, blocks, kBlockThreads, static_cast<unsigned>(std::bit_floor(loads)), offset};
  }

  void link(std::size_t bytes) const {
    CUfunction kernel = bench_.find("link_chain");
    const auto links = static_cast<unsigned>(std::bit_floor(bytes / kLinkBytes));
    bench_.nanoseconds({kernel, bench_.full_grid(kernel), kBlockThreads, links}, 0);
  }

  template <class Figure>
  void add(const char* name, const Bench::Job& job, Figure from_step_nanoseconds) {
    const auto line = analysis::fit_steps([&](unsigned steps) { return bench_.nanoseconds(job, steps); });
    roofs.push_back(line ? wire::Roof{name, from_step_nanoseconds(line->per_unit)}
                         : wire::Roof{name, 0, kUnsteady});
  }

  void rate(const char* name, const Bench::Job& job, double work_per_step) {
    add(name, job, [&](double nanoseconds) { return 1e9 * work_per_step / nanoseconds; });
  }

  void bandwidth(const char* name, const Bench::Job& job) {
    rate(name, job, 1.0 * job.blocks * job.threads * kLoadsPerStep * kLoadBytes);
  }

  void latency(const char* name, const char* kernel) {
    add(name, {bench_.find(kernel), 1, 1}, [](double nanoseconds) { return nanoseconds / kLinksPerStep; });
  }

  const Bench& bench_;
};

wire::Device open_device(const Driver& driver, int ordinal) {
  int count = 0;
  driver.check(driver.cuDeviceGetCount(&count), "counting GPUs");
  if (ordinal >= count) {
    throw UserError("there is no device " + std::to_string(ordinal),
                    "CUDA sees " + format_count(count, "GPU", "GPUs") + " here; --device counts from 0.");
  }
  wire::Device device = describe_device(driver, ordinal);
  if (10 * device.attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] +
          device.attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] <
      75) {
    throw UserError(device.name + " is too old for the microbenchmarks, which need Turing or later",
                    "The roofline still shows its peaks.");
  }
  return device;
}

std::size_t bytes_to_use(const Driver& driver, std::size_t l2_bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  driver.check(driver.cuMemGetInfo(&free, &total), "sizing a GPU's memory");
  const std::size_t least = kLeastL2Multiple * l2_bytes;
  if (free / 2 < least) {
    throw UserError(
        "the GPU has " + format_bytes(free) + " free, and calibrating needs " + format_bytes(2 * least),
        "End the programs that use it; they would spoil the timings too.");
  }
  // Whole lines in each half and quarter.
  return std::min(free / 2, std::max(kWantedBytes, 2 * least)) / (4 * kLinkBytes) * (4 * kLinkBytes);
}

}  // namespace

Gpu find_gpu(int ordinal) {
  const SharedLibrary library = Driver::find().value();
  return gpu_of(open_device(Driver(library), ordinal), Driver::version_of(library));
}

Calibration measure(int ordinal) {
  const SharedLibrary library = Driver::find().value();
  const Driver driver(library);
  const wire::Device device = open_device(driver, ordinal);
  CUcontext context = nullptr;
  driver.check(driver.cuDevicePrimaryCtxRetain(&context, ordinal), "creating a context");
  const ScopeExit release([&] { driver.cuDevicePrimaryCtxRelease(ordinal); });
  const CurrentContext current(driver, context);

  const std::size_t l2_bytes = device.attributes[CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE];
  const Bench bench(library, driver, device.attributes[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT],
                    bytes_to_use(driver, l2_bytes));
  Measurements measurements(bench);
  measurements.warm_up();
  measurements.clock();
  measurements.memory(l2_bytes);
  measurements.arithmetic(device.attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR]);
  if (std::ranges::count(measurements.roofs, kUnsteady, &wire::Roof::why_absent) > kMostUnsteady)
    throw Fault(
        "the timings were unsteady, so nothing was saved; calibrate when no other program uses the GPU");
  for (const analysis::RoofKind& kind : analysis::kRoofs) {
    if (std::ranges::count(measurements.roofs, kind.name, &wire::Roof::name) == 0)
      measurements.roofs.push_back({kind.name, 0, "kprof has no benchmark of it for this GPU"});
  }
  return {gpu_of(device, Driver::version_of(library)), std::move(measurements.roofs)};
}

}  // namespace kprof::calibrate
