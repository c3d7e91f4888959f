#pragma once

// An application on a FakeGpu, with a Recorder around each of its calls. It keeps a second copy of its memory
// that no replay touches, and each kernel checks that every replay gives it the real run's inputs.

#include "agent/fake_gpu.h"
#include "agent/fake_instruments.h"
#include "agent/replay/recorder.h"

namespace kprof::agent {

struct FakeKernel {
  std::vector<Range> updates;  // read, then rewritten from what was read
  std::vector<Range> reads;
  std::vector<Address> pointers;  // its arguments
  Address noise = 0;              // gets a different word at every run
  Range scribbles;                // written by replays only
  StreamKey stream = 1;
  bool selected = true;
  bool waits = false;  // keeps running until release_waiting()
  bool prints = false;
  bool uses_hidden_state = false;
  bool isolated = false;
  std::uint32_t id = 1;
};

class FakeProgram {
 public:
  static constexpr SnapshotSizes kSizes{
      .block = 64, .slab = 256, .span = 256, .history = 4096, .idle_blocks = 4, .near = 256};

  explicit FakeProgram(std::size_t window = 8, std::uint64_t host_budget = 0, bool source = false)
      : recorder(gpu, gpu, gpu, space, kOwner,
                 {.replay = {.launches_per_pass = window,
                             .instruments = source ? &instruments : nullptr,
                             .sizes = kSizes},
                  .snapshot_budget = host_budget},
                 [this](const wire::Record& record) { take(record); }),
        source_(source) {}

  Range allocate(std::uint64_t size, Kind kind = Kind::device) {
    const Range range = Range::at(gpu.memory.allocate(size), size);
    space.add({.range = range,
               .kind = kind,
               .owner = kOwner,
               .what = "shared",
               .is_plain = kind == Kind::device || kind == Kind::pinned});
    if (kind == Kind::foreign) gpu.unwritable.push_back(range);
    truth_[range] = gpu.memory.view(range);
    return range;
  }

  // Memory that the agent knows nothing of, like the device heap.
  Range allocate_unseen(std::uint64_t size) {
    const Range range = allocate(size);
    space.remove(range);
    return range;
  }

  void free(Range range) {
    recorder.close();
    space.remove(range);
    gpu.memory.free(range.begin);
    truth_.erase(range);
  }

  void upload(Address to, std::uint64_t word, StreamKey stream = 1) {
    recorder.before_unrecorded(stream, Range::at(to, 8));
    host_write(to, word);
  }
  void fill_pinned(Address to, std::uint64_t word, StreamKey stream = 1) {
    recorder.before_errand(stream, Errand::quick);
    host_write(to, word);
  }
  void host_write(Address to, std::uint64_t word) {
    really([&] { gpu.memory.store(to, word); });
  }

  void copy(Address to, Address from, StreamKey stream = 1) {
    const auto issue = [this, to, from] { gpu.memory.store(to, gpu.memory.load(from)); };
    run({.stream = stream, .operations = {{issue}}, .pointers = {to, from}}, issue);
  }

  wire::LaunchId launch(const FakeKernel& kernel) {
    if (!kernel.selected) {
      recorder.before_unrecorded(kernel.stream);
      really([&] { execute(kernel); });
      return 0;
    }
    launch_graph({kernel});
    return launches - 1;
  }
  // The kernels run in one call, which is as the first describes it. That one must be selected.
  void launch_graph(const std::vector<FakeKernel>& kernels) {
    const FakeKernel& first = kernels.front();
    Work work{.stream = first.stream, .kernel = first.id, .isolated = first.isolated};
    const auto real_inputs = std::make_shared<std::vector<Hash>>();
    for (const FakeKernel& kernel : kernels) {
      const auto again = [this, kernel, real_inputs, node = work.operations.size()] {
        replay(kernel, real_inputs->at(node));
      };
      work.operations.push_back({again, kernel.selected ? std::optional(launches++) : std::nullopt, true});
      work.pointers.insert(work.pointers.end(), kernel.pointers.begin(), kernel.pointers.end());
      work.prints = work.prints || kernel.prints;
      work.uses_hidden_state = work.uses_hidden_state || kernel.uses_hidden_state;
    }
    const auto for_real = [&] {
      for (const FakeKernel& kernel : kernels) real_inputs->push_back(execute(kernel));
    };
    run(std::move(work), for_real, first.waits);
  }
  wire::LaunchId update(Range range) { return launch({.updates = {range}, .pointers = {range.begin}}); }

  void release_waiting() { gpu.running.clear(); }

  void expect_memory_intact() {
    for (const auto& [range, bytes] : truth_)
      EXPECT_TRUE(gpu.memory.view(range) == bytes) << "the program was changed";
  }

  // Ends the program, and checks that every launch has exactly one outcome.
  void finish() {
    recorder.close();
    expect_memory_intact();
    for (wire::LaunchId launch = 0; launch < launches; ++launch) {
      EXPECT_NE(configs_measured[launch] == gpu.configs, skipped.contains(launch)) << "launch " << launch;
      EXPECT_EQ(instruments_heard_[launch], source_ && !skipped.contains(launch) ? 2 : 0);
    }
  }

  static constexpr Owner kOwner{.device = 0};
  FakeGpu gpu;
  FakeInstruments instruments{gpu};
  AddressSpace space;
  Recorder recorder;
  wire::LaunchId launches = 0;
  std::map<wire::LaunchId, std::uint32_t> configs_measured;
  std::map<wire::LaunchId, wire::Skipped> skipped;
  std::vector<std::size_t> window_sizes;
  std::vector<wire::NoticeKind> notices;
  std::uint64_t bytes_changed = 0;
  std::size_t kernels_replayed = 0;

 private:
  Hash execute(const FakeKernel& kernel) {
    Hash inputs = 0;
    for (const auto* ranges : {&kernel.updates, &kernel.reads}) {
      for (const Range& range : *ranges)
        inputs = inputs * 31 + std::hash<std::string_view>{}(gpu.memory.view(range));
    }
    for (const Range& range : kernel.updates) {
      // The top bit keeps results from looking like pointers.
      for (Address at = range.begin; at + 8 <= range.end; at += 8)
        gpu.memory.store(at, (inputs + at) | Hash{1} << 63);
    }
    ++noise_;
    if (kernel.noise != 0) gpu.memory.store(kernel.noise, noise_);
    return inputs;
  }

  void replay(const FakeKernel& kernel, Hash real_inputs) {
    ++kernels_replayed;
    ++gpu.replayed_kernels;
    EXPECT_FALSE(kernel.waits) << "a waiting kernel was replayed";
    EXPECT_TRUE(!kernel.prints || gpu.muted > 0);
    EXPECT_EQ(execute(kernel), real_inputs) << "a pass saw other inputs than the real run";
    if (!kernel.scribbles.empty())
      gpu.memory.store(kernel.scribbles.begin + noise_ % (kernel.scribbles.size() - 7), noise_);
    if (!gpu.measuring) return;
    EXPECT_TRUE(std::exchange(gpu.flushed, false));
    ++gpu.ranges;
  }

  void really(const std::function<void()>& action) {
    expect_memory_intact();
    action();
    for (auto& [range, bytes] : truth_) bytes = gpu.memory.view(range);
  }

  void run(Work work, const std::function<void()>& for_real, bool waits = false) {
    const bool recorded = recorder.before(std::move(work));
    really(for_real);
    ++ticket_;
    if (waits) gpu.running.insert(ticket_);
    if (recorded) recorder.after(ticket_);
  }

  void take(const wire::Record& record) {
    if (const auto* counters = std::get_if<wire::Counters>(&record)) {
      EXPECT_EQ(counters->passes, gpu.passes);
      EXPECT_NE(counters->method, counters->launches.size() > 1 ? wire::Method::alone : wire::Method::window);
      if (counters->config == 0) window_sizes.push_back(counters->launches.size());
      for (const wire::LaunchId launch : counters->launches) ++configs_measured[launch];
    } else if (const auto* counts = std::get_if<wire::CodeCounts>(&record)) {
      EXPECT_EQ(configs_measured[counts->launch], gpu.configs);
      EXPECT_EQ(instruments_heard_[counts->launch]++, static_cast<int>(counts->instrument));
      EXPECT_EQ(counts->failure, counts->passes == 2 ? "" : "injected");
    } else if (const auto* skip = std::get_if<wire::Skipped>(&record)) {
      for (const wire::LaunchId launch : skip->launches) EXPECT_TRUE(skipped.emplace(launch, *skip).second);
    } else {
      notices.push_back(std::get<wire::Notice>(record).kind);
      bytes_changed += std::get<wire::Notice>(record).bytes;
    }
  }

  std::map<Range, std::string> truth_;
  bool source_;
  std::map<wire::LaunchId, int> instruments_heard_;
  Ticket ticket_ = 0;
  std::uint64_t noise_ = 0;
};

}  // namespace kprof::agent
