#include "collect/run/agent_connection.h"

#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "collect/calibrate/calibration.h"
#include "collect/host/symbols.h"
#include "collect/run/auditor.h"
#include "collect/run/other_processes.h"
#include "common/wire/codec.h"
#include "model/evaluate/sampling.h"

namespace kprof::collect {
namespace {

bool has_hung_up(const wire::Channel& channel) {
  char byte = 0;
  return recv(channel.fd(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

std::optional<wire::Record> receive(wire::Channel& channel) {
  try {
    return channel.receive();
  } catch (const wire::Malformed&) {
    // A process that is killed stops in the middle of a record.
    if (has_hung_up(channel)) return std::nullopt;
    throw;
  }
}

void send_if_alive(wire::Channel& channel, const wire::Record& answer) {
  try {
    channel.send(answer);
  } catch (const Fault&) {  // NOLINT(bugprone-empty-catch): what a dead process sent is still to be read
  }
}

// Their answers serve only the running agent.
bool is_left_out_of_report(const wire::Record& record) {
  return std::holds_alternative<wire::TurnQuery>(record) ||
         std::holds_alternative<wire::LaunchQuery>(record) ||
         std::holds_alternative<wire::AuditQuery>(record) || std::holds_alternative<wire::Audit>(record) ||
         std::holds_alternative<wire::SamplingQuery>(record);
}

// Unlike an SM's, these counters do not tell processes apart.
bool counts_memory_traffic(const catalog::Layout& layout) {
  return std::ranges::any_of(layout.metrics, [](const catalog::MetricInfo& metric) {
    return std::ranges::any_of(metric.counters, [](const std::string& counter) {
      return counter.starts_with("lts__") || counter.find("dram_") != std::string::npos;
    });
  });
}

}  // namespace

void serve_agent(wire::Channel& channel, const Job& job, pid_t application, std::uint32_t run,
                 Planner& planner, Route& route) {
  names::KernelId kernel_id = job.kernel_id;
  std::map<std::uint32_t, names::KernelName> kernels;
  Auditor auditor(planner.catalog());
  std::multimap<std::string, OtherProcesses> others;  // by the GPU's name
  std::jthread warm_up;
  const auto answer_to = [&](wire::Record& record) -> std::optional<wire::Record> {
    if (const auto* hello = std::get_if<wire::Hello>(&record)) {
      wire::Settings settings = job.settings;
      settings.run = run;
      settings.enabled = hello->protocol == wire::kProtocolVersion &&
                         (!job.application_only || hello->pid == application) &&
                         job.ranks.selects(hello->rank);
      // A tracer says hello once before CUDA starts, too.
      if (settings.enabled && !hello->cupti_path.empty() && (!settings.trace || settings.sample_counters)) {
        evaluate::prefer_cupti(hello->cupti_path);
        warm_up = std::jthread(evaluate::warm_up);
      }
      return settings;
    }
    if (const auto* kernel = std::get_if<wire::Kernel>(&record)) {
      if (job.settings.launch_filter) kernels[kernel->id] = names::name_kernel(kernel->mangled_name);
      return wire::Selected{job.kernels.wanted().empty() ||
                            job.kernels.selects(names::name_kernel(kernel->mangled_name))};
    }
    if (const auto* query = std::get_if<wire::LaunchQuery>(&record)) {
      return wire::Selected{kernel_id.selects_next(kernels[query->kernel], {query->context, query->stream})};
    }
    if (const auto* device = std::get_if<wire::Device>(&record)) {
      const evaluate::Plan plan = planner.plan(*device);
      auditor.add(*device);
      if (plan.passes() > 0 && counts_memory_traffic(plan.layout()))
        others.emplace(device->name, device->identity);
      return plan.configs();
    }
    if (const auto* query = std::get_if<wire::SamplingQuery>(&record)) {
      others.emplace(query->name, query->identity);
      return evaluate::plan_sampling(planner.catalog(), query->chip);
    }
    if (const auto* query = std::get_if<wire::AuditQuery>(&record)) return auditor.plan(*query);
    if (auto* audit = std::get_if<wire::Audit>(&record)) return auditor.read(std::move(*audit));
    if (const auto* query = std::get_if<wire::TurnQuery>(&record)) return route.turn(*query);
    if (const auto* query = std::get_if<wire::RangeQuery>(&record)) {
      names::Ranges open;
      for (const auto& [domain, name, start_end] : query->ranges) open.push_back({domain, name, start_end});
      return wire::Selected{job.ranges.selects(open)};
    }
    return std::nullopt;
  };
  Symbols symbols;
  Closed closed;
  int driver_version = 0;
  try {
    while (std::optional<wire::Record> record = receive(channel)) {
      if (const auto* hello = std::get_if<wire::Hello>(&*record)) driver_version = hello->driver_version;
      if (auto* device = std::get_if<wire::Device>(&*record))
        calibrate::apply_calibration(job.calibration, driver_version, *device);
      std::optional<wire::Record> answer = answer_to(*record);
      if (answer) send_if_alive(channel, *answer);
      if (is_left_out_of_report(*record)) continue;
      if (auto* events = std::get_if<wire::Events>(&*record)) {
        for (wire::Stack& stack : events->stacks) symbols.fill_in(stack);
      }
      route.deliver(std::move(*record));
      if (answer) route.deliver(std::move(*answer));
    }
  } catch (const std::exception& error) {
    closed.error = error.what();
    shutdown(channel.fd(), SHUT_RDWR);
  }
  for (auto& [gpu, processes] : others) {
    if (processes.were_seen()) route.deliver(wire::Record(wire::Notice{wire::NoticeKind::gpu_shared, gpu}));
  }
  route.deliver(std::move(closed));
}

}  // namespace kprof::collect
