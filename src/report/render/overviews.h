#pragma once

// Tables about a whole run. A part with only its header row has nothing to say.

#include "report/render/document.h"
#include "report/render/words.h"

namespace kprof::render {

// The launches that --filter-mode per-launch-config only counted and timed.
Document::Part describe_tallies(const View& view);

// Each kernel's time across the ranks, and the stragglers.
Document::Part describe_ranks(const View& view);

// The command, the host, the processes and the devices: --page session.
Document describe_session(const View& view);

// Nothing unless a line describes some kernel's time by its traffic.
void write_size_fits(const View& view, std::ostream& out);

// Nothing for a part with nothing to say.
void write_part(const Document::Part& part, std::ostream& out);

}  // namespace kprof::render
