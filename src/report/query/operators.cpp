#include "report/query/operators.h"

namespace kprof::query {
namespace {

// XLA writes "Thunk:#name=jit(f)/mul,hlo_op=fusion.1,unique_hlo_op_id=7#", without the name if it has none,
// within "XlaModule:#hlo_module=jit_f,program_id=3#".
constexpr std::string_view kThunk = "Thunk:#";
constexpr std::string_view kNamedThunk = "Thunk:#name=";
constexpr std::string_view kNamelessThunk = "Thunk:#hlo_op=";
constexpr std::string_view kModule = "XlaModule:#hlo_module=";

std::string first_value(std::string_view text, std::string_view key) {
  text.remove_prefix(key.size());
  return std::string(text.substr(0, key == kNamedThunk ? text.find(",hlo_op=") : text.find_first_of(",#")));
}

}  // namespace

std::string operator_around(const store::Origins& origins, store::Id scope) {
  for (; scope != 0; scope = origins.scope(scope).parent) {
    const std::string& text = origins.name(origins.scope(scope).name);
    if (origins.scope(scope).torch_operator) return text;
    if (text.starts_with(kNamedThunk)) return first_value(text, kNamedThunk);
    if (!text.starts_with(kNamelessThunk)) continue;
    // A command buffer is a graph of many operators.
    const std::string name = first_value(text, kNamelessThunk);
    return name.starts_with("command_buffer") ? "" : name;
  }
  return "";
}

std::set<std::string> ranges_around(const store::Origins& origins, store::Id scope) {
  std::set<std::string> found;
  for (; scope != 0; scope = origins.scope(scope).parent) {
    const store::Scope& open = origins.scope(scope);
    const std::string& text = origins.name(open.name);
    if (open.torch_operator || text.starts_with(kThunk)) continue;
    found.insert(text.starts_with(kModule) ? first_value(text, kModule)
                                           : names::display_name(origins.name(open.domain), text));
  }
  return found;
}

}  // namespace kprof::query
