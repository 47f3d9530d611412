#include "tenon/dtype.h"

#include <algorithm>
#include <array>
#include <ostream>
#include <utility>

namespace tenon {
namespace {

constexpr std::array<std::string_view, kNumDTypes> kNames = {
    "invalid",   "bool",       "int8",   "int16",    "int32",    "int64",   "uint8",
    "uint16",    "uint32",     "uint64", "float16",  "bfloat16", "float32", "float64",
    "complex64", "complex128", "string", "resource", "variant"};

}  // namespace

std::string_view NameOf(DType dtype) { return kNames[static_cast<int>(dtype)]; }

std::optional<DType> DTypeNamed(std::string_view name) {
  const auto* found = std::find(kNames.begin() + 1, kNames.end(), name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<DType>(found - kNames.begin());
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << NameOf(dtype); }

std::ostream& operator<<(std::ostream& out, TypeSet types) {
  const char* separator = "";
  for (int i = 0; i < kNumDTypes; ++i) {
    if (types.contains(static_cast<DType>(i))) out << std::exchange(separator, ", ") << kNames[i];
  }
  return out;
}

}  // namespace tenon
