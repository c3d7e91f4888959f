#pragma once

// Listings for programs to read. docs/source.md gives the fields.

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "model/source/files.h"
#include "model/source/listing.h"
#include "report/render/formats.h"

namespace kprof::render {

// An offset within a function, as nvdisasm numbers it: "0x0170".
std::string format_address(std::uint32_t offset);

// One table for the whole view.
void write_source_csv(const View& view, const Style& style, std::ostream& out);

// The launch's lines, and on the source page its instructions too. Null if it has no listing.
nlohmann::ordered_json source_json(const View& view, const store::Launch& launch, source::Files& files);

}  // namespace kprof::render
