#pragma once

#include <nlohmann/json.hpp>

#include "common/base/mapped.h"
#include "common/names/kernel_name.h"
#include "report/store/model.h"

namespace kprof {

// It writes null for a number that is not finite.
using Json = nlohmann::ordered_json;

inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Null for an empty text or a zero.
template <class T>
Json unless_empty(const T& value) {
  return value == T{} ? Json() : Json(value);
}

inline Json kernel_json(const names::KernelName& kernel) {
  return {{"short", kernel.short_name},
          {"function", kernel.function},
          {"demangled", kernel.demangled},
          {"mangled", kernel.mangled}};
}

inline Json message_json(const store::Message& said) {
  return {{"code", said.code},
          {"severity", name_of(said.severity)},
          {"text", said.text},
          {"way_out", said.way_out}};
}

}  // namespace kprof
