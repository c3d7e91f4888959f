// Seeded random programs: every pass sees the real run's inputs, and the end state is the real run's.

#include <random>

#include "agent/fake_program.h"

namespace kprof::agent {
namespace {

struct Conditions {
  bool tight_memory = false;
  bool failures = false;
  bool source = false;
  bool pool =
      false;  // one allocation that is too large to save, and that kernels read far from their pointers
};

class RandomProgram {
 public:
  RandomProgram(unsigned seed, Conditions conditions)
      : random_(seed),
        conditions_(conditions),
        program_(1 + below(12), conditions.tight_memory ? below(2048) : 0, conditions.source) {
    program_.gpu.configs = 1 + below(2);
    program_.gpu.passes = 1 + below(3);
    program_.gpu.pauses = seed % 3 > 0;
    if (!program_.gpu.pauses) program_.gpu.image_ranges = 1 + (seed % 16);
    if (conditions.tight_memory) program_.gpu.spare = below(8192);
    if (conditions.failures) program_.gpu.fails = [this] { return below(40) == 0; };
    scratch_ = program_.allocate(56);
    noise_ = program_.allocate(8);
    holder_ = program_.allocate(8);
    heap_ = program_.allocate_unseen(64);
    mapped_ = program_.allocate(136, Kind::pinned);
    buffers_.push_back(program_.allocate(200));
    if (conditions.pool) {
      program_.gpu.spare = 4096 + below(16384);
      buffers_.front() = program_.allocate(1 << 15);
    }
    if (seed % 2 == 0) program_.allocate(conditions.tight_memory ? 6000 : 1000);
  }

  FakeProgram& run() {
    for (int step = 0; step < 60; ++step) take_step();
    program_.release_waiting();
    program_.finish();
    return program_;
  }

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  Range any_buffer() { return buffers_[below(buffers_.size())]; }
  Address word_in(Range range) { return range.begin + 8 * below(range.size() / 8); }
  StreamKey any_stream() { return below(4) == 0 ? 2 : 1; }
  Range part_of(Range range) {
    const Address begin = word_in(range);
    return Range::at(begin, 8 + 8 * below(24)).clipped_to(range);
  }

  void take_step() {
    switch (below(16)) {
      case 0:
        if (below(4) == 0) program_.allocate(8, Kind::pinned);
        buffers_.push_back(program_.allocate(8 + below(900)));
        break;
      case 1:
        free_one();
        break;
      case 2:
        program_.upload(word_in(any_buffer()), below(1000), any_stream());
        break;
      case 3:
        if (below(2) == 0) return program_.fill_pinned(word_in(mapped_), below(1000), any_stream());
        program_.host_write(word_in(mapped_), below(1000));
        break;
      case 4:
        program_.copy(word_in(any_buffer()), word_in(any_buffer()), any_stream());
        break;
      case 5:
        program_.recorder.before_download();
        noise_is_known_ = true;
        break;
      case 6:
        held_ = part_of(below(3) == 0 ? mapped_ : any_buffer());
        program_.upload(holder_.begin, held_.begin);
        break;
      case 7:
        disturb();
        break;
      case 8:
        launch_graph();
        break;
      default:
        launch();
    }
  }

  void free_one() {
    if (buffers_.size() < 2 || buffers_.back().contains(held_.begin)) return;
    program_.free(buffers_.back());
    buffers_.pop_back();
  }

  void disturb() {
    program_.release_waiting();
    if (below(2) == 0) program_.recorder.try_close(Patience::glance);
    if (below(4) == 0) program_.recorder.release_memory();
    if (conditions_.failures) program_.gpu.threads_parked = below(2) == 0;
  }

  FakeKernel any_kernel() {
    FakeKernel kernel{
        .stream = any_stream(), .selected = below(4) > 0, .prints = below(8) == 0, .isolated = below(8) == 0};
    kernel.id = 1 + below(4);
    for (std::uint64_t count = 1 + below(2); count > 0; --count) {
      kernel.updates.push_back(part_of(below(12) == 0 ? mapped_ : any_buffer()));
      const Address pointer = kernel.updates.back().begin;
      if (!mapped_.contains(pointer) || below(2) == 0) kernel.pointers.push_back(pointer);
    }
    if (conditions_.pool && below(2) == 0) {
      const Range pool = buffers_.front();
      kernel.reads.push_back(pool);
      kernel.pointers.push_back(pool.begin);
      if (below(16) == 0) kernel.updates.push_back(part_of(pool));
    }
    if (!held_.empty() && below(4) == 0) {
      kernel.updates.push_back(held_);
      kernel.pointers.push_back(holder_.begin);
    }
    if (below(4) == 0) {
      kernel.scribbles = scratch_;
      kernel.pointers.push_back(scratch_.begin);
    }
    if (below(16) == 0) {
      kernel.updates.push_back(heap_);
      kernel.uses_hidden_state = true;
    }
    return kernel;
  }

  void launch_graph() {
    std::vector<FakeKernel> kernels(2 + below(14));
    std::ranges::generate(kernels, [this] { return any_kernel(); });
    kernels.front().selected = true;
    program_.launch_graph(kernels);
  }

  void launch() {
    FakeKernel kernel = any_kernel();
    // Once the host has seen a value that no replay repeats, later launches may rely on it.
    if (below(4) == 0) {
      if (noise_is_known_) kernel.updates.push_back(noise_);
      if (!noise_is_known_ || below(2) == 0) kernel.noise = noise_.begin;
      if (kernel.noise != 0) noise_is_known_ = false;
      kernel.pointers.push_back(noise_.begin);
    }
    if (conditions_.failures && kernel.selected && below(16) == 0) {
      kernel.waits = true;
      program_.launch(kernel);
      program_.upload(word_in(any_buffer()), 1, 3);
      if (below(2) == 0) program_.release_waiting();
      return;
    }
    program_.launch(kernel);
  }

  std::mt19937_64 random_;
  Conditions conditions_;
  FakeProgram program_;
  std::vector<Range> buffers_;
  Range scratch_, noise_, holder_, mapped_, held_, heap_;
  bool noise_is_known_ = true;
};

constexpr unsigned kSeeds = 250;

// Returns the share of launches that were measured.
double run_all(Conditions conditions) {
  std::size_t launches = 0;
  std::size_t skipped = 0;
  for (unsigned seed = 0; seed < kSeeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomProgram random(seed, conditions);
    const FakeProgram& program = random.run();
    EXPECT_TRUE(program.notices.empty());
    EXPECT_LT(program.gpu.most_host_bytes, 2048U);
    launches += program.launches;
    skipped += program.skipped.size();
  }
  return 1 - static_cast<double>(skipped) / static_cast<double>(launches);
}

TEST(RandomPrograms, EveryLaunchIsMeasuredWhenNothingGoesWrong) { EXPECT_EQ(run_all({}), 1); }
TEST(RandomPrograms, MostAreMeasuredInLittleMemory) { EXPECT_GT(run_all({.tight_memory = true}), 0.8); }
TEST(RandomPrograms, FailuresNeverChangeTheProgram) { EXPECT_GT(run_all({.failures = true}), 0.3); }
TEST(RandomPrograms, NorDoInstrumentedPasses) {
  EXPECT_EQ(run_all({.source = true}), 1);
  EXPECT_GT(run_all({.failures = true, .source = true}), 0.3);
}
TEST(RandomPrograms, NorDoesAPoolThatIsSavedInPart) {
  EXPECT_GT(run_all({.pool = true}), 0.6);
  EXPECT_GT(run_all({.failures = true, .pool = true}), 0.2);
}
TEST(RandomPrograms, NorDoFailuresInLittleMemory) {
  EXPECT_GT(run_all({.tight_memory = true, .failures = true}), 0.3);
}

}  // namespace
}  // namespace kprof::agent
