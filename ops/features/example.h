// Reading serialized tf.Examples, in two steps: find the features, and then decode each. Nothing
// is copied on the way, and string values are views of the examples.
#ifndef TENON_OPS_FEATURES_EXAMPLE_H_
#define TENON_OPS_FEATURES_EXAMPLE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/engines/text_map.h"
#include "ops/features/wire.h"
#include "tenon/op_context.h"

namespace tenon {

inline constexpr TypeSet kFeatureTypes{DType::kString, DType::kFloat32, DType::kInt64};

// The field of a Feature message that holds a list of `dtype`.
constexpr uint32_t ListField(DType dtype) {
  return dtype == DType::kString ? 1 : dtype == DType::kFloat32 ? 2 : 3;
}

class FeatureFinder {
 public:
  // Adds a column. The text of `key` must outlive this.
  absl::Status Add(std::string_view key, DType dtype);

  int64_t num_columns() const { return std::ssize(columns_); }

  // Writes a row of `features` for each example: the Feature message of each column, or "" if it is
  // missing. It refuses one of another type.
  absl::Status Find(const Parallelism& threads, std::span<const std::string_view> examples,
                    std::string_view* features) const;

 private:
  absl::Status FindIn(std::string_view example, std::span<std::string_view> row) const;

  TextMap<size_t> places_;
  std::vector<std::pair<TextKey, DType>> columns_;
};

// One column of what a FeatureFinder wrote.
struct FeatureColumn {
  std::string_view key;
  const std::string_view* first;
  int64_t stride;
  int64_t examples;

  std::string_view operator[](int64_t example) const { return first[example * stride]; }

  // Calls `take` with each of the example's values, which are std::string_view, float or int64_t.
  template <typename T, typename Take>
  absl::Status ForEachValue(int64_t example, const Take& take) const;

  template <typename... Pieces>
  absl::Status Error(int64_t example, const Pieces&... fact) const {
    return InvalidArgument("example ", example, ": feature \"", key, "\" ", fact...);
  }
};

// Checks that `found` is a matrix, as a FeatureFinder writes, with that column.
absl::Status CheckHasColumn(const Shape& found, int64_t column);

// The attributes of an op that reads one column.
struct ColumnChoice {
  std::string key;  // For errors.
  int64_t column = 0;

  absl::StatusOr<FeatureColumn> Of(const Tensor& found) const;
};

// A feature with the same number of values in every example.
struct FixedFeature {
  DType dtype;
  int64_t count;
  bool has_default;

  // Decodes the examples from `begin` up to `end`. `out` is where the first of all goes.
  absl::Status Decode(const FeatureColumn& column, int64_t begin, int64_t end,
                      const std::byte* fallback, std::byte* out) const;
};

// Checks a fixed feature's shape against its default, which is empty if it is required.
absl::Status CheckFixedFeature(std::string_view key, const Shape& shape, const Shape& fallback);

// These set the results of a feature whose examples may differ in length. Without `batched`, there
// is one example, and no axis for it.
struct ListResults {
  ComputeContext& c;
  FeatureColumn column;
  bool batched = true;

  absl::Status SetSparse(int indices, int values, int dense_shape) const;
  absl::Status SetRagged(int values, int row_splits) const;
  // It is padded if the first size of `each` is unknown.
  absl::Status SetDense(int output, const Shape& each, const Tensor& fallback) const;
  // `step` is the shape of what repeats in an example.
  absl::Status SetPadded(int output, const Shape& step, const Tensor& padding) const;
};

template <typename T, typename Take>
[[gnu::always_inline]] inline absl::Status FeatureColumn::ForEachValue(int64_t example,
                                                                       const Take& take) const {
  constexpr uint32_t kValueField = 1;
  try {
    std::string_view list;
    if (WireMessage((*this)[example]).Next(ListField(kDTypeOf<T>), list)) {
      WireMessage(list).ForEach<T>(kValueField, take);
    }
  } catch (const protozero::exception& exception) {
    return Error(example, "is malformed: ", exception.what());
  }
  return absl::OkStatus();
}

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_EXAMPLE_H_
