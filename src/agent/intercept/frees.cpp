// Frees, other than those of the virtual memory API, and the calls that could tell if one was put off.

#include <utility>

#include "agent/intercept/call.h"

namespace kprof::agent {
namespace {

using Way = HeldFrees::Way;
using Verdict = HeldFrees::Verdict;

After give_back(const Call& call) {
  if (call.session.held_frees.bytes() == 0) return {};
  call.session.close_windows();
  call.session.release_held_frees();
  return {};
}

After ask_about(const Call& call, Address address) {
  return call.session.held_frees.holds(address) ? give_back(call) : After();
}

After release(const Call& call, Address address, Patience patience) {
  Session& session = call.session;
  if (session.held_frees.holds(address)) give_back(call);
  session.held_frees.forget(address);
  const Region* region = session.space.find(address);
  if (region == nullptr) return {};
  const Region removed = *region;
  session.close_windows(patience);
  session.space.remove(removed.range);
  return [&session, removed](CUresult result) {
    if (result != CUDA_SUCCESS) session.space.add(removed);
  };
}

// Has the call free the null pointer instead. CUPTI does not promise that the driver reads this word again.
// Other subscribers see the call's end with the real one.
After empty_out(const CUdeviceptr& parameter, After then) {
  auto& word = const_cast<CUdeviceptr&>(parameter);
  return [&word, address = std::exchange(word, 0), then = std::move(then)](CUresult result) {
    word = address;
    then(result);
  };
}

// Takes a free over with no window open, to see whether the memory survives it.
After try_holding(const Call& call, Way way, const CUdeviceptr& parameter, Patience patience) {
  Session& session = call.session;
  const Region region = *session.space.find(parameter);
  After released = release(call, parameter, patience);
  if (!session.wait_idle(Patience::glance)) return released;
  session.held_frees.verdict(way) = Verdict::impossible;
  const unsigned long long buffer = session.functions.buffer_and_managed(parameter).first;
  const CUresult of_nothing =
      way == Way::at_once ? session.driver.cuMemFree(0)
                          : session.driver.cuMemFreeAsync(0, call.current_context()->helpers.stream());
  if (buffer == 0 || of_nothing != CUDA_SUCCESS) return released;
  return empty_out(parameter, [&session, way, region, buffer, released](CUresult result) {
    if (result != CUDA_SUCCESS) return released(result);
    const bool is_idle = session.wait_idle(Patience::glance);
    if (session.functions.buffer_and_managed(region.range.begin).first != buffer) return;
    if (is_idle) session.held_frees.verdict(way) = Verdict::possible;
    session.space.add(region);
    session.held_frees.add(region.range);
    session.release_held_frees();
  });
}

After free_or_hold(const Call& call, Way way, const CUdeviceptr& parameter) {
  Session& session = call.session;
  HeldFrees& held = session.held_frees;
  const Address address = parameter;
  const Patience patience = way == Way::at_once ? Patience::blocking : Patience::limit;
  const Region* region = session.space.find(address);
  if (region == nullptr || !region->is_plain || region->range.begin != address || held.holds(address) ||
      held.verdict(way) == Verdict::impossible || call.current_context() == nullptr ||
      !session.may_hold(region->range.size())) {
    return release(call, address, patience);
  }
  if (held.verdict(way) == Verdict::untried) return try_holding(call, way, parameter, patience);
  // Programs count on cudaFree to wait for the GPU.
  if (way == Way::at_once && !session.wait_idle(patience)) return release(call, address, Patience::glance);
  held.add(region->range);
  return empty_out(parameter, [&held, address](CUresult result) {
    if (result != CUDA_SUCCESS) held.forget(address);
  });
}

}  // namespace

void add_free_handlers(Handlers& handlers) {
  handlers.insert({
      KPROF_DO(cuMemFree_v2, free_or_hold(call, Way::at_once, params.dptr)),
      KPROF_DO(cuMemFreeAsync,
               call.target(params.hStream) ? free_or_hold(call, Way::in_stream, params.dptr) : After()),
      KPROF_DO(cuMemFreeHost, release(call, reinterpret_cast<Address>(params.p), Patience::blocking)),
      KPROF_DO(cuMemHostUnregister,
               release(call, device_address_of(call.session.driver, params.p), Patience::blocking)),
      KPROF_DO(cuIpcCloseMemHandle, release(call, params.dptr, Patience::limit)),
      KPROF_DO(cuPointerGetAttribute, ask_about(call, params.ptr)),
      KPROF_DO(cuPointerGetAttributes, ask_about(call, params.ptr)),
      KPROF_DO(cuMemGetAddressRange_v2, ask_about(call, params.dptr)),
      {"cuMemPoolGetAttribute", give_back},
      {"cuMemPoolTrimTo", give_back},
  });
}

}  // namespace kprof::agent
