#include "agent/session/context.h"

namespace kprof::agent {
namespace {

RecorderOptions options_for(const Shared& shared, CuptiCounters& counters, Instruments& instruments) {
  const wire::Settings& settings = shared.settings;
  // Where other kernels take ranges too, a replay finds out how many launches fit.
  const std::size_t launches =
      counters.can_pause() ? std::min<std::size_t>(counters.most_ranges(), settings.window) : settings.window;
  return {.replay = {launches, settings.flush_caches, settings.source ? &instruments : nullptr},
          .snapshot_budget = settings.snapshot_budget,
          .on_closed = shared.on_window_closed};
}

}  // namespace

Context::Context(const Shared& shared, CUcontext cuda_handle, const Device& its_device)
    : handle(cuda_handle),
      device(its_device),
      surfaces(shared.driver, shared.space, owner()),
      helpers(shared.driver, device.description, surfaces, shared.phases),
      gpu(shared.driver, helpers, shared.progress, shared.gate, shared.phases, handle, device.description,
          shared.settings, shared.pause_timing),
      counters({shared.cupti, handle, device.description, shared.phases}, device.plan, shared.auditor,
               shared.keeping),
      instruments(
          {shared.driver, shared.cupti, handle, device.description, helpers, shared.phases, shared.cubins},
          shared.report),
      in_place(gpu, counters, shared.settings.flush_caches, shared.report),
      driver_(shared.driver) {
  shared.cupti.cuptiGetContextId(handle, &id);
  follow_plan(shared);
}

void Context::follow_plan(const Shared& shared) {
  counters.follow_plan(shared.settings.counter_api);
  auto next = std::make_unique<Recorder>(gpu, helpers, counters, shared.space, owner(),
                                         options_for(shared, counters, instruments), shared.report);
  if (recorder != nullptr) next->learn_from(*recorder);
  recorder = std::move(next);
}

void Context::add_implicit_state(Work& work) const {
  for (const Address mirror : surfaces.mirrors()) work.pointers.push_back(mirror);
  for (const auto& [texture, memory] : textures_) work.pointers.push_back(memory);
  work.uses_hidden_state = has_hidden_state();
}

void Context::repeat(const KernelLaunch& kernel, CUgreenCtx green) {
  if (green == nullptr) return kernel.issue(driver_, helpers.stream());
  const char* action = "repeating a launch in its green context";
  CUstream& stream = green_streams_[green];
  if (stream == nullptr)
    driver_.check(driver_.cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0), action);
  helpers.synchronize();
  kernel.issue(driver_, stream);
  driver_.check(driver_.cuStreamSynchronize(stream), action);
}

void Context::forget_green_context(CUgreenCtx green) {
  const auto known = green_streams_.extract(green);
  if (known && known.mapped() != nullptr) driver_.cuStreamDestroy(known.mapped());
}

std::uint64_t Context::borrowed_bytes() const {
  return recorder->store().held(Place::device) + helpers.flush_buffer_bytes();
}

bool Context::make_room(std::uint64_t bytes) {
  const BlockStore& store = recorder->store();
  const std::uint64_t held = store.held(Place::device);
  const std::uint64_t unused = held - std::min(held, store.taken());
  const std::uint64_t promised = recorder->bytes_promised() - std::min(recorder->bytes_promised(), unused);
  const std::uint64_t spare = helpers.spare_device_bytes();
  if (spare > promised && spare - promised > bytes) return true;
  if (!recorder->release_memory()) return false;
  counters.close_kept();
  if (!in_place.is_open() && helpers.spare_device_bytes() <= bytes) helpers.release_flush_buffer();
  return true;
}

}  // namespace kprof::agent
