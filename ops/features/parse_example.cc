// TensorFlow's ops for parsing tf.Examples.
#include <string>
#include <vector>

#include "ops/engines/scratch.h"
#include "ops/features/example.h"
#include "ops/features/features_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// How an op gives its keys. One that has them as attributes takes a single example, and no names.
enum class Keys : uint8_t { kScalarEach, kVectorOfEachKind, kAttributes };

// The operands are the examples, their names, the keys, and the dense features' defaults. The
// results are all sparse indices, sparse values, sparse shapes, dense values, ragged values and
// ragged splits. Columns are in the order of the keys: sparse, dense, and then ragged.
struct ParseExample {
  Keys form;
  std::vector<std::string> sparse_keys;
  std::vector<std::string> dense_keys;
  std::vector<PartialShape> dense_shapes;
  int64_t num_sparse = 0;
  int sparse = 0;
  int dense = 0;
  int ragged = 0;

  bool has_vectors() const { return form == Keys::kVectorOfEachKind; }
  int first_default() const {
    return has_vectors() ? 5 : form == Keys::kAttributes ? 1 : 2 + sparse + dense;
  }
  int SparseShape(int i) const { return 2 * sparse + i; }
  int DenseValues(int i) const { return 3 * sparse + i; }
  int RaggedSplits(int i) const { return 3 * sparse + dense + ragged + i; }
  int ValuesOf(int column) const { return column + (column < sparse ? sparse : 2 * sparse); }

  absl::Status Init(InitContext& c) {
    dense = static_cast<int>(dense_shapes.size());
    if (!has_vectors()) num_sparse = (c.num_outputs() - dense) / 3;
    sparse = static_cast<int>(std::clamp<int64_t>(num_sparse, 0, c.num_outputs()));
    ragged = has_vectors() ? std::max(0, c.num_outputs() - DenseValues(dense)) / 2 : 0;
    bool fits = sparse == num_sparse && c.num_outputs() == RaggedSplits(ragged) &&
                c.num_inputs() == first_default() + dense;
    if (form == Keys::kAttributes) {
      fits = fits && std::ssize(sparse_keys) == sparse && std::ssize(dense_keys) == dense;
    }
    for (int i = 0; fits && i < first_default(); ++i) fits = c.input_type(i) == DType::kString;
    for (int i = 0; fits && i < sparse; ++i) {
      fits = c.output_type(i) == DType::kInt64 && c.output_type(SparseShape(i)) == DType::kInt64;
    }
    for (int i = 0; fits && i < dense; ++i) {
      fits = dense_shapes[i] && c.input_type(first_default() + i) == c.output_type(DenseValues(i));
    }
    for (int i = 0; fits && i < ragged; ++i) {
      fits = kIndexTypes.contains(c.output_type(RaggedSplits(i)));
    }
    if (fits) return absl::OkStatus();
    return InvalidArgument("its operands and results are not those of ", num_sparse,
                           " sparse features and dense ones shaped ", ToString(dense_shapes));
  }

  absl::Status CheckExamples(const Shape& examples) const {
    if (has_vectors() && examples.rank() == 0) return absl::OkStatus();
    return CheckRank("serialized", examples, form == Keys::kAttributes ? 0 : 1);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    const Shape& batch = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckExamples(batch));
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownSize});
    for (int i = 0; i < sparse; ++i) {
      c.SetOutput(i, {kUnknownSize, batch.rank() + 1});
      c.SetOutput(SparseShape(i), {batch.rank() + 1});
    }
    for (int i = 0; i < dense; ++i) {
      Shape shape = batch;
      shape.Append(*dense_shapes[i]);
      c.SetOutput(DenseValues(i), std::move(shape));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<std::string_view>> ReadKeys(const ComputeContext& c) const {
    const int counts[] = {sparse, dense, ragged};
    std::vector<std::string_view> keys;
    keys.reserve(sparse + dense + ragged);
    keys.assign(sparse_keys.begin(), sparse_keys.end());
    keys.insert(keys.end(), dense_keys.begin(), dense_keys.end());
    for (int i = 2; i < first_default(); ++i) {
      const std::span<const std::string_view> given = c.input(i).values<std::string_view>();
      const int expected = has_vectors() ? counts[i - 2] : 1;
      if (std::ssize(given) != expected) {
        return InvalidArgument("operand ", i, " has ", given.size(), " keys, not ", expected);
      }
      keys.insert(keys.end(), given.begin(), given.end());
    }
    return keys;
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckExamples(c.input(0).shape()));
    const std::span<const std::string_view> examples = c.input(0).values<std::string_view>();
    const int64_t count = std::ssize(examples);
    const int64_t names = form == Keys::kAttributes ? 0 : c.input(1).num_elements();
    if (names != 0 && names != count) {
      return InvalidArgument("there are ", names, " names for ", count, " examples");
    }
    TENON_ASSIGN_OR_RETURN(const std::vector<std::string_view> keys, ReadKeys(c));
    const int width = static_cast<int>(keys.size());
    FeatureFinder finder;
    for (int i = 0; i < width; ++i) {
      TENON_RETURN_IF_ERROR(finder.Add(keys[i], c.output_type(ValuesOf(i))));
    }
    Scratch<std::string_view> room;
    TENON_ASSIGN_OR_RETURN(const auto features, room.Allocate(count * width, c.allocator()));
    TENON_RETURN_IF_ERROR(finder.Find(c, examples, features.data()));

    for (int i = 0; i < width; ++i) {
      const ListResults results{
          c, {keys[i], &features.data()[i], width, count}, c.input(0).rank() > 0};
      TENON_RETURN_IF_ERROR(i < sparse ? results.SetSparse(i, ValuesOf(i), SparseShape(i))
                            : i < sparse + dense
                                ? results.SetDense(ValuesOf(i), *dense_shapes[i - sparse],
                                                   c.input(first_default() + i - sparse))
                                : results.SetRagged(ValuesOf(i), ValuesOf(i) + ragged));
    }
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterParseExampleOps(OpRegistry& ops) {
  ops.Add("ParseExample",
          "string, string, any... -> sparse_indices: int64...Nsparse, sparse_values: "
          "any(sparse_types)..., sparse_shapes: int64...Nsparse, dense_values: any(Tdense)...",
          ParseExample{Keys::kScalarEach})
      .Attr("dense_shapes", &ParseExample::dense_shapes);
  ops.Add("ParseExampleV2",
          "string, string, string, string, string, any... -> sparse_indices: int64...num_sparse, "
          "sparse_values: any(sparse_types)..., sparse_shapes: int64...num_sparse, dense_values: "
          "any(Tdense)..., ragged_values: any(ragged_value_types)..., ragged_row_splits: "
          "any(ragged_split_types)...",
          ParseExample{Keys::kVectorOfEachKind})
      .Attr("dense_shapes", &ParseExample::dense_shapes)
      .Attr("num_sparse", &ParseExample::num_sparse);
  ops.Add("ParseSingleExample",
          "string, any... -> sparse_indices: int64...num_sparse, sparse_values: "
          "any(sparse_types)..., sparse_shapes: int64...num_sparse, dense_values: any(Tdense)...",
          ParseExample{Keys::kAttributes})
      .Attr("dense_shapes", &ParseExample::dense_shapes)
      .Attr("sparse_keys", &ParseExample::sparse_keys)
      .Attr("dense_keys", &ParseExample::dense_keys);
}

}  // namespace tenon
