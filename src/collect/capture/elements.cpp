#include "collect/capture/elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "common/base/error.h"
#include "common/base/text.h"

namespace kprof::capture {
namespace {

template <class T>
T load(const std::uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
long double read_as(const std::uint8_t* bytes) {
  return static_cast<long double>(load<T>(bytes));
}

long double read_bfloat(const std::uint8_t* bytes) {
  return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(bytes)} << 16);
}

constexpr auto kTypes = std::to_array<ElementType>({
    {"f16", 2, true, "<f2", read_as<_Float16>, "__half,__half2,c10::Half,cutlass::half_t"},
    {"bf16", 2, true, "<f4", read_bfloat, "__nv_bfloat16,__nv_bfloat162,c10::BFloat16,cutlass::bfloat16_t"},
    {"f32", 4, true, "<f4", read_as<float>, "float,float2,float3,float4"},
    {"f64", 8, true, "<f8", read_as<double>, "double,double2"},
    {"i8", 1, false, "|i1", read_as<std::int8_t>, "signed char"},
    {"u8", 1, false, "|u1", read_as<std::uint8_t>, "bool,unsigned char"},
    {"i16", 2, false, "<i2", read_as<std::int16_t>, "short"},
    {"u16", 2, false, "<u2", read_as<std::uint16_t>, "unsigned short"},
    {"i32", 4, false, "<i4", read_as<std::int32_t>, "int,int2,int4"},
    {"u32", 4, false, "<u4", read_as<std::uint32_t>, "unsigned int,uint2,uint4"},
    {"i64", 8, false, "<i8", read_as<std::int64_t>, "long,long long"},
    {"u64", 8, false, "<u8", read_as<std::uint64_t>, "unsigned long,unsigned long long"},
});

}  // namespace

std::string ElementType::format(long double value) const {
  if (!is_real) return fmt::format("{:.0f}", value);
  if (std::isnan(value)) return "nan";
  return size == 8 ? fmt::format("{}", static_cast<double>(value))
                   : fmt::format("{}", static_cast<float>(value));
}

const ElementType& element_type(const std::string& name) {
  if (const auto* type = std::ranges::find(kTypes, lower_case(name), &ElementType::name);
      type != kTypes.end())
    return *type;
  throw UserError("--as cannot be '" + name + "'",
                  "Choose one of: " + joined(kTypes, ", ", &ElementType::name) + ".");
}

const ElementType* element_type_of(std::string_view cpp_type) {
  for (const std::string_view qualifier : {"const ", "volatile "}) {
    if (cpp_type.starts_with(qualifier)) cpp_type.remove_prefix(qualifier.size());
  }
  const auto* type = std::ranges::find_if(kTypes, [&](const ElementType& candidate) {
    return std::ranges::count(split(candidate.in_cpp, ','), cpp_type) > 0;
  });
  return type != kTypes.end() ? type : nullptr;
}

}  // namespace kprof::capture
