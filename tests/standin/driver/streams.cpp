// Streams and events. Each stream has a thread, so work really is asynchronous and can wait for other work.

#include "standin/driver/streams.h"

#include <pthread.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "standin/driver/graphs.h"
#include "standin/driver/memory.h"

struct CUevent_st {
  standin::Marks marks;
  standin::CapturePoint captured;
};

struct CUstream_st {
  std::uint32_t number = 0;
  bool blocking = true;
  std::deque<std::packaged_task<void()>> queue;
  std::condition_variable filled;
  standin::Marks last;
  CUaccessPolicyWindow window{};
  CUgreenCtx green = nullptr;
};

namespace standin {
namespace {

struct Streams {
  std::mutex mutex;
  std::vector<CUstream> all;
  std::atomic<CUresult> fault = CUDA_SUCCESS;
};
Streams& streams = *new Streams;

void* work_on(void* handle) {
  CUstream_st& stream = *static_cast<CUstream>(handle);
  std::unique_lock lock(streams.mutex);
  while (true) {
    stream.filled.wait(lock, [&] { return !stream.queue.empty(); });
    std::packaged_task<void()> task = std::move(stream.queue.front());
    stream.queue.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

CUstream create(bool blocking) {
  auto* stream = new CUstream_st{.blocking = blocking};
  const std::lock_guard lock(streams.mutex);
  streams.all.push_back(stream);
  stream->number = streams.all.size();
  // Not std::thread: the shim knows the driver's threads by where their function lies.
  pthread_t thread{};
  pthread_create(&thread, nullptr, work_on, stream);
  pthread_detach(thread);
  return stream;
}

CUstream resolve(CUstream stream) {
  static CUstream legacy = create(true);
  thread_local CUstream own = nullptr;
  if (stream == CU_STREAM_PER_THREAD) return own != nullptr ? own : own = create(true);
  return stream == nullptr || stream == CU_STREAM_LEGACY ? legacy : stream;
}

Marks marks_of(const Marks& guarded) {
  const std::lock_guard lock(streams.mutex);
  return guarded;
}

bool have_ended(const Marks& marks) {
  return std::ranges::all_of(marks, [](const auto& mark) {
    return mark.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
}

void query(const Marks& marks) {
  require(have_ended(marks), CUDA_ERROR_NOT_READY);
  wait_for(marks);
}

void record(CUevent event, Marks marks) {
  const std::lock_guard lock(streams.mutex);
  *event = {std::move(marks)};
}

}  // namespace

Marks enqueue(CUstream stream, std::function<void(Finished&)> body, Marks after) {
  stream = resolve(stream);
  CUstream legacy = resolve(nullptr);
  require(streams.fault == CUDA_SUCCESS, streams.fault);
  const std::lock_guard lock(streams.mutex);
  for (CUstream other : streams.all) {
    if (stream->blocking && other->blocking && (stream == legacy || other == legacy))
      after.insert(after.end(), other->last.begin(), other->last.end());
  }
  stream->queue.emplace_back([body = std::move(body), after = std::move(after),
                              done = Finished{.call = current_call(), .stream = stream->number}]() mutable {
    for (const auto& mark : std::exchange(after, {})) mark.wait();
    try {
      done.start = now();
      if (streams.fault == CUDA_SUCCESS) std::exchange(body, nullptr)(done);
      done.end = now();
      if (done.kind != CUPTI_ACTIVITY_KIND_INVALID && tap().finished) tap().finished(done);
    } catch (const Failure& failure) {
      streams.fault = failure.result;
    }
  });
  stream->last = {stream->queue.back().get_future().share()};
  stream->filled.notify_one();
  return stream->last;
}

Marks all_work() {
  const std::lock_guard lock(streams.mutex);
  Marks marks;
  for (CUstream stream : streams.all) marks.insert(marks.end(), stream->last.begin(), stream->last.end());
  return marks;
}

void wait_for(const Marks& marks) {
  for (const auto& mark : marks) mark.wait();
  give_managed_memory_back();
  require(streams.fault == CUDA_SUCCESS, streams.fault);
}

std::uint32_t number_of(CUstream stream) { return resolve(stream)->number; }

CUaccessPolicyWindow& window_of(CUstream stream) { return resolve(stream)->window; }

CUgreenCtx& green_context_of(CUstream stream) { return resolve(stream)->green; }

}  // namespace standin

using namespace standin;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return TRACED(cuStreamCreate, stream, flags) { *stream = create((flags & CU_STREAM_NON_BLOCKING) == 0); };
}

CUresult cuStreamDestroy(CUstream stream) { return TRACED(cuStreamDestroy_v2, stream){}; }

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return TRACED(cuStreamSetAttribute, stream, id, value) { window_of(stream) = value->accessPolicyWindow; };
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return QUIET {
    require(id == CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW);
    value->accessPolicyWindow = window_of(stream);
  };
}

CUresult cuStreamGetCtx(CUstream /*stream*/, CUcontext* context) {
  return QUIET { *context = current_context(); };
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return QUIET { *id = number_of(stream); };
}

CUresult cuStreamQuery(CUstream stream) {
  return TRACED(cuStreamQuery, stream) { query(marks_of(resolve(stream)->last)); };
}

CUresult cuStreamSynchronize(CUstream stream) {
  return TRACED(cuStreamSynchronize, stream) { wait_for(marks_of(resolve(stream)->last)); };
}

CUresult cuCtxSynchronize() {
  return TRACED_BARE(cuCtxSynchronize) {
    require_no_capture();
    wait_for(all_work());
  };
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return TRACED(cuEventCreate, event, flags) { *event = new CUevent_st; };
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return TRACED(cuEventRecord, event, stream) {
    if (CapturePoint point = capture_point(stream); point.graph != nullptr) {
      event->captured = std::move(point);
    } else {
      record(event, enqueue(stream, [](Finished&) {}));
    }
  };
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return TRACED(cuCtxRecordEvent, context, event) {
    require_no_capture();
    record(event, all_work());
  };
}

CUresult cuEventQuery(CUevent event) {
  return TRACED(cuEventQuery, event) { query(marks_of(event->marks)); };
}

CUresult cuEventSynchronize(CUevent event) {
  return TRACED(cuEventSynchronize, event) { wait_for(marks_of(event->marks)); };
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return TRACED(cuStreamWaitEvent, stream, event, flags) {
    if (event->captured.graph != nullptr) return join_capture(stream, event->captured);
    enqueue(stream, [](Finished&) {}, marks_of(event->marks));
  };
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return TRACED(cuLaunchHostFunc, stream, function, data) { submit(stream, HostCall{function, data}); };
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return TRACED(cuStreamWriteValue32_v2, stream, address, value, flags) {
    submit(stream, CUDA_MEMSET_NODE_PARAMS{address, 0, value, sizeof value, 1, 1});
  };
}
