// The tables about OpenCL and OpenGL.

#include "report/statistics/grouping.h"

namespace kprof::statistics {
namespace {

void sum_calls(Api api, const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_api_call(api, [&](const store::HostCall& call) { groups[{call.name}].add(call.duration()); });
  visit_times(largest_first(std::move(groups)), by_name(events), visit);
}

bool is_command(const store::ApiWork& work) { return work.kind < ApiWorkKind::group; }

void sum_commands(Api api, const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_api_work(api, [&](const store::ApiWork& work) {
    if (is_command(work)) groups[{work.name, static_cast<Id>(work.kind)}].add(work.duration());
  });
  const auto describe = [&](const Key& key) {
    return Row{name_of(static_cast<ApiWorkKind>(key[1])), events.trace.origins.name(key[0])};
  };
  visit_times(largest_first(std::move(groups)), describe, visit);
}

void list_commands(Api api, const Selection& events, const RowVisitor& visit) {
  const store::Origins& origins = events.trace.origins;
  events.each_api_work(api, [&](const store::ApiWork& work) {
    if (!is_command(work)) return;
    visit({work.start, work.duration(), std::int64_t{work.correlation},
           work.call ? Cell(work.call->start) : Cell(),
           work.call ? Cell(std::int64_t{work.call->thread}) : Cell(),
           std::int64_t{events.trace.pid(work.process)}, std::int64_t{work.queue},
           work.bytes != 0 ? Cell(work.bytes) : Cell(), name_of(work.kind), origins.name(work.device),
           origins.name(work.name)});
  });
}

}  // namespace

void sum_opencl_calls(const Selection& events, const RowVisitor& visit) {
  sum_calls(Api::opencl, events, visit);
}
void sum_opengl_calls(const Selection& events, const RowVisitor& visit) {
  sum_calls(Api::opengl, events, visit);
}
void sum_opencl_work(const Selection& events, const RowVisitor& visit) {
  sum_commands(Api::opencl, events, visit);
}
void sum_opengl_work(const Selection& events, const RowVisitor& visit) {
  sum_commands(Api::opengl, events, visit);
}
void list_opencl_work(const Selection& events, const RowVisitor& visit) {
  list_commands(Api::opencl, events, visit);
}
void list_opengl_work(const Selection& events, const RowVisitor& visit) {
  list_commands(Api::opengl, events, visit);
}

std::string row_of(const store::ApiWork& work) {
  const char* row = work.api == Api::opencl                ? "OpenCL queue "
                    : work.kind == ApiWorkKind::frame      ? "OpenGL frames, thread "
                    : work.kind == ApiWorkKind::host_group ? "OpenGL groups on the CPU, thread "
                    : work.kind == ApiWorkKind::group      ? "OpenGL groups on the GPU, thread "
                                                           : "OpenGL on the GPU, thread ";
  return row + std::to_string(work.queue);
}

void sum_debug_groups(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  std::map<Id, Nanoseconds> on_gpu;
  events.each_api_work(Api::opengl, [&](const store::ApiWork& work) {
    if (work.kind == ApiWorkKind::host_group) groups[{work.name}].add(work.duration());
    if (work.kind == ApiWorkKind::group) on_gpu[work.name] += work.duration();
  });
  const auto describe = [&](const Key& key) {
    return Row{on_gpu.contains(key[0]) ? Cell(on_gpu[key[0]]) : Cell(), events.trace.origins.name(key[0])};
  };
  visit_times(largest_first(std::move(groups)), describe, visit);
}

void sum_frames(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_api_work(Api::opengl, [&](const store::ApiWork& work) {
    if (work.kind == ApiWorkKind::frame) groups[{work.process, work.queue}].add(work.duration());
  });
  for (const auto& [key, times] : largest_first(std::move(groups))) {
    const Row first{std::int64_t{events.trace.pid(key[0])}, key[1], times.count,
                    times.total > 0 ? Cell(1e9 / times.mean) : Cell()};
    visit(join(first, spread_of(times)));
  }
}

}  // namespace kprof::statistics
