#include "model/source/gatherer.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "common/base/text.h"
#include "common/wire/sass_metrics.h"
#include "model/analysis/source_values.h"
#include "model/source/counts.h"
#include "model/source/cubin.h"
#include "model/source/files.h"
#include "model/source/listing.h"
#include "model/source/sweeps.h"

namespace kprof::source {
namespace {

using store::Severity;

const store::Message kNoLines = {
    Severity::note, "no_line_info",
    "some kernels have no line information, so they are shown by instruction only",
    "Compile yours with -lineinfo, which does not change their speed: nvcc and NVRTC take that flag, clang "
    "takes\n"
    "-gline-tables-only, and Triton adds lines unless TRITON_DISABLE_LINE_INFO is set."};

const char* product_of(wire::Instrument instrument) {
  return instrument == wire::Instrument::sampler ? "stall samples" : "counts of instructions";
}

std::string way_out_of(const std::string& problem) {
  const std::string rest = "Their other metrics are not affected. ";
  if (problem == wire::kAmbiguousCode) return rest + "Give each build a name, or a process, of its own.";
  if (problem != wire::kUnattributedSamples)
    return rest + "To try one kernel by itself, add -k NAME --window 1.";
  return rest +
         "This befalls a kernel whose module has variables.\n"
         "With CUPTI 13.1 or later, set KPROF_CUPTI to an earlier version's libcupti.so. In Python, restart "
         "and\n"
         "let its first run be in a block with the section source, or use the kprof command.";
}

// The first candidate that has the size which the compiler saw.
store::SourceFile locate(const LineTable::File& file, const Options& options) {
  const std::filesystem::path compiled = file.path;
  std::vector<std::filesystem::path> candidates = {compiled};
  // In each folder: a/b/kernel.cu, then b/kernel.cu, then kernel.cu.
  for (std::filesystem::path tail = compiled.relative_path(); !tail.empty();) {
    for (const std::string& folder : options.folders)
      candidates.push_back((folder / tail).lexically_normal());
    const std::size_t slash = tail.native().find('/');
    tail = slash == std::string::npos
               ? ""
               : std::filesystem::path(tail.native().substr(slash + 1)).relative_path();
  }
  for (const std::filesystem::path& path : candidates) {
    std::optional<std::string> content = read_file(path);
    if (!content || (file.size != 0 && content->size() != file.size)) continue;
    std::error_code ignored;
    const std::string found = std::filesystem::absolute(path, ignored);
    const bool report_can_name_it = valid_utf8(found) == found;
    return {found, digest_of(*content), options.import_files || !report_can_name_it ? *content : ""};
  }
  return {file.path};
}

}  // namespace

Totals absent_totals(const std::string& reason) {
  Totals totals;
  for (const char* name : analysis::kSourceValues) totals[name] = analysis::Absent{reason};
  return totals;
}

Gatherer::Gatherer(store::Writer& writer, Options options, Say say)
    : writer_(writer), options_(std::move(options)), say_(std::move(say)) {}

void Gatherer::add(wire::Cubin cubin) { modules_.try_emplace(cubin.key, Module{std::move(cubin.image)}); }

void Gatherer::look_ahead(const wire::CodeCounts& counts, int architecture) {
  for (const wire::FunctionCounts& named : counts.functions) {
    const Key key{named.cubin, named.name};
    if (functions_.contains(key)) continue;
    try {
      functions_.emplace(key, read_function(key, architecture));
    } catch (const store::DatabaseError&) {
      throw;
    } catch (const Fault& fault) {
      functions_[key].problem = "kprof cannot read the function " + named.name + ": " + fault.what();
    }
  }
}

Gatherer::Function Gatherer::read_function(const Key& key, int architecture) {
  const auto module = modules_.find(key.first);
  if (module == modules_.end()) throw Fault("the agent did not see its cubin being loaded");
  const Elf cubin(module->second.image);
  std::optional<LineTable>& lines = module->second.lines;
  if (!lines) {
    try {
      lines = read_line_table(cubin);
    } catch (const Fault& fault) {
      lines.emplace();
      say_({Severity::warning, "bad_line_info",
            "a cubin is shown without its lines: " + std::string(fault.what()),
            "Compile it with nvcc -lineinfo."});
    }
  }
  FunctionCode code = read_code(cubin, *lines, key.second, architecture);
  Function function;
  std::map<std::size_t, store::Id> files;
  for (std::size_t index = 0; index < code.operations.size(); ++index) {
    const auto [file, line] = code.places[index];
    if (line != 0 && !files.contains(file)) files[file] = file_row(lines->files[file]);
    function.instructions.push_back({.offset = static_cast<std::uint32_t>(index * kInstructionBytes),
                                     .kind = name_of(code.operations[index].kind),
                                     .file = line != 0 ? files[file] : 0,
                                     .line = line});
  }
  if (files.empty()) say_(kNoLines);
  function.operations = std::move(code.operations);
  function.disassembly = std::async(std::launch::async, disassemble, std::move(code.bytes), architecture);
  return function;
}

store::Id Gatherer::file_row(const LineTable::File& file) {
  store::Id& row = files_[{file.path, file.size}];
  if (row != 0) return row;
  const store::SourceFile found = locate(file, options_);
  if (found.digest.empty() && options_.import_files) {
    say_({Severity::warning, "source_not_found",
          "cannot import " + file.path +
              ": it is missing, has changed since it was compiled, or is over 16 MiB",
          "If it has moved, profile again with its folder in --source-folders."});
  }
  return row = writer_.add_source_file(found);
}

store::Id Gatherer::row_of(const std::string& name, Function& function) {
  if (function.row != 0) return function.row;
  Disassembly disassembly = function.disassembly.get();
  if (!disassembly.problem.empty()) {
    say_({Severity::note, "no_disassembler",
          "instructions are listed without their text: " + disassembly.problem,
          std::string("nvdisasm is part of the CUDA toolkit, and of the wheel nvidia-cuda-nvdisasm.\nInstall "
                      "that beside kprof's wheel, or put the program on PATH, or its path in ") +
              kDisassemblerVariable + "."});
  }
  for (std::size_t index = 0; index < function.instructions.size(); ++index) {
    function.instructions[index].text = std::move(disassembly.texts[index]);
  }
  return function.row = writer_.add_function(name, std::exchange(function.instructions, {}));
}

std::string Gatherer::problem_with(const wire::CodeCounts& counts) const {
  if (!counts.failure.empty()) return counts.failure;
  for (const wire::FunctionCounts& named : counts.functions) {
    const Function& function = functions_.at({named.cubin, named.name});
    if (!function.problem.empty()) return function.problem;
    if (!fits(counts, named, function.operations.size())) return "they do not fit the function " + named.name;
  }
  return "";
}

Totals Gatherer::store(store::Id launch, std::vector<wire::CodeCounts> all) {
  for (const wire::Instrument instrument : {wire::Instrument::sampler, wire::Instrument::patches}) {
    if (std::ranges::count(all, instrument, &wire::CodeCounts::instrument) > 0) continue;
    all.push_back({.instrument = instrument, .failure = "their process ended first"});
  }
  std::map<Key, Activities> functions;
  std::map<wire::Instrument, std::string> problems;
  for (const wire::CodeCounts& counts : all) {
    const std::string problem = problem_with(counts);
    if (!problem.empty()) {
      const std::string text = std::string("no ") + product_of(counts.instrument) + ": " + problem;
      problems[counts.instrument] = text;
      say_({Severity::warning, "source_failed", "some launches have " + text, way_out_of(problem)});
      continue;
    }
    for (const wire::FunctionCounts& named : counts.functions) {
      add_counts(counts, named, functions[{named.cubin, named.name}]);
    }
  }

  store::Activity sum;
  std::size_t sweeps = 0;
  for (auto& [key, activities] : functions) {
    Function& function = functions_.at(key);
    trace_stalls(function.operations, activities);
    sweeps = std::max(sweeps, count_sweeps(function.operations, activities));
    const store::Id row = row_of(key.second, function);
    for (const auto& [index, activity] : activities) {
      writer_.add_activity(launch, row, index * kInstructionBytes, activity);
      source::add(sum, activity);
    }
  }

  Totals totals;
  for (const wire::CodeCounts& counts : all) {
    const auto put = [&](const char* name, std::uint64_t count) {
      const auto problem = problems.find(counts.instrument);
      totals[name] = static_cast<double>(count);
      if (problem != problems.end()) totals[name] = analysis::Absent{problem->second};
    };
    if (counts.instrument == wire::Instrument::sampler) {
      put(analysis::kSourceSamples, samples_of(sum).waiting);
      put(analysis::kSourceDroppedSamples, counts.dropped_samples);
      put(analysis::kSourceSampleCycles, counts.sample_cycles);
    } else {
      put(analysis::kSourceInstructions, sum.executions.warps);
      put(analysis::kSourceDivergentBranches, sum.executions.divergent_branches);
      put(analysis::kSourceExcessSectors, sum.executions.excess_sectors);
      put(analysis::kSourceBankConflicts, sum.executions.bank_conflicts);
      put(analysis::kSourceSweeps, sweeps);
    }
  }
  return totals;
}

}  // namespace kprof::source
