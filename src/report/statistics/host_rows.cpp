// The tables about the CPU.

#include <algorithm>

#include "report/statistics/call_tree.h"
#include "report/statistics/cpu_use.h"
#include "report/statistics/idle_causes.h"
#include "report/statistics/rows.h"

namespace kprof::statistics {
namespace {

constexpr double kLeastShareInTree = 0.001;

double percent(Nanoseconds part, Nanoseconds whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

void list_tree(const Selection& events, Language language, bool is_top_down, const RowVisitor& visit) {
  const CallTree tree(HostSelection(events), language);
  for (const CallTree::Node& node :
       is_top_down ? tree.top_down(kLeastShareInTree) : tree.bottom_up(kLeastShareInTree)) {
    const double share = percent(node.total, tree.total);
    const std::string name = std::string(node.depth, ' ') + node.function->name;
    visit(is_top_down ? Row{share, node.total, node.own, node.depth, name, node.function->module}
                      : Row{share, node.total, node.depth, name, node.function->module});
  }
}

// By the innermost native function, or the innermost line of Python.
void sum_innermost(const Selection& events, Language language, const RowVisitor& visit) {
  const HostSelection host(events);
  const bool is_python = language == Language::python;
  std::map<Id, std::pair<Nanoseconds, std::int64_t>> stacks;
  Nanoseconds all = 0;
  host.each_sample([&](const store::CpuSample& sample) {
    if (sample.is_python != is_python) return;
    stacks[sample.stack].first += sample.cpu_ns;
    ++stacks[sample.stack].second;
    all += sample.cpu_ns;
  });
  using Names = std::pair<std::string, std::string>;
  std::map<Names, std::pair<Nanoseconds, std::int64_t>> sums;
  for (const auto& [stack, own] : stacks) {
    const store::Frame frame = host.whole.frame(stack);
    auto& [time, samples] =
        sums[{name_of(frame), is_python && !frame.file.empty() ? frame.file + ":" + std::to_string(frame.line)
                                                               : frame.module}];
    time += own.first;
    samples += own.second;
  }
  std::vector<std::pair<Names, std::pair<Nanoseconds, std::int64_t>>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  for (const auto& [names, sum] : ranked)
    visit({percent(sum.first, all), sum.first, sum.second, names.first, names.second});
}

}  // namespace

void sum_cpu_functions(const Selection& events, const RowVisitor& visit) {
  sum_innermost(events, Language::native, visit);
}
void sum_python_lines(const Selection& events, const RowVisitor& visit) {
  sum_innermost(events, Language::python, visit);
}
void list_cpu_top_down(const Selection& events, const RowVisitor& visit) {
  list_tree(events, Language::native, true, visit);
}
void list_cpu_bottom_up(const Selection& events, const RowVisitor& visit) {
  list_tree(events, Language::native, false, visit);
}
void list_python_top_down(const Selection& events, const RowVisitor& visit) {
  list_tree(events, Language::python, true, visit);
}
void list_python_bottom_up(const Selection& events, const RowVisitor& visit) {
  list_tree(events, Language::python, false, visit);
}

void sum_idle_causes(const Selection& events, const RowVisitor& visit) {
  const IdleTime idle = explain_idle_time(events);
  for (const IdleCause& cause : idle.causes) {
    visit({percent(cause.time, idle.total), cause.time, cause.state ? Cell(name_of(*cause.state)) : Cell(),
           cause.waker, cause.place});
  }
}

void sum_thread_states(const Selection& events, const RowVisitor& visit) {
  const HostSelection host(events);
  struct Sums {
    std::array<Nanoseconds, kThreadStateNames.size()> times{};
    std::int64_t runs = 0;
  };
  std::map<Id, Sums> threads;
  host.each_span([&](const store::ThreadSpan& span) {
    threads[span.thread].times[static_cast<std::size_t>(span.state)] += span.end - span.start;
    threads[span.thread].runs += span.state == ThreadState::running;
  });
  std::vector<std::pair<Id, Sums>> ranked(threads.begin(), threads.end());
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto& entry) { return entry.second.times.front(); });
  for (const auto& [id, sums] : ranked) {
    const store::HostThread& thread = host.whole.threads.at(id);
    Row row{std::int64_t{thread.pid}, std::int64_t{thread.tid}, sums.runs};
    row.insert(row.end(), sums.times.begin(), sums.times.end());
    row.emplace_back(thread.name);
    visit(row);
  }
}

void list_thread_states(const Selection& events, const RowVisitor& visit) {
  const HostSelection host(events);
  host.each_span([&](const store::ThreadSpan& span) {
    const store::HostThread& thread = host.whole.threads.at(span.thread);
    visit({span.start, span.end - span.start, std::int64_t{thread.pid}, std::int64_t{thread.tid},
           name_of(span.state), span.state == ThreadState::running ? Cell(std::int64_t{span.core}) : Cell(),
           span.waker != 0 ? Cell(std::int64_t{host.whole.threads.at(span.waker).tid}) : Cell(),
           host.place_of(span)});
  });
}

void list_cpu_use(const Selection& events, const RowVisitor& visit) {
  const HostSelection host(events);
  const CpuUse use = measure_cpu_use(host);
  for (const auto& [run, times] : use.systems) {
    for (const auto& [start, time] : times)
      visit({start, percent_of_core(time), "System", {}, {}, host.whole.runs.at(run).host});
  }
  for (const auto& [id, times] : use.processes) {
    const store::HostThread& first = host.whole.threads.at(id);
    for (const auto& [start, time] : times)
      visit({start, percent_of_core(time), "Process", std::int64_t{first.pid}, {}, first.name});
  }
  for (const auto& [id, times] : use.threads) {
    const store::HostThread& thread = host.whole.threads.at(id);
    for (const auto& [start, time] : times)
      visit({start, percent_of_core(time), "Thread", std::int64_t{thread.pid}, std::int64_t{thread.tid},
             thread.name});
  }
}

void list_lifetimes(const Selection& events, const RowVisitor& visit) {
  const HostSelection host(events);
  for (const auto& [id, thread] : host.whole.threads) {
    if (!host.has_thread(id)) continue;
    visit({thread.start, thread.end ? Cell(*thread.end) : Cell(),
           thread.tid == thread.pid ? "Process" : "Thread", std::int64_t{thread.parent_pid},
           std::int64_t{thread.pid}, std::int64_t{thread.tid}, thread.name});
  }
}

void list_libraries(const Selection& events, const RowVisitor& visit) {
  const store::Host host(events.trace);
  host.each_library([&](const store::LoadedLibrary& library) {
    const std::int32_t pid = host.threads.at(library.thread).pid;
    if (events.has(pid, library.start, library.end) && events.has_name(library.path))
      visit({library.start, library.end, std::int64_t{pid}, events.trace.origins.name(library.path)});
  });
}

}  // namespace kprof::statistics
