#pragma once

#include <array>

namespace kprof::analysis {

// A figure of `kprof calibrate`. Formulas know it as kprof__measured_NAME.
struct RoofKind {
  const char* name;
  const char* label;
  const char* unit;
};

inline constexpr std::array<RoofKind, 16> kRoofs = {{
    {"sm_frequency", "SM clock", "hz"},
    {"dram_bandwidth", "DRAM bandwidth", "byte/s"},
    {"l2_bandwidth", "L2 bandwidth", "byte/s"},
    {"l1_bandwidth", "L1 bandwidth", "byte/s"},
    {"dram_latency", "DRAM latency", "ns"},
    {"l2_latency", "L2 latency", "ns"},
    {"l1_latency", "L1 latency", "ns"},
    {"fp64_rate", "FP64 rate", "flop/s"},
    {"fp32_rate", "FP32 rate", "flop/s"},
    {"fp16_rate", "FP16 rate", "flop/s"},
    {"tensor_fp64_rate", "Tensor FP64 rate", "flop/s"},
    {"tensor_tf32_rate", "Tensor TF32 rate", "flop/s"},
    {"tensor_fp16_rate", "Tensor FP16 rate", "flop/s"},
    {"tensor_bf16_rate", "Tensor BF16 rate", "flop/s"},
    {"tensor_fp8_rate", "Tensor FP8 rate", "flop/s"},
    {"tensor_int8_rate", "Tensor INT8 rate", "op/s"},
}};

inline constexpr const char* kRoofPrefix = "kprof__measured_";
// Opens the reason of every figure that is absent.
inline constexpr const char* kNotCalibrated = "not calibrated: ";

}  // namespace kprof::analysis
