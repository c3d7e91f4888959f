#include "agent/agent.h"

#include <thread>

#include "agent/host/in_agent.h"
#include "agent/host/threads.h"

namespace kprof::agent {
namespace {

constexpr std::chrono::milliseconds kWatchInterval{20};
constexpr unsigned kWatchesForWindows = 10;
constexpr std::chrono::microseconds kLookInterval{200};

// The application's call that this thread is in. Trivial, so that it outlives thread-local destructors.
struct ThreadState {
  int depth;  // the driver's calls to itself nest within the application's
  bool handled;
  bool lent;
  After* after;
};
thread_local ThreadState thread_state{};

}  // namespace

Agent::Agent(const Driver& driver, const Cupti& cupti, Link& link, const wire::Settings& settings,
             const KprofShim* shim)
    : driver_(driver), cupti_(cupti), session_(driver_, cupti_, link, settings), shim_(shim) {
  if (shim != nullptr) session_.gate.also_holds_up = shim->holds_up;
}

std::optional<wire::Notice> Agent::subscribe() {
  const InAgent in_agent;
  const AgentThreadName name;
  if (const CUptiResult result = cupti_.cuptiSubscribe(&subscriber_, on_callback, this);
      result != CUPTI_SUCCESS) {
    const bool taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return wire::Notice{taken ? wire::NoticeKind::cupti_in_use : wire::NoticeKind::agent_failed,
                        "cuptiSubscribe gave " + cupti_.error_name(result)};
  }
  // A later CUPTI knows more functions than these headers, and the unknown ones matter most.
  const CallTable table(session_.keeps_cubins);
  treatments_.resize(2 * CUPTI_DRIVER_TRACE_CBID_SIZE);
  for (CUpti_CallbackId id = 1; id < treatments_.size(); ++id) {
    const char* function = nullptr;
    if (cupti_.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &function) != CUPTI_SUCCESS) continue;
    treatments_[id] = table.treatment_of(function);
    if (treatments_[id].kind != Treatment::Kind::ignore) {
      cupti_.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    cupti_.check(cupti_.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id),
                 "following modules");
  }
  start_agent_thread([this] { watch_windows(); });
  return std::nullopt;
}

template <class Action>
void Agent::guarded(Action action) {
  if (!active_) return;
  try {
    action();
    if (session_.serves_blocks || !session_.link().is_broken()) return;
  } catch (const std::exception& error) {
    failure_ = error.what();
  } catch (...) {
    failure_ = current_refusal().detail;
  }
  active_ = false;
  session_.release_instruments();
  session_.report(wire::Notice{wire::NoticeKind::agent_failed, failure_});
  session_.say_goodbye();
}

void Agent::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Agent& agent = *static_cast<Agent*>(self);
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    if (agent.active_) agent.on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    return;
  }
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || InAgent::is_set()) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (thread_state.depth++ > 0) return;
    if (agent.shim_ != nullptr) agent.shim_->enter_cuda();
    if (agent.active_) agent.enter(agent.treatments_[id], call);
  } else if (thread_state.depth > 0) {
    if (--thread_state.depth > 0) return;
    agent.exit(call);
    if (agent.shim_ != nullptr) agent.shim_->leave_cuda();
  }
}

void Agent::enter(const Treatment& treatment, const CUpti_CallbackData& data) {
  const InAgent in_agent;
  Gate& gate = session_.gate;
  if (treatment.kind != Treatment::Kind::handle) {
    gate.pass();
    return;
  }
  gate.lock();
  guarded([&] {
    session_.stop_following();
    session_.close_deferred_windows();
    if (After after = treatment.handler({session_, data, treatment.per_thread})) {
      thread_state.after = new After(std::move(after));
    }
    if (renewed_after_replay_ != session_.has_replayed() && session_.has_open_window()) {
      renewed_after_replay_ = session_.has_replayed();
      renew_exit_handler();
    }
  });
  gate.call_started();
  thread_state.handled = true;
  thread_state.lent = active_ && session_.is_following_call();
  if (thread_state.lent) {
    gate.lend();
  } else {
    gate.unlock();
  }
}

void Agent::exit(const CUpti_CallbackData& data) {
  if (!std::exchange(thread_state.handled, false)) return;
  const InAgent in_agent;
  Gate& gate = session_.gate;
  gate.call_finished();
  const std::unique_ptr<After> after(std::exchange(thread_state.after, nullptr));
  if (after == nullptr) return;
  const bool undisturbed = thread_state.lent && gate.reclaim();
  if (!thread_state.lent) gate.lock();
  const std::unique_lock locked(gate, std::adopt_lock);
  guarded([&] {
    if (!undisturbed) session_.stop_following();
    const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
    (*after)(result);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) session_.own_up_to_withheld_memory();
  });
}

void Agent::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    if (InAgent::is_set()) return;
    const InAgent in_agent;
    const std::lock_guard locked(session_.gate);
    guarded([&] {
      session_.stop_following();
      session_.remove_context(data.context);
    });
    return;
  }
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const std::span image(reinterpret_cast<const std::uint8_t*>(module.pCubin), module.cubinSize);
    session_.functions.add_cubin({data.context, module.moduleId}, image);
    if (session_.keeps_cubins) session_.cubins.add({data.context, module.moduleId}, image);
  } else {
    session_.functions.remove_cubin({data.context, module.moduleId});
    session_.cubins.remove({data.context, module.moduleId});
  }
}

void Agent::watch_windows() {
  const InAgent in_agent;
  for (unsigned watch = 1; active_; ++watch) {
    std::this_thread::sleep_for(kWatchInterval);
    const std::unique_lock locked(session_.gate, std::try_to_lock);
    if (!locked) continue;
    if (session_.has_finished()) return;
    guarded([&] {
      if (watch % kWatchesForWindows == 0) {
        session_.close_overdue_windows();
        if (session_.open_counters_early()) renew_exit_handler();
      }
      session_.release_overdue_counters();
    });
  }
}

Agent::Program Agent::describe_program() {
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  guarded([&] { session_.has_gpu_caught_up(true); });
  return {failure_, !session_.program.capturing_streams.empty(), session_.context_handles(),
          std::ranges::any_of(session_.space.regions(),
                              [](const auto& entry) { return entry.second.kind == Kind::managed; })};
}

// The gate is free between looks, since a kernel may be waiting for another thread's call.
bool Agent::wait_for_gpu(bool starts_anew, std::chrono::milliseconds longest) {
  const InAgent in_agent;
  const auto deadline = std::chrono::steady_clock::now() + longest;
  do {
    bool is_done = true;
    {
      const std::lock_guard locked(session_.gate);
      guarded([&] { is_done = session_.has_gpu_caught_up(std::exchange(starts_anew, false)); });
    }
    if (is_done) return true;
    std::this_thread::sleep_for(kLookInterval);
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

void Agent::prepare_for_counters() {
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  if (session_.program.capturing_streams.empty()) guarded([&] { session_.show_code_to_sampler(); });
}

void Agent::begin_block(Link& link, const wire::Settings& settings) {
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  if (!session_.program.capturing_streams.empty()) throw Fault("another thread began to capture a graph");
  guarded([&] { session_.begin_block(link, settings); });
}

void Agent::end_block() {
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  guarded([&] {
    if (!session_.settings.enabled) return;
    session_.stop_following();
    session_.end_block();
  });
}

void Agent::finish() {
  // An exit from a signal handler that interrupted the agent cannot wait for it.
  if (!active_ || InAgent::is_set()) return;
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  guarded([&] {
    session_.stop_following();
    if (!session_.has_finished() && !session_.has_seen_context()) {
      const CUresult result = driver_.cuInit(0);
      if (result != CUDA_SUCCESS && result != CUDA_ERROR_DEINITIALIZED) {
        session_.report(wire::Notice{wire::NoticeKind::cuda_init_failed, driver_.error_name(result)});
      }
    }
    session_.finish();
  });
}

void Agent::make_way() {
  if (!active_ || InAgent::is_set()) return;
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  guarded([&] {
    session_.stop_following();
    session_.make_way_for_guest();
  });
}

void Agent::after_nvtx_call() {
  if (!session_.is_in_range() || InAgent::is_set()) return;
  const InAgent in_agent;
  // Another thread may be in a host function, which the gate's holder waits for. The next launch looks again.
  std::unique_lock locked(session_.gate, std::defer_lock);
  if (session_.is_range_of_this_thread()) {
    locked.lock();
  } else if (!locked.try_lock()) {
    return;
  }
  guarded([&] { session_.follow_nvtx(); });
}

void Agent::step_aside(const char* function) {
  if (!active_ || InAgent::is_set()) return;
  finish();
  const InAgent in_agent;
  const std::lock_guard locked(session_.gate);
  guarded([&] {
    session_.make_room(Session::kAllOfIt);
    session_.stop_timing();
    session_.report(
        wire::Notice{wire::NoticeKind::cupti_in_use, std::string("the application called ") + function});
    active_ = false;
    cupti_.cuptiUnsubscribe(subscriber_);
  });
}

void Agent::abandon() {
  active_ = false;
  session_.link().abandon();
}

}  // namespace kprof::agent
