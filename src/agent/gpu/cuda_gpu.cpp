#include "agent/gpu/cuda_gpu.h"

#include "agent/gpu/cupti_checkpoint.h"
#include "agent/host/muted_stdout.h"

namespace kprof::agent {
namespace {

void refuse_for(const std::optional<std::string>& thread) {
  if (thread) throw Refusal{wire::SkipReason::host_thread_active, *thread};
}

}  // namespace

CudaGpu::CudaGpu(const Driver& driver, HelperKernels& helpers, Progress& progress, const Gate& gate,
                 Phases& phases, CUcontext context, const wire::Device& device,
                 const wire::Settings& settings, std::function<Guard()> pause_timing)
    : driver_(driver),
      helpers_(helpers),
      progress_(progress),
      gate_(gate),
      phases_(phases),
      context_(context),
      host_access_{device.attributes[CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] == 0,
                   device.attributes[CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES] != 0},
      settings_(settings),
      pause_timing_(std::move(pause_timing)) {}

bool CudaGpu::wait_idle(Patience patience) {
  const auto timer = phases_.time(Phases::wait_for_gpu);
  return progress_.wait_idle(patience);
}

bool CudaGpu::wait_for(Ticket ticket, Patience patience) {
  const auto timer = phases_.time(Phases::wait_for_gpu);
  return progress_.wait_idle(patience, ticket);
}

ParkedThreads CudaGpu::other_threads() const {
  return ParkedThreads([this](pid_t thread) { return gate_.holds_up(thread); });
}

bool CudaGpu::are_threads_parked() const { return !other_threads().wait_until_parked({}); }

ParkedCheck CudaGpu::require_parked_threads() {
  constexpr std::chrono::milliseconds kTimeToPark{20};
  const auto threads = std::make_shared<ParkedThreads>(other_threads());
  refuse_for(threads->wait_until_parked(kTimeToPark));
  return [=] { refuse_for(threads->stirred()); };
}

ParkedCheck CudaGpu::time_threads() {
  return [earlier = cpu_times()] { refuse_for(ran_since(earlier)); };
}

Rewind CudaGpu::save_everything() {
  const auto timer = phases_.time(Phases::snapshot);
  if (uses_heap_) helpers_.start_heap();
  // A replay holds two of these.
  return save_cupti_checkpoint(context_, settings_.snapshot_budget / 2);
}

void CudaGpu::prepare_replay() {
  const Refusal full{wire::SkipReason::not_replayable,
                     "the GPU has no free memory left for kprof's own buffers"};
  try {
    helpers_.load();
  } catch (const DriverError& error) {
    if (error.result() == CUDA_ERROR_OUT_OF_MEMORY) throw Refusal(full);
    throw;
  }
  if (settings_.flush_caches && !helpers_.reserve_flush_buffer()) throw Refusal(full);
}

Guard CudaGpu::mute_output() {
  // The driver prints on its own threads, at any time until the kernel's context is synchronised.
  progress_.synchronize_idle_contexts();
  std::shared_ptr<MutedStdout> muted;
  try {
    muted = std::make_shared<MutedStdout>("libcuda.so");
  } catch (const Fault& fault) {
    throw Refusal{wire::SkipReason::not_replayable,
                  std::string("a kernel can print, and its replays would too: ") + fault.what()};
  }
  return {nullptr, [this, muted](void* /*nothing*/) mutable {
            driver_.cuCtxSynchronize();
            muted.reset();
          }};
}

}  // namespace kprof::agent
