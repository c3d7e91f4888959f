#include "common/names/library_kernels.h"

#include <algorithm>
#include <array>

#include "common/names/pattern.h"
#include "common/names/xla_helpers.h"

namespace kprof::names {
namespace {

constexpr std::array kBeginnings = {
    // cuBLAS and cuDNN
    "nvjet_", "sm70_xmma", "sm75_xmma", "sm80_xmma", "sm86_xmma", "sm89_xmma", "sm90_xmma", "sm100_xmma",
    "volta_", "turing_", "ampere_", "cutlass3x_sm", "cutlass::Kernel<cutlass_", "cutlass::Kernel2<cutlass_",
    "cutlass__", "cublas", "cudnn", "gemv2T_kernel", "gemv2N_kernel", "gemvNSP_kernel", "gemmk1_kernel",
    "gemmSN_", "internal::gemvx::", "splitKreduce_kernel", "nhwcAddPaddingKernel", "convertTensor_kernel",
    "implicit_convolve_sgemm", "precomputed_convolve_sgemm", "wgrad_alg0_engine", "dgrad_engine",
    "cask_plugin",
    // NVIDIA's others
    "cusparse", "nccl", "cub::", "regular_fft", "vector_fft"};

constexpr std::array kPyTorchBeginnings = {"at::",
                                           "at_cuda_detail::",
                                           "pytorch_flash::",
                                           "fmha_cutlass",
                                           "(anonymous namespace)::softmax_warp_",
                                           "(anonymous namespace)::elementwise_kernel_with_index"};

constexpr std::array kInductorBeginnings = {"triton_poi_", "triton_per_", "triton_red_", "triton_tem_",
                                            "triton_for_"};

// As loop_add_fusion_3, gemm_fusion_dot, or wrapped_subtract_2 for an operation by itself. A plain
// triton_softmax may well be a user's.
constexpr const char* kXlaNames =
    "(?!.*kernel)((loop|input)(_.*)?|gemm)_fusion.*|triton_softmax_[0-9]+|wrapped_("
    "abs|add|and|atan2|bitcast_convert|broadcast|cbrt|ceil|clamp|compare|complex|concatenate|convert|"
    "convolution|copy|cosine|count_leading_zeros|divide|dot|dynamic_slice|dynamic_update_slice|erf|"
    "exponential|exponential_minus_one|floor|gather|imag|iota|is_finite|log|log_plus_one|map|maximum|minimum|"
    "multiply|negate|not|or|pad|popcnt|power|real|reduce|reduce_precision|reduce_window|remainder|reshape|"
    "reverse|round_nearest_afz|round_nearest_even|rsqrt|scatter|select|shift_left|shift_right_arithmetic|"
    "shift_right_logical|sign|sine|slice|sqrt|stochastic_convert|subtract|tan|tanh|transpose|xor)(_[0-9]+)*";

bool is_by_xla(const KernelName& name) {
  static const TextTest is_fusion = compile_pattern("", kXlaNames, Extent::whole);
  return is_fusion(name.mangled) || xla_helper_of(name.mangled) != XlaHelper::none;
}

// From its outermost namespace on.
std::string_view without_result(const KernelName& name) {
  std::string_view text = name.demangled;
  if (text.starts_with("void ")) text.remove_prefix(5);
  if (text.starts_with("std::enable_if<"))
    text.remove_prefix(std::min(text.find("::type ") + 7, text.size()));
  return text;
}

}  // namespace

Author author_of(const KernelName& name) {
  const auto begins = [text = without_result(name)](const char* part) { return text.starts_with(part); };
  if (std::ranges::any_of(kBeginnings, begins)) return Author::library;
  if (std::ranges::any_of(kPyTorchBeginnings, begins)) return Author::pytorch;
  if (std::ranges::any_of(kInductorBeginnings, begins)) return Author::inductor;
  return is_by_xla(name) ? Author::xla : Author::user;
}

}  // namespace kprof::names
