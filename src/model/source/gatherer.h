#pragma once

#include <functional>
#include <future>
#include <map>
#include <optional>

#include "common/wire/records.h"
#include "model/analysis/value.h"
#include "model/source/disassembler.h"
#include "model/source/line_table.h"
#include "model/source/machine_code.h"
#include "model/source/options.h"
#include "report/store/source.h"
#include "report/store/writer.h"

namespace kprof::source {

// By the names in analysis/source_values.h.
using Totals = std::map<std::string, analysis::Value>;

Totals absent_totals(const std::string& reason);

// Turns one process's cubins and counts into rows of the report.
class Gatherer {
 public:
  using Say = std::function<void(const store::Message&)>;

  Gatherer(store::Writer& writer, Options options, Say say);

  void add(wire::Cubin cubin);
  // Starts disassembling the functions that these name. `architecture` is 90 for sm_90.
  void look_ahead(const wire::CodeCounts& counts, int architecture);
  // Stores the counts of one launch, each of which look_ahead() has seen: one for each instrument, unless the
  // process ended first.
  Totals store(store::Id launch, std::vector<wire::CodeCounts> all);

 private:
  struct Module {
    wire::Bytes image;
    std::optional<LineTable> lines;  // read on first use
  };
  struct Function {
    std::string problem;  // why its code is unknown
    std::vector<Operation> operations;
    std::vector<store::Instruction> instructions;  // until it is stored
    std::future<Disassembly> disassembly;
    store::Id row = 0;
  };
  using Key = std::pair<std::uint32_t, std::string>;

  Function read_function(const Key& key, int architecture);
  store::Id row_of(const std::string& name, Function& function);
  store::Id file_row(const LineTable::File& file);
  std::string problem_with(const wire::CodeCounts& counts) const;

  store::Writer& writer_;
  Options options_;
  Say say_;
  std::map<std::uint32_t, Module> modules_;
  std::map<Key, Function> functions_;
  std::map<std::pair<std::string, std::uint64_t>, store::Id> files_;
};

}  // namespace kprof::source
