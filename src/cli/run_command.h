#pragma once

#include "api/reports.h"
#include "api/run.h"
#include "cli/command.h"
#include "cli/output.h"

namespace kprof::cli {

inline constexpr const char* kNameBases = "function|demangled|mangled";
inline const std::vector kNameBaseValues = {names::NameBase::function, names::NameBase::demangled,
                                            names::NameBase::mangled};

// What the commands that run a program or show its report share.
class RunCommand : public Command {
 protected:
  using Command::Command;

  // All, or those that were borrowed.
  void add_run_options();
  // Call before borrowing.
  void add_host_options(api::HostParts& parts);
  // Call first in run(). Does not return in a rank that is left out.
  void settle();
  // Throws UserError if an option is for the other kind of report.
  void require_options_for(bool is_trace) const;
  bool has_subject() const { return !operands_.empty() || request_.job.block_socket; }
  // The request, with its early messages going to `output`.
  api::RunRequest request_for(Output& output) const;
  // `subcommand` is "top", "trace" or empty.
  api::RunResult run_remotely(const std::string& subcommand) const;
  // Prints the report, if there is one. Returns the exit status, or dies of the application's signal.
  int conclude(api::RunResult result, Output& output, const render::Document& appendix = {}) const;

  api::RunRequest request_;
  api::ViewRequest view_;
  OutputOptions output_;
  std::string import_;
  std::string recording_;

 private:
  void add_selection();
  void add_replay();
  void add_output();
  void add_files();
  void add_trace_selection();
  template <class Number>
  void count(const std::string& name, const char* letter, Number& target, std::uint64_t least,
             std::uint64_t most, const char* help);

  remote::Request remote_{.program = "kprof"};
  names::NameBase name_base_ = names::NameBase::function;
  Texts included_ranges_;
  Texts excluded_ranges_;
  bool measures_ranges_ = false;
};

}  // namespace kprof::cli
