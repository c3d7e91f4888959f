#include "model/evaluate/units.h"

#include <map>

namespace kprof::evaluate {
namespace {

constexpr const char* kCycle = "cycle";

// Empty for the things that the CSV layout gives no unit, such as wavefronts and L1 requests.
std::string spelling(const std::string& dimension) {
  static const std::map<std::string, std::string> spellings{{"L2_tag", "tag"},
                                                            {"branch_target", "branches"},
                                                            {"byte", "byte"},
                                                            {"cta", "block"},
                                                            {"fe_op", "ops"},
                                                            {"gcc_request", "request"},
                                                            {"instruction", "inst"},
                                                            {"kilobyte", "Kbyte"},
                                                            {"l2_request", "request"},
                                                            {"l2_sector", "sector"},
                                                            {"lrc_req", "request"},
                                                            {"lrc_sector", "sector"},
                                                            {"nanosecond", "ns"},
                                                            {"percent", "%"},
                                                            {"register", "register"},
                                                            {"second", "s"},
                                                            {"sysl2_request", "request"},
                                                            {"sysl2_sector", "sector"},
                                                            {"thread", "thread"},
                                                            {"warp", "warp"}};
  if (dimension.ends_with("_cycle")) return kCycle;
  const auto found = spellings.find(dimension);
  return found == spellings.end() ? "" : found->second;
}

}  // namespace

std::string unit_text(const std::vector<Dimension>& dimensions) {
  std::map<std::string, int> exponents;
  bool counts_things = false;
  for (const auto& [name, exponent] : dimensions) {
    const std::string unit = spelling(name);
    if (!unit.empty()) exponents[unit] += exponent;
    if (exponent > 0 && unit != kCycle && name != "unitless") counts_things = true;
  }
  // Warps summed over cycles are printed as warps.
  if (counts_things && exponents[kCycle] > 0) exponents[kCycle] = 0;
  std::string above, below;
  for (const auto& [unit, exponent] : exponents) {
    if (exponent > 0) above += (above.empty() ? "" : "*") + unit;
    if (exponent < 0) below += "/" + unit;
  }
  if (above == kCycle && below == "/s") return "hz";
  return (above.empty() && !below.empty() ? "1" : above) + below;
}

}  // namespace kprof::evaluate
