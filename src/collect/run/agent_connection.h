#pragma once

#include <sys/types.h>

#include "collect/ingest/event.h"
#include "collect/ingest/job.h"
#include "collect/ingest/planner.h"
#include "common/wire/channel.h"

namespace kprof::collect {

// Answers one agent, whose application waits meanwhile, and delivers everything that is said, ending with
// Closed. `run` counts the runs of application replay.
void serve_agent(wire::Channel& channel, const Job& job, pid_t application, std::uint32_t run,
                 Planner& planner, Route& route);

}  // namespace kprof::collect
