#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace standin {

// None if it is not an image of samples.
std::optional<double> sampled_value(const std::uint8_t* image, std::size_t index, std::string_view counter);

}  // namespace standin
