#include "model/analysis/launch_values.h"

#include <cuda.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/analysis/roofs.h"

namespace kprof::analysis {
namespace {

using Table = std::map<std::string, LaunchValue>;
using Type = LaunchValue::Type;
using Facts = const LaunchFacts&;
using Maybe = std::optional<double>;

constexpr int kSchedulersPerSm = 4;
constexpr int kWarpSize = 32;
constexpr const char* kNoAttribute = "the driver does not report the device attribute that this needs";
constexpr const char* kNoCalculator = "this toolkit's occupancy calculator does not know the GPU";

Value value_or(Maybe number, const char* reason) {
  return number && std::isfinite(*number) ? Value(*number) : Absent{reason};
}

Maybe attribute(Facts facts, int which) { return device_attribute(facts.device, which); }

Maybe sms_of(Facts facts) {
  if (facts.launch.green_sms != 0) return facts.launch.green_sms;
  return attribute(facts, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

template <class Field>
auto of_launch(Field wire::Launch::* field) {
  return [field](Facts facts) -> Value { return static_cast<double>(facts.launch.*field); };
}

template <class Field>
auto of_calculator(Field Occupancy::* field) {
  return [field](Facts facts) -> Value {
    if (!facts.calculated) return Absent{kNoCalculator};
    return static_cast<double>((*facts.calculated).*field);
  };
}

auto of_device(int which, double divisor = 1) {
  return [=](Facts facts) -> Value {
    const Maybe number = attribute(facts, which);
    return number ? Value(*number / divisor) : Absent{kNoAttribute};
  };
}

// `compute` takes the facts and the number of blocks on one SM.
template <class Compute>
auto of_resident_blocks(Compute compute) {
  return [compute](Facts facts) -> Value {
    if (!facts.resident_blocks) return Absent{kNoCalculator};
    return value_or(compute(facts, *facts.resident_blocks), "no block of this launch fits on an SM");
  };
}

double resident_warps(Facts facts, int blocks) {
  return blocks * std::ceil(volume(facts.launch.block) / kWarpSize);
}

void add_shape(Table& table) {
  const auto add = [&](const std::string& what, wire::Dim3 wire::Launch::* size, const char* unit,
                       const std::string& counts) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::string letter(1, "xyz"[axis]);
      table["launch__" + what + "_dim_" + letter] = {
          unit, counts + " along " + letter + ".",
          [=](Facts facts) -> Value { return static_cast<double>((facts.launch.*size)[axis]); }};
    }
    table["launch__" + what + "_size"] = {"", counts + ".",
                                          [=](Facts facts) -> Value { return volume(facts.launch.*size); }};
  };
  add("block", &wire::Launch::block, "block", "Threads in a block");
  add("grid", &wire::Launch::grid, "", "Blocks in the grid");
  add("cluster", &wire::Launch::cluster, "", "Blocks in a cluster");
  table["launch__thread_count"] = {"thread", "Threads in the grid.", [](Facts facts) -> Value {
                                     return volume(facts.launch.grid) * volume(facts.launch.block);
                                   }};
  table["kprof__cooperative"] = {"", "1 for a cooperative launch.", of_launch(&wire::Launch::cooperative)};
  table["kprof__argument_bytes"] = {"byte", "The allocations that its arguments point into.",
                                    of_launch(&wire::Launch::argument_bytes)};
  table["kprof__by_triton"] = {"", "1 if Triton launched the kernel.", of_launch(&wire::Launch::by_triton)};
  table["kprof__from_library"] = {"", "1 if the kernel has the name of a library's.",
                                  of_launch(&wire::Launch::from_library)};
}

void add_resources(Table& table) {
  table["launch__registers_per_thread"] = {"register/thread", "Registers that a thread uses.",
                                           of_launch(&wire::Launch::registers_per_thread)};
  table["launch__registers_per_thread_allocated"] = {
      "register/thread", "Registers set aside for a thread.",
      of_calculator(&Occupancy::allocated_registers_per_thread)};
  table["launch__shared_mem_per_block_static"] = {"byte/block", "Shared memory that the kernel declares.",
                                                  of_launch(&wire::Launch::static_shared_bytes)};
  table["launch__shared_mem_per_block_dynamic"] = {"byte/block", "Shared memory that the launch asks for.",
                                                   of_launch(&wire::Launch::dynamic_shared_bytes)};
  table["launch__shared_mem_per_block_driver"] = {
      "byte/block", "Shared memory that the driver keeps in each block.",
      of_device(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
  table["launch__shared_mem_per_block"] = {
      "byte/block", "Static, dynamic and the driver's shared memory.", [](Facts facts) -> Value {
        const Maybe reserved = attribute(facts, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
        if (!reserved) return Absent{kNoAttribute};
        return *reserved + facts.launch.static_shared_bytes + facts.launch.dynamic_shared_bytes;
      }};
  table["launch__shared_mem_per_block_allocated"] = {"byte/block", "Shared memory set aside for a block.",
                                                     of_calculator(&Occupancy::allocated_shared_bytes)};
  table["kprof__local_bytes_per_thread"] = {"byte/thread", "Local memory of a thread.",
                                            of_launch(&wire::Launch::local_bytes_per_thread)};
}

void add_occupancy(Table& table) {
  const auto add_limit = [&](const std::string& name, const std::string& what, int Occupancy::* limit) {
    table["launch__occupancy_limit_" + name] = {"block", "Blocks on one SM that " + what + " would allow.",
                                                of_calculator(limit)};
  };
  add_limit("blocks", "its block slots", &Occupancy::limit_blocks);
  add_limit("registers", "its registers", &Occupancy::limit_registers);
  add_limit("shared_mem", "its shared memory", &Occupancy::limit_shared_memory);
  add_limit("warps", "its warp slots", &Occupancy::limit_warps);
  table["kprof__blocks_per_sm"] = {"block", "Blocks on one SM, by the calculator.",
                                   of_calculator(&Occupancy::blocks)};
  table["kprof__driver_blocks_per_sm"] = {"block", "Blocks on one SM, by the driver.",
                                          [](Facts facts) -> Value {
                                            if (facts.launch.driver_blocks_per_sm < 0)
                                              return Absent{"the driver's occupancy query failed"};
                                            return static_cast<double>(facts.launch.driver_blocks_per_sm);
                                          }};
  table["kprof__occupancy_limiter"] = {"", "What keeps an SM from holding more warps.",
                                       [](Facts facts) -> Value {
                                         if (!facts.calculated) return Absent{kNoCalculator};
                                         return limiter(*facts.calculated, *facts.resident_blocks);
                                       },
                                       Type::text};
  table["sm__maximum_warps_avg_per_active_cycle"] = {"warp", "Warps that fit on one SM.",
                                                     of_resident_blocks(resident_warps)};
  table["smsp__maximum_warps_avg_per_active_cycle"] = {
      "warp", "Warps that fit on one scheduler.", of_resident_blocks([](Facts facts, int blocks) {
        return resident_warps(facts, blocks) / kSchedulersPerSm;
      }),
      Type::real};
  table["sm__maximum_warps_per_active_cycle_pct"] = {
      "%", "The share of an SM's warp slots that the launch can fill.",
      of_resident_blocks([](Facts facts, int blocks) {
        return 100 * kWarpSize * resident_warps(facts, blocks) /
               attribute(facts, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR).value_or(0);
      }),
      Type::real};
  table["launch__waves_per_multiprocessor"] = {"", "The grid's blocks over those that the GPU holds at once.",
                                               of_resident_blocks([](Facts facts, int blocks) {
                                                 return volume(facts.launch.grid) /
                                                        (blocks * sms_of(facts).value_or(0));
                                               }),
                                               Type::real};
}

void keep_to_single_kernels(Table& table) {
  for (auto& [name, value] : table) {
    value.read = [read = std::move(value.read)](Facts facts) -> Value {
      if (!wire::is_whole(facts.launch.grid, facts.launch.block)) return read(facts);
      return Absent{"only a single kernel has it"};
    };
  }
}

void add_place(Table& table) {
  table["launch__context_id"] = {"", "The launch's context.", of_launch(&wire::Launch::context)};
  table["launch__device_id"] = {"", "The launch's device.", of_launch(&wire::Launch::device)};
  table["launch__stream_id"] = {"", "The launch's stream.", of_launch(&wire::Launch::stream)};
  table["launch__sm_count"] = {"SM", "SMs of the device, or of the launch's green context.",
                               [](Facts facts) { return value_or(sms_of(facts), kNoAttribute); }};
}

void add_device(Table& table) {
  const std::string prefix = "device__attribute_";
  const std::pair<const char*, int> attributes[] = {
#include "device_attributes.inc"
      {"fb_bus_width", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
      {"limits_max_cta_per_sm", CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
      {"max_gpu_frequency_khz", CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
      {"max_mem_frequency_khz", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
  };
  for (const auto& [name, which] : attributes) {
    table[prefix + name] = {"", "The driver's device attribute " + std::to_string(which) + ".",
                            of_device(which)};
  }
  table["kprof__geforce"] = {"", "1 for a GeForce product.", [](Facts facts) -> Value {
                               return facts.device.name.find("GeForce") != std::string::npos ? 1.0 : 0.0;
                             }};
  constexpr int kThreads = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
  table[prefix + "max_warps_per_multiprocessor"] = {"", "Warp slots of an SM.",
                                                    of_device(kThreads, kWarpSize)};
  table[prefix + "max_warps_per_scheduler"] = {"", "Warp slots of a scheduler.",
                                               of_device(kThreads, kWarpSize * kSchedulersPerSm)};
  table[prefix + "num_schedulers_per_multiprocessor"] = {
      "", "Warp schedulers of an SM.", [](Facts) -> Value { return double{kSchedulersPerSm}; }};
  table[prefix + "display_name"] = {"", "The product's name.",
                                    [](Facts facts) -> Value { return facts.device.name; }, Type::text};
  table[prefix + "device_index"] = {"", "The device's ordinal.", [](Facts facts) -> Value {
                                      return static_cast<double>(facts.device.ordinal);
                                    }};
  table[prefix + "total_memory"] = {"", "Bytes of device memory.", [](Facts facts) -> Value {
                                      return static_cast<double>(facts.device.memory_bytes);
                                    }};
  for (const char* name :
       {"architecture", "confidential_computing_mode", "fbp_count", "implementation", "l2s_count",
        "max_ipc_per_multiprocessor", "max_ipc_per_scheduler", "max_registers_per_thread", "num_l2s_per_fbp",
        "num_tex_per_multiprocessor", "sass_level"}) {
    table[prefix + name] = {};
  }
}

void add_roofs(Table& table) {
  for (const RoofKind& kind : kRoofs) {
    const auto read = [&kind](Facts facts) -> Value {
      const auto roof = std::ranges::find(facts.device.roofs, kind.name, &wire::Roof::name);
      if (roof == facts.device.roofs.end())
        return Absent{std::string(kNotCalibrated) + "run kprof calibrate"};
      return roof->why_absent.empty() ? Value(roof->value) : Absent{kNotCalibrated + roof->why_absent};
    };
    table[std::string(kRoofPrefix) + kind.name] = {
        kind.unit, std::string(kind.label) + ", from kprof calibrate.", read, Type::real};
  }
}

// Listed so that a script which asks for one is told the truth, not that it has a typo.
void add_unrecorded(Table& table) {
  for (const char* name : {"barrier_count",
                           "cluster_max_active",
                           "cluster_max_potential_size",
                           "cluster_scheduling_policy",
                           "func_cache_config",
                           "function_pcs",
                           "graph_contains_device_launch",
                           "graph_is_device_launchable",
                           "green_context_id",
                           "kernel_name",
                           "occupancy_cluster_gpu_pct",
                           "occupancy_cluster_pct",
                           "occupancy_limit_barriers",
                           "occupancy_per_barrier_count",
                           "occupancy_per_block_size",
                           "occupancy_per_cluster_size",
                           "occupancy_per_register_count",
                           "occupancy_per_shared_mem_size",
                           "persisting_l2_cache_size",
                           "shared_mem_config_size",
                           "stack_size",
                           "sub_launch_name",
                           "tpc_count",
                           "tpc_enabled",
                           "uses_cdp",
                           "uses_green_context",
                           "uses_mps",
                           "uses_nvlink_centric_scheduling",
                           "uses_vgpu"}) {
    table[std::string("launch__") + name] = {};
  }
}

}  // namespace

LaunchFacts::LaunchFacts(const wire::Device& its_device, const wire::Launch& its_launch)
    : device(its_device),
      launch(its_launch),
      calculated(occupancy(device, launch)),
      resident_blocks(analysis::resident_blocks(launch, calculated)) {}

const std::map<std::string, LaunchValue>& launch_values() {
  static const Table values = [] {
    Table table;
    add_shape(table);
    add_resources(table);
    add_occupancy(table);
    keep_to_single_kernels(table);
    add_place(table);
    add_device(table);
    add_roofs(table);
    add_unrecorded(table);
    return table;
  }();
  return values;
}

}  // namespace kprof::analysis
