#pragma once

// The code of a fold's launches as text, with their activity added up. Nothing unless the view shows source.

#include <iosfwd>

#include "report/render/formats.h"

namespace kprof::render {

// A few lines, or instructions where there is no line information.
void write_hottest(const View& view, const Fold& fold, std::ostream& out);

void write_listing(const View& view, const Fold& fold, const Style& style, std::ostream& out);

}  // namespace kprof::render
