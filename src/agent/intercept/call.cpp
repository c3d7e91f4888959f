#include "agent/intercept/call.h"

namespace kprof::agent {

CUstream Call::explicit_stream(CUstream stream) const {
  if (stream != nullptr) return stream;
  return per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

std::optional<Target> Call::target(CUstream stream) const {
  stream = explicit_stream(stream);
  if (!session.program.capturing_streams.empty()) {
    CUstreamCaptureStatus status{};
    if (session.driver.cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
        status != CU_STREAM_CAPTURE_STATUS_NONE) {
      return std::nullopt;
    }
  }
  CUcontext context = data.context;
  const bool is_default = stream == CU_STREAM_PER_THREAD || stream == CU_STREAM_LEGACY;
  if (!is_default && !session.program.has_green_contexts &&
      session.driver.cuStreamGetCtx(stream, &context) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  if (context == nullptr) return std::nullopt;
  CUgreenCtx green = nullptr;
  if (session.program.has_green_contexts) session.driver.cuStreamGetGreenCtx(stream, &green);
  return Target{&session.context(context), stream, green};
}

Context* Call::current_context() const {
  return data.context != nullptr ? &session.context(data.context) : nullptr;
}

After close_windows(const Call& call) {
  call.session.close_windows();
  return {};
}

}  // namespace kprof::agent
