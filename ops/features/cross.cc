// Feature crosses: in each row, every way to take one value from each column, joined or hashed.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/features/features_ops.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/text/fingerprint.h"

namespace tenon {
namespace {

constexpr std::string_view kSeparator = "_X_";

struct Column {
  const Tensor* values;
  RowSplits rows;
};

uint64_t CombineFingerprints(uint64_t first, uint64_t second) {
  return MurmurFinish(MurmurStep(first ^ kMurmurFactor, second));
}

struct Hashing {
  int64_t num_buckets = 0;
  std::optional<uint64_t> start;  // Without one, the first column's hash is the start.
  const int64_t* strong_key = nullptr;

  uint64_t HashOf(std::string_view bytes) const {
    return strong_key != nullptr ? StrongHash(strong_key, bytes) : Fingerprint(bytes);
  }

  // An integer is its own hash, except in SparseCrossHashed, which may hash its low four bytes.
  uint64_t HashAt(const Tensor& values, int64_t i) const {
    if (values.dtype() == DType::kString) return HashOf(values.data<std::string_view>()[i]);
    const int64_t* value = values.data<int64_t>() + i;
    if (start || (strong_key == nullptr && values.rank() == 2)) return *value;
    return HashOf({reinterpret_cast<const char*>(value), sizeof(int32_t)});
  }
};

class Crosser {
 public:
  explicit Crosser(ComputeContext& c) : c_(c) {}

  absl::Status AddDense(int values) {
    const Shape& shape = c_.input(values).shape();
    TENON_RETURN_IF_ERROR(CheckRank("a dense column", shape, 2));
    return Add(values, RowSplits::Uniform(shape[0], shape[1], c_.allocator()));
  }

  absl::Status AddRagged(int values, int splits) {
    TENON_RETURN_IF_ERROR(CheckRank("a ragged column's values", c_.input(values).shape(), 1));
    if (!kIndexTypes.contains(c_.input_type(splits))) return WrongType(splits);
    return Add(values, RowSplits::Of(c_, splits, c_.input(values).num_elements()));
  }

  absl::Status AddSparse(int indices, int values, int shape) {
    for (const int operand : {indices, shape}) {
      if (c_.input_type(operand) != DType::kInt64) return WrongType(operand);
    }
    TENON_ASSIGN_OR_RETURN(const int64_t rows,
                           CountSparseRows(c_.input(indices), c_.input(values), c_.input(shape)));
    if (c_.input(shape).num_elements() != 2) return InvalidArgument("a sparse column must be 2-D");
    return Add(values, RowSplits::OfRowIds(c_, indices, rows));
  }

  // Where each row's crosses start. Call it once all the columns are there.
  absl::StatusOr<std::span<const int64_t>> CountCrosses() {
    const int64_t rows = columns_.empty() ? 0 : columns_[0].rows.count();
    TENON_ASSIGN_OR_RETURN(splits_, splits_room_.Allocate(rows + 1, c_.allocator()));
    splits_[0] = 0;
    for (int64_t row = 0; row < rows; ++row) {
      int64_t count = 1;
      for (const Column& column : columns_) count = MultiplySizes(count, column.rows.length(row));
      splits_[row + 1] = AddSizes(splits_[row], count);
    }
    return splits_;
  }

  // Each column in turn multiplies the row's hashes so far, so every value is hashed once.
  absl::Status SetHashed(int output, const Hashing& hashing) {
    if (c_.output_type(output) != DType::kInt64) return InvalidArgument("hashes must be int64");
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c_.AllocateOutput(output, {splits_.back()}));
    Pacer pacer(c_);
    for (int64_t row = 0; row + 1 < std::ssize(splits_); ++row) {
      const int64_t count = splits_[row + 1] - splits_[row];
      if (count == 0) continue;
      uint64_t* hashes = result->mutable_data<uint64_t>() + splits_[row];
      hashes[0] = hashing.start.value_or(0);
      int64_t apart = count;
      int64_t hashes_so_far = 1;
      for (const Column& column : columns_) {
        const bool is_start = !hashing.start && &column == columns_.data();
        const int64_t length = column.rows.length(row);
        const int64_t step = length == 1 ? apart : apart / length;
        for (int64_t j = length - 1; j >= 0; --j) {
          pacer.Spend(hashes_so_far + 4, 2);
          const uint64_t hash = hashing.HashAt(*column.values, column.rows[row] + j);
          for (int64_t i = 0; i < count; i += apart) {
            hashes[i + j * step] = is_start ? hash : CombineFingerprints(hashes[i], hash);
          }
        }
        apart = step;
        hashes_so_far *= length;
      }
    }
    const uint64_t buckets = hashing.num_buckets > 0 ? hashing.num_buckets : INT64_MAX;
    for (uint64_t& hash : result->mutable_values<uint64_t>()) hash %= buckets;
    return absl::OkStatus();
  }

  absl::Status SetJoined(int output, std::string_view separator) {
    if (c_.output_type(output) != DType::kString) return InvalidArgument("joins must be strings");
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c_.AllocateOutput(output, {splits_.back()}));
    std::vector<int64_t> choices(columns_.size());
    std::string text;
    Pacer pacer(c_);
    for (int64_t row = 0, i = 0; i < splits_.back(); ++i) {
      while (splits_[row + 1] == i) ++row;
      pacer.Spend(std::ssize(columns_), 10);
      text.clear();
      for (size_t k = 0; k < columns_.size(); ++k) {
        const Tensor& values = *columns_[k].values;
        const int64_t at = columns_[k].rows[row] + choices[k];
        if (k > 0) text += separator;
        if (values.dtype() == DType::kString) {
          text += values.data<std::string_view>()[at];
        } else {
          absl::StrAppend(&text, values.data<int64_t>()[at]);
        }
      }
      TENON_RETURN_IF_ERROR(result->SetString(i, text, c_.allocator()));
      for (int64_t k = std::ssize(choices) - 1; k >= 0; --k) {
        if (++choices[k] < columns_[k].rows.length(row)) break;
        choices[k] = 0;
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status WrongType(int operand) const {
    return InvalidArgument("operand ", operand, " cannot be ", c_.input_type(operand));
  }

  absl::Status Add(int values, absl::StatusOr<RowSplits> rows) {
    TENON_RETURN_IF_ERROR(rows.status());
    if (!TypeSet{DType::kInt64, DType::kString}.contains(c_.input_type(values))) {
      return WrongType(values);
    }
    if (!columns_.empty() && rows->count() != columns_[0].rows.count()) {
      return InvalidArgument("column ", columns_.size(), " has ", rows->count(), " rows, not ",
                             columns_[0].rows.count());
    }
    columns_.push_back({&c_.input(values), *std::move(rows)});
    return absl::OkStatus();
  }

  ComputeContext& c_;
  std::vector<Column> columns_;
  Scratch<int64_t> splits_room_;
  std::span<int64_t> splits_;
};

struct CrossAttributes {
  bool hashed_output = false;
  int64_t num_buckets = 0;
  int64_t hash_key = 0;

  absl::Status SetValues(Crosser& crosser, int output) const {
    return hashed_output ? crosser.SetHashed(output, {num_buckets, hash_key})
                         : crosser.SetJoined(output, kSeparator);
  }
};

// The operands are the sparse columns' indices, values and shapes, and the dense columns. Then come
// the settings: none, the separator, or the buckets, the choice of hash and its key.
struct SparseCross : CrossAttributes {
  int settings;
  std::vector<DType> sparse_types;

  absl::Status Init(InitContext& c) {
    if (3 * std::ssize(sparse_types) + settings <= c.num_inputs()) return absl::OkStatus();
    return InvalidArgument("has too few operands for ", sparse_types.size(), " sparse columns");
  }

  absl::Status InferShapes(PrepareContext& c) const {
    SetSparseMatrixShapes(c);
    return absl::OkStatus();
  }

  absl::Status SetValuesBySettings(ComputeContext& c, Crosser& crosser) const {
    if (settings == 0) return SetValues(crosser, 1);
    const int first = c.num_inputs() - settings;
    if (settings == 1) {
      TENON_ASSIGN_OR_RETURN(const auto sep, ScalarOf<std::string_view>("sep", c.input(first)));
      return crosser.SetJoined(1, sep);
    }
    TENON_ASSIGN_OR_RETURN(const int64_t buckets, ScalarOf<int64_t>("num_buckets", c.input(first)));
    TENON_ASSIGN_OR_RETURN(const bool is_strong, ScalarOf<bool>("strong_hash", c.input(first + 1)));
    const Tensor& salt = c.input(first + 2);
    if (salt.num_elements() != 2) return InvalidArgument("salt ", salt.shape(), " must be a pair");
    return crosser.SetHashed(1,
                             {buckets, std::nullopt, is_strong ? salt.data<int64_t>() : nullptr});
  }

  absl::Status Compute(ComputeContext& c) const {
    const int sparse = static_cast<int>(sparse_types.size());
    Crosser crosser(c);
    for (int i = 0; i < sparse; ++i) {
      TENON_RETURN_IF_ERROR(crosser.AddSparse(i, sparse + i, 2 * sparse + i));
    }
    for (int i = 3 * sparse; i < c.num_inputs() - settings; ++i) {
      TENON_RETURN_IF_ERROR(crosser.AddDense(i));
    }
    TENON_ASSIGN_OR_RETURN(const auto splits, crosser.CountCrosses());
    TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(0, {splits.back(), 2}));
    int64_t* out = indices->mutable_data<int64_t>();
    int64_t sizes[] = {std::ssize(splits) - 1, 0};
    for (int64_t row = 0; row < sizes[0]; ++row) {
      const int64_t length = splits[row + 1] - splits[row];
      sizes[1] = std::max(sizes[1], length);
      for (int64_t i = 0; i < length; ++i) {
        *out++ = row;
        *out++ = i;
      }
    }
    TENON_RETURN_IF_ERROR(SetIndexOutput(c, 2, sizes));
    return SetValuesBySettings(c, crosser);
  }
};

// The operands are ragged values and splits; sparse indices, values and shapes; and dense columns.
struct RaggedCross : CrossAttributes {
  std::string input_order;
  int ragged = 0;
  int sparse = 0;

  absl::Status Init(InitContext& c) {
    ragged = static_cast<int>(std::ranges::count(input_order, 'R'));
    sparse = static_cast<int>(std::ranges::count(input_order, 'S'));
    if (input_order.find_first_not_of("RSD") == std::string::npos &&
        std::ssize(input_order) + ragged + 2 * sparse == c.num_inputs()) {
      return absl::OkStatus();
    }
    return InvalidArgument("input_order \"", input_order, "\" does not fit the operands");
  }

  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreVectors(c); }

  absl::Status Compute(ComputeContext& c) const {
    Crosser crosser(c);
    int next_ragged = 0;
    int next_sparse = 2 * ragged;
    int next_dense = 2 * ragged + 3 * sparse;
    for (const char kind : input_order) {
      const int i = (kind == 'R' ? next_ragged : kind == 'S' ? next_sparse : next_dense)++;
      TENON_RETURN_IF_ERROR(kind == 'R'   ? crosser.AddRagged(i, i + ragged)
                            : kind == 'S' ? crosser.AddSparse(i, i + sparse, i + 2 * sparse)
                                          : crosser.AddDense(i));
    }
    TENON_ASSIGN_OR_RETURN(const auto splits, crosser.CountCrosses());
    TENON_RETURN_IF_ERROR(SetIndexOutput(c, 1, splits));
    return SetValues(crosser, 0);
  }
};

template <typename Op>
void AddCrossAttributes(OpBuilder<Op> op) {
  op.Attr("hashed_output", &CrossAttributes::hashed_output)
      .Required()
      .Attr("num_buckets", &CrossAttributes::num_buckets)
      .Attr("hash_key", &CrossAttributes::hash_key);
}

}  // namespace

void RegisterCrossOps(OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view signature, int settings) {
    return ops.Add(name, signature, SparseCross{{}, settings})
        .Attr("sparse_types", &SparseCross::sparse_types)
        .Required();
  };
  AddCrossAttributes(
      add("SparseCross",
          "any... -> output_indices: int64, output_values: any(out_type), output_shape: int64", 0));
  add("SparseCrossV2",
      "any..., string -> output_indices: int64, output_values: string, output_shape: int64", 1);
  add("SparseCrossHashed",
      "any..., int64, bool, int64 -> output_indices: int64, output_values: int64, output_shape: "
      "int64",
      3);
  AddCrossAttributes(ops.Add("RaggedCross",
                             "any... -> output_values: any(out_values_type), output_row_splits: "
                             "index(out_row_splits_type)",
                             RaggedCross{})
                         .Attr("input_order", &RaggedCross::input_order)
                         .Required());
}

}  // namespace tenon
