#include "report/statistics/memory.h"

#include <algorithm>
#include <tuple>

#include "common/base/mapped.h"
#include "report/statistics/rows.h"

namespace kprof::statistics {
namespace {

Pool pool_of(const store::MemoryChange& change) {
  return {change.process, change.device, change.context, change.kind};
}

void add_pool(const store::Trace& trace, const Pool& pool, Row& row) {
  row.insert(row.end(), {trace.pid(pool.process), pool.device, pool.context, trace.origins.name(pool.kind)});
}

}  // namespace

std::vector<store::MemoryChange> each_memory_level(const Selection& events,
                                                   const std::function<void(const MemoryLevel&)>& visit) {
  std::map<std::pair<Id, std::uint64_t>, store::MemoryChange> live;
  std::map<Pool, std::int64_t> in_use;
  const auto apply = [&](const store::MemoryChange& allocation, Nanoseconds time, std::int64_t bytes) {
    const Pool pool = pool_of(allocation);
    visit({pool, time, bytes, in_use[pool] += bytes});
  };
  events.trace.each_memory_change([&](const store::MemoryChange& change) {
    if (!events.has_process(change.process)) return;
    // A release may come from another context. An address that is given out again has been released unseen.
    if (const auto old = live.extract({change.process, change.address})) {
      apply(old.mapped(), change.time, -old.mapped().bytes);
    }
    if (change.bytes <= 0) return;
    live[{change.process, change.address}] = change;
    apply(change, change.time, change.bytes);
  });
  return mapped(live, kValues);
}

void sum_memory(const Selection& events, const RowVisitor& visit) {
  struct Use {
    MemoryLevel peak;
    std::int64_t allocations = 0;
    std::int64_t releases = 0;
    std::int64_t at_end = 0;
  };
  std::map<Pool, Use> uses;
  each_memory_level(events, [&](const MemoryLevel& level) {
    Use& use = uses[level.pool];
    if (level.in_use > use.peak.in_use) use.peak = level;
    ++(level.change > 0 ? use.allocations : use.releases);
    use.at_end = level.in_use;
  });
  for (const auto& [pool, use] : uses) {
    Row row;
    add_pool(events.trace, pool, row);
    row.insert(row.end(), {megabytes(use.peak.in_use), use.peak.time, use.allocations, use.releases,
                           megabytes(use.at_end)});
    visit(row);
  }
}

void list_leaks(const Selection& events, const RowVisitor& visit) {
  using Origin = std::tuple<Pool, Id, Id>;  // with the call's name and stack
  struct Leak {
    std::int64_t bytes = 0;
    std::int64_t count = 0;
    Nanoseconds first = INT64_MAX;
  };
  const store::Trace& trace = events.trace;
  std::map<Origin, Leak> leaks;
  for (const store::MemoryChange& left : each_memory_level(events, [](const MemoryLevel& /*level*/) {})) {
    // A module's variables are not the program's to free, and a process that was cut short had no chance.
    if (trace.origins.name(left.kind).ends_with("Static") || trace.is_cut_short(left.process)) continue;
    const auto call = trace.cuda_call(left.process, left.correlation).value_or(store::HostCall{});
    Leak& leak = leaks[{pool_of(left), call.name, call.stack}];
    leak = {leak.bytes + left.bytes, leak.count + 1, std::min(leak.first, left.time)};
  }
  std::multimap<std::int64_t, const Origin*, std::greater<>> largest_first;
  for (const auto& [origin, leak] : leaks) largest_first.emplace(leak.bytes, &origin);
  for (const auto& [bytes, origin] : largest_first) {
    const auto& [pool, name, stack] = *origin;
    Row row = {megabytes(bytes), leaks.at(*origin).count, leaks.at(*origin).first};
    add_pool(trace, pool, row);
    row.insert(row.end(),
               {name != 0 ? Cell(trace.origins.name(name)) : Cell(), trace.origins.stack_lines(stack)});
    visit(row);
  }
}

}  // namespace kprof::statistics
