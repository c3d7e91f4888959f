#pragma once

// The commands for one saved launch.

#include "api/run.h"
#include "collect/capture/changes.h"
#include "collect/capture/values.h"
#include "report/render/document.h"

namespace kprof::api {

struct CaptureResult {
  store::Ending ending;
  std::vector<store::Message> messages;  // what was saved, or why nothing was
};

// Saves the first selected launch in `outputs.report`.
CaptureResult capture(const RunRequest& request);

// With neither an argument nor a buffer: every argument, and every buffer that no argument leads to.
struct InspectRequest {
  std::optional<std::uint64_t> argument;
  std::optional<std::uint64_t> buffer;
  const capture::ElementType* type = nullptr;  // in place of the signature's
  std::uint64_t first = 0;                     // elements
  std::uint64_t end = UINT64_MAX;
};

std::vector<capture::Values> inspect(const store::CaptureFile& file, const InspectRequest& request);

struct ReplayRequest {
  std::string capture;
  std::string cubin;  // this or `source` may hold an edited kernel
  std::string source;
  std::vector<std::string> nvcc_options;
  std::optional<wire::Dim3> grid;
  std::optional<wire::Dim3> block;
  std::string type;  // of every buffer; empty for those that the signature gives
  capture::Tolerance tolerance;
};

struct ReplayResult {
  RunResult run;  // fails if the output differs
  std::vector<store::Message> messages;
  render::Document comparison;  // of an edited launch with the captured one
};

// `run` says what to measure; its command is ignored.
ReplayResult replay(const ReplayRequest& request, const RunRequest& run);

}  // namespace kprof::api
