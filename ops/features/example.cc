#include "ops/features/example.h"

#include <algorithm>
#include <numeric>

#include "ops/engines/pacer.h"
#include "ops/engines/parallel_try.h"
#include "ops/engines/scratch.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Whether a Feature message starts with a list of `dtype`.
bool Holds(std::string_view feature, DType dtype) {
  return static_cast<uint8_t>(feature[0]) == WireMessage::TagOf(ListField(dtype));
}

template <typename Visitor>
absl::Status VisitFeatureType(DType dtype, const Visitor& visitor) {
  if (dtype == DType::kString) return visitor.template operator()<std::string_view>();
  if (dtype == DType::kFloat32) return visitor.template operator()<float>();
  return visitor.template operator()<int64_t>();
}

// How many values each example has.
class Lengths {
 public:
  absl::Status Count(const FeatureColumn& column, DType dtype, Allocator* allocator) {
    TENON_ASSIGN_OR_RETURN(each, room_.Allocate(column.examples, allocator));
    return VisitFeatureType(dtype, [&]<typename T>() {
      for (int64_t i = 0; i < column.examples; ++i) {
        int64_t length = 0;
        TENON_RETURN_IF_ERROR(column.ForEachValue<T>(i, [&](T) { ++length; }));
        each[i] = length;
        total += length;
        longest = std::max(longest, length);
      }
      return absl::OkStatus();
    });
  }

  std::span<int64_t> each;
  int64_t total = 0;
  int64_t longest = 0;

 private:
  Scratch<int64_t> room_;
};

// Writes every example's values, each padded with `padding` if it has fewer than `least`.
absl::Status DecodeLists(const FeatureColumn& column, Tensor& values, int64_t least = 0,
                         const std::byte* padding = nullptr) {
  return VisitFeatureType(values.dtype(), [&]<typename T>() {
    T* out = values.mutable_data<T>();
    for (int64_t i = 0; i < column.examples; ++i) {
      const T* const padded_end = out + least;
      TENON_RETURN_IF_ERROR(column.ForEachValue<T>(i, [&](T value) { *out++ = value; }));
      while (out < padded_end) *out++ = *reinterpret_cast<const T*>(padding);
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::Status FeatureFinder::Add(std::string_view key, DType dtype) {
  if (!kFeatureTypes.contains(dtype)) {
    return InvalidArgument("feature \"", key, "\" is ", dtype, ", not one of ", kFeatureTypes);
  }
  if (!places_.try_emplace(key, columns_.size()).second) {
    return InvalidArgument("feature \"", key, "\" is asked for twice");
  }
  columns_.emplace_back(key, dtype);
  return absl::OkStatus();
}

// Example {1: Features {1: repeated entry {1: key, 2: Feature}}}. The last of a repeated key wins.
[[gnu::flatten]] absl::Status FeatureFinder::FindIn(std::string_view example,
                                                    std::span<std::string_view> row) const {
  std::ranges::fill(row, std::string_view());
  size_t next = 0;  // Keys are usually sorted, both here and in examples, which saves hashing.
  try {
    std::string_view features;
    for (WireMessage outer(example); outer.Next(1, features);) {
      std::string_view entry;
      for (WireMessage entries(features); entries.Next(1, entry);) {
        std::string_view key;
        std::string_view feature;
        WireMessage fields(entry);
        fields.Next(1, key);
        if (!fields.Next(2, feature)) WireMessage(entry).Next(2, feature);  // It may come first.
        const TextKey wanted(key);
        if (next == row.size() || wanted != columns_[next].first) {
          const auto found = places_.find(wanted);
          if (found == places_.end()) continue;
          next = found->second;
        }
        row[next++] = feature;
      }
    }
  } catch (const protozero::exception& exception) {
    return InvalidArgument("it is not a serialized tf.Example: ", exception.what());
  }
  for (size_t i = 0; i < row.size(); ++i) {
    const auto& [key, dtype] = columns_[i];
    if (row[i].empty() || Holds(row[i], dtype)) continue;
    const bool is_whole = dtype == DType::kFloat32 && Holds(row[i], DType::kInt64);
    return InvalidArgument("feature \"", key.text(), "\" is not a list of ", dtype,
                           is_whole ? ", but of int64; write a float as 30.0, not as 30" : "");
  }
  return absl::OkStatus();
}

absl::Status FeatureFinder::Find(const Parallelism& threads,
                                 std::span<const std::string_view> examples,
                                 std::string_view* features) const {
  constexpr double kNanosPerFeature = 12;
  const int64_t width = num_columns();
  const double nanos = kNanosPerFeature * static_cast<double>(width);
  return ParallelTry(threads, std::ssize(examples), nanos, [&](int64_t begin, int64_t end) {
    Pacer pacer(threads);
    for (int64_t i = begin; i < end; ++i) {
      pacer.Spend(std::ssize(examples[i]), 1);
      const absl::Status status = FindIn(examples[i], std::span(features + i * width, width));
      if (!status.ok()) return Annotate(status, "example ", i);
    }
    return absl::OkStatus();
  });
}

absl::Status CheckHasColumn(const Shape& found, int64_t column) {
  TENON_RETURN_IF_ERROR(CheckRank("features", found, 2));
  if (column >= 0 && (!IsKnown(found[1]) || column < found[1])) return absl::OkStatus();
  return InvalidArgument("the features ", found, " have no column ", column);
}

absl::StatusOr<FeatureColumn> ColumnChoice::Of(const Tensor& found) const {
  const Shape& shape = found.shape();
  TENON_RETURN_IF_ERROR(CheckHasColumn(shape, column));
  return FeatureColumn{key, found.data<std::string_view>() + column, shape[1], shape[0]};
}

absl::Status FixedFeature::Decode(const FeatureColumn& column, int64_t begin, int64_t end,
                                  const std::byte* fallback, std::byte* out) const {
  return VisitFeatureType(dtype, [&]<typename T>() {
    for (int64_t i = begin; i < end; ++i) {
      T* values = reinterpret_cast<T*>(out) + i * count;
      if (column[i].empty()) {
        if (!has_default) return column.Error(i, "is missing, and has no default");
        std::copy_n(reinterpret_cast<const T*>(fallback), count, values);
        continue;
      }
      int64_t seen = 0;
      TENON_RETURN_IF_ERROR(column.ForEachValue<T>(i, [&](T value) {
        if (seen < count) values[seen] = value;
        ++seen;
      }));
      if (seen != count) return column.Error(i, "has ", int64_t{seen}, " values, not ", count);
    }
    return absl::OkStatus();
  });
}

absl::Status CheckFixedFeature(std::string_view key, const Shape& shape, const Shape& fallback) {
  if (!shape.IsValid())
    return InvalidArgument("feature \"", key, "\" cannot have the shape ", shape);
  if (fallback.num_elements() <= 0 || fallback == shape) return absl::OkStatus();
  return InvalidArgument("feature \"", key, "\" has the shape ", shape, ", but its default has ",
                         fallback);
}

absl::Status ListResults::SetSparse(int indices, int values, int dense_shape) const {
  Lengths lengths;
  TENON_RETURN_IF_ERROR(lengths.Count(column, c.output_type(values), c.allocator()));
  const int64_t rank = batched ? 2 : 1;
  TENON_ASSIGN_OR_RETURN(Tensor* const shape, c.AllocateOutput(dense_shape, {rank}));
  shape->mutable_data<int64_t>()[0] = column.examples;
  shape->mutable_data<int64_t>()[rank - 1] = lengths.longest;
  TENON_ASSIGN_OR_RETURN(Tensor* const places, c.AllocateOutput(indices, {lengths.total, rank}));
  int64_t* out = places->mutable_data<int64_t>();
  for (int64_t i = 0; i < column.examples; ++i) {
    for (int64_t j = 0; j < lengths.each[i]; ++j) {
      if (batched) *out++ = i;
      *out++ = j;
    }
  }
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(values, {lengths.total}));
  return DecodeLists(column, *result);
}

absl::Status ListResults::SetRagged(int values, int row_splits) const {
  Lengths lengths;
  TENON_RETURN_IF_ERROR(lengths.Count(column, c.output_type(values), c.allocator()));
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(values, {lengths.total}));
  TENON_RETURN_IF_ERROR(DecodeLists(column, *result));
  if (!batched) return c.AllocateOutput(row_splits, {0}).status();  // As in TensorFlow.
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto splits, room.Allocate(column.examples + 1, c.allocator()));
  splits[0] = 0;
  std::partial_sum(lengths.each.begin(), lengths.each.end(), splits.begin() + 1);
  return SetIndexOutput(c, row_splits, splits);
}

absl::Status ListResults::SetDense(int output, const Shape& each, const Tensor& fallback) const {
  if (each.rank() > 0 && !IsKnown(each[0])) return SetPadded(output, each.Slice(1), fallback);
  TENON_RETURN_IF_ERROR(CheckFixedFeature(column.key, each, fallback.shape()));
  Shape shape = each;
  if (batched) shape.Insert(0, column.examples);
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(output, std::move(shape)));
  const FixedFeature feature{fallback.dtype(), each.num_elements(), fallback.num_elements() > 0};
  return feature.Decode(column, 0, column.examples, fallback.data(), result->mutable_data());
}

absl::Status ListResults::SetPadded(int output, const Shape& step, const Tensor& padding) const {
  if (!step.IsValid() || step.num_elements() == 0 || padding.num_elements() != 1) {
    return InvalidArgument("feature \"", column.key, "\" needs known, non-empty steps and one ",
                           "value to pad with, but has ", step, " and ", padding.shape());
  }
  Lengths lengths;
  TENON_RETURN_IF_ERROR(lengths.Count(column, c.output_type(output), c.allocator()));
  for (int64_t i = 0; i < column.examples; ++i) {
    if (lengths.each[i] % step.num_elements() == 0) continue;
    return column.Error(i, "has ", lengths.each[i], " values, which do not fill steps of ", step);
  }
  Shape shape = step;
  shape.Insert(0, lengths.longest / step.num_elements());
  if (batched) shape.Insert(0, column.examples);
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(output, std::move(shape)));
  return DecodeLists(column, *result, lengths.longest, padding.data());
}

}  // namespace tenon
