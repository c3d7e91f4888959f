// Where the driver starts the agent, as CUDA_INJECTION64_PATH asks, within the application's first cuInit;
// where NVTX does, as NVTX_INJECTION64_PATH asks; where OpenCL's loader and libglvnd do; and where the
// Python package begins and ends a block.

#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>

#include "agent/agent.h"
#include "agent/blocks.h"
#include "agent/host/imports.h"
#include "agent/host/threads.h"
#include "agent/libraries.h"
#include "agent/opencl/layer.h"
#include "agent/opencl/vendors.h"
#include "agent/opengl/vendor.h"
#include "agent/sharing/guest.h"
#include "agent/sharing/subscribers.h"
#include "agent/trace/tracer.h"

namespace kprof::agent {
namespace {

Agent* agent = nullptr;

void finish() { agent->finish(); }

void* meet_guest(const char* function, void* real) {
  admit_guests();
  if (void* shared = function_for_guest(function, real)) return shared;
  agent->step_aside(function);
  return real;
}

const NvtxListener& nvtx_listener() {
  static const NvtxListener listener{Tracer::nvtx_listener().before_call,
                                     [] {
                                       Tracer::nvtx_listener().after_call();
                                       if (agent != nullptr) agent->after_nvtx_call();
                                     },
                                     Tracer::nvtx_listener().name_stream};
  return listener;
}

void start_profiling(Link& link, const Libraries& libraries, const wire::Settings& settings) {
  const auto* shim = static_cast<const KprofShim*>(dlsym(RTLD_DEFAULT, kShimSymbol));
  share_callbacks(*libraries.cupti);
  agent = new Agent(Driver(*libraries.driver), cupti_for(Seat::follower), link, settings, shim);
  // Exit handlers run latest first.
  agent->renew_exit_handler = [] { std::atexit(finish); };
  if (const auto refusal = agent->subscribe()) return link.send(*refusal);
  std::atexit(finish);
  pthread_atfork(nullptr, nullptr, [] { agent->abandon(); });
  expect_guest(*libraries.cupti_library, {[](const char* /*function*/) { agent->make_way(); },
                                          [](const char* function) { agent->step_aside(function); }});
  if (shim == nullptr) return;
  shim->attach(meet_guest);
  start_agent_thread([shim] { shim->serve_sudden_exit(finish); });
}

void start(const char* socket) {
  Tracer* tracer = Tracer::of_this_process();
  if (tracer != nullptr && !tracer->settings.enabled) return;
  Link& link = tracer != nullptr ? tracer->link : *new Link(wire::Channel::connect(socket));
  const Libraries libraries;
  const auto settings = link.ask<wire::Settings>(libraries.describe());
  if (!settings.enabled) {
    link.abandon();
  } else if (libraries.problem) {
    link.send(*libraries.problem);
  } else {
    try {
      if (!settings.trace || settings.sample_counters) libraries.load_for_counters();
      if (tracer != nullptr) {
        tracer->start_cuda(Driver(*libraries.driver), *libraries.cupti_library, *libraries.cupti);
      } else {
        start_profiling(link, libraries, settings);
      }
    } catch (const std::exception& error) {
      link.send(wire::Notice{wire::NoticeKind::agent_failed, error.what()});
    }
  }
}

// The text lives until this thread's next failure.
template <class Action>
const char* failure_of(Action action) {
  thread_local std::string text;
  try {
    action();
    return nullptr;
  } catch (const UserError& error) {
    text = std::string(error.what()) + ".\n" + error.way_out();
  } catch (const std::exception& error) {
    text = error.what();
  }
  return text.c_str();
}

}  // namespace
}  // namespace kprof::agent

// Always reports success: whatever goes wrong with profiling, the application runs.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::atomic<bool> started = false;
  const char* socket = std::getenv(kprof::wire::kSocketVariable);
  if (started.exchange(true)) return 1;
  try {
    if (socket != nullptr) {
      kprof::agent::start(socket);
    } else if (kprof::agent::expects_blocks()) {
      kprof::agent::start_following();
    }
  } catch (const std::exception&) {
    return 1;  // kprof has gone, so nobody is left to tell
  }
  return 1;
}

// Called once by each copy of NVTX in the process, perhaps long before CUDA starts.
extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(void* get_export_table) {
  if (std::getenv(kprof::wire::kSocketVariable) == nullptr && !kprof::agent::expects_blocks()) return 0;
  return kprof::agent::attach_to_nvtx(get_export_table, kprof::agent::nvtx_listener()) ? 1 : 0;
}

extern "C" __attribute__((visibility("default"))) cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                        std::size_t param_value_size,
                                                                        void* param_value,
                                                                        std::size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION ||
      (param_value != nullptr && param_value_size < sizeof(cl_layer_api_version)))
    return CL_INVALID_VALUE;
  if (param_value != nullptr) *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

extern "C" __attribute__((visibility("default"))) cl_int
clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
            const cl_icd_dispatch** layer_dispatch_ret) {
  kprof::agent::keep_loaded(__builtin_return_address(0));
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof(cl_icd_dispatch) / sizeof(void*));
  *layer_dispatch_ret = kprof::agent::opencl::stand_before(*target_dispatch, num_entries);
  return *layer_dispatch_ret != nullptr ? CL_SUCCESS : CL_INVALID_OPERATION;
}

// Returns what `asker` is to get for the function that it has looked up in a vendor's library.
extern "C" __attribute__((visibility("default"))) void* kprof_meet_vendor(const char* name, void* function,
                                                                          const void* asker) {
  using namespace kprof::agent;
  const bool is_opengl = name[0] == '_';
  if (!is_opengl && !opencl::is_loader_without_layers(asker)) return function;
  keep_loaded(asker);
  keep_loaded(function);
  if (is_opengl) return opengl::stand_before(function, std::string_view(name) == "__egl_Main");
  opencl::enter_vendor(function);
  return function;
}

extern "C" __attribute__((visibility("default"))) int kprof_wait_for_gpu(int starts_anew) {
  return kprof::agent::wait_for_gpu(starts_anew != 0) ? 1 : 0;
}

// These two return null, or why they failed. The first takes the socket over.
extern "C" __attribute__((visibility("default"))) const char* kprof_begin_block(int socket) {
  return kprof::agent::failure_of([=] { kprof::agent::begin_block(kprof::UniqueFd(socket)); });
}

extern "C" __attribute__((visibility("default"))) const char* kprof_end_block() {
  return kprof::agent::failure_of(kprof::agent::end_block);
}
