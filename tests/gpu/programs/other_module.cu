// Variables of a module none of whose kernels is launched.

#include <cuda_runtime.h>

__managed__ unsigned managed_elsewhere[1024];
__device__ unsigned variable_elsewhere[1024];

unsigned* managed_of_other_module() { return managed_elsewhere; }

unsigned* variable_of_other_module() {
  void* address = nullptr;
  cudaGetSymbolAddress(&address, variable_elsewhere);
  return static_cast<unsigned*>(address);
}
