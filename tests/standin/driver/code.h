#pragma once

#include "standin/driver/api.h"

namespace standin {

// A kernel with a one-dimensional shape and a copy of its arguments.
struct Launch {
  Launch(CUfunction kernel, unsigned grid, unsigned block, void** given, void** extra);

  std::vector<void*> parameters();
  void run(Finished& done) const;

  CUfunction function;
  unsigned blocks;
  unsigned threads;
  std::size_t persisting_bytes = 0;
  bool spares_sms = false;
  std::vector<std::uint8_t> arguments;
};

}  // namespace standin
