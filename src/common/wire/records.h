#pragma once

// What an agent and kprof say to each other. One connection serves one process:
//
//   agent: Hello           kprof: Settings
//   agent: Kernel          kprof: Selected     once per distinct kernel name
//   agent: Device          kprof: Plan         before a device's first selected launch
//   agent: LaunchQuery     kprof: Selected     for each launch of a selected name, if Settings::launch_filter
//   agent: Launch                              as the application makes it
//   agent: TurnQuery       kprof: Turn         in application replay only
//   agent: Counters, Skipped or Duration       later: what became of launches
//   agent: AuditQuery      kprof: Plan         before a device's first audit; no config if it can have none
//   agent: Audit           kprof: AuditResult  before a window's Counters, if it may use unwatched memory
//   agent: TrialResult                         in place of Counters, if the Turn asked for that
//   agent: Capture, Contents                   if Settings::capture
//   agent: Cubin, CodeCounts                   after a launch's Counters, if Settings::source
//   agent: RangeQuery      kprof: Selected     once per set of open ranges, if Settings::range_filter
//   agent: Events                              what a Launch refers to; in a trace, all that is recorded
//   agent: SamplingQuery   kprof: SamplingPlan for each GPU in use, if Settings::sample_counters
//   agent: Unsampled                           if its sampling cannot start, or fails
//   agent: SpanState                           as a trace's first span begins, and as its last one ends
//   agent: Notice, Goodbye
//
// A traced process may connect before it starts CUDA, and then says Hello again with its versions.
//
// Saved streams outlive the code: add fields, enumerators and records only at the end of their lists.

#include <variant>

#include "common/wire/fields.h"
#include "common/wire/host.h"
#include "common/wire/journal.h"

namespace kprof::wire {

inline constexpr std::uint32_t kProtocolVersion = 1;
// Holds the path of kprof's socket in the application's environment.
inline constexpr const char* kSocketVariable = "KPROF_SOCKET";
// Holds the process id of `kprof trace`; absent in profiling.
inline constexpr const char* kTraceVariable = "KPROF_TRACE";

// Counts a process's selected launches from 0.
using LaunchId = std::uint64_t;

struct Hello {
  std::uint32_t protocol = kProtocolVersion;
  std::int32_t pid = 0;
  std::int32_t parent_pid = 0;
  std::string process_name;
  std::vector<std::string> command;
  std::int32_t driver_version = 0;  // as cuDriverGetVersion: 13000
  std::uint32_t cupti_version = 0;  // as cuptiGetVersion; 0 if CUPTI did not load
  std::string cupti_path;
  std::int32_t rank = -1;  // as base/rank.h
  std::int32_t ranks = -1;
  KPROF_FIELDS(protocol, pid, parent_pid, process_name, command, driver_version, cupti_version, cupti_path,
               rank, ranks)
};

inline constexpr std::uint64_t kEveryLaunch = UINT64_MAX;

// Which parts of a run a trace holds.
struct Spans {
  // In nanoseconds since the run began. kprof drops what lies outside.
  std::uint64_t from = 0;
  std::uint64_t until = UINT64_MAX;
  // The rest apply without Settings::profile_from_start, in each process.
  std::uint64_t most = UINT64_MAX;
  bool have_ends = true;  // else the first goes on until the process ends
  std::string range;  // the NVTX range that makes a span; empty for cudaProfilerStart and cudaProfilerStop
  std::string domain;
  bool any_domain = false;
  KPROF_FIELDS(from, until, most, have_ends, range, domain, any_domain)
};

// What is measured as one.
enum class Unit : std::uint8_t {
  kernel,  // or a graph whose kernels cannot be measured singly
  graph,   // or a kernel that is in none
  range,   // all that runs while profiling is on and the selected NVTX ranges are open
};

// Which of CUPTI's two ways to collect counters is used.
enum class CounterApi : std::uint8_t { automatic, profiling, range };

struct Settings {
  bool enabled = true;  // false: leave this process untouched
  bool profile_from_start = true;
  // Both count the process's launches that pass the name filter while profiling is on.
  std::uint64_t launch_skip = 0;
  std::uint64_t launch_count = kEveryLaunch;
  std::uint32_t window = 256;  // most launches measured in one pass
  bool flush_caches = true;
  std::uint64_t snapshot_budget = std::uint64_t{2} << 30;  // bytes of host memory
  std::uint32_t wait_limit_ms = 2000;  // how long GPU work may show no progress while the application is held
  bool application_replay = false;
  std::uint32_t run = 0;  // in application replay, counts the runs from 0
  bool source = false;    // each launch that gets Counters then gets one CodeCounts for each Instrument
  bool nvtx = false;
  bool range_filter = false;
  bool call_stacks = false;
  bool trace = false;  // record events in place of measuring launches
  bool trace_cuda = false;
  bool trace_os = false;
  std::uint64_t epoch = 0;            // when the run began, on the clock of the events
  std::uint64_t unix_epoch = 0;       // the same moment in nanoseconds since 1970
  bool per_launch_config = false;     // launch_skip and launch_count apply to each kernel and Shape
  std::vector<std::int32_t> devices;  // empty for all
  bool launch_filter = false;
  bool kill = false;  // end the process once launch_count launches are measured
  bool capture = false;
  bool trace_gpu_faults = false;
  bool sample_counters = false;
  bool top = false;  // a trace for the ranking: launches have the frames that name the user's line
  std::uint64_t skip_before_match = 0;  // counts launches of any name, while profiling is on
  bool shared_push_pop = false;         // a process's threads have one stack of NVTX ranges
  Spans spans;
  bool trace_opencl = false;
  bool trace_opengl = false;
  bool trace_switches = false;  // these two are kprof's own work
  std::uint32_t cpu_samples_per_second = 0;
  Unit unit = Unit::kernel;
  CounterApi counter_api = CounterApi::automatic;
  KPROF_FIELDS(enabled, profile_from_start, launch_skip, launch_count, window, flush_caches, snapshot_budget,
               wait_limit_ms, application_replay, run, source, nvtx, range_filter, call_stacks, trace,
               trace_cuda, trace_os, epoch, unix_epoch, per_launch_config, devices, launch_filter, kill,
               capture, trace_gpu_faults, sample_counters, top, skip_before_match, shared_push_pop, spans,
               trace_opencl, trace_opengl, trace_switches, cpu_samples_per_second, unit, counter_api)
};

struct Kernel {
  std::uint32_t id = 0;  // counts a process's distinct names from 0
  std::string mangled_name;
  KPROF_FIELDS(id, mangled_name)
};

struct Selected {
  bool selected = false;
  KPROF_FIELDS(selected)
};

struct Shape {
  Dim3 grid{};
  Dim3 block{};
  std::uint32_t dynamic_shared_bytes = 0;
  KPROF_FIELDS(grid, block, dynamic_shared_bytes)
  auto operator<=>(const Shape&) const = default;
};

struct LaunchQuery {
  std::uint32_t kernel = 0;
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  KPROF_FIELDS(kernel, context, stream)
};

enum class CounterAccess : std::uint8_t {
  granted,
  denied,            // ERR_NVGPUCTRPERM
  busy,              // DCGM or another profiler holds the counters
  unsupported_chip,  // older or newer than this CUPTI
  unsupported_mode,  // vGPU, confidential computing, SLI, ...: named in the detail
  failed,
};

// One figure of `kprof calibrate`.
struct Roof {
  std::string name;
  double value = 0;
  std::string why_absent;  // empty if it was measured
  KPROF_FIELDS(name, value, why_absent)
};

struct Device {
  std::int32_t ordinal = 0;
  std::string name;
  std::string chip;                      // "GH100"; empty if CUPTI cannot name it
  std::vector<std::int32_t> attributes;  // indexed by CUdevice_attribute
  std::uint64_t memory_bytes = 0;
  CounterAccess access = CounterAccess::granted;
  std::string access_detail;
  Bytes counter_availability;  // empty without access
  std::string identity;        // the UUID, in hexadecimal
  // kprof adds these from its saved calibration, so that a recording holds them too.
  std::vector<Roof> roofs;
  std::string ignored_calibration;  // which file was not used, and why
  KPROF_FIELDS(ordinal, name, chip, attributes, memory_bytes, access, access_detail, counter_availability,
               identity, roofs, ignored_calibration)
  // 0 if the driver does not have it.
  std::int32_t attribute(std::size_t which) const {
    return which < attributes.size() ? attributes[which] : 0;
  }
};

struct CounterConfig {
  Bytes image;
  Bytes data_prefix;  // from NVPW_CounterDataBuilder_GetCounterDataPrefix
  std::uint32_t passes = 0;
  std::vector<std::string> counters;
  KPROF_FIELDS(image, data_prefix, passes, counters)
};

// With no configs nothing is replayed, and each launch is followed by its Duration.
struct Plan {
  std::vector<CounterConfig> configs;
  KPROF_FIELDS(configs)
};

// A graph or a range that is measured as one is a launch with no shape.
inline bool is_whole(const Dim3& grid, const Dim3& block) { return grid == Dim3{} && block == Dim3{}; }

struct Launch {
  LaunchId id = 0;
  std::uint32_t kernel = 0;
  std::int32_t device = 0;
  std::uint32_t context = 0;  // CUPTI's numbers
  std::uint32_t stream = 0;
  std::int32_t thread = 0;
  Dim3 grid{};
  Dim3 block{};
  Dim3 cluster{};  // zeros without clusters
  std::uint32_t registers_per_thread = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t local_bytes_per_thread = 0;
  std::uint32_t max_threads_per_block = 0;
  std::uint32_t max_dynamic_shared_bytes = 0;
  std::int32_t shared_carveout = -1;       // the function's preference in percent; -1 for none
  std::int32_t driver_blocks_per_sm = -1;  // cuOccupancyMaxActiveBlocksPerMultiprocessor; -1 if it failed
  bool cooperative = false;
  std::uint64_t graph_launch = 0;  // counts graph launches from 1; 0 outside a graph
  ScopeId scope = 0;
  StackId stack = 0;
  std::uint64_t argument_bytes = 0;  // in the allocations that its arguments point into
  bool by_triton = false;
  std::uint32_t green_sms = 0;  // those of its green context; 0 outside one
  bool from_library = false;    // not sent: kprof tells it from the kernel's name
  KPROF_FIELDS(id, kernel, device, context, stream, thread, grid, block, cluster, registers_per_thread,
               static_shared_bytes, dynamic_shared_bytes, local_bytes_per_thread, max_threads_per_block,
               max_dynamic_shared_bytes, shared_carveout, driver_blocks_per_sm, cooperative, graph_launch,
               scope, stack, by_triton, argument_bytes, green_sms)
};

// Asks what to collect from a launch that is about to run.
struct TurnQuery {
  LaunchId launch = 0;
  bool may_wait = false;  // the process has what a kernel needs to wait for its later calls
  KPROF_FIELDS(launch, may_wait)
};

enum class TurnStyle : std::uint8_t {
  automatic,  // exact, but the launch call returns only once the kernel has ended
  trial,      // collect nothing, and see whether the kernel ends while the application is held
  pushed,     // in a range of its own, which holds nothing up and adds some microseconds
};

struct Turn {
  bool measure = false;
  std::uint32_t config = 0;
  std::uint32_t pass = 0;
  Bytes image;  // the matching launch's Counters::image of the run before; empty for a config's pass 0
  TurnStyle style = TurnStyle::automatic;
  KPROF_FIELDS(measure, config, pass, image, style)
};

struct TrialResult {
  LaunchId launch = 0;
  bool outlasted = false;  // the wait limit
  KPROF_FIELDS(launch, outlasted)
};

enum class Method : std::uint8_t {
  window,             // replayed with other launches
  alone,              // replayed by itself
  application,        // one pass in each run of the program
  cupti_checkpoint,   // alone, from CUPTI's checkpoint, because the agent cannot see some of its state
  application_range,  // as application, with TurnStyle::pushed
};

// What a report gives as the method of a launch that had only a part of the GPU.
inline constexpr const char* kInGreenContext = "green_context";

// One config's counters. Launches are measured once every config of the plan has arrived complete.
struct Counters {
  std::vector<LaunchId> launches;  // the image has a range for each, in this order
  std::uint32_t config = 0;
  Bytes image;
  Method method = Method::window;
  std::uint32_t passes = 0;           // run for this record
  bool complete = true;               // false in application replay until the config's last pass
  std::uint64_t sm_clock_hz = 0;      // seen just after the passes; 0 if unknown
  std::vector<std::uint32_t> ranges;  // which those are, if it also has other kernels'; it ends with the last
  KPROF_FIELDS(launches, config, image, method, passes, complete, sm_clock_hz, ranges)
};

enum class SkipReason : std::uint8_t {
  still_running,           // outlasted the wait limit, so it may wait for later work, the host or a process
  gpu_busy,                // other GPU work outlasted the wait limit, so memory could not be saved or rewound
  shared_with_others,      // reaches memory of another process, context or device; detail: what kind
  collective,              // an NCCL kernel
  host_thread_active,      // reaches mapped or managed memory while a host thread runs; detail: the thread
  pageable_memory,         // is passed plain host memory, which the GPU can write on this system
  snapshot_too_large,      // bytes: what the snapshot needs
  wrote_outside_snapshot,  // bytes: what it wrote beyond the part of memory that was saved
  capture_in_progress,     // a stream was being captured into a graph
  graph_not_replayable,    // detail: what the graph contains
  not_replayable,          // detail: what about the launch
  launch_failed,           // the driver refused it; detail: the error
  gpu_fault,               // a kernel faulted before the window closed; detail: the error
  counters_busy,           // another profiler took the counters
  pass_failed,             // a pass failed or ranges were dropped; detail: the error
  other_profiler,          // the application's own was recording
  xla_autotuner,           // shares a flag with the host on its behalf; detail: what it did
};

struct Skipped {
  std::vector<LaunchId> launches;
  SkipReason reason = SkipReason::not_replayable;
  std::string detail;
  std::uint64_t bytes = 0;
  KPROF_FIELDS(launches, reason, detail, bytes)
};

// The time a launch took in the application's own run.
struct Duration {
  LaunchId launch = 0;
  std::uint64_t nanoseconds = 0;
  KPROF_FIELDS(launch, nanoseconds)
};

enum class NoticeKind : std::uint8_t {
  cupti_missing,      // detail: the loader's message
  driver_too_old,     // for this CUPTI; the versions are in Hello
  cuda_init_failed,   // detail: the error, such as CUDA_ERROR_NO_DEVICE
  cupti_in_use,       // the application or another tool uses CUPTI, so later launches go unseen; detail: how
  memory_changed,     // a replay wrote memory that had not been saved; bytes: how much
  agent_failed,       // the agent stopped profiling; detail: why
  unlisted_launches,  // kernels ran that kprof cannot list; detail: how they were launched
  range_on_other_thread,  // a selected push/pop range is open on another thread; detail: the launching one
  killed,                 // as Settings::kill asks
  host_memory_changed,    // a replay may have changed memory outside the GPU for good; detail: how
  memory_in_doubt,        // memory changed during a replay, probably not by it; detail: which
  pageable_unwatched,     // kernels can use plain host memory, which an audit may not see
  gpu_shared,             // other processes use the GPU; detail: its name
  device_launches,        // a traced program has code that launches from the device
  memory_withheld,        // an allocation failed while the agent could not give its memory back; bytes: that
};

struct Notice {
  NoticeKind kind = NoticeKind::agent_failed;
  std::string detail;
  std::uint64_t bytes = 0;
  KPROF_FIELDS(kind, detail, bytes)
};

struct Phase {
  std::string name;
  std::uint64_t nanoseconds = 0;
  KPROF_FIELDS(name, nanoseconds)
};

struct Times {
  std::uint64_t count = 0;
  std::uint64_t total = 0;  // these three in nanoseconds
  std::uint64_t shortest = 0;
  std::uint64_t longest = 0;
  KPROF_FIELDS(count, total, shortest, longest)

  void add(const Times& more) {
    if (more.count == 0) return;
    *this = {count + more.count, total + more.total,
             count == 0 ? more.shortest : std::min(shortest, more.shortest), std::max(longest, more.longest)};
  }
};

// The launches of one kernel and shape that Settings::per_launch_config left unselected, or one kind of them.
struct Tally {
  static constexpr std::int64_t kAll = -1;
  static constexpr std::int64_t kNone = -2;
  std::uint32_t kernel = 0;
  std::int32_t device = 0;
  Shape shape;
  std::uint64_t launches = 0;
  Times times;                   // in the application's own run
  std::int64_t measured = kAll;  // which of the shape's selected launches, counting from 0, stands for them
  KPROF_FIELDS(kernel, device, shape, launches, times, measured)
};

// Totals so far, sent as the process ends. Exit handlers may still launch, so another can follow.
struct Goodbye {
  std::uint64_t launches_seen = 0;
  std::uint64_t launches_while_on = 0;        // of those, while profiling was on
  std::uint64_t launches_matched = 0;         // of those, with a selected name
  bool profiler_started = false;              // the application called cudaProfilerStart
  std::vector<Phase> phases;                  // where the agent's time went
  std::uint64_t launches_outside_ranges = 0;  // while profiling was on
  std::uint64_t launches_unwanted = 0;        // with a selected name, but refused by device or LaunchQuery
  std::vector<Tally> tallies;
  KPROF_FIELDS(launches_seen, launches_while_on, launches_matched, profiler_started, phases,
               launches_outside_ranges, launches_unwanted, tallies)
};

// Sent once, before the first CodeCounts that names it.
struct Cubin {
  std::uint32_t key = 0;  // tells it from the process's others
  Bytes image;
  KPROF_FIELDS(key, image)
};

enum class Instrument : std::uint8_t {
  sampler,  // PC sampling: where warps are, and why they wait
  patches,  // SASS metrics: exact counts from instrumented code
};

// The counts of one function that are not zero. The three lists are parallel.
struct FunctionCounts {
  std::uint32_t cubin = 0;  // as Cubin::key
  std::string name;
  std::vector<std::uint32_t> offsets;
  std::vector<std::uint8_t> metrics;  // indexes into CodeCounts::metrics
  std::vector<std::uint64_t> values;
  KPROF_FIELDS(cubin, name, offsets, metrics, values)
};

// What one instrument found at the instructions of one launch.
struct CodeCounts {
  LaunchId launch = 0;
  Instrument instrument = Instrument::sampler;
  std::string failure;               // if not empty, why there are no counts
  std::vector<std::string> metrics;  // CUPTI's names
  std::vector<FunctionCounts> functions;
  std::uint32_t passes = 0;
  std::uint64_t sample_cycles = 0;  // from one sample of an SM to its next
  std::uint64_t dropped_samples = 0;
  KPROF_FIELDS(launch, instrument, failure, metrics, functions, passes, sample_cycles, dropped_samples)
};

struct OpenRange {
  std::string domain;
  std::string name;
  bool start_end = false;
  KPROF_FIELDS(domain, name, start_end)
};

struct RangeQuery {
  std::vector<OpenRange> ranges;  // outermost first
  KPROF_FIELDS(ranges)
};

struct Parameter {
  std::uint64_t offset = 0;  // within Capture::arguments
  std::uint64_t size = 0;
  KPROF_FIELDS(offset, size)
};

// An allocation, or a variable of the kernel's module.
struct Buffer {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string variable;  // its name; empty for an allocation
  KPROF_FIELDS(address, size, variable)
};

// A launch that is about to run. The Contents of its buffers follow in order, as before it and then as after.
struct Capture {
  Launch launch;
  Device device;
  std::string kernel;
  Bytes cubin;
  std::vector<Parameter> parameters;
  Bytes arguments;
  std::vector<Buffer> buffers;  // by address
  KPROF_FIELDS(launch, device, kernel, cubin, parameters, arguments, buffers)
};

struct Contents {
  static constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 20;  // only a buffer's last part has fewer
  std::uint64_t address = 0;
  bool after = false;
  Bytes bytes;
  KPROF_FIELDS(address, after, bytes)
};

// An audit counts what each kernel does to memory outside its GPU. Of its Plan's two configs, the second
// takes longer and also shows preemption.
struct AuditQuery {
  std::int32_t device = 0;
  KPROF_FIELDS(device)
};

struct Audit {
  std::int32_t device = 0;
  std::uint32_t config = 0;
  std::uint64_t kernels = 0;
  Bytes image;
  std::vector<std::uint32_t> ranges;  // as in Counters
  KPROF_FIELDS(device, config, kernels, image, ranges)
};

struct Traffic {
  bool uses_host = false;  // managed memory counts only while it stays there
  bool writes_host = false;
  bool uses_peer = false;
  bool writes_peer = false;
  bool was_preempted = false;  // by another process, which itself reads and writes host memory
  KPROF_FIELDS(uses_host, writes_host, uses_peer, writes_peer, was_preempted)
};

struct AuditResult {
  std::vector<Traffic> kernels;
  std::string failure;  // if not empty, why there are none
  KPROF_FIELDS(kernels, failure)
};

struct SamplingQuery {
  std::string chip;
  std::string name;  // these two as in Device
  std::string identity;
  KPROF_FIELDS(chip, name, identity)
};

struct SamplingPlan {
  std::vector<std::string> counters;  // by sampled::Counter; empty for one that is left out
  Bytes config;                       // empty if all are
  KPROF_FIELDS(counters, config)
};

struct Unsampled {
  Device device;  // its access says why
  KPROF_FIELDS(device)
};

struct SpanState {
  bool is_over = false;
  KPROF_FIELDS(is_over)
};

using Record = std::variant<Hello, Settings, Kernel, Selected, Device, Plan, Launch, TurnQuery, Turn,
                            Counters, Skipped, Duration, Notice, Goodbye, Cubin, CodeCounts, RangeQuery,
                            Events, TrialResult, LaunchQuery, Capture, Contents, AuditQuery, Audit,
                            AuditResult, SamplingQuery, SamplingPlan, Unsampled, SpanState, HostEvents>;

}  // namespace kprof::wire
