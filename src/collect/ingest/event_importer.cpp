#include "collect/ingest/event_importer.h"

#include <ranges>

#include "collect/ingest/known_ids.h"
#include "common/base/mapped.h"

namespace kprof::collect {
namespace {

using store::Id;
using store::RangeStyle;
using store::WorkKind;

// By the agent's numbers.
constexpr std::array kRangeStyles = {RangeStyle::push_pop, RangeStyle::start_end, RangeStyle::mark};
constexpr std::array kWorkKinds = {WorkKind::kernel,    WorkKind::copy,     WorkKind::memset,
                                   WorkKind::migration, WorkKind::prefetch, WorkKind::gpu_fault,
                                   WorkKind::cpu_fault};

}  // namespace

EventImporter::EventImporter(store::Writer& writer, Id process, const wire::Settings& settings)
    : writer_(writer),
      process_(process),
      is_trace_(settings.trace),
      epoch_(settings.epoch),
      from_(settings.spans.from == 0 ? 0 : epoch_ + settings.spans.from),
      until_(epoch_ + std::min(settings.spans.until, UINT64_MAX - epoch_)) {
  if (is_trace_) writer_.begin_trace_of(process_);
}

std::int64_t EventImporter::time(std::uint64_t clock) {
  latest_ = std::max(latest_, clock);
  return static_cast<std::int64_t>(clock - epoch_);
}

store::TraceEvent EventImporter::event_of(std::uint64_t start, std::uint64_t end, wire::NameId name) {
  if (end < start) throw wire::Malformed("an event ends before it starts");
  return {process_, time(start), time(end), known(names_, name)};
}

store::HostCall EventImporter::call_of(const wire::HostCall& call) {
  return {event_of(call.start, call.end, call.name),
          call.thread,
          known(scopes_, call.scope),
          call.correlation,
          known(stacks_, call.stack),
          known(names_, call.error)};
}

store::Sample EventImporter::sample_of(const wire::Sample& sample) {
  store::Sample row{event_of(sample.start, sample.end, 0), static_cast<std::int32_t>(sample.device)};
  std::ranges::copy(sample.counts, row.counts.begin());
  return row;
}

std::size_t EventImporter::add(const wire::Events& events) {
  const auto batch = writer_.batch();
  define(events);
  if (is_trace_) {
    add_context(events);
    const auto kept = std::views::filter([this](const auto& event) { return is_kept(event.start); });
    for (const wire::HostCall& call : events.cuda_calls | kept) writer_.add_cuda_call(call_of(call));
    for (const wire::HostCall& call : events.os_calls | kept) writer_.add_os_call(call_of(call));
    for (const wire::RangeEdge& edge : events.ranges) add_edge(edge);
    add_other_apis(events);
    std::vector<wire::Origin> nodes(events.work.size());
    for (const auto& [work, origin] : events.node_origins) {
      if (work >= nodes.size()) throw wire::Malformed("a graph's node refers to work that is not there");
      nodes[work] = origin;
    }
    for (std::size_t work = 0; work < nodes.size(); ++work) add_work(events.work[work], nodes[work]);
    for (const wire::Sample& sample : events.samples | kept) writer_.add_sample(sample_of(sample), false);
    for (const wire::Sample& sample : events.capacities) writer_.add_sample(sample_of(sample), true);
    for (const wire::MemoryChange& change : events.memory) {
      writer_.add_memory_change({process_, time(change.time), static_cast<std::int32_t>(change.device),
                                 change.context, known(names_, change.kind), change.address, change.bytes,
                                 change.correlation});
    }
  }
  latest_ = std::max(latest_, events.ended_at);
  return events.count();
}

void EventImporter::define(const wire::Events& events) {
  for (const std::string& text : events.names) names_.push_back(writer_.add_name(text));
  for (const wire::Scope& scope : events.scopes) {
    scopes_.push_back(
        writer_.add_scope({known(scopes_, scope.parent), known(names_, scope.domain),
                           known(names_, scope.name), scope.start_end != 0, scope.torch_operator != 0}));
  }
  for (const wire::Stack& stack : events.stacks) {
    const auto frames = mapped(stack.frames, [](const wire::Frame& frame) {
      return store::Frame{frame.function, frame.file, frame.line, frame.module, frame.offset};
    });
    stacks_.push_back(writer_.add_stack(frames, known(stacks_, stack.outer)));
  }
}

void EventImporter::add_context(const wire::Events& events) {
  for (const wire::Task& task : events.tasks)
    writer_.add_thread(process_, task.pid, task.thread, {task.parent_pid, task.name});
  for (const wire::StreamName& stream : events.streams)
    writer_.name_stream(process_, stream.stream, stream.name);
  for (const wire::TracedDevice& device : events.devices) {
    writer_.add_device({process_, device.ordinal, device.name, "", device.compute_capability,
                        device.memory_bytes, "not_needed", 0, 0, 0, device.multiprocessors});
  }
  writer_.add_losses(process_, {.dropped_work = events.dropped_work,
                                .untimed_work = events.untimed_work,
                                .dropped_os_calls = events.dropped_os_calls,
                                .paging_gap = events.paging_gap,
                                .lost_samples = events.lost_samples});
}

void EventImporter::add_other_apis(const wire::Events& events) {
  const auto kept = std::views::filter([this](const auto& event) { return is_kept(event.start); });
  for (const wire::HostCall& call : events.opencl_calls | kept)
    writer_.add_api_call(Api::opencl, call_of(call));
  for (const wire::HostCall& call : events.opengl_calls | kept)
    writer_.add_api_call(Api::opengl, call_of(call));
  for (const wire::ApiWork& work : events.api_work | kept) {
    if (work.api > Api::opengl || work.kind > ApiWorkKind::frame)
      throw wire::Malformed("work is of an unknown kind");
    writer_.add_api_work({event_of(work.start, work.end, work.name), work.api, work.kind, work.correlation,
                          known(names_, work.device), work.queue, static_cast<std::int64_t>(work.bytes)});
  }
}

void EventImporter::add_edge(const wire::RangeEdge& edge) {
  if (edge.kind > wire::RangeEdge::end) throw wire::Malformed("a range is of an unknown kind");
  if (edge.kind == wire::RangeEdge::mark) {
    add_range(edge, edge.time, true);
  } else if (edge.kind != wire::RangeEdge::end) {
    // close() must be able to write it.
    known(names_, std::max(edge.domain, edge.name));
    known(scopes_, edge.scope);
    latest_ = std::max(latest_, edge.time);
    open_ranges_[edge.range] = edge;
  } else if (const auto first = open_ranges_.extract(edge.range)) {
    add_range(first.mapped(), edge.time, true);
  }
}

void EventImporter::add_range(const wire::RangeEdge& first, std::uint64_t end, bool finished) {
  if (end < from_ || first.time >= until_) return;
  writer_.add_range({event_of(std::max(first.time, from_), std::min(end, until_), first.name), first.thread,
                     known(scopes_, first.scope), known(names_, first.domain), kRangeStyles.at(first.kind),
                     finished});
}

void EventImporter::add_work(const wire::GpuWork& work, wire::Origin node) {
  if (work.kind >= kWorkKinds.size()) throw wire::Malformed("GPU work is of an unknown kind");
  if (!is_kept(work.start)) return;
  const store::TraceEvent event = event_of(work.start, work.end, work.name);
  const bool is_kernel = work.kind == wire::GpuWork::kernel;
  if (is_kernel && !kernels_.contains(work.name))
    kernels_[work.name] = writer_.add_kernel(names::name_kernel(writer_.text_of(event.name)));
  writer_.add_work(++serial_, {event,
                               kWorkKinds[work.kind],
                               work.correlation,
                               is_kernel ? kernels_[work.name] : 0,
                               static_cast<std::int32_t>(work.device),
                               work.context,
                               work.stream,
                               static_cast<std::int64_t>(work.amount),
                               work.grid,
                               work.block,
                               work.registers_per_thread,
                               work.static_shared_bytes,
                               work.dynamic_shared_bytes,
                               work.graph,
                               known(names_, work.source),
                               known(names_, work.destination),
                               {known(scopes_, node.scope), known(stacks_, node.stack)}});
}

void EventImporter::set_origin(Id row, const wire::Launch& launch) {
  if (launch.scope == 0 && launch.stack == 0) return;
  writer_.set_origin(row, {known(scopes_, launch.scope), known(stacks_, launch.stack)});
}

void EventImporter::close(const wire::Goodbye* goodbye) {
  for (const auto& [id, first] : open_ranges_) add_range(first, latest_, false);
  writer_.end_trace_of(process_, goodbye == nullptr, goodbye != nullptr && goodbye->profiler_started);
}

}  // namespace kprof::collect
