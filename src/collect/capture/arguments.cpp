#include "collect/capture/arguments.h"

#include <cstring>
#include <set>

#include "common/base/mapped.h"

namespace kprof::capture {
namespace {

// The one scalar type that a type holds pointers to: that of "const float *", of "thrust::device_ptr<float>",
// or of a struct with either among its template arguments.
const ElementType* element_in(std::string_view type) {
  std::set<const ElementType*> found;
  for (std::size_t start = 0; start < type.size();) {
    const std::size_t end = std::min(type.find_first_of("<>(),", start), type.size());
    std::string_view part = type.substr(start, end - start);
    if (part.starts_with(' ')) part.remove_prefix(1);
    const std::size_t star = part.find(" *");
    if (star != std::string_view::npos) {
      found.insert(part.substr(star).starts_with(" **") ? nullptr : element_type_of(part.substr(0, star)));
    } else if (type.substr(0, start).ends_with("_ptr<")) {
      found.insert(element_type_of(part));
    }
    start = end + 1;
  }
  return found.size() == 1 ? *found.begin() : nullptr;
}

}  // namespace

std::vector<std::string> parameter_types(const std::string& signature) {
  std::vector<std::string> types;
  if (!signature.ends_with(')') || signature.ends_with("()")) return types;
  int depth = 0;
  std::size_t end = signature.size() - 1;
  for (std::size_t at = end; at-- > 0;) {
    const char c = signature[at];
    if (depth == 0 && (c == ',' || c == '(')) {
      const std::size_t start = at + (c == ',' ? 2 : 1);
      types.push_back(signature.substr(std::min(start, end), end - std::min(start, end)));
      if (c == '(') return {types.rbegin(), types.rend()};
      end = at;
    } else {
      depth += (c == ')' || c == '>' || c == '}') - (c == '(' || c == '<' || c == '{');
    }
  }
  return {};
}

std::vector<Argument> arguments_of(const store::CaptureFile& file) {
  const wire::Capture& capture = file.capture;
  std::vector<std::string> types = parameter_types(file.kernel.demangled);
  if (types.size() != capture.parameters.size()) types.assign(capture.parameters.size(), "");
  std::vector<Argument> arguments;
  for (const auto& [offset, size] : capture.parameters) {
    const std::string& type = types[arguments.size()];
    Argument argument{type, Bytes(capture.arguments).subspan(offset, size), element_type_of(type),
                      element_in(type)};
    if (argument.scalar != nullptr && argument.scalar->size != size) argument.scalar = nullptr;
    for (std::uint64_t at = -offset % 8; at + 8 <= size; at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &argument.bytes[at], sizeof word);
      if (const auto buffer = file.buffer_at(word)) {
        argument.pointers.push_back({at, *buffer, word - capture.buffers[*buffer].address});
      }
    }
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

std::vector<const ElementType*> buffer_types(const store::CaptureFile& file) {
  std::vector<std::set<const ElementType*>> given(file.capture.buffers.size());
  for (const Argument& argument : arguments_of(file)) {
    for (const Pointer& pointer : argument.pointers) {
      if (argument.element != nullptr) given[pointer.buffer].insert(argument.element);
    }
  }
  return mapped(given, [](const auto& types) { return types.size() == 1 ? *types.begin() : nullptr; });
}

std::string name_buffer(const store::CaptureFile& file, std::size_t index) {
  const std::string& variable = file.capture.buffers.at(index).variable;
  return "buffer " + std::to_string(index) +
         (variable.empty() ? "" : " (" + names::name_kernel(variable).demangled + ")");
}

}  // namespace kprof::capture
