// Writing tf.Examples.
#ifndef TENON_TESTS_FEATURES_EXAMPLES_H_
#define TENON_TESTS_FEATURES_EXAMPLES_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protozero/pbf_writer.hpp"
#include "tests/support/testing.h"

namespace tenon {

inline std::string Field(uint32_t number, const std::string& bytes) {
  std::string field;
  protozero::pbf_writer(field).add_bytes(number, bytes);
  return field;
}

// These give an entry of Features; entries end to end make the argument of Example.
inline std::string Entry(const std::string& key, const std::string& feature) {
  return Field(1, Field(1, key) + Field(2, feature));
}
inline std::string Words(const std::string& key, const std::vector<std::string>& values) {
  std::string list;
  for (const std::string& value : values) list += Field(1, value);
  return Entry(key, Field(1, list));
}
inline std::string PackedFloats(const std::string& key, const std::vector<float>& values) {
  std::string list;
  protozero::pbf_writer(list).add_packed_float(1, values.begin(), values.end());
  return Entry(key, Field(2, list));
}
inline std::string UnpackedInts(const std::string& key, const std::vector<int64_t>& values) {
  std::string list;
  for (int64_t value : values) protozero::pbf_writer(list).add_int64(1, value);
  return Entry(key, Field(3, list));
}
inline std::string Example(const std::string& entries) { return Field(1, entries); }

inline Tensor Texts(const std::vector<std::string>& texts) {
  const std::vector<std::string_view> views(texts.begin(), texts.end());
  return Tensor::FromValues<std::string_view>({std::ssize(views)}, views).value();
}

}  // namespace tenon

#endif  // TENON_TESTS_FEATURES_EXAMPLES_H_
