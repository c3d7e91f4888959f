#include "collect/host/perf_rings.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>
#include <utility>

namespace kprof::host {
namespace {

constexpr std::uint32_t kStackBytes = 32 << 10;
constexpr std::size_t kLargestRing = 2 << 20;
// Any user may lock this much for each core.
constexpr std::size_t kSmallestRing = 512 << 10;
// The process, thread, time and core, which end every record but a sample.
constexpr std::size_t kIdentityBytes = 24;

#ifdef __x86_64__
constexpr std::uint64_t kRegisters = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;
constexpr bool kHasLinkRegister = false;
#else
constexpr std::uint64_t kRegisters = 0xfULL << PERF_REG_ARM64_X29;
constexpr bool kHasLinkRegister = true;
#endif

// The events are off in kprof's own threads, and come on as a child starts its program.
perf_event_attr attributes(std::uint64_t event, std::uint64_t period) {
  perf_event_attr asked{};
  asked.size = sizeof asked;
  asked.type = PERF_TYPE_SOFTWARE;
  asked.config = event;
  asked.sample_period = period;
  asked.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  asked.sample_regs_user = kRegisters;
  asked.disabled = asked.enable_on_exec = asked.inherit = asked.sample_id_all = asked.use_clockid = 1;
  asked.clockid = CLOCK_MONOTONIC;
  return asked;
}

UniqueFd open_event(perf_event_attr asked, int core) {
  return UniqueFd(static_cast<int>(syscall(SYS_perf_event_open, &asked, 0, core, -1, PERF_FLAG_FD_CLOEXEC)));
}

// A record's fields, from left to right.
class Fields {
 public:
  explicit Fields(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  std::span<const std::uint8_t> bytes(std::size_t count) {
    count = std::min(count, rest_.size());
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }
  template <class Value = std::uint64_t>
  Value next() {
    Value value{};
    const auto own = bytes(sizeof value);
    std::memcpy(&value, own.data(), own.size());
    return value;
  }
  std::string text() const { return {rest_.begin(), std::ranges::find(rest_, 0)}; }

  void identity(PerfRecord& record) {
    record.pid = next<std::int32_t>();
    record.tid = next<std::int32_t>();
    record.time = next();
    record.core = static_cast<std::uint32_t>(next());
  }

 private:
  std::span<const std::uint8_t> rest_;
};

// False for a thread that has no user mode left, or that of a 32-bit program.
bool read_sample(Fields fields, PerfRecord& record) {
  fields.identity(record);
  if (fields.next() != PERF_SAMPLE_REGS_ABI_64) return false;
  record.registers.frame = fields.next();
  if (kHasLinkRegister) record.registers.link = fields.next();
  record.registers.stack = fields.next();
  record.registers.instruction = fields.next();
  const auto room = fields.bytes(fields.next());
  record.kind = room.empty() ? PerfRecord::leaving : PerfRecord::sample;
  const auto filled = room.first(std::min<std::size_t>(fields.next(), room.size()));
  record.stack.assign(filled.begin(), filled.end());
  return true;
}

}  // namespace

void PerfRings::Unmap::operator()(void* memory) const { munmap(memory, bytes); }

PerfRings::PerfRings(std::uint64_t period_ns) {
  perf_event_attr main =
      attributes(period_ns != 0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY, period_ns);
  main.sample_stack_user = kStackBytes;
  main.context_switch = main.task = main.comm = main.comm_exec = main.mmap = 1;
  for (int core = 0; core < sysconf(_SC_NPROCESSORS_CONF); ++core) {
    UniqueFd event = open_event(main, core);
    if (!event && errno == EACCES && std::exchange(sees_kernel_, false)) {
      main.exclude_kernel = 1;
      event = open_event(main, core);
    }
    if (!event && errno == ENODEV) continue;  // it is offline
    if (!event) throw Fault(std::strerror(errno));
    rings_.push_back({std::move(event), sees_kernel_
                                            ? open_event(attributes(PERF_COUNT_SW_CONTEXT_SWITCHES, 1), core)
                                            : UniqueFd()});
  }
  if (!map_rings(kLargestRing) && !map_rings(kSmallestRing))
    throw Fault("its buffers are more than this user may lock, which another profiler may be using up");
  for (const Ring& ring : rings_) {
    if (ring.leavings) ioctl(ring.leavings.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.event.get());
  }
}

bool PerfRings::map_rings(std::size_t bytes) {
  bytes += getpagesize();
  for (Ring& ring : rings_) ring.memory.reset();
  return std::ranges::all_of(rings_, [&](Ring& ring) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.event.get(), 0);
    if (memory != MAP_FAILED) ring.memory = {memory, Unmap{bytes}};
    return memory != MAP_FAILED;
  });
}

void PerfRings::drain(const Ring& ring) {
  auto& page = *static_cast<perf_event_mmap_page*>(ring.memory.get());
  const std::span data(static_cast<const std::uint8_t*>(ring.memory.get()) + page.data_offset,
                       page.data_size);
  const std::uint64_t head = std::atomic_ref(page.data_head).load(std::memory_order_acquire);
  for (std::uint64_t tail = page.data_tail; tail < head;) {
    const auto rest = data.subspan(tail % data.size());
    const std::size_t size = Fields(rest).next<perf_event_header>().size;
    if (size <= rest.size()) {
      parse(rest.first(size));
    } else {
      joined_.assign(rest.begin(), rest.end());
      std::ranges::copy(data.first(size - rest.size()), std::back_inserter(joined_));
      parse(joined_);
    }
    tail += size;
  }
  std::atomic_ref(page.data_tail).store(head, std::memory_order_release);
}

void PerfRings::parse(std::span<const std::uint8_t> bytes) {
  Fields fields(bytes);
  const auto header = fields.next<perf_event_header>();
  PerfRecord record;
  if (header.type != PERF_RECORD_SAMPLE) Fields(bytes.last(kIdentityBytes)).identity(record);
  const auto has = [&](unsigned flag) { return (header.misc & flag) != 0; };
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      record.is_in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
      if (!read_sample(fields, record)) return;
      break;
    case PERF_RECORD_SWITCH:
      record.kind = !has(PERF_RECORD_MISC_SWITCH_OUT)          ? PerfRecord::switched_in
                    : has(PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? PerfRecord::preempted
                                                               : PerfRecord::blocked;
      break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      record.kind = header.type == PERF_RECORD_FORK ? PerfRecord::forked : PerfRecord::exited;
      for (std::int32_t* id : {&record.pid, &record.parent_pid, &record.tid, &record.parent_tid})
        *id = fields.next<std::int32_t>();
      break;
    case PERF_RECORD_COMM:
      record.kind = has(PERF_RECORD_MISC_COMM_EXEC) ? PerfRecord::executed : PerfRecord::renamed;
      for (std::int32_t* id : {&record.pid, &record.tid}) *id = fields.next<std::int32_t>();
      record.name = fields.text();
      break;
    case PERF_RECORD_MMAP:
      record.kind = PerfRecord::mapped;
      fields.next();
      for (std::uint64_t* number : {&record.address, &record.length, &record.offset}) *number = fields.next();
      record.name = fields.text();
      break;
    case PERF_RECORD_LOST:
      fields.next();
      losses_ += fields.next();
      return;
    default:
      return;
  }
  // A thread that has been reaped has no id.
  if (record.pid > 0 && record.tid > 0) waiting_.push_back(std::move(record));
}

std::vector<PerfRecord> PerfRings::take_until(std::uint64_t time) {
  for (const Ring& ring : rings_) drain(ring);
  std::ranges::stable_sort(waiting_, {}, &PerfRecord::time);
  const auto later = std::ranges::upper_bound(waiting_, time, {}, &PerfRecord::time);
  std::vector<PerfRecord> taken(std::make_move_iterator(waiting_.begin()), std::make_move_iterator(later));
  waiting_.erase(waiting_.begin(), later);
  return taken;
}

std::uint64_t PerfRings::take_losses() { return std::exchange(losses_, 0); }

}  // namespace kprof::host
