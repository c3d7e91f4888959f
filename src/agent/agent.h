#pragma once

#include "agent/intercept/call_table.h"
#include "agent/shim/shim.h"

namespace kprof::agent {

// Receives CUPTI's callbacks and the shim's, and passes them to the session one thread at a time.
// Never destroyed: callbacks can come at any point of the process's exit.
class Agent {
 public:
  // `shim` may be null.
  Agent(const Driver& driver, const Cupti& cupti, Link& link, const wire::Settings& settings,
        const KprofShim* shim);

  // Gives the reason if CUPTI refuses.
  std::optional<wire::Notice> subscribe();

  // These are for an agent that was made with between_blocks().
  struct Program {
    std::string failure;  // why it no longer follows the program
    bool is_capturing = false;
    std::vector<CUcontext> contexts;
    bool has_managed_memory = false;
  };
  // Calls the driver, if the program has a context and captures no graph.
  Program describe_program();
  // Whether the work that had been issued at the latest `starts_anew` ends within `longest`.
  bool wait_for_gpu(bool starts_anew, std::chrono::milliseconds longest);
  void prepare_for_counters();
  void begin_block(Link& link, const wire::Settings& settings);
  void end_block();

  // Measures what is left, as the process ends.
  void finish();
  // Measures what is left, and then nothing while the application's own profiler records.
  void make_way();
  // Measures what is left and for good leaves CUPTI to the application, which is about to call `function`.
  void step_aside(const char* function);
  void after_nvtx_call();
  // In a forked child, where CUDA cannot be used.
  void abandon();

  // Called when the first window opens, when the counters open early, and at the first window after a replay:
  // by then the libraries, and then the counters, have registered exit handlers that finish() must precede.
  std::function<void()> renew_exit_handler;

 private:
  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void enter(const Treatment& treatment, const CUpti_CallbackData& data);
  void exit(const CUpti_CallbackData& data);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data);
  void watch_windows();
  // Runs `action` with the gate locked. If it throws, profiling ends and the application goes on.
  template <class Action>
  void guarded(Action action);

  Driver driver_;
  Cupti cupti_;
  Session session_;
  const KprofShim* shim_;
  std::vector<Treatment> treatments_;  // by callback id
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<bool> active_ = true;
  std::string failure_;
  std::optional<bool> renewed_after_replay_;
};

}  // namespace kprof::agent
