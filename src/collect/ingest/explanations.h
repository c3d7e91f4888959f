#pragma once

// The cause and the way out for everything that keeps a launch, or a whole run, from being measured.

#include "collect/ingest/event.h"
#include "common/cuda/probe.h"
#include "common/wire/records.h"
#include "report/store/model.h"

namespace kprof::collect {

// The texts of these three complete the sentence "The launch was not measured because ...".
store::Message explain(const wire::Skipped& skipped, const wire::Settings& settings, bool in_graph);
store::Message explain(const Diverged& diverged);
store::Message explain_lost();

store::Message explain_untracked_ranges();
store::Message explain_blank_counters(const wire::Hello& process);
store::Message explain_unreadable_counters(const std::string& cause, const wire::Settings& settings,
                                           const wire::Hello& process);
store::Message explain(const wire::Notice& notice, const wire::Hello& process);
// For a machine that is not ready.
store::Message explain(const Machine& machine);

const char* code_of(wire::CounterAccess access);
const char* code_of(wire::Method method);

inline constexpr const char* kNotSaved = "not_saved";

// For a file that a run was to leave. `has_start`: it does hold what had been committed.
inline store::Message explain_unsaved(const std::string& path, const std::string& why,
                                      bool has_start = false) {
  return {store::Severity::error, kNotSaved,
          path + (has_start ? " was not saved to its end: " : " was not saved: ") + why,
          "For a whole file, run again with room on its disk, or name a file on another."};
}

}  // namespace kprof::collect
