#pragma once

// Excel workbooks. Numbers are numbers in base units, and text is never a formula.

#include "base/error.h"
#include "render/trace_formats.h"

namespace kprof::render {

class WorkbookError : public UserError {
 public:
  using UserError::UserError;
};

// A sheet for each section with a row for each launch, then advice, metrics and messages.
void write_workbook(const View& view, const std::string& path);

// A sheet for each table, then the messages of `run`.
void write_workbook(const TraceView& view, const View& run, const std::string& path);

}  // namespace kprof::render
