#include "agent/blocks.h"

#include <pthread.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/host/process.h"
#include "agent/host/threads.h"
#include "agent/libraries.h"
#include "agent/origin/journal.h"
#include "agent/sharing/guest.h"
#include "agent/sharing/subscribers.h"
#include "agent/trace/tracer.h"
#include "common/base/scope_exit.h"
#include "common/base/text.h"

namespace kprof::agent {
namespace {

// Holds the id of the process that imported the package. Its children inherit the rest of the environment.
constexpr const char* kOwnerVariable = "KPROF_BLOCKS";
constexpr const char* kRestart = "Restart Python, or the notebook's kernel";

// Never destroyed: another thread may still be in one of its callbacks.
struct Block {
  Link link;
  wire::Settings settings;
  Tracer* tracer = nullptr;
  bool is_over = false;
};

struct Process {
  std::mutex mutex;
  Libraries* libraries = nullptr;  // from cuInit on
  Agent* agent = nullptr;          // unless the libraries have a problem
  Block* block = nullptr;
  bool was_forked_with_cuda = false;
};
Process* process = new Process;
std::atomic<bool> saw_cuda_start = false;

__attribute__((constructor)) void start_afresh_in_children() {
  pthread_atfork(nullptr, nullptr, [] {
    if (process->agent != nullptr) process->agent->abandon();
    if (process->block != nullptr) process->block->link.abandon();
    process = new Process{.was_forked_with_cuda = saw_cuda_start};
  });
}

bool has_cuda_started() {
  const std::optional<SharedLibrary> driver = SharedLibrary::find_loaded("libcuda.so.1");
  int count = 0;
  return driver && KPROF_FUNCTION(*driver, cuDeviceGetCount)(&count) == CUDA_SUCCESS;
}

Earlier require_readiness() {
  if (process->was_forked_with_cuda) {
    throw UserError("this process was forked after CUDA had started, and cannot use it",
                    "Start it with multiprocessing's method spawn.");
  }
  if (process->block != nullptr) throw UserError("a block is open already", "Blocks cannot nest or overlap.");
  if (process->agent == nullptr) return {};
  admit_guests();
  if (is_guest_recording()) {
    throw UserError("another profiler in this process is recording",
                    "Put the block before or after that of torch.profiler.");
  }
  const std::uint64_t heard = callbacks_heard();
  const Agent::Program program = process->agent->describe_program();
  if (!program.failure.empty())
    throw UserError("kprof stopped following this process: " + program.failure, kRestart + std::string("."));
  if (program.is_capturing) {
    throw UserError("a block cannot begin while a CUDA graph is being captured",
                    "Put it around the graph's launch.");
  }
  if (!program.contexts.empty() && callbacks_heard() == heard) {
    throw UserError("another profiler has shut CUPTI down, so kprof has lost track of the program's memory",
                    kRestart + std::string(", and leave that profiler off."));
  }
  return {program.contexts, program.has_managed_memory};
}

void measure_cuda(Block& block, const Earlier& earlier) try {
  const Libraries& libraries = *process->libraries;
  if (libraries.problem) return block.link.send(*libraries.problem);
  const bool uses_counters = !block.settings.trace || block.settings.sample_counters;
  if (uses_counters) libraries.load_for_counters();
  name_nvidia_threads();
  if (uses_counters) process->agent->prepare_for_counters();
  displace_guest();
  if (block.settings.top || block.settings.call_stacks) follow_torch_operators();
  if (block.tracer != nullptr) {
    block.tracer->start_cuda(Driver(*libraries.driver), *libraries.cupti_library, cupti_for(Seat::tracer),
                             earlier);
  } else {
    process->agent->begin_block(block.link, block.settings);
  }
} catch (const std::exception& error) {
  block.link.send(wire::Notice{wire::NoticeKind::agent_failed, error.what()});
}

void stop_measuring(Block& block) {
  if (std::exchange(block.is_over, true)) return;
  if (block.tracer != nullptr) {
    block.tracer->end_block();
  } else if (process->agent != nullptr) {
    process->agent->end_block();
  }
  stop_following_torch_operators();
}

void give_way(const char* function) try {
  const std::lock_guard lock(process->mutex);
  Block* block = process->block;
  if (block == nullptr || block->is_over) return;
  process->agent->wait_for_gpu(true, std::chrono::milliseconds(block->settings.wait_limit_ms));
  stop_measuring(*block);
  block->link.send(
      wire::Notice{wire::NoticeKind::cupti_in_use, std::string("the application called ") + function});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller is the application
}

void finish() {
  if (process->agent != nullptr) process->agent->finish();
}

void subscribe(Libraries& libraries) try {
  name_nvidia_threads();
  share_callbacks(*libraries.cupti);
  Link& nobody = *new Link;
  auto* agent =
      new Agent(Driver(*libraries.driver), cupti_for(Seat::follower), nobody, between_blocks(), nullptr);
  // Exit handlers run latest first.
  agent->renew_exit_handler = [] { std::atexit(finish); };
  libraries.problem = agent->subscribe();
  if (libraries.problem) return;
  std::atexit(finish);
  expect_guest(*libraries.cupti_library, {give_way, give_way});
  process->agent = agent;
} catch (const std::exception& error) {
  libraries.problem = {wire::NoticeKind::agent_failed, error.what()};
}

}  // namespace

bool expects_blocks() { return environment_variable(kOwnerVariable) == std::to_string(getpid()); }

void start_following() {
  saw_cuda_start = true;
  const std::lock_guard lock(process->mutex);
  Libraries& libraries = *(process->libraries = new Libraries);
  if (!libraries.problem) subscribe(libraries);
  if (process->block == nullptr) return;
  process->block->link.ask<wire::Settings>(libraries.describe());
  measure_cuda(*process->block, {});
}

bool wait_for_gpu(bool starts_anew) {
  constexpr std::chrono::milliseconds kMoment{50};
  const std::lock_guard lock(process->mutex);
  // The agent's events would show in another profiler's recording, and no block is measured beside that.
  return process->agent == nullptr || is_guest_recording() ||
         process->agent->wait_for_gpu(starts_anew, kMoment);
}

void begin_block(UniqueFd socket) {
  if (has_cuda_started() && !saw_cuda_start) {
    throw UserError("CUDA started before kprof was imported, so kprof does not know the program's memory",
                    kRestart + std::string(", and import kprof before the first use of the GPU."));
  }
  const std::lock_guard lock(process->mutex);
  const Earlier earlier = require_readiness();
  std::unique_ptr<Block> block(new Block{Link(wire::Channel(std::move(socket)))});
  block->settings = block->link.ask<wire::Settings>(
      process->libraries != nullptr ? process->libraries->describe() : describe_process());
  if (!block->settings.enabled)
    throw UserError("the package and its program come from different versions", "Install kprof again.");
  Journal::open()->start_over();
  if (block->settings.trace)
    block->tracer = &Tracer::begin_block(block->link, block->settings, latest_call() + 1);
  process->block = block.release();
  if (process->libraries != nullptr) measure_cuda(*process->block, earlier);
}

void end_block() {
  const std::lock_guard lock(process->mutex);
  Block* block = std::exchange(process->block, nullptr);
  if (block == nullptr) return;
  const ScopeExit close([&] { block->link.close(); });
  stop_measuring(*block);
}

}  // namespace kprof::agent
