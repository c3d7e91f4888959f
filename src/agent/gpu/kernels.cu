// The agent's own kernels. They run in the application's context, while its work is idle.

#include <cstdint>

namespace {

using Word = unsigned long long;

// As kprof::agent::Transfer and Range.
struct Transfer {
  Word from, to, size;
};
struct Range {
  Word begin, end;
};

// A bijection of the word for each position, so that a change to a single word always changes their sum.
__device__ Word scramble(Word word, Word position) {
  word += (position + 1) * 0x9e3779b97f4a7c15ULL;
  word = (word ^ (word >> 32)) * 0xd6e8feb86659fd93ULL;
  word = (word ^ (word >> 32)) * 0xd6e8feb86659fd93ULL;
  return word ^ (word >> 32);
}

__device__ Word transfer_wide(const Transfer& job, unsigned pairs) {
  Word hash = 0;
#pragma unroll 4
  for (unsigned pair = threadIdx.x; pair < pairs; pair += blockDim.x) {
    const ulonglong2 words = reinterpret_cast<const ulonglong2*>(job.from)[pair];
    if (job.to != 0) reinterpret_cast<ulonglong2*>(job.to)[pair] = words;
    hash += scramble(words.x, 2 * pair) + scramble(words.y, 2 * pair + 1);
  }
  return hash;
}

__device__ Word transfer_bytewise(const Transfer& job, Word first_word) {
  Word hash = 0;
  for (Word position = first_word + threadIdx.x; position * 8 < job.size; position += blockDim.x) {
    Word word = 0;
    for (Word at = position * 8; at < position * 8 + 8 && at < job.size; ++at) {
      const std::uint8_t byte = reinterpret_cast<const std::uint8_t*>(job.from)[at];
      if (job.to != 0) reinterpret_cast<std::uint8_t*>(job.to)[at] = byte;
      word |= Word{byte} << (at % 8 * 8);
    }
    hash += scramble(word, position);
  }
  return hash;
}

// Runs one of 32 stretches of distinct code, 8 KiB each: together, twice what an instruction cache holds.
template <unsigned Stretch = 0>
__device__ __forceinline__ unsigned run_filler(unsigned chosen, unsigned value) {
  constexpr unsigned kStretches = 32;
  constexpr unsigned kInstructions = 512;
  if constexpr (Stretch < kStretches) {
    if (chosen != Stretch) return run_filler<Stretch + 1>(chosen, value);
    // Written in C++, the chain takes nvcc a minute for each architecture.
#pragma unroll
    for (unsigned at = 1; at <= kInstructions; ++at)
      asm("mad.lo.u32 %0, %0, %0, %1;" : "+r"(value) : "r"((Stretch * kInstructions) + at));
  }
  return value;
}

}  // namespace

// One thread block for each transfer.
extern "C" __global__ void kprof_transfer(const Transfer* jobs, Word* hashes) {
  __shared__ Transfer shared_job;
  __shared__ Word sum;
  if (threadIdx.x == 0) {
    shared_job = jobs[blockIdx.x];
    sum = 0;
  }
  __syncthreads();
  const Transfer job = shared_job;
  const unsigned pairs = (job.from | job.to) % 16 == 0 ? static_cast<unsigned>(job.size / 16) : 0;
  Word hash = transfer_wide(job, pairs) + transfer_bytewise(job, 2ULL * pairs);
  for (int distance = 16; distance > 0; distance /= 2) hash += __shfl_down_sync(~0U, hash, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&sum, hash);
  __syncthreads();
  if (threadIdx.x == 0) hashes[blockIdx.x] = sum;
}

// Lowers lowest[i] to every word that points into targets[i].
extern "C" __global__ void kprof_find_pointers(const Word* words, Word count, const Range* targets,
                                               unsigned target_count, Word* lowest) {
  const Range hull{targets[0].begin, targets[target_count - 1].end};
  for (Word index = Word{blockIdx.x} * blockDim.x + threadIdx.x; index < count;
       index += Word{gridDim.x} * blockDim.x) {
    const Word word = words[index];
    if (word < hull.begin || word >= hull.end) continue;
    unsigned low = 0;
    for (unsigned high = target_count - 1; low < high;) {
      const unsigned middle = (low + high) / 2;
      if (word < targets[middle].end) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    if (word >= targets[low].begin && word < lowest[low]) atomicMin(&lowest[low], word);
  }
}

// Displaces the contents of L2 and, given 32 warps a block, of the instruction caches, which PTX cannot
// invalidate. Reading fills L2 with clean lines; writing would leave write-backs for the measured kernel.
extern "C" __global__ void __launch_bounds__(1024)
    kprof_flush(const uint4* words, Word count, unsigned* never_written) {
  unsigned folded = run_filler(threadIdx.x / 32, threadIdx.x);
  for (Word index = Word{blockIdx.x} * blockDim.x + threadIdx.x; index < count;
       index += Word{gridDim.x} * blockDim.x) {
    const uint4 word = __ldcg(words + index);
    folded |= word.x | word.y | word.z | word.w;
  }
  if (folded == 1 && never_written != nullptr) *never_written = folded;
}

// Drops what kprof_flush left in L2, or evicting it would count as the measured kernel's traffic. Each half
// of L2 has its own copy of a line, so this takes the same grid: a line is dropped from where it was read.
extern "C" __global__ void kprof_discard([[maybe_unused]] const uint4* words, [[maybe_unused]] Word count) {
#if __CUDA_ARCH__ >= 800
  constexpr unsigned kWordsInLine = 128 / sizeof(uint4);
  if (threadIdx.x % kWordsInLine != 0) return;
  for (Word index = Word{blockIdx.x} * blockDim.x + threadIdx.x; index + kWordsInLine <= count;
       index += Word{gridDim.x} * blockDim.x) {
    asm volatile("discard.global.L2 [%0], 128;" : : "l"(__cvta_generic_to_global(words + index)) : "memory");
  }
#endif
}

// Counts SM cycles between two ticks of the global timer, about `nanoseconds` apart.
extern "C" __global__ void kprof_clock(Word nanoseconds, Word* cycles_and_nanoseconds) {
  constexpr long long kMostCycles = 10'000'000;
  const auto now = [] {
    Word time = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  const long long entered = clock64();
  Word start = now();
  for (const Word first = start; start == first && clock64() - entered < kMostCycles;) start = now();
  const long long start_cycles = clock64();
  Word end = start;
  while (end - start < nanoseconds && clock64() - entered < kMostCycles) end = now();
  cycles_and_nanoseconds[0] = clock64() - start_cycles;
  cycles_and_nanoseconds[1] = end - start;
}
