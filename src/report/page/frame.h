#pragma once

#include <iosfwd>
#include <nlohmann/json.hpp>

#include "model/source/files.h"
#include "report/query/fold.h"
#include "report/query/view.h"
#include "report/render/document.h"

namespace kprof::page {

using Json = nlohmann::json;

// What every page says about its run: the command, the devices, the messages and the ranks.
Json describe_run(const query::View& view);

void write_trace(const query::View& view, std::ostream& out);

// The page around `data`. Each of `details` is parsed only once it is looked at.
void write_frame(const Json& data, const std::vector<Json>& details, std::ostream& out);

// All that the page shows of one kernel and shape: values, occupancy curves and source lines.
Json describe_kernel(const query::View& view, const query::Fold& fold, source::Files& files);

}  // namespace kprof::page
