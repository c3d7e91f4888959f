#pragma once

// One HTML file that needs no other and no network. It holds its data as JSON, which assets/ turns into
// elements whose content is only ever set as text.

#include <iosfwd>

#include "report/query/view.h"

namespace kprof::page {

void write_page(const query::View& view, std::ostream& out);

}  // namespace kprof::page
