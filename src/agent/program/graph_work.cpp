#include "agent/program/graph_work.h"

#include <set>

#include "agent/program/rehearsal.h"

namespace kprof::agent {
namespace {

constexpr std::uint64_t kLargestUpload = std::uint64_t{256} << 20;
constexpr const char* kUnsavedCopy = "a copy to an array or to constant memory";

[[noreturn]] void refuse(const std::string& what) {
  throw Refusal{wire::SkipReason::graph_not_replayable, what};
}

void add_kernel(const KernelLaunch& kernel, Work& work) {
  if (!kernel.obstacle().empty()) refuse("a kernel that cannot be replayed: " + kernel.obstacle());
  work.prints = work.prints || kernel.function().traits.prints;
}

// The first byte that a copy reads or writes; 0 in an array.
Address start_of(CUmemorytype type, const void* host, CUdeviceptr device, std::size_t offset) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return (type == CU_MEMORYTYPE_HOST ? reinterpret_cast<Address>(host) : device) + offset;
}
Address source_of(const CUDA_MEMCPY3D& copy) {
  return start_of(copy.srcMemoryType, copy.srcHost, copy.srcDevice,
                  copy.srcXInBytes + copy.srcPitch * (copy.srcY + copy.srcHeight * copy.srcZ));
}
Address destination_of(const CUDA_MEMCPY3D& copy) {
  return start_of(copy.dstMemoryType, copy.dstHost, copy.dstDevice,
                  copy.dstXInBytes + copy.dstPitch * (copy.dstY + copy.dstHeight * copy.dstZ));
}

bool writes_unsaved_state(const CUDA_MEMCPY3D& copy, const AddressSpace& space) {
  return copy.dstMemoryType == CU_MEMORYTYPE_ARRAY || !space.can_replay_across_copy_to(destination_of(copy));
}

bool overlaps_any(Range range, std::span<const Range> others) {
  return std::ranges::any_of(others, [&](Range other) { return !other.clipped_to(range).empty(); });
}

Step::Action repeat(const CUDA_MEMCPY3D& copy, const Driver& driver) {
  return [copy, &driver](CUstream stream) {
    driver.check(driver.cuMemcpy3DAsync(&copy, stream), "repeating a copy");
  };
}

// Turns nodes into steps. Host memory that only copies seem to touch is left out of the replay: an upload
// repeats the bytes that the real run read, and a download is dropped.
class Translator {
 public:
  Translator(const GraphCopy& graph, const AddressSpace& space, const Driver& driver, Work& work)
      : space_(space), driver_(driver), work_(work) {
    for (const GraphNode& node : graph.nodes()) {
      const auto* kernel = std::get_if<GraphNode::Kernel>(&node.action);
      if (kernel != nullptr && node.enabled) (*kernel)->add_pointers(work_.pointers);
    }
    for (const Address pointer : work_.pointers) {
      if (const Region* region = space_.find(pointer)) given_to_kernels_.insert(region);
    }
  }

  Step::Action operator()(std::monostate /*nothing*/) { return {}; }

  Step::Action operator()(const GraphNode::Kernel& kernel) {
    add_kernel(*kernel, work_);
    return [kernel, &driver = driver_](CUstream stream) { kernel->issue(driver, stream); };
  }

  // What it has done shows in the uploads after it.
  Step::Action operator()(GraphNode::HostCall /*call*/) {
    if (!late_uploads_.empty()) refuse("an upload between two host nodes");
    work_.isolated = work_.calls_host = work_.is_borrowed = true;
    return {};
  }

  Step::Action operator()(const Memset& memset) {
    use(memset.dst);
    return [memset, &driver = driver_](CUstream stream) { issue(driver, memset, stream); };
  }

  Step::Action operator()(const CUDA_MEMCPY3D& copy) {
    if (writes_unsaved_state(copy, space_)) refuse(kUnsavedCopy);
    const Address from = source_of(copy);
    const Address to = destination_of(copy);
    const bool linear = copy.Height <= 1 && copy.Depth <= 1;
    if (is_left_out(to)) {
      work_.isolated = true;
      downloads_.push_back(
          Range::at(to, linear ? copy.WidthInBytes
                               : copy.dstPitch * std::max(copy.dstHeight, copy.Height) * copy.Depth));
      if (overlaps_any(downloads_.back(), late_uploads_)) refuse("a download over what it has uploaded");
      return {};
    }
    use(to);
    if (from != 0 && is_left_out(from)) {
      if (!linear || copy.WidthInBytes > kLargestUpload) refuse("an upload that is pitched or over 256 MiB");
      const Range source = Range::at(from, copy.WidthInBytes);
      return work_.calls_host ? upload_as_left(source, to) : upload(source, to);
    }
    use(from);
    return repeat(copy, driver_);
  }

  bool leaves_out_an_end(const CUDA_MEMCPY3D& copy) const {
    const Address from = source_of(copy);
    return is_left_out(destination_of(copy)) || (from != 0 && is_left_out(from));
  }

  bool leaves_out_pinned_memory(const CUDA_MEMCPY3D& copy) const {
    const Address from = source_of(copy);
    const bool is_tracked =
        (from == 0 || space_.find(from) != nullptr) && space_.find(destination_of(copy)) != nullptr;
    return is_tracked && leaves_out_an_end(copy);
  }

 private:
  void use(Address address) {
    work_.pointers.push_back(address);
    const Region* region = space_.find(address);
    if (region != nullptr && is_host_shared(region->kind)) work_.uses_host_memory = true;
  }

  bool is_left_out(Address address) const {
    const Region* region = space_.find(address);
    return region == nullptr || (region->kind == Kind::pinned && !given_to_kernels_.contains(region));
  }

  Step::Action upload(Range source, Address to) {
    if (overlaps_any(source, downloads_)) refuse("an upload of what it has downloaded");
    const auto payload = std::make_shared<wire::Bytes>();
    work_.isolated = true;
    work_.keep_inputs = [earlier = std::move(work_.keep_inputs), payload, source] {
      if (earlier) earlier();
      payload->assign(reinterpret_cast<const std::uint8_t*>(source.begin),
                      reinterpret_cast<const std::uint8_t*>(source.end));
    };
    return [payload, to, &driver = driver_](CUstream stream) {
      driver.check(driver.cuMemcpyHtoDAsync(to, payload->data(), payload->size(), stream),
                   "repeating an upload");
    };
  }

  // The work is replayed before its call returns, when the source is still as the real run left it.
  Step::Action upload_as_left(Range source, Address to) {
    late_uploads_.push_back(source);
    return [source, to, &driver = driver_](CUstream stream) {
      driver.check(
          driver.cuMemcpyHtoDAsync(to, reinterpret_cast<const void*>(source.begin), source.size(), stream),
          "repeating an upload");
    };
  }

  const AddressSpace& space_;
  const Driver& driver_;
  Work& work_;
  std::set<const Region*> given_to_kernels_;
  std::vector<Range> downloads_;
  std::vector<Range> late_uploads_;  // after a host node
};

}  // namespace

bool changes_unsaved_state(const GraphCopy& graph, const AddressSpace& space) {
  return !graph.obstacle().empty() || std::ranges::any_of(graph.nodes(), [&](const GraphNode& node) {
    const auto* copy = std::get_if<CUDA_MEMCPY3D>(&node.action);
    return copy != nullptr && writes_unsaved_state(*copy, space);
  });
}

Work graph_work(const GraphCopy& graph, std::span<const std::optional<wire::LaunchId>> launches,
                const AddressSpace& space, const GraphReplay& replay) {
  if (!graph.obstacle().empty()) refuse(graph.obstacle());
  Work work;
  Translator translator(graph, space, replay.driver, work);
  std::vector<Step> steps;
  for (const GraphNode& node : graph.nodes()) {
    const Step::Action action = node.enabled ? std::visit(translator, node.action) : Step::Action();
    const auto bound = [&](const Step::Action& any) {
      return [any, stream = replay.stream] {
        if (any) any(stream());
      };
    };
    Operation operation{bound(action), launches[steps.size()],
                        action && std::holds_alternative<GraphNode::Kernel>(node.action)};
    const auto* copy = node.enabled ? std::get_if<CUDA_MEMCPY3D>(&node.action) : nullptr;
    if (copy != nullptr && translator.leaves_out_pinned_memory(*copy))
      operation.copy_with_host = bound(repeat(*copy, replay.driver));
    operation.moves_memory =
        copy != nullptr ? !translator.leaves_out_an_end(*copy) : std::holds_alternative<Memset>(node.action);
    work.operations.push_back(std::move(operation));
    steps.push_back({action, node.after});
  }
  for (Operation& operation : work.operations) {
    if (work.calls_host) operation.copy_with_host = nullptr;
  }
  if (!graph.is_chain()) {
    work.isolated = true;
    work.rehearse = [steps = std::move(steps), replay] {
      return rehearse(replay.driver, steps, replay.stream(), replay.wait_limit);
    };
  }
  return work;
}

Work whole_graph_work(const GraphCopy& graph, CUgraphExec executable, wire::LaunchId launch,
                      const AddressSpace& space, const GraphReplay& replay) {
  if (const std::string obstacle = graph.obstacle_as_whole(); !obstacle.empty()) refuse(obstacle);
  Work work{.is_borrowed = true, .isolated = true};
  const auto use = [&](Address address) {
    const Region* region = space.find(address);
    const auto holds_it = [&](const Region& own) { return own.range.contains(address); };
    if (region == nullptr && std::ranges::none_of(graph.allocations(), holds_it))
      refuse("a copy to or from plain host memory");
    work.pointers.push_back(address);
    work.uses_host_memory = work.uses_host_memory || (region != nullptr && is_host_shared(region->kind));
  };
  for (const GraphNode* node : graph.nodes_that_may_run()) {
    if (const auto* kernel = std::get_if<GraphNode::Kernel>(&node->action)) {
      add_kernel(**kernel, work);
      (*kernel)->add_pointers(work.pointers);
    } else if (const auto* memset = std::get_if<Memset>(&node->action)) {
      use(memset->dst);
    } else if (const auto* copy = std::get_if<CUDA_MEMCPY3D>(&node->action)) {
      if (writes_unsaved_state(*copy, space)) refuse(kUnsavedCopy);
      use(destination_of(*copy));
      if (source_of(*copy) != 0) use(source_of(*copy));
    }
  }
  const auto launch_again = [executable, replay] {
    replay.driver.check(replay.driver.cuGraphLaunch(executable, replay.stream()), "repeating a graph");
    replay.driver.check(replay.driver.cuStreamSynchronize(replay.stream()), "repeating a graph");
  };
  work.operations.push_back({.issue = launch_again, .launch = launch, .is_whole = true});
  return work;
}

}  // namespace kprof::agent
