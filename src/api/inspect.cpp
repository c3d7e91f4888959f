#include "api/launch.h"

#include "collect/capture/arguments.h"

namespace kprof::api {
namespace {

using capture::ElementType;
using capture::Values;

void require_below(const std::string& option, std::optional<std::uint64_t> index, std::size_t count) {
  if (!index || *index < count) return;
  throw UserError(
      "--" + option + " cannot be '" + std::to_string(*index) + "'",
      count == 0 ? "The launch has none." : "Give a number from 0 to " + std::to_string(count - 1) + ".");
}

}  // namespace

std::vector<Values> inspect(const store::CaptureFile& file, const InspectRequest& request) {
  const std::vector<capture::Argument> arguments = capture::arguments_of(file);
  const std::vector<const ElementType*> types = capture::buffer_types(file);
  const bool all = !request.argument && !request.buffer;
  std::vector<Values> chosen;
  const auto add = [&](const std::string& name, std::size_t buffer, std::uint64_t offset,
                       const ElementType* known) {
    const ElementType* type = request.type != nullptr ? request.type
                              : known != nullptr      ? known
                                                      : types[buffer];
    const ElementType* used = type != nullptr ? type : &capture::element_type("f32");
    const std::uint64_t count = (file.capture.buffers[buffer].size - offset) / used->size;
    chosen.push_back({name, buffer, offset, used, type == nullptr, std::min(request.first, count),
                      std::min(request.end, count)});
  };
  std::vector<bool> is_argument(types.size());
  require_below("arg", request.argument, arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::vector<capture::Pointer>& pointers = arguments[index].pointers;
    for (std::size_t at = 0; at < pointers.size() && (all || index == request.argument); ++at) {
      add("arg" + std::to_string(index) + (pointers.size() > 1 ? "_" + std::to_string(at) : ""),
          pointers[at].buffer, pointers[at].offset, arguments[index].element);
      is_argument[pointers[at].buffer] = true;
    }
  }
  require_below("buffer", request.buffer, types.size());
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (index == request.buffer || (all && !is_argument[index]))
      add("buffer" + std::to_string(index), index, 0, nullptr);
  }
  return chosen;
}

}  // namespace kprof::api
