// Ragged tensors as single values, which is how tf.map_fn passes their rows.
#include <algorithm>
#include <vector>

#include "ops/engines/block_copy.h"
#include "ops/engines/scratch.h"
#include "ops/engines/tiling.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_ops.h"
#include "ops/state/tensor_list.h"

namespace tenon {
namespace {

// Some rows of a ragged tensor. The rows of one batch all share its splits and its values.
class RaggedValue final : public Container {
 public:
  struct Whole final : Object {
    std::vector<Tensor> splits;  // Each is int64 and valid, outermost first.
    Tensor values;
  };

  // `rows` are among those that the splits of `first_level` describe, or else among the values.
  RaggedValue(Ref<Whole> whole, int first_level, Interval rows)
      : whole_(std::move(whole)), first_level_(first_level), rows_(rows) {}
  // Without splits, and of any rank.
  explicit RaggedValue(Ref<Whole> whole) : whole_(std::move(whole)) {}

  int ragged_rank() const { return static_cast<int>(whole_->splits.size()) - first_level_; }
  const int64_t* splits(int level) const {
    return whole_->splits[first_level_ + level].data<int64_t>();
  }

  // At the level ragged_rank(), these are rows of the values.
  Interval RowsAt(int level) const {
    Interval rows =
        rows_.value_or(Interval{0, whole_->values.rank() > 0 ? whole_->values.shape()[0] : 0});
    for (int i = 0; i < level; ++i) rows = {splits(i)[rows.begin], splits(i)[rows.end]};
    return rows;
  }

  Tensor values() const {
    if (!rows_) return whole_->values;
    const Interval rows = RowsAt(ragged_rank());
    Shape shape = whole_->values.shape();
    shape[0] = rows.size();
    return whole_->values.View(shape, rows.begin * shape.Product(1, shape.rank()));
  }

 private:
  Ref<Whole> whole_;
  int first_level_ = 0;
  std::optional<Interval> rows_;
};

Tensor HandleOf(auto&&... arguments) {
  return Tensor::Handle(DType::kVariant,
                        MakeRef<RaggedValue>(std::forward<decltype(arguments)>(arguments)...));
}

struct ToVariant {
  bool batched_input = false;

  absl::Status Compute(ComputeContext& c) const {
    const int levels = c.num_inputs() - 1;
    const auto whole = MakeRef<RaggedValue::Whole>();
    whole->values = c.input(levels);
    TENON_RETURN_IF_ERROR(whole->values.Own(c.allocator()));
    if (levels == 0 && !batched_input) {
      c.SetOutput(0, HandleOf(whole));
      return absl::OkStatus();
    }
    TENON_RETURN_IF_ERROR(CheckHasAxes("rt_dense_values", whole->values.shape()));
    int64_t rows = whole->values.shape()[0];
    whole->splits.resize(levels);
    for (int level = levels - 1; level >= 0; --level) {
      TENON_ASSIGN_OR_RETURN(const RowSplits checked, RowSplits::Of(c, level, rows));
      rows = checked.count();
      TENON_ASSIGN_OR_RETURN(whole->splits[level], Int64Operand(c, level));
      TENON_RETURN_IF_ERROR(whole->splits[level].Own(c.allocator()));
    }
    if (!batched_input) {
      c.SetOutput(0, HandleOf(whole, 0, Interval{0, rows}));
      return absl::OkStatus();
    }
    TENON_ASSIGN_OR_RETURN(TensorList* const pieces, NewVariants(c, rows));
    const Shape row_shape = whole->values.shape().Slice(1);
    for (int64_t row = 0; row < rows; ++row) {
      Tensor piece;
      if (levels > 0) {
        const int64_t* outer = whole->splits[0].data<int64_t>();
        piece = HandleOf(whole, 1, Interval{outer[row], outer[row + 1]});
      } else {
        const auto dense = MakeRef<RaggedValue::Whole>();
        dense->values = whole->values.View(row_shape, row * row_shape.num_elements());
        piece = HandleOf(dense);
      }
      TENON_RETURN_IF_ERROR(pieces->Set(row, std::move(piece), c.allocator()));
    }
    return absl::OkStatus();
  }
};

using Pieces = std::span<const RaggedValue*>;

// Sets a result to the splits of one level of all the pieces, end to end. The level -1 has a row
// for each piece.
absl::Status JoinSplits(ComputeContext& c, int output, Pieces pieces, int level) {
  int64_t rows = 0;
  for (const RaggedValue* piece : pieces)
    rows = AddSizes(rows, level < 0 ? 1 : piece->RowsAt(level).size());
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto joined, room.Allocate(AddSizes(rows, 1), c.allocator()));
  int64_t* last = joined.data();
  *last = 0;
  for (const RaggedValue* piece : pieces) {
    const auto [begin, end] = level < 0 ? Interval{0, 1} : piece->RowsAt(level);
    for (int64_t row = begin; row < end; ++row, ++last) {
      last[1] =
          AddSizes(*last, level < 0 ? piece->RowsAt(0).size()
                                    : piece->splits(level)[row + 1] - piece->splits(level)[row]);
    }
  }
  return SetIndexOutput(c, output, joined);
}

// Concatenates the pieces' values, or stacks them along a new axis.
absl::Status JoinValues(ComputeContext& c, int output, Pieces pieces, bool stacks) {
  Shape shape{0};
  for (size_t i = 0; i < pieces.size(); ++i) {
    Shape part = pieces[i]->values().shape();
    if (stacks) part.Insert(0, 1);
    TENON_RETURN_IF_ERROR(CheckHasAxes("each row's values", part));
    if (i > 0 && part.Slice(1) != shape.Slice(1)) {
      return InvalidArgument("the values of row ", i, " have the inner shape ", part.Slice(1),
                             ", not ", shape.Slice(1));
    }
    part[0] = AddSizes(part[0], shape[0]);
    shape = part;
  }
  TENON_ASSIGN_OR_RETURN(Tensor* const joined, c.AllocateOutput(output, shape));
  std::byte* to = joined->mutable_data();
  for (const RaggedValue* piece : pieces) {
    const Tensor values = piece->values();
    to = std::copy_n(values.data(), values.num_bytes(), to);
    if (values.dtype() == DType::kString) joined->KeepTextOf(values);
  }
  return absl::OkStatus();
}

absl::Status FromVariant(ComputeContext& c) {
  const Tensor& encoded = c.input(0);
  const int levels = c.num_outputs() - 1;
  const int outer = encoded.rank() > 0 && levels > 0 ? 1 : 0;
  const TensorList* list = nullptr;
  if (encoded.rank() > 0) {
    TENON_ASSIGN_OR_RETURN(list, VariantsOf(encoded));
  }
  Scratch<const RaggedValue*> room;
  TENON_ASSIGN_OR_RETURN(const Pieces pieces, room.Allocate(encoded.num_elements(), c.allocator()));
  for (int64_t i = 0; i < std::ssize(pieces); ++i) {
    const RaggedValue* piece = pieces[i] =
        (list != nullptr ? (*list)[i] : encoded).object<RaggedValue>();
    if (piece == nullptr) return InvalidArgument("variant ", i, " is not a ragged tensor");
    if (piece->ragged_rank() != levels - outer ||
        piece->values().dtype() != c.output_type(levels)) {
      return InvalidArgument("variant ", i, " holds ", piece->values().dtype(),
                             " with the ragged rank ", piece->ragged_rank(), ", not ",
                             c.output_type(levels), " with ", levels - outer);
    }
  }
  for (int i = 0; i < levels; ++i) TENON_RETURN_IF_ERROR(JoinSplits(c, i, pieces, i - outer));
  if (list != nullptr) return JoinValues(c, levels, pieces, /*stacks=*/levels == 0);
  c.SetOutput(levels, pieces[0]->values());
  return absl::OkStatus();
}

}  // namespace

void RegisterRaggedVariantOps(OpRegistry& ops) {
  ops.Add("RaggedTensorToVariant", "index..., Tvalues -> variant", ToVariant{})
      .Attr("batched_input", &ToVariant::batched_input)
      .Required();
  ops.Add("RaggedTensorFromVariant",
          "variant -> output_nested_splits: index(Tsplits=int64)...output_ragged_rank, "
          "output_dense_values: Tvalues",
          FromVariant);
}

}  // namespace tenon
