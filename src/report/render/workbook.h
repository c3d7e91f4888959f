#pragma once

// Excel workbooks. Numbers are numbers in base units, and text is never a formula.

#include "common/base/error.h"
#include "report/render/trace_formats.h"

namespace kprof::render {

class WorkbookError : public UserError {
 public:
  using UserError::UserError;
};

// A sheet for each table of a trace; for each section, with a row for each launch; for advice, metrics and
// messages.
void write_workbook(const View& view, const std::string& path);

// Reads an .xlsx file back, and counts its cells that hold a value. Nothing if a part of it is not whole.
std::optional<std::uint64_t> count_saved_values(const std::string& path);

}  // namespace kprof::render
