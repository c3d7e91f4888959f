#pragma once

#include "report/query/advice.h"
#include "report/render/words.h"

namespace kprof::render {

using query::AdviceView;
using query::RankedFinding;

// Printable lines, broken between words.
std::vector<std::string> wrapped(const std::string& text, std::size_t width);

// 0 if `whole` is.
double percent_of(double part, double whole);

// "up to 12 us, 40% of 3 launches"; empty for a remark.
std::string describe_gain(const RankedFinding& finding);

// The evidence, the change, the line and the link as one paragraph.
std::string describe(const store::Finding& finding);

// Says how many launches the ranked findings leave out, if any.
std::optional<store::Message> autotuning_note(const AdviceView& advice);

// For a terminal: the most valuable findings in full, then a line each. Nothing if no rule was selected.
void write_advice(const View& view, std::ostream& out);

}  // namespace kprof::render
