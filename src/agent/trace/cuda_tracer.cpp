#include "agent/trace/cuda_tracer.h"

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include <cstring>
#include <map>
#include <thread>

#include "agent/host/in_agent.h"
#include "agent/host/threads.h"
#include "agent/origin/activity_clock.h"
#include "agent/origin/journal.h"
#include "agent/program/cubin.h"
#include "agent/trace/activities.h"
#include "common/cuda/activity_buffer.h"

namespace kprof::agent {
namespace {

constexpr std::chrono::milliseconds kPagingInterval{4};
constexpr std::array kActivities = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                    CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                                    CUPTI_ACTIVITY_KIND_MEMORY2};

// These return no status of their own, or fail as a way of answering.
constexpr std::array kIgnored = {"cudaGetLastError",      "cudaPeekAtLastError", "cudaGetErrorName",
                                 "cudaGetErrorString",    "cuGetErrorName",      "cuGetErrorString",
                                 "cudaCreateChannelDesc", "cuGetProcAddress",    "cuGetExportTable",
                                 "cudaGetExportTable",    "cuCtxGetCurrent",     "cuCtxGetDevice"};
// Frameworks make these by the million, and they take no time. They are recorded only when they fail.
constexpr std::array kQueries = {
    "cudaGetDevice",          "cudaGetDeviceCount",     "cudaSetDevice",
    "cudaDeviceGetAttribute", "cuDeviceGetAttribute",   "cuDevicePrimaryCtxGetState",
    "cudaStreamIsCapturing",  "cuStreamIsCapturing",    "cudaStreamGetCaptureInfo",
    "cuCtxPushCurrent",       "cuCtxPopCurrent",        "cuCtxSetCurrent",
    "cuPointerGetAttribute",  "cuPointerGetAttributes", "cuKernelGetName",
    "cuFuncGetName",          "cuKernelGetFunction",    "cuLibraryGetKernel",
    "cuKernelGetAttribute",   "cuFuncGetAttribute"};

CudaTracer* instance = nullptr;

// The application's call that this thread is in. Trivial, so that it outlives thread-local destructors.
struct ThreadState {
  const CudaTracer* tracer;  // an earlier one may have missed the end of a call
  int depth;                 // the runtime's calls to the driver nest within the application's
  bool recorded;
  bool copies_graph;
  std::uint64_t start;
};
thread_local ThreadState thread_state{};

std::string runtime_error_name(int error) {
  static const auto& names = *new std::map<int, const char*>{
#include "runtime_errors.inc"
  };
  return names.contains(error) ? names.at(error) : "CUDA error " + std::to_string(error);
}

}  // namespace

CudaTracer::CudaTracer(Tracer& tracer, const Driver& driver, const SharedLibrary& library, const Cupti& cupti,
                       Earlier earlier)
    : tracer_(tracer), driver_(driver), library_(library), cupti_(cupti), earlier_(std::move(earlier)) {
  if (!tracer.settings.sample_counters) return;
  samples_ = new SampleSource(tracer, driver_, library, [](std::function<void()> body) {
    start_agent_thread([body = std::move(body)] {
      const InAgent in_agent;
      body();
    });
  });
}

bool CudaTracer::start() {
  const InAgent in_agent;
  const AgentThreadName name;
  if (const CUptiResult result = cupti_.cuptiSubscribe(&subscriber_, on_callback, this);
      result != CUPTI_SUCCESS) {
    const bool taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    tracer_.link.send(wire::Notice{taken ? wire::NoticeKind::cupti_in_use : wire::NoticeKind::agent_failed,
                                   "cuptiSubscribe gave " + cupti_.error_name(result)});
    return false;
  }
  instance = this;
  // A later CUPTI knows more functions than these headers.
  runtime_apis_ = follow(CUPTI_CB_DOMAIN_RUNTIME_API, 2 * CUPTI_RUNTIME_TRACE_CBID_SIZE);
  driver_apis_ = follow(CUPTI_CB_DOMAIN_DRIVER_API, 2 * CUPTI_DRIVER_TRACE_CBID_SIZE);
  cupti_.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  if (!tracer_.settings.trace_cuda) return true;
  cupti_.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING}) {
    if (wants_origins()) cupti_.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  record_activities();
  if (has_context_) std::call_once(paging_, [this] { record_paging(); });
  if (earlier_.allocated_managed_memory) std::call_once(managed_, [this] { keep_up_with_paging(); });
  if (samples_ == nullptr) return true;
  // Opening the counters takes longer than many a block.
  for (CUcontext context : earlier_.contexts) {
    const CurrentContext current(driver_, context);
    samples_->note_use(false);
  }
  return true;
}

std::vector<CudaTracer::Api> CudaTracer::follow(CUpti_CallbackDomain domain, std::size_t count) {
  using enum Api::Role;
  std::vector<Api> apis(count);
  for (CUpti_CallbackId id = 1; id < count; ++id) {
    const char* function = nullptr;
    if (cupti_.cuptiGetCallbackName(domain, id, &function) != CUPTI_SUCCESS || function == nullptr) continue;
    // Of the compiler's own calls, which start with an underscore, only that behind <<<>>> is of interest.
    if (std::string_view(function).starts_with("__cudaLaunchKernel")) function += 2;
    // Without endings such as _v2 and _ptsz.
    const std::string_view name(function, std::strcspn(function, "_"));
    if (name.empty() || std::ranges::count(kIgnored, name) > 0) continue;
    const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    Api::Role role = std::ranges::count(kQueries, name) > 0 ? query : plain;
    if (has("Launch")) role = launches;
    if (has("GraphInstantiate") || has("GraphClone") || has("ChildGraph") || has("GraphExecUpdate"))
      role = copies_graph;
    if (has("Alloc") || has("Malloc")) role = allocates;
    if (name == "cuDevicePrimaryCtxRetain" || name == "cuCtxCreate") role = makes_context;
    if (name.ends_with("allocManaged") || name.ends_with("AllocManaged")) role = manages;
    if (name == "cuMemMap") role = maps;
    if (name == "cuMemUnmap") role = unmaps;
    if (name.ends_with("ProfilerStart")) role = profiler_start;
    if (name.ends_with("ProfilerStop")) role = profiler_stop;
    if (!tracer_.settings.trace_cuda && role != profiler_start && role != profiler_stop) continue;
    // Hearing of a call costs about as much as a query takes.
    if (tracer_.settings.top && role == query) continue;
    apis[id] = {Journal::open()->dictionary.name(name), role};
    cupti_.cuptiEnableCallback(1, subscriber_, domain, id);
  }
  return apis;
}

void CudaTracer::record_activities() {
  const char* action = "starting to trace GPU work";
  cupti_.check(set_activity_clock(library_, now), action);
  cupti_.check(cupti_.cuptiActivityRegisterCallbacks(give_activity_buffer, on_buffer), action);
  for (const CUpti_ActivityKind kind : kActivities) cupti_.check(cupti_.cuptiActivityEnable(kind), action);
  collecting_ = true;
}

// Best called after cuInit has returned and before there is a context.
void CudaTracer::record_paging() {
  const InAgent in_agent;
  const AgentThreadName name;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT}) {
    // There are so many that they crowd migrations out of the driver's queue.
    if (kind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT &&
        !tracer_.settings.trace_gpu_faults)
      continue;
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  CUptiResult result = KPROF_FUNCTION(library_, cuptiActivityConfigureUnifiedMemoryCounter)(
      counters.data(), static_cast<std::uint32_t>(counters.size()));
  if (result == CUPTI_SUCCESS)
    result = cupti_.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result != CUPTI_SUCCESS) Journal::open()->events.paging_gap = "CUPTI gave " + cupti_.error_name(result);
}

// The driver queues 8,192 paging events and drops the rest unseen. CUPTI alone fetches them ten times a
// second, and one kernel can fill the queue in 40 ms.
void CudaTracer::keep_up_with_paging() {
  start_agent_thread([this] {
    while (collecting_) {
      std::this_thread::sleep_for(kPagingInterval);
      flush_activities(0);
    }
  });
}

void CudaTracer::describe_devices() {
  Tracer::finish_first_at_exit();
  if (tracer_.settings.trace_cuda) std::call_once(paging_, [this] { record_paging(); });
  int count = 0;
  driver_.cuDeviceGetCount(&count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      driver_.cuDeviceGetAttribute(&value, which, ordinal);
      return value;
    };
    std::array<char, 256> name{};
    driver_.cuDeviceGetName(name.data(), name.size() - 1, ordinal);
    std::size_t bytes = 0;
    driver_.cuDeviceTotalMem(&bytes, ordinal);
    wire::TracedDevice device{
        ordinal, name.data(),
        std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) + "." +
            std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
        bytes, static_cast<std::uint32_t>(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))};
    const bool pages = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
    const Journal::Access journal = Journal::open();
    if (!pages) journal->events.paging_gap = device.name + " has no on-demand paging here";
    journal->events.devices.push_back(std::move(device));
  }
}

void CudaTracer::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  CudaTracer& cuda = *static_cast<CudaTracer*>(self);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) cuda.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  const bool runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
  ThreadState& thread = thread_state;
  if ((!runtime && domain != CUPTI_CB_DOMAIN_DRIVER_API) || InAgent::is_set()) return;
  if (std::exchange(thread.tracer, &cuda) != &cuda) thread.depth = 0;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  const KprofShim* shim = cuda.tracer_.shim;
  const std::vector<Api>& apis = runtime ? cuda.runtime_apis_ : cuda.driver_apis_;
  const Api api = id < apis.size() ? apis[id] : Api{};
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (api.role == Api::Role::makes_context) std::call_once(cuda.paging_, [&] { cuda.record_paging(); });
    if (thread.depth++ > 0) return;
    if (shim != nullptr) shim->enter_cuda();
    cuda.tracer_.note_call(call.correlationId);
    thread.recorded = cuda.tracer_.spans.is_on();
    thread.copies_graph = api.role == Api::Role::copies_graph;
    thread.start = now();
  } else if (thread.depth > 0) {
    if (--thread.depth > 0) return;
    // In a forked child the link is broken, and the journal is another.
    if (api.name != 0 && !cuda.tracer_.link.is_broken()) cuda.on_return(api, runtime, call);
    if (shim != nullptr) shim->leave_cuda();
  }
}

void CudaTracer::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    has_context_ = true;
    return;
  }
  const InAgent in_agent;
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (launches_from_device({reinterpret_cast<const std::uint8_t*>(module.pCubin), module.cubinSize}))
      tracer_.link.send(wire::Notice{wire::NoticeKind::device_launches});
    return;
  }
  const auto& graph = *static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  const auto number = [&](CUgraphNode node) {
    static const auto get_id = KPROF_FUNCTION(library_, cuptiGetGraphNodeId);
    std::uint64_t found = 0;
    get_id(node, &found);
    return found;
  };
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
    nodes_.clone(number(graph.originalNode), number(graph.node));
  } else if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING) {
    nodes_.remove(number(graph.node));
  } else if (graph.nodeType == CU_GRAPH_NODE_TYPE_KERNEL && !thread_state.copies_graph) {
    nodes_.add(number(graph.node), origin_of_launch());
  }
}

wire::Origin CudaTracer::origin_of_launch() const {
  const CallStack stack = tracer_.settings.call_stacks ? whole_stack() : users_stack();
  const TorchOperator inner = torch_operator();
  const Journal::Access journal = Journal::open();
  return {journal->dictionary.within(journal->scope_of(this_thread()), inner),
          journal->dictionary.stack(stack)};
}

void CudaTracer::on_return(const Api& api, bool runtime, const CUpti_CallbackData& call) {
  using enum Api::Role;
  const int result =
      call.functionReturnValue != nullptr ? *static_cast<const int*>(call.functionReturnValue) : 0;
  const bool failed = result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY;
  if (api.role == query && !failed) return;
  const std::uint64_t end = now();
  const InAgent in_agent;
  if (call.context != nullptr && !has_context_) has_context_ = true;  // it may be older than a block
  if (has_context_ && !described_.exchange(true)) describe_devices();
  if (api.role == profiler_start || api.role == profiler_stop) {
    tracer_.set_profiler(api.role == profiler_start, call.correlationId);
  }
  if (api.role == manages && !failed) std::call_once(managed_, [this] { keep_up_with_paging(); });
  if (api.role == maps && !failed) mappings_.add(call, end);
  if (api.role == unmaps && !failed) mappings_.remove(call, end);
  const bool starts_something =
      api.role == launches || api.role == allocates || api.role == manages || api.role == maps;
  if (samples_ != nullptr && starts_something) samples_->note_use(api.role == launches);
  if (starts_something && wants_origins()) follow_torch_operators();
  if (!thread_state.recorded || !tracer_.settings.trace_cuda) return;

  std::string error;
  if (failed)
    error = runtime ? runtime_error_name(result) : driver_.error_name(static_cast<CUresult>(result));
  std::optional<wire::Origin> origin;
  CallStack stack;
  if (api.role == launches && !failed && wants_origins()) {
    origin = origin_of_launch();
  } else if (failed || (starts_something && tracer_.settings.call_stacks)) {
    stack = whole_stack();
  }
  std::size_t size = 0;
  {
    const Journal::Access journal = Journal::open();
    journal->note_this_thread();
    if (!origin) origin = {journal->scope_of(this_thread()), journal->dictionary.stack(stack)};
    journal->events.cuda_calls.push_back({thread_state.start, end, api.name, this_thread(),
                                          call.correlationId, origin->scope, origin->stack,
                                          failed ? journal->dictionary.name(error) : 0});
    size = journal->events.count();
  }
  tracer_.keep_up(size);
}

void CudaTracer::on_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                           std::size_t /*size*/, std::size_t valid) {
  for (CUpti_Activity* record = nullptr;
       instance->cupti_.cuptiActivityGetNextRecord(buffer, valid, &record) == CUPTI_SUCCESS;) {
    add_to_journal(*record, instance->tracer_.spans, instance->nodes_);
  }
  std::free(buffer);
  static const auto count_dropped = KPROF_FUNCTION(instance->library_, cuptiActivityGetNumDroppedRecords);
  std::size_t dropped = 0;
  count_dropped(context, stream, &dropped);
  std::size_t size = 0;
  {
    const Journal::Access journal = Journal::open();
    journal->events.dropped_work += dropped;
    size = journal->events.count();
  }
  instance->tracer_.keep_up(size);
}

void CudaTracer::flush_activities(std::uint32_t flags) {
  const InAgent in_agent;
  const std::lock_guard lock(draining_);
  if (!collecting_) return;
  cupti_.cuptiActivityFlushAll(flags);
  if (flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) collecting_ = false;
}

void CudaTracer::drain() {
  if (has_context_) flush_activities(0);
}

void CudaTracer::stop_sampling() {
  if (samples_ != nullptr && !InAgent::is_set()) samples_->stop();
}

void CudaTracer::stop() {
  // An exit from a signal handler that interrupted the agent cannot wait for it.
  if (InAgent::is_set()) return;
  flush_activities(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  if (has_context_) return;
  const InAgent in_agent;
  const CUresult result = driver_.cuInit(0);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_DEINITIALIZED) {
    tracer_.link.send(wire::Notice{wire::NoticeKind::cuda_init_failed, driver_.error_name(result)});
  }
}

void CudaTracer::leave_cupti() {
  if (subscriber_ == nullptr) return;
  stop_sampling();
  const InAgent in_agent;
  for (const CUpti_ActivityKind kind : kActivities) cupti_.cuptiActivityDisable(kind);
  cupti_.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  flush_activities(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  cupti_.cuptiUnsubscribe(std::exchange(subscriber_, nullptr));
}

void CudaTracer::step_aside(const char* function) {
  if (InAgent::is_set() || subscriber_ == nullptr) return;
  leave_cupti();
  tracer_.link.send(
      wire::Notice{wire::NoticeKind::cupti_in_use, std::string("the application called ") + function});
}

void CudaTracer::name_stream(void* stream, const std::string& name) {
  const InAgent in_agent;
  std::uint32_t id = 0;
  if (cupti_.cuptiGetStreamIdEx(nullptr, static_cast<CUstream>(stream), 0, &id) != CUPTI_SUCCESS) return;
  Journal::open()->events.streams.push_back({id, name});
}

}  // namespace kprof::agent
