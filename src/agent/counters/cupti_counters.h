#pragma once

#include "agent/counters/kept_session.h"

namespace kprof::agent {

// kprof's part in an audit.
struct Auditor {
  std::function<wire::Plan(const wire::AuditQuery&)> plan;
  std::function<wire::AuditResult(wire::Audit)> read;
};

// The counters of a device's plan and of its audits, in one context.
class CuptiCounters : public Counters {
 public:
  CuptiCounters(const CounterTools& tools, const wire::Plan& plan, Auditor auditor,
                std::function<Keeping()> keeping);

  // Call before any other function, and again whenever the plan has changed.
  void follow_plan(wire::CounterApi wanted);

  std::uint32_t config_count() const override { return plan_.configs.size(); }
  bool can_pause() const override { return api_->can_pause(); }
  std::size_t most_ranges() override;
  std::unique_ptr<Collection> collect(std::uint32_t config, const Ranges& ranges) override;
  bool can_audit() override;
  std::vector<wire::Traffic> audit(std::uint32_t config, const Ranges& kernels,
                                   const std::function<void(Passes&)>& run) override;
  // For a window of so many launches, unless another process has the counters. The GPU must be idle.
  void open_early(std::size_t launches);
  void close_kept() override { kept_.release(); }
  const KeptSession& kept() const { return kept_; }

  // Collects one pass of one launch, adding to the image that earlier runs of the program left.
  std::unique_ptr<Collection> continue_collecting(wire::Turn turn, const Ranges& ranges);

 private:
  std::unique_ptr<Collection> open(CounterRequest request, const wire::CounterConfig* next = nullptr);

  CounterTools tools_;
  const wire::Plan& plan_;
  Auditor auditor_;
  std::unique_ptr<CounterApi> api_;
  std::optional<std::size_t> most_ranges_;
  std::optional<wire::Plan> audit_plan_;
  KeptSession kept_;
};

}  // namespace kprof::agent
