#pragma once

#include <nlohmann/json.hpp>

namespace kprof::render {

// Null for an empty text or a zero.
template <class T>
nlohmann::ordered_json unless_empty(const T& value) {
  return value == T{} ? nlohmann::ordered_json() : nlohmann::ordered_json(value);
}

}  // namespace kprof::render
