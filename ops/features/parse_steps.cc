// The steps of ParseExample as ops of their own, for constant keys. Two of them are planned, so
// dense features cost no allocation.
#include <string>
#include <vector>

#include "ops/engines/parallel_try.h"
#include "ops/features/example.h"
#include "ops/features/feature_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// _FindFeatures: from serialized examples [N] to [N, keys]. An entry is the Feature message of that
// key, or "" if the example has none. A feature that is not of its type in `types` is an error.
struct FindFeatures {
  std::vector<std::string> keys;
  std::vector<DType> types;
  FeatureFinder finder;

  absl::Status Init(InitContext&) {
    if (keys.size() != types.size()) return InvalidArgument("needs a type for each key");
    for (size_t i = 0; i < keys.size(); ++i) TENON_RETURN_IF_ERROR(finder.Add(keys[i], types[i]));
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("serialized", c.shape(0), 1));
    c.SetOutput(0, {c.shape(0)[0], finder.num_columns()});
    return c.Run([this, count = c.shape(0)[0]](const RunContext& io) {
      return finder.Find(io, std::span(io.in<std::string_view>(0), count),
                         io.out<std::string_view>(0));
    });
  }
};

// _DenseFeatures: from what _FindFeatures gave, and defaults. Result i is [N] + shapes[i], decoded
// from column i. A missing feature takes its default, or is an error if that is empty.
struct DenseFeatures {
  std::vector<std::string> keys;  // For errors.
  std::vector<PartialShape> shapes;

  absl::Status Init(InitContext& c) {
    const int count = c.num_outputs();
    bool fits =
        c.num_inputs() == count + 1 && std::ssize(keys) == count && std::ssize(shapes) == count;
    for (int i = 0; fits && i < count; ++i) {
      fits = shapes[i] && kFeatureTypes.contains(c.output_type(i)) &&
             c.input_type(i + 1) == c.output_type(i);
    }
    if (fits) return absl::OkStatus();
    return InvalidArgument(
        "needs a key, a shape and a default of a feature's type for each result");
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& found = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasColumn(found, c.num_outputs() - 1));
    std::vector<FixedFeature> features;
    features.reserve(c.num_outputs());
    for (int i = 0; i < c.num_outputs(); ++i) {
      TENON_RETURN_IF_ERROR(CheckFixedFeature(keys[i], *shapes[i], c.shape(i + 1)));
      Shape shape = *shapes[i];
      features.push_back(
          {c.output_type(i), shape.num_elements(), c.shape(i + 1).num_elements() > 0});
      shape.Insert(0, found[0]);
      c.SetOutput(i, std::move(shape));
    }
    return c.Run([this, features = std::move(features), examples = found[0],
                  stride = found[1]](const RunContext& io) {
      constexpr double kNanosPerFeature = 4;
      const double nanos = kNanosPerFeature * static_cast<double>(features.size());
      return ParallelTry(io, examples, nanos, [&](int64_t begin, int64_t end) {
        for (int i = 0; i < std::ssize(features); ++i) {
          const FeatureColumn column{keys[i], io.in<std::string_view>(0) + i, stride, examples};
          TENON_RETURN_IF_ERROR(features[i].Decode(column, begin, end, io.in(i + 1), io.out(i)));
        }
        return absl::OkStatus();
      });
    });
  }
};

// _SparseFeature: the indices, values and dense shape of one column of what _FindFeatures gave.
struct SparseFeature : ColumnChoice {
  absl::Status InferShapes(PrepareContext& c) const {
    c.SetOutput(0, {kUnknownSize, 2});
    c.SetOutput(1, {kUnknownSize});
    c.SetOutput(2, {2});
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const FeatureColumn features, Of(c.input(0)));
    return ListResults{c, features}.SetSparse(0, 1, 2);
  }
};

}  // namespace

void RegisterParseStepOps(OpRegistry& ops) {
  ops.Add("_FindFeatures", "string -> string", FindFeatures{})
      .Attr("keys", &FindFeatures::keys)
      .Attr("types", &FindFeatures::types);
  ops.Add("_DenseFeatures", "string, any... -> any...", DenseFeatures{})
      .Attr("keys", &DenseFeatures::keys)
      .Attr("shapes", &DenseFeatures::shapes);
  ops.Add("_SparseFeature", "string -> int64, T, int64", SparseFeature{})
      .Where("T", kFeatureTypes)
      .Attr("key", &SparseFeature::key)
      .Attr("column", &SparseFeature::column);
}

}  // namespace tenon
