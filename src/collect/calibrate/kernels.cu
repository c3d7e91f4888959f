// The microbenchmarks. A kernel's time grows linearly with its steps. One that the GPU has no instruction for
// is left out of that GPU's code.

#include <cstdint>

#include "collect/calibrate/kernels.h"

#ifdef __clang__  // whose CUDA headers lack it
template <class T>
__device__ T __ldca(const T* address);  // NOLINT(bugprone-reserved-identifier)
#endif

using namespace kprof::calibrate;

#define KPROF_KERNEL(name) extern "C" __global__ void __launch_bounds__(kBlockThreads) name(Arguments given)

namespace {

constexpr unsigned kChains = 8;  // independent ones in each thread, to hide the latency of a result

// The compiler cannot know that the store is all but never made, so it must compute the value.
template <class T>
__device__ void keep(const Arguments& given, T value) {
  if (value == static_cast<T>(0x12345679)) *static_cast<T*>(given.result) = value;
}

// Each block reads a slice of its own, round and round, so that none finds what another has brought in.
template <class Load>
__device__ void read(const Arguments& given, Load load) {
  const uint4* slice = static_cast<const uint4*>(given.data) + (std::size_t{blockIdx.x} * given.size);
  unsigned at = threadIdx.x;
  unsigned sum = 0;
  for (unsigned step = 0; step < given.steps; ++step) {
    uint4 loaded[kLoadsPerStep];
#pragma unroll
    for (uint4& words : loaded) {
      words = load(slice + at);
      at = (at + kBlockThreads) & (given.size - 1);
    }
#pragma unroll
    for (const uint4& words : loaded) sum ^= words.x ^ words.y ^ words.z ^ words.w;
  }
  keep(given, sum);
}

using Link = unsigned long long;

// Goes on from where the last launch stopped.
template <class Load>
__device__ void chase(const Arguments& given, Load load) {
  Link at = *static_cast<Link*>(given.result);
  for (unsigned step = 0; step < given.steps; ++step) {
#pragma unroll
    for (unsigned i = 0; i < kLinksPerStep; ++i)
      at = load(reinterpret_cast<const Link*>(at));  // NOLINT(performance-no-int-to-ptr)
  }
  *static_cast<Link*>(given.result) = at;
}

template <class T, class Fma>
__device__ void multiply_add(const Arguments& given, T factor, Fma fma) {
  T chains[kChains];
  for (unsigned i = 0; i < kChains; ++i) chains[i] = static_cast<T>(threadIdx.x + i);
#pragma unroll 1
  for (unsigned step = 0; step < given.steps; ++step) {
#pragma unroll
    for (unsigned i = 0; i < kFmasPerStep; ++i) fma(chains[i % kChains], factor);
  }
  for (const T value : chains) keep(given, value);
}

// Small and finite as every floating-point type, and different in each thread.
[[maybe_unused]] __device__ unsigned operand() {
  return 0x2c282c28 ^ (threadIdx.x * 0x01030107 & 0x03070307);
}

// `product` adds one matrix product to a thread's kSums accumulators.
template <class T, unsigned kSums, unsigned kSets, class Product>
__device__ void accumulate(const Arguments& given, Product product) {
  T sums[kSets][kSums];
  for (unsigned i = 0; i < kSets * kSums; ++i) sums[i / kSums][i % kSums] = static_cast<T>(i);
#pragma unroll 1
  for (unsigned step = 0; step < given.steps; ++step) product(sums);
  for (unsigned i = 0; i < kSets * kSums; ++i) keep(given, sums[i / kSums][i % kSums]);
}

}  // namespace

KPROF_KERNEL(read_through_l1) {
  read(given, [](const uint4* at) { return __ldca(at); });
}

KPROF_KERNEL(read_past_l1) {
  read(given, [](const uint4* at) { return __ldcg(at); });
}

// One cycle through all the links, in the order of a linear congruential generator of full period.
KPROF_KERNEL(link_chain) {
  const auto first = reinterpret_cast<Link>(given.data);
  for (unsigned i = (blockIdx.x * kBlockThreads) + threadIdx.x; i < given.size;
       i += gridDim.x * kBlockThreads) {
    const Link next = ((i * 1664525) + 1013904223) & (given.size - 1);
    static_cast<Link*>(given.data)[i * (kLinkBytes / sizeof(Link))] = first + (next * kLinkBytes);
  }
  if (blockIdx.x == 0 && threadIdx.x == 0) *static_cast<Link*>(given.result) = first;
}

KPROF_KERNEL(chase_through_l1) {
  chase(given, [](const Link* at) { return __ldca(at); });
}

KPROF_KERNEL(chase_past_l1) {
  chase(given, [](const Link* at) { return __ldcg(at); });
}

KPROF_KERNEL(count_cycles) {
  const long long end = clock64() + (static_cast<long long>(given.steps) * kCyclesPerStep);
  while (clock64() < end) {
  }
}

KPROF_KERNEL(fma_fp64) {
  multiply_add(given, 1.0 / given.size, [](double& x, double a) {
    asm volatile("fma.rn.f64 %0, %0, %1, %1;" : "+d"(x) : "d"(a));
  });
}

KPROF_KERNEL(fma_fp32) {
  multiply_add(given, 1.0F / static_cast<float>(given.size), [](float& x, float a) {
    asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(a));
  });
}

KPROF_KERNEL(fma_fp16) {
  multiply_add(given, operand(), [](unsigned& x, unsigned a) {
    asm volatile("fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(x) : "r"(a));
  });
}

// clang-format off
#define KPROF_FOUR(kind, d, i) kind((d)[i]), kind((d)[(i) + 1]), kind((d)[(i) + 2]), kind((d)[(i) + 3])
#define KPROF_SIXTEEN(kind, d, i) \
  KPROF_FOUR(kind, d, i), KPROF_FOUR(kind, d, (i) + 4), KPROF_FOUR(kind, d, (i) + 8), KPROF_FOUR(kind, d, (i) + 12)

// A warp's product, on four sets of accumulators in turn. `inputs` are the registers of A and of B.
#define KPROF_MMA(name, type, kind, shape, inputs, ...)                                             \
  KPROF_KERNEL(name) {                                                                              \
    accumulate<type, 4, 4>(given, [input = __VA_ARGS__](auto& sums) {                               \
      _Pragma("unroll") for (unsigned i = 0; i < kProductsPerStep; ++i) {                           \
        asm volatile("mma.sync.aligned." shape " " inputs                                           \
                     : KPROF_FOUR("+" kind, sums[i % 4], 0) : KPROF_INPUT_##type(input));           \
      }                                                                                             \
    });                                                                                             \
  }
#define KPROF_INPUT_float(input) "r"(input)
#define KPROF_INPUT_int(input) "r"(input)
#define KPROF_INPUT_double(input) "d"(input)
#define KPROF_SIZES(a, b) "{%0, %1, %2, %3}, " a ", " b ", {%0, %1, %2, %3};"
#define KPROF_FULL_SIZE KPROF_SIZES("{%4, %4, %4, %4}", "{%4, %4}")
#define KPROF_HALF_SIZE KPROF_SIZES("{%4, %4}", "{%4}")

// The product of four warps, 64 x 128, with A in registers and B in shared memory.
#define KPROF_WGMMA(name, type, kind, shape, options)                                               \
  KPROF_KERNEL(name) {                                                                              \
    accumulate<type, 64, 1>(given, [a = operand(), b = shared_matrix()](auto& sums) {               \
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");                                       \
      _Pragma("unroll") for (unsigned i = 0; i < kProductsPerStep; ++i) {                           \
        asm volatile("wgmma.mma_async.sync.aligned." shape " {"                                     \
            "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                \
            "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "      \
            "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "      \
            "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "     \
            "{%64, %64, %64, %64}, %65, 1" options ";"                                              \
            : KPROF_SIXTEEN("+" kind, sums[0], 0), KPROF_SIXTEEN("+" kind, sums[0], 16),            \
              KPROF_SIXTEEN("+" kind, sums[0], 32), KPROF_SIXTEEN("+" kind, sums[0], 48)            \
            : "r"(a), "l"(b));                                                                      \
      }                                                                                             \
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory"); \
    });                                                                                             \
  }

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
// Fills B, 128 rows of 32 bytes, and returns its descriptor. The rows lie in tiles of 8 by 16 bytes.
static __device__ std::uint64_t shared_matrix() {
  constexpr unsigned kWords = 128 * 32 / 4;
  constexpr std::uint64_t kTileBytes = 128;
  __shared__ alignas(128) unsigned matrix[kWords];
  for (unsigned i = threadIdx.x; i < kWords; i += kBlockThreads) matrix[i] = operand();
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  return (__cvta_generic_to_shared(matrix) / 16) | (kTileBytes / 16) << 16 | (2 * kTileBytes / 16) << 32;
}

KPROF_MMA(mma_fp64, double, "d", "m16n8k8.row.col.f64.f64.f64.f64", KPROF_FULL_SIZE, 1.0 / (threadIdx.x + 1))
KPROF_WGMMA(wgmma_tf32, float, "f", "m64n128k8.f32.tf32.tf32", ", 1, 1")
KPROF_WGMMA(wgmma_fp16, float, "f", "m64n128k16.f32.f16.f16", ", 1, 1, 0")
KPROF_WGMMA(wgmma_bf16, float, "f", "m64n128k16.f32.bf16.bf16", ", 1, 1, 0")
KPROF_WGMMA(wgmma_fp8, float, "f", "m64n128k32.f32.e4m3.e4m3", ", 1, 1")
KPROF_WGMMA(wgmma_int8, int, "r", "m64n128k32.s32.s8.s8", "")
#elif __CUDA_ARCH__ >= 800
// These chips have only the 8 x 8 x 4 shape for FP64.
KPROF_KERNEL(mma_small_fp64) {
  accumulate<double, 2, 8>(given, [input = 1.0 / (threadIdx.x + 1)](auto& sums) {
#pragma unroll
    for (unsigned i = 0; i < kProductsPerStep; ++i) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
                   : "+d"(sums[i % 8][0]), "+d"(sums[i % 8][1]) : "d"(input));
    }
  });
}
KPROF_MMA(mma_tf32, float, "f", "m16n8k8.row.col.f32.tf32.tf32.f32", KPROF_FULL_SIZE, operand())
KPROF_MMA(mma_fp16, float, "f", "m16n8k16.row.col.f32.f16.f16.f32", KPROF_FULL_SIZE, operand())
KPROF_MMA(mma_bf16, float, "f", "m16n8k16.row.col.f32.bf16.bf16.f32", KPROF_FULL_SIZE, operand())
KPROF_MMA(mma_int8, int, "r", "m16n8k32.row.col.s32.s8.s8.s32", KPROF_FULL_SIZE, operand())
#if __CUDA_ARCH__ >= 890
KPROF_MMA(mma_fp8, float, "f", "m16n8k32.row.col.f32.e4m3.e4m3.f32", KPROF_FULL_SIZE, operand())
#endif
#else
KPROF_MMA(mma_small_fp16, float, "f", "m16n8k8.row.col.f32.f16.f16.f32", KPROF_HALF_SIZE, operand())
#endif
// clang-format on
