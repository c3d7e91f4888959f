#include "agent/gpu/device_code.h"

#define KPROF_EMBED(symbol, file)                                                 \
  asm(".pushsection .rodata\n.balign 16\n.hidden " #symbol "\n" #symbol           \
      ":\n.incbin \"" KPROF_DEVICE_CODE_DIR "/" file "\"\n.byte 0\n.popsection"); \
  extern "C" const char symbol[]  // NOLINT(bugprone-macro-parentheses)

KPROF_EMBED(kprof_kernels_fatbin, "kernels.fatbin");
KPROF_EMBED(kprof_ampere_ptx, "kernels-80.ptx");
KPROF_EMBED(kprof_kernels_ptx, "kernels-75.ptx");
KPROF_EMBED(kprof_heap_ptx, "heap-75.ptx");

namespace kprof::agent {
namespace {

CUmodule compile(const Driver& driver, const char* ptx) {
  CUmodule module = nullptr;
  driver.check(driver.cuModuleLoadData(&module, ptx), "loading kprof's kernels");
  return module;
}

}  // namespace

CUmodule load_kernels(const Driver& driver) {
  CUmodule module = nullptr;
  // Machine code serves neither every chip nor a driver that is older than the toolkit. Only from Ampere on
  // can the flush discard its lines.
  for (const char* code : {kprof_kernels_fatbin, kprof_ampere_ptx}) {
    if (driver.cuModuleLoadData(&module, code) == CUDA_SUCCESS) return module;
  }
  return compile(driver, kprof_kernels_ptx);
}

CUmodule load_heap_kernel(const Driver& driver) { return compile(driver, kprof_heap_ptx); }

CUmodule load_empty_module(const Driver& driver) {
  const char* ptx =
      ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry kprof_nothing() { ret; }\n";
  CUmodule module = nullptr;
  return driver.cuModuleLoadData(&module, ptx) == CUDA_SUCCESS ? module : nullptr;
}

}  // namespace kprof::agent
