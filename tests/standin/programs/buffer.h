#pragma once

#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "standin/programs/kernels.h"

#define CHECK(call) require_success(call, #call)

inline void require_success(CUresult result, const char* call) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "script: %s failed with %d\n", call, result);
  std::exit(3);
}

// Memory of some kind, and the event of the latest work that uses it.
class Buffer {
 public:
  // `kind` is device, exported, pool, mapping, pinned, registered, managed, attached or pageable.
  Buffer(std::string kind, std::size_t bytes);
  // A module's variable.
  Buffer(CUdeviceptr variable, std::size_t bytes);

  void free(CUstream stream) const;
  // `way` is direct, end, before, encoded, stored or stored_encoded.
  Route route(const std::string& way) const;
  volatile std::uint32_t& sample(unsigned index) const;
  bool is_managed() const { return kind_ == "managed"; }

  CUdeviceptr address = 0;
  std::size_t size;
  CUevent used = nullptr;

 private:
  void allocate();
  void map();
  void store_addresses();
  void create_event();

  std::string kind_;
  std::vector<CUdeviceptr> stored_;  // a word with the address, and one with it encoded
};
