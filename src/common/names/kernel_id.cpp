#include "common/names/kernel_id.h"

#include <algorithm>

#include "common/base/error.h"

namespace kprof::names {
namespace {

TextTest number_test(const std::string& part) {
  return part.empty() ? TextTest() : compile_pattern("--kernel-id", part, Extent::whole);
}

bool passes(const TextTest& test, std::uint64_t number) { return !test || test(std::to_string(number)); }

}  // namespace

KernelId::KernelId(const std::string& text, NameBase base) : text_(text) {
  if (std::ranges::count(text, ':') < 3) {
    throw UserError(
        "--kernel-id cannot be '" + text + "'",
        "Write CONTEXT:STREAM:NAME:INVOCATION and leave out what does not matter, as in ::gemm:2");
  }
  const std::size_t first = text.find(':');
  const std::size_t second = text.find(':', first + 1);
  const std::size_t last = text.rfind(':');
  context_ = number_test(text.substr(0, first));
  stream_ = number_test(text.substr(first + 1, second - first - 1));
  invocation_ = number_test(text.substr(last + 1));
  if (last > second + 1) name_ = {{text.substr(second + 1, last - second - 1)}, base};
}

bool KernelId::selects_next(const KernelName& kernel, const Launch& launch) {
  if (!name_.selects(kernel) || !passes(context_, launch.context) || !passes(stream_, launch.stream))
    return false;
  return !invocation_ || passes(invocation_, ++invocations_[{kernel.mangled, launch}]);
}

}  // namespace kprof::names
