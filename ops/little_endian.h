// Fields of binary file formats.
#ifndef TENON_OPS_LITTLE_ENDIAN_H_
#define TENON_OPS_LITTLE_ENDIAN_H_

#include <bit>
#include <cstring>
#include <string_view>

namespace tenon {

static_assert(std::endian::native == std::endian::little);

// The field must lie within `bytes`.
template <typename T>
T FieldAt(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace tenon

#endif  // TENON_OPS_LITTLE_ENDIAN_H_
