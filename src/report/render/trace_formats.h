#pragma once

// A trace's part of the output formats. Each writes as it reads.

#include "report/render/words.h"
#include "report/statistics/call_tree.h"

namespace kprof::render {

using query::TraceView;

// Printable. `kernel_name` is the form in which a kernel is named.
std::string text_of(const statistics::Cell& cell, const statistics::Column& column,
                    std::string names::KernelName::* kernel_name);

void write_trace_text(const TraceView& view, std::ostream& out);

// One table is just its header and rows; of several, each follows a line that starts with "==".
std::vector<store::Message> write_trace_csv(const TraceView& view, std::ostream& out);

// An object with a member for each table.
void write_trace_json(const TraceView& view, std::ostream& out);

enum class TableFormat { columns, csv, tsv, json, html_table, html_page };

struct TimeUnit {
  std::string name = "ns";
  int power = 0;  // of ten, in nanoseconds
};

// One table alone. Returns whether it had any row.
bool write_table(const statistics::Table& original, const statistics::Selection& events, TableFormat format,
                 const TimeUnit& unit, std::ostream& out);

// A line for each stack, as flame-graph tools read them: "thread;outer;inner microseconds".
void write_folded(const statistics::Selection& events, statistics::Language language, std::ostream& out);

// The Trace Event Format, which Perfetto opens.
void write_perfetto(const statistics::Selection& events, std::ostream& out);

}  // namespace kprof::render
