#pragma once

// The commands about GPUs and chips. Sections, sets and rules are in the catalog's tables.

#include "collect/calibrate/calibration.h"
#include "model/evaluate/access.h"
#include "model/evaluate/plan.h"
#include "report/store/model.h"
#include "report/store/pending_file.h"

namespace kprof::api {

struct ChipRequest {
  std::vector<std::string> chips;  // empty for this machine's GPUs
  catalog::Request metrics;        // empty for all
};

// About one chip, one GPU, or a machine without a usable GPU.
struct ChipCheck {
  std::optional<evaluate::Plan> plan;
  std::optional<evaluate::AccessProblem> problem;
  std::optional<std::string> driver;  // for this machine: its CUDA version, or empty if there is none
  std::optional<wire::Device> device;
  std::vector<std::string> sampled;  // as wire::SamplingPlan::counters; only if all sections were asked for
};

std::vector<ChipCheck> check(const catalog::Catalog& catalog, ChipRequest request);

struct ChipMetrics {
  struct Metric {
    std::string name;
    std::string unit;
    std::string description;  // or why it is not supported
  };
  std::string chip;  // empty for the portable metrics, where there is no GPU
  std::vector<Metric> metrics;
};

std::vector<ChipMetrics> query_metrics(const catalog::Catalog& catalog, const ChipRequest& request);

struct CalibrateRequest {
  int device = 0;
  std::string file;  // empty for the user's cache
  bool overwrite = false;
};

struct CalibrateResult {
  std::optional<store::Message> no_gpu;
  calibrate::Calibration calibration;
  std::string file;
  std::optional<store::CannotWrite> unsaved;
};

CalibrateResult calibrate(const CalibrateRequest& request);

}  // namespace kprof::api
