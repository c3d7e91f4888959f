#include "agent/session/launch_strategy.h"
#include "agent/session/session.h"

namespace kprof::agent {
namespace {

using wire::SkipReason;

void require_idle(Context& context, Patience patience, SkipReason otherwise) {
  if (!context.gpu.wait_idle(patience)) throw Refusal{otherwise};
}

wire::Bytes cubin_of(Session& session, CUcontext context, CUmodule module, const std::string& kernel) {
  const std::vector<wire::Bytes> images = session.cubins.holding(context, module, kernel);
  if (images.size() == 1) return images.front();
  throw Refusal{SkipReason::not_replayable, images.empty()
                                                ? "kprof could not read its module"
                                                : "several modules hold different kernels of its name"};
}

std::vector<wire::Buffer> variables_of(const Driver& driver, CUmodule module, const wire::Bytes& cubin) {
  std::vector<wire::Buffer> variables;
  for (const auto& [name, constant] : read_cubin(cubin).variables) {
    CUdeviceptr address = 0;
    std::size_t size = 0;
    if (driver.cuModuleGetGlobal(&address, &size, module, name.c_str()) == CUDA_SUCCESS) {
      variables.push_back({address, size, name});
    }
  }
  return variables;
}

void add_reachable(Session& session, Context& context, const KernelLaunch& kernel,
                   std::vector<wire::Buffer>& buffers) {
  std::vector<Address> pointers;
  kernel.add_pointers(pointers);
  MemoryView view(session.space, context.owner(), context.helpers);
  view.refresh();
  const Reach reach = view.reach(pointers, [] {});
  if (reach.foreign != nullptr) throw Refusal{SkipReason::shared_with_others, reach.foreign};
  std::set<Range> ranges(reach.host_shared.begin(), reach.host_shared.end());
  for (const Reach::Allocation& allocation : reach.device) {
    ranges.insert(allocation.ranges.begin(), allocation.ranges.end());
  }
  for (const wire::Buffer& variable : buffers) ranges.erase(Range::at(variable.address, variable.size));
  for (const Range& range : ranges) buffers.push_back({range.begin, range.size()});
  std::ranges::sort(buffers, {}, &wire::Buffer::address);
}

void send_contents(Session& session, Context& context, const std::vector<wire::Buffer>& buffers, bool after) {
  wire::Record record = wire::Contents{.after = after};
  auto& contents = std::get<wire::Contents>(record);
  for (const wire::Buffer& buffer : buffers) {
    for (std::uint64_t offset = 0; offset < buffer.size; offset += wire::Contents::kMostBytes) {
      contents.address = buffer.address + offset;
      contents.bytes.resize(std::min(buffer.size - offset, wire::Contents::kMostBytes));
      session.driver.check(session.driver.cuMemcpyDtoHAsync(contents.bytes.data(), contents.address,
                                                            contents.bytes.size(), context.helpers.stream()),
                           "reading the launch's memory");
      context.helpers.synchronize();
      session.report(record);
    }
  }
}

}  // namespace

After capture_launch(Session& session, const Target& target, const KernelLaunch& kernel,
                     wire::Launch record) {
  Context& context = *target.context;
  const Function& function = kernel.function();
  if (!kernel.obstacle().empty()) throw Refusal{SkipReason::not_replayable, kernel.obstacle()};
  if (context.gpu.uses_heap()) {
    throw Refusal{SkipReason::not_replayable,
                  "the program uses the device heap, which has no address to save"};
  }
  require_idle(context, Patience::limit, SkipReason::gpu_busy);
  context.helpers.load();
  CUmodule module = nullptr;
  session.driver.check(session.driver.cuFuncGetModule(&module, function.handle), "finding a kernel's module");

  const wire::LaunchId id = record.id;
  wire::Capture capture{.launch = record,
                        .device = context.device.description,
                        .kernel = function.name,
                        .cubin = cubin_of(session, context.handle, module, function.name),
                        .arguments = kernel.arguments()};
  for (const auto [offset, size] : function.parameters) capture.parameters.push_back({offset, size});
  capture.buffers = variables_of(session.driver, module, capture.cubin);
  add_reachable(session, context, kernel, capture.buffers);
  session.report(capture);
  send_contents(session, context, capture.buffers, false);

  const auto fail = [&session, id](const Refusal& why) { report_skipped(session.report, {id}, why); };
  return session.follow(
      target,
      [&session, &context, fail, buffers = capture.buffers] {
        try {
          require_idle(context, Patience::blocking, SkipReason::still_running);
          send_contents(session, context, buffers, true);
        } catch (...) {
          fail(current_refusal());
        }
      },
      fail);
}

}  // namespace kprof::agent
