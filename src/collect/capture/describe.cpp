#include "collect/capture/describe.h"

#include <fmt/format.h>

#include <ostream>

#include "collect/capture/arguments.h"
#include "collect/capture/changes.h"
#include "common/base/units.h"
#include "report/render/document.h"
#include "report/render/json_values.h"
#include "report/render/words.h"

namespace kprof::capture {
namespace {

constexpr std::size_t kLongestType = 56;
constexpr std::size_t kBytesShown = 16;

struct Typed {
  const ElementType& type;
  bool is_assumed;
};

Typed choose_type(const wire::Buffer& buffer, const ElementType* as, const ElementType* known) {
  const ElementType* type = as != nullptr ? as : known;
  return {type != nullptr ? *type : element_type(buffer.size % sizeof(float) == 0 ? "f32" : "u8"),
          type == nullptr};
}

// Headers such as Thrust's give every module dozens of empty objects, of one byte each.
bool is_tag(const wire::Buffer& buffer) {
  const auto has = std::bind_front(contains, buffer.variable);
  return buffer.size == 1 && has("_INTERNAL_") && (has("4cuda") || has("6thrust") || has("3cub"));
}

std::string hexadecimal(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, " ")); }

std::string describe(const store::CaptureFile& file, const Argument& argument) {
  std::string text;
  for (const Pointer& pointer : argument.pointers) {
    text += text.empty() ? "" : ", ";
    if (argument.bytes.size() > sizeof(void*)) text += fmt::format("byte {} ", pointer.at);
    text += fmt::format("-> {} + {}", name_buffer(file, pointer.buffer), pointer.offset);
  }
  if (!text.empty()) return text;
  const auto as = [&](const ElementType& type) { return type.format(type.read(argument.bytes.data())); };
  if (argument.scalar != nullptr) return as(*argument.scalar);
  if (argument.bytes.size() == 4)
    return as(element_type("i32")) + " as i32, " + as(element_type("f32")) + " as f32";
  if (argument.bytes.size() == 8 && argument.type.ends_with('*') && as(element_type("u64")) == "0")
    return "null";
  if (argument.bytes.size() == 8 && argument.type.empty()) return as(element_type("i64")) + " as i64";
  return hexadecimal(argument.bytes.first(std::min(argument.bytes.size(), kBytesShown))) +
         (argument.bytes.size() > kBytesShown ? " ..." : "");
}

std::string describe(const ValueRange& range, const ElementType& type) {
  std::string text = range.min > range.max    ? "no finite value"
                     : range.min == range.max ? "all " + type.format(range.min)
                                              : type.format(range.min) + " to " + type.format(range.max);
  if (range.nans > 0) text += ", " + format_count(range.nans, "NaN", "NaNs");
  if (range.infinities > 0) text += ", " + format_count(range.infinities, "infinity", "infinities");
  return text;
}

void write_buffer(const store::CaptureFile& file, std::size_t index, const Typed& typed, bool is_argument,
                  std::ostream& out) {
  const wire::Buffer& buffer = file.capture.buffers[index];
  const Changes found = find_changes(file, buffer, typed.type);
  out << '\n'
      << render::printable(name_buffer(file, index))
      << fmt::format(": {} at {:#x}, as {}{}{}\n", format_bytes(buffer.size), buffer.address, typed.type.name,
                     typed.is_assumed ? " (assumed; see --as)" : "",
                     is_argument || !buffer.variable.empty() ? "" : ", reached through a stored pointer");
  if (found.changed == 0) {
    out << "  unchanged  " << describe(found.before, typed.type) << '\n';
    return;
  }
  out << "  changed    " << found.changed << " of " << buffer.size / typed.type.size << " values, in bytes";
  for (const auto& span : found.spans)
    out << (&span == found.spans.data() ? " " : ", ") << span.first << ':' << span.second;
  out << "\n  before     " << describe(found.before, typed.type) << "\n  after      "
      << describe(found.after, typed.type) << "\n  written    " << describe(found.written, typed.type)
      << '\n';
}

Json json_of(long double value, const ElementType& type) {
  if (!std::isfinite(value)) return nullptr;
  if (type.is_real) return static_cast<double>(value);
  return value < 0 ? Json(static_cast<std::int64_t>(value)) : Json(static_cast<std::uint64_t>(value));
}

Json json_of(const ValueRange& range, const ElementType& type) {
  return {{"min", json_of(range.min, type)},
          {"max", json_of(range.max, type)},
          {"nans", range.nans},
          {"infinities", range.infinities}};
}

Json json_of(const Argument& argument) {
  Json pointers = Json::array();
  for (const auto& [at, buffer, offset] : argument.pointers) {
    pointers.push_back({{"at", at}, {"buffer", buffer}, {"offset", offset}});
  }
  const ElementType* scalar = argument.scalar;
  return {{"type", unless_empty(argument.type)},
          {"bytes", hexadecimal(argument.bytes)},
          {"value", scalar != nullptr ? json_of(scalar->read(argument.bytes.data()), *scalar) : Json()},
          {"pointers", pointers}};
}

}  // namespace

std::string describe_argument(const store::CaptureFile& file, std::size_t index) {
  return describe(file, arguments_of(file).at(index));
}

void write_overview(const store::CaptureFile& file, const ElementType* as, std::ostream& out) {
  const wire::Launch& launch = file.capture.launch;
  out << render::printable(file.kernel.short_name) << "  grid " << render::format_shape(launch.grid)
      << "  block " << render::format_shape(launch.block) << "\n  "
      << render::printable(file.kernel.demangled) << "\n  captured on "
      << render::printable(file.capture.device.name)
      << (file.duration_ns ? ", where it took " + render::format_duration(*file.duration_ns) : "") << '\n';
  render::Document::Part table{{"Arguments"}, {{{"N", render::Cell::Kind::number}, {"Type"}, {"Value"}}}};
  std::vector<bool> is_argument(file.capture.buffers.size());
  for (const Argument& argument : arguments_of(file)) {
    const std::string& type = argument.type;
    table.rows.push_back({{std::to_string(table.rows.size() - 1)},
                          {type.empty()                 ? format_count(argument.bytes.size(), "byte", "bytes")
                           : type.size() > kLongestType ? type.substr(0, kLongestType - 3) + "..."
                                                        : type},
                          {describe(file, argument)}});
    for (const Pointer& pointer : argument.pointers) is_argument[pointer.buffer] = true;
  }
  render::write_text({"", {table}}, false, out);
  const std::vector<const ElementType*> types = buffer_types(file);
  for (std::size_t index = 0; index < types.size(); ++index) {
    const wire::Buffer& buffer = file.capture.buffers[index];
    if (!is_tag(buffer))
      write_buffer(file, index, choose_type(buffer, as, types[index]), is_argument[index], out);
  }
}

void write_overview_json(const store::CaptureFile& file, const ElementType* as, std::ostream& out) {
  const wire::Capture& capture = file.capture;
  const auto arguments =
      mapped(arguments_of(file), [](const Argument& argument) { return json_of(argument); });
  Json buffers = Json::array();
  const std::vector<const ElementType*> types = buffer_types(file);
  for (const wire::Buffer& buffer : capture.buffers) {
    const auto [type, is_assumed] = choose_type(buffer, as, types[buffers.size()]);
    const Changes found = find_changes(file, buffer, type);
    buffers.push_back({{"address", buffer.address},
                       {"bytes", buffer.size},
                       {"variable", unless_empty(buffer.variable)},
                       {"type", type.name},
                       {"type_assumed", is_assumed},
                       {"changed", found.changed},
                       {"changed_bytes", found.spans},
                       {"before", json_of(found.before, type)},
                       {"after", json_of(found.after, type)},
                       {"written", json_of(found.written, type)}});
  }
  const Json all = {{"format", "kprof-capture"},
                    {"version", 1},
                    {"kernel", file.kernel.demangled},
                    {"device", capture.device.name},
                    {"grid", capture.launch.grid},
                    {"block", capture.launch.block},
                    {"dynamic_shared_bytes", capture.launch.dynamic_shared_bytes},
                    {"duration_ns", file.duration_ns ? Json(*file.duration_ns) : Json()},
                    {"arguments", arguments},
                    {"buffers", buffers}};
  out << dump(all) << '\n';
}

void write_values(const store::CaptureFile& file, const Values& values, std::ostream& out) {
  const ElementType& type = *values.type;
  out << render::printable(fmt::format("{}: {} + {}, as {}{}", values.name, name_buffer(file, values.buffer),
                                       values.offset, type.name,
                                       values.is_type_assumed ? " (assumed; see --as)" : ""))
      << fmt::format("\n{:>12} {:>24} {:>24}\n", "Index", "Before", "After");
  values.each(file, [&](std::uint64_t index, const std::uint8_t* before, const std::uint8_t* after) {
    out << fmt::format("{:>12} {:>24} {:>24}{}\n", index, type.format(type.read(before)),
                       type.format(type.read(after)),
                       std::equal(before, before + type.size, after) ? "" : "  *");
  });
}

}  // namespace kprof::capture
