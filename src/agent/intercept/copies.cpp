// Copies, memsets and the other stream operations that are no launch.

#include "agent/intercept/call.h"
#include "agent/program/memset.h"

namespace kprof::agent {
namespace {

// Synchronous calls have no stream of their own.
template <class Params>
CUstream stream_of(const Params& params) {
  if constexpr (requires { params.hStream; }) {
    return params.hStream;
  } else if constexpr (requires { params.stream; }) {
    return params.stream;
  } else {
    return nullptr;
  }
}

bool is_kind(const Call& call, Address address, Kind kind) {
  const Region* region = call.session.space.find(address);
  return region != nullptr && region->kind == kind;
}

// Its effect reaches later launches through the next checkpoint. `size` may be unknown.
After write_to(const Call& call, CUstream stream, Address destination, std::optional<std::uint64_t> size) {
  if (!call.session.space.can_replay_across_copy_to(destination)) call.session.close_windows();
  const std::optional<Target> target = call.target(stream);
  if (!target) return {};
  return call.session.pass_unrecorded(*target, size ? Written(Range::at(destination, *size)) : std::nullopt);
}

// `pointers` begins with the destination.
template <class Issue>
After repeatable(const Call& call, CUstream stream, std::vector<Address> pointers, std::uint64_t size,
                 Issue issue) {
  const std::optional<Target> target = call.target(stream);
  const auto all_are = [&](Kind kind) {
    return std::ranges::all_of(pointers, [&](Address pointer) { return is_kind(call, pointer, kind); });
  };
  if (target && all_are(Kind::pinned)) return call.session.pass_errand(*target, Errand::quick);
  // Counters that cannot pause would count the driver's kernels, and a checkpoint costs less than new passes.
  if (!target || !all_are(Kind::device) || !target->context->recorder->is_growing() ||
      !target->context->counters.can_pause())
    return write_to(call, stream, pointers.front(), size);
  const auto repeat = [issue, &driver = call.session.driver, context = target->context] {
    issue(driver, context->helpers.stream());
  };
  return call.session.record(*target, {.operations = {{repeat}}, .pointers = std::move(pointers)});
}

After download(const Call& call) {
  call.session.before_download();
  return {};
}

// The host can read pinned memory without a call too.
After download_from(const Call& call, Address source) {
  return is_kind(call, source, Kind::pinned) ? After() : download(call);
}

After copy(const Call& call, CUstream stream, Address to, Address from, std::size_t size) {
  if (call.session.space.find(to) == nullptr) return download_from(call, from);
  return repeatable(call, stream, {to, from}, size, [=](const Driver& driver, CUstream replay_stream) {
    driver.check(driver.cuMemcpyDtoDAsync(to, from, size, replay_stream), "repeating a copy");
  });
}

constexpr auto copy_unified = [](const Call& call, const auto& params) {
  return copy(call, stream_of(params), params.dst, params.src, params.ByteCount);
};
constexpr auto copy_on_device = [](const Call& call, const auto& params) {
  if (call.session.space.find(params.dstDevice) == nullptr) return close_windows(call);
  return copy(call, stream_of(params), params.dstDevice, params.srcDevice, params.ByteCount);
};
constexpr auto copy_to_device = [](const Call& call, const auto& params) {
  return write_to(call, stream_of(params), params.dstDevice, params.ByteCount);
};
constexpr auto copy_pitched = [](const Call& call, const auto& params) {
  if (params.pCopy == nullptr || params.pCopy->dstMemoryType == CU_MEMORYTYPE_ARRAY)
    return close_windows(call);
  return write_to(call, stream_of(params), params.pCopy->dstDevice, std::nullopt);
};

constexpr auto fill = [](const Call& call, const auto& params) {
  const auto value = [&] {
    if constexpr (requires { params.uc; }) {
      return params.uc;
    } else if constexpr (requires { params.us; }) {
      return params.us;
    } else {
      return params.ui;
    }
  }();
  Memset memset{.dst = params.dstDevice, .value = value, .elementSize = sizeof value, .height = 1};
  if constexpr (requires { params.N; }) {
    memset.width = params.N;
  } else {
    if (params.Height == 0) return After();
    memset.pitch = params.dstPitch;
    memset.width = params.Width;
    memset.height = params.Height;
  }
  const std::uint64_t extent = (memset.pitch * (memset.height - 1)) + (memset.width * memset.elementSize);
  return repeatable(call, stream_of(params), {memset.dst}, extent,
                    [memset](const Driver& driver, CUstream stream) { issue(driver, memset, stream); });
};

constexpr auto stream_operation = [](const Call& call, const auto& params) {
  const std::optional<Target> target = call.target(stream_of(params));
  return target ? call.session.pass_unbounded(*target) : After();
};

constexpr auto host_function = [](const Call& call, const auto& params) {
  const std::optional<Target> target = call.target(stream_of(params));
  return target ? call.session.pass_unbounded(*target, Range()) : After();
};

}  // namespace

void add_copy_handlers(Handlers& handlers) {
  handlers.insert({
      KPROF_ON(cuMemcpy, copy_unified),
      KPROF_ON(cuMemcpyAsync, copy_unified),
      KPROF_ON(cuMemcpyDtoD_v2, copy_on_device),
      KPROF_ON(cuMemcpyDtoDAsync_v2, copy_on_device),
      KPROF_ON(cuMemcpyHtoD_v2, copy_to_device),
      KPROF_ON(cuMemcpyHtoDAsync_v2, copy_to_device),
      KPROF_ON(cuMemcpyAtoD_v2, copy_to_device),
      KPROF_ON(cuMemcpyPeer, copy_to_device),
      KPROF_ON(cuMemcpyPeerAsync, copy_to_device),
      KPROF_ON(cuMemcpy2D_v2, copy_pitched),
      KPROF_ON(cuMemcpy2DUnaligned_v2, copy_pitched),
      KPROF_ON(cuMemcpy2DAsync_v2, copy_pitched),
      KPROF_ON(cuMemcpy3D_v2, copy_pitched),
      KPROF_ON(cuMemcpy3DAsync_v2, copy_pitched),
      KPROF_DO(cuMemcpyDtoH_v2, download_from(call, params.srcDevice)),
      KPROF_DO(cuMemcpyDtoHAsync_v2, download_from(call, params.srcDevice)),
      {"cuMemcpyAtoH_v2", download},
      {"cuMemcpyAtoHAsync_v2", download},
      KPROF_ON(cuMemsetD8_v2, fill),
      KPROF_ON(cuMemsetD16_v2, fill),
      KPROF_ON(cuMemsetD32_v2, fill),
      KPROF_ON(cuMemsetD8Async, fill),
      KPROF_ON(cuMemsetD16Async, fill),
      KPROF_ON(cuMemsetD32Async, fill),
      KPROF_ON(cuMemsetD2D8_v2, fill),
      KPROF_ON(cuMemsetD2D16_v2, fill),
      KPROF_ON(cuMemsetD2D32_v2, fill),
      KPROF_ON(cuMemsetD2D8Async, fill),
      KPROF_ON(cuMemsetD2D16Async, fill),
      KPROF_ON(cuMemsetD2D32Async, fill),
      KPROF_ON(cuLaunchHostFunc, host_function),
      KPROF_ON(cuStreamAddCallback, host_function),
      KPROF_ON(cuStreamWaitValue32_v2, stream_operation),
      KPROF_ON(cuStreamWaitValue64_v2, stream_operation),
      KPROF_ON(cuStreamWriteValue32_v2, stream_operation),
      KPROF_ON(cuStreamWriteValue64_v2, stream_operation),
      KPROF_ON(cuStreamBatchMemOp_v2, stream_operation),
  });
}

}  // namespace kprof::agent
