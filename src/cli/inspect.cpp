#include <filesystem>
#include <ostream>

#include "base/units.h"
#include "capture/arguments.h"
#include "capture/describe.h"
#include "cli/capture.h"
#include "cli/destination.h"
#include "render/words.h"

namespace kprof::cli {
namespace {

using capture::ElementType;
using capture::Values;

constexpr std::uint64_t kValuesShown = 16;

std::size_t index_of(const CommandLine& line, const std::string& option, std::size_t count) {
  const auto index = parse_count(line.last(option));
  if (index && *index < count) return *index;
  throw UserError(
      "--" + option + " cannot be '" + line.last(option) + "'",
      count == 0 ? "The launch has none." : "Give a number from 0 to " + std::to_string(count - 1) + ".");
}

std::pair<std::uint64_t, std::uint64_t> slice_of(const CommandLine& line) {
  if (!line.has("slice")) return {0, line.has("npy") ? UINT64_MAX : kValuesShown};
  const std::string text = line.last("slice");
  const std::size_t colon = text.find(':');
  const auto bound = [](const std::string& part, std::uint64_t open) {
    return part.empty() ? open : parse_count(part);
  };
  const auto first = bound(text.substr(0, colon), 0);
  const auto end = colon != std::string::npos ? bound(text.substr(colon + 1), UINT64_MAX) : std::nullopt;
  if (first && end && *first <= *end) return {*first, *end};
  throw UserError("--slice cannot be '" + text + "'",
                  "Give FIRST:END in elements, the end not included: 0:16, 100: or :8");
}

// What --arg or --buffer names; with neither, every argument and every buffer that no argument leads to.
std::vector<Values> choose_values(const CommandLine& line, const capture::File& file, const ElementType* as) {
  const std::vector<capture::Argument> arguments = capture::arguments_of(file);
  const std::vector<const ElementType*> types = capture::buffer_types(file);
  const auto slice = slice_of(line);
  const bool all = !line.has("arg") && !line.has("buffer");
  std::vector<Values> chosen;
  const auto add = [&](const std::string& name, std::size_t buffer, std::uint64_t offset,
                       const ElementType* known) {
    const ElementType* type = as != nullptr ? as : known != nullptr ? known : types[buffer];
    const ElementType* used = type != nullptr ? type : &capture::element_type("f32");
    const std::uint64_t count = (file.capture.buffers[buffer].size - offset) / used->size;
    chosen.push_back({name, buffer, offset, used, type == nullptr, std::min(slice.first, count),
                      std::min(slice.second, count)});
  };
  std::vector<bool> is_argument(types.size());
  const std::size_t wanted = line.has("arg") ? index_of(line, "arg", arguments.size()) : SIZE_MAX;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::vector<capture::Pointer>& pointers = arguments[index].pointers;
    for (std::size_t at = 0; at < pointers.size() && (all || index == wanted); ++at) {
      add("arg" + std::to_string(index) + (pointers.size() > 1 ? "_" + std::to_string(at) : ""),
          pointers[at].buffer, pointers[at].offset, arguments[index].element);
      is_argument[pointers[at].buffer] = true;
    }
  }
  const std::size_t buffer = line.has("buffer") ? index_of(line, "buffer", types.size()) : SIZE_MAX;
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (index == buffer || (all && !is_argument[index]))
      add("buffer" + std::to_string(index), index, 0, nullptr);
  }
  return chosen;
}

void save_arrays(const capture::File& file, const std::vector<Values>& chosen, const std::string& folder,
                 std::ostream& list) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw store::CannotWrite(folder, error.message());
  for (const Values& values : chosen) {
    for (const bool after : {false, true}) {
      const std::string path = folder + "/" + values.name + (after ? "_after.npy" : "_before.npy");
      Destination(path).write([&](std::ostream& out) { capture::write_npy(file, values, after, out); });
      list << render::printable(path) << ": " << values.end - values.first << ' ' << values.type->name
           << (values.is_type_assumed ? " (assumed; see --as)\n" : "\n");
    }
  }
}

}  // namespace

const CommandSpec& inspect_command() {
  constexpr const char* kValues = "Values";
  static const CommandSpec spec = {
      R"(Shows what a captured launch was given, and what it wrote. It needs no GPU.

  kprof inspect softmax.kcap
  kprof inspect softmax.kcap --arg 1 --as f16 --slice 0:32
  kprof inspect softmax.kcap --npy arrays

Usage: kprof inspect FILE.kcap [options]
)",
      {{kValues, "arg", 0, "N", "Print what this argument points to, before and after; from 0"},
       {kValues, "buffer", 0, "N", "The same for a whole buffer"},
       {kValues, "as", 0, "TYPE", "f16, bf16, f32, f64, i8 to i64 or u8 to u64"},
       {kValues, "slice", 0, "FIRST:END", "Which elements (default 0:16, and all for --npy)"},
       {"Output", "npy", 0, "DIR", "Write the values there, for NumPy"},
       {"Output", "json", 0, nullptr, "Write the overview as JSON"}},
      CommandSpec::Operands::anywhere};
  return spec;
}

int run_inspect(const CommandLine& line) {
  const ElementType* as = line.has("as") ? &capture::element_type(line.last("as")) : nullptr;
  const bool of_values = line.has("arg") || line.has("buffer") || line.has("npy") || line.has("slice");
  if (of_values && line.has("json"))
    throw UserError("--json writes only the overview", "For values, use --npy DIR.");
  const capture::File file(capture_path_of("inspect", line));
  const std::vector<Values> chosen = of_values ? choose_values(line, file, as) : std::vector<Values>();
  print([&](std::ostream& out) {
    if (!of_values) {
      (line.has("json") ? capture::write_overview_json : capture::write_overview)(file, as, out);
    } else if (chosen.empty() && line.has("arg")) {
      out << "arg" << line.last("arg") << ": "
          << capture::describe_argument(file, index_of(line, "arg", file.capture.parameters.size())) << '\n';
    } else if (line.has("npy")) {
      save_arrays(file, chosen, line.last("npy"), out);
    } else {
      for (const Values& values : chosen) capture::write_values(file, values, out);
    }
  });
  return 0;
}

}  // namespace kprof::cli
