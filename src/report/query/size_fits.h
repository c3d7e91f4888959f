#pragma once

#include "model/analysis/fit.h"
#include "report/query/view.h"

namespace kprof::query {

// The time of one kernel's launches on one model of GPU, as a fixed cost and a cost per byte.
struct KernelFit {
  store::Id kernel = 0;
  std::string device;
  std::string bytes_metric;
  analysis::SizeFit fit;
};

// Only for the kernels whose launches a line describes.
std::vector<KernelFit> size_fits(const View& view);

}  // namespace kprof::query
