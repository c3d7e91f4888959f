// Frees, other than those of the virtual memory API, unloads, and the calls that could tell if one was put
// off.

#include <bit>
#include <utility>

#include "agent/gpu/device_code.h"
#include "agent/intercept/call.h"

namespace kprof::agent {
namespace {

using Way = HeldFrees::Way;
using Verdict = HeldFrees::Verdict;

After give_back(const Call& call) {
  if (call.session.held_frees.is_empty()) return {};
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

// Has the call take `decoy` instead. CUPTI does not promise that the driver reads this word again. Other
// subscribers see the call's end with the real one.
template <class Word>
After substitute(const Word& parameter, Word decoy, After then) {
  auto& word = const_cast<Word&>(parameter);
  return [&word, real = std::exchange(word, decoy), then = std::move(then)](CUresult result) {
    word = real;
    then(result);
  };
}

// What a free of that way can be given in place of the application's memory.
template <class Word>
std::optional<Word> decoy_for(const Call& call, Way way) {
  const Driver& driver = call.session.driver;
  Word decoy{};
  CUresult result = CUDA_SUCCESS;
  if constexpr (std::is_pointer_v<Word>) {
    result = driver.cuMemHostAlloc(&decoy, 1, 0);
  } else if (call.session.held_frees.verdict(way) != Verdict::possible) {
    result = way == Way::at_once ? driver.cuMemFree(0)
                                 : driver.cuMemFreeAsync(0, call.current_context()->helpers.stream());
  }
  return result == CUDA_SUCCESS ? std::optional(decoy) : std::nullopt;
}

// Takes a free over with no window open, to see whether the memory survives it.
template <class Word>
After try_holding(const Call& call, Way way, const Word& parameter, const Region region, Patience patience) {
  Session& session = call.session;
  After released = release(call, region.range.begin, patience);
  if (!session.wait_idle(Patience::glance)) return released;
  session.held_frees.verdict(way) = Verdict::impossible;
  const unsigned long long buffer = session.functions.buffer_and_managed(region.range.begin).first;
  const std::optional<Word> decoy = buffer != 0 ? decoy_for<Word>(call, way) : std::nullopt;
  if (!decoy) return released;
  return substitute(parameter, *decoy, [&session, way, region, buffer, released](CUresult result) {
    if (result != CUDA_SUCCESS) return released(result);
    const bool is_idle = session.wait_idle(Patience::glance);
    if (session.functions.buffer_and_managed(region.range.begin).first != buffer) return;
    if (is_idle) session.held_frees.verdict(way) = Verdict::possible;
    session.space.add(region);
    session.held_frees.add(region);
    session.release_held_frees();
  });
}

bool may_hold(const Call& call, Way way, const Region& region) {
  Session& session = call.session;
  const HeldFrees& held = session.held_frees;
  if (!region.is_plain || region.kind != (way == Way::pinned ? Kind::pinned : Kind::device) ||
      held.holds(region.range.begin) || session.held_frees.verdict(way) == Verdict::impossible ||
      call.current_context() == nullptr || !session.may_hold_frees()) {
    return false;
  }
  const std::uint64_t size = region.range.size();
  return way == Way::pinned ? held.has_room_for_pinned(size) : session.can_spare(size);
}

template <class Word>
After free_or_hold(const Call& call, Way way, const Word& parameter) {
  Session& session = call.session;
  HeldFrees& held = session.held_frees;
  const auto address = std::bit_cast<Address>(parameter);
  const Patience patience = way == Way::in_stream ? Patience::limit : Patience::blocking;
  const Region* region = session.space.find(address);
  if (region == nullptr || region->range.begin != address || !may_hold(call, way, *region))
    return release(call, address, patience);
  if (held.verdict(way) == Verdict::untried) return try_holding(call, way, parameter, *region, patience);
  // Programs count on cudaFree and cudaFreeHost to wait for the GPU.
  if (way != Way::in_stream && !session.wait_idle(patience)) return release(call, address, Patience::glance);
  const std::optional<Word> decoy = decoy_for<Word>(call, way);
  if (!decoy) return release(call, address, patience);
  held.add(*region);
  return substitute(parameter, *decoy, [&held, address](CUresult result) {
    if (result != CUDA_SUCCESS) held.forget(address);
  });
}

After unload_code(const Call& call) {
  call.session.close_windows();
  return [&functions = call.session.functions](CUresult /*result*/) { functions.forget_code(); };
}

// As try_holding. CUPTI tells which module's code goes.
After try_holding_module(const Call& call, const CUmodule& parameter, CUmodule decoy) {
  Session& session = call.session;
  const Functions::Cubins code = session.functions.code_of(parameter);
  session.close_windows();
  session.held_frees.verdict(Way::module) = Verdict::impossible;
  return substitute(parameter, decoy, [&session, code, module = parameter](CUresult result) {
    if (result != CUDA_SUCCESS || !session.functions.is_loaded(code)) return session.functions.forget_code();
    session.held_frees.verdict(Way::module) = Verdict::possible;
    session.held_frees.add(module);
    session.release_held_frees();
  });
}

// The sampler must know a module from its load on, and one with variables may hold any amount of memory.
After unload_or_hold(const Call& call, const CUmodule& parameter) {
  Session& session = call.session;
  HeldFrees& held = session.held_frees;
  CUmodule module = parameter;
  if (held.holds(module)) give_back(call);
  held.forget(module);
  if (held.verdict(Way::module) == Verdict::impossible || !held.has_room_for_module() ||
      session.settings.source || !session.functions.is_only_code(module) ||
      call.current_context() == nullptr || !session.may_hold_frees() || !session.wait_idle(Patience::limit)) {
    return unload_code(call);
  }
  CUmodule decoy = load_empty_module(session.driver);
  if (decoy == nullptr) return unload_code(call);
  if (held.verdict(Way::module) == Verdict::untried) return try_holding_module(call, parameter, decoy);
  held.add(module);
  return substitute(parameter, decoy, [&held, module](CUresult result) {
    if (result != CUDA_SUCCESS) held.forget(module);
  });
}

}  // namespace

void add_free_handlers(Handlers& handlers) {
  handlers.insert({
      KPROF_DO(cuMemFree_v2, free_or_hold(call, Way::at_once, params.dptr)),
      KPROF_DO(cuMemFreeAsync,
               call.target(params.hStream) ? free_or_hold(call, Way::in_stream, params.dptr) : After()),
      KPROF_DO(cuMemFreeHost, free_or_hold(call, Way::pinned, params.p)),
      KPROF_DO(cuMemHostUnregister,
               release(call, device_address_of(call.session.driver, params.p), Patience::blocking)),
      KPROF_DO(cuIpcCloseMemHandle, release(call, params.dptr, Patience::limit)),
      KPROF_DO(cuModuleUnload, unload_or_hold(call, params.hmod)),
      {"cuLibraryUnload", unload_code},
      KPROF_DO(cuPointerGetAttribute, ask_about(call, params.ptr)),
      KPROF_DO(cuPointerGetAttributes, ask_about(call, params.ptr)),
      KPROF_DO(cuMemGetAddressRange_v2, ask_about(call, params.dptr)),
      KPROF_DO(cuMemHostGetDevicePointer_v2, ask_about(call, reinterpret_cast<Address>(params.p))),
      KPROF_DO(cuMemHostGetFlags, ask_about(call, reinterpret_cast<Address>(params.p))),
      {"cuMemPoolGetAttribute", give_back},
      {"cuMemPoolTrimTo", give_back},
  });
}

}  // namespace kprof::agent
