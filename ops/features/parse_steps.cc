// The steps of ParseExample as ops of their own, for constant keys. Two of them are planned, so
// dense features cost no allocation.
#include <string>
#include <vector>

#include "ops/engines/parallel_try.h"
#include "ops/features/example.h"
#include "ops/features/features_ops.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/text/fingerprint.h"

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

struct DenseKernel {
  struct Feature {
    FixedFeature fixed;
    std::string_view key;
    int64_t num_buckets;
    int64_t first_word;  // Where in the scratch its strings wait to be hashed.
  };
  std::vector<Feature> features;
  int64_t examples;
  int64_t stride;

  absl::Status Decode(const RunContext& io, int i, int64_t begin, int64_t end) const {
    const auto& [fixed, key, num_buckets, first_word] = features[i];
    const FeatureColumn column{key, io.in<std::string_view>(0) + i, stride, examples};
    if (num_buckets == 0) return fixed.Decode(column, begin, end, io.in(i + 1), io.out(i));
    std::string_view* words = io.scratch<std::string_view>() + first_word;
    TENON_RETURN_IF_ERROR(
        fixed.Decode(column, begin, end, io.in(i + 1), reinterpret_cast<std::byte*>(words)));
    int64_t* buckets = io.out<int64_t>(i);
    for (int64_t j = begin * fixed.count; j < end * fixed.count; ++j) {
      buckets[j] = BucketOf(words[j], num_buckets);
    }
    return absl::OkStatus();
  }

  absl::Status operator()(const RunContext& io) const {
    constexpr double kNanosPerFeature = 5;
    const double nanos = kNanosPerFeature * static_cast<double>(features.size());
    return ParallelTry(io, examples, nanos, [&](int64_t begin, int64_t end) {
      for (int i = 0; i < std::ssize(features); ++i)
        TENON_RETURN_IF_ERROR(Decode(io, i, begin, end));
      return absl::OkStatus();
    });
  }
};

// _DenseFeatures: from what _FindFeatures gave, and defaults. Result i is [N] + shapes[i], decoded
// from column i. A missing feature takes its default, or is an error if that is empty. Unless
// num_buckets[i] is 0, the strings are then hashed as by StringToHashBucketFast.
struct DenseFeatures {
  std::vector<std::string> keys;  // For errors.
  std::vector<PartialShape> shapes;
  std::vector<int64_t> num_buckets;

  absl::Status Init(InitContext& c) {
    const int count = c.num_outputs();
    bool fits = c.num_inputs() == count + 1 && std::ssize(keys) == count &&
                std::ssize(shapes) == count && std::ssize(num_buckets) == count;
    for (int i = 0; fits && i < count; ++i) {
      const DType dtype = c.input_type(i + 1);
      const bool hashes = num_buckets[i] > 0 && dtype == DType::kString;
      fits = shapes[i] && kFeatureTypes.contains(dtype) && (hashes || num_buckets[i] == 0) &&
             c.output_type(i) == (hashes ? DType::kInt64 : dtype);
    }
    if (fits) return absl::OkStatus();
    return InvalidArgument("needs a key, a shape, num_buckets and a default that fit each result");
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& found = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasColumn(found, c.num_outputs() - 1));
    for (int i = 0; i < c.num_outputs(); ++i) {
      TENON_RETURN_IF_ERROR(CheckFixedFeature(keys[i], *shapes[i], c.shape(i + 1)));
      Shape shape = *shapes[i];
      shape.Insert(0, found[0]);
      c.SetOutput(i, std::move(shape));
    }
    if (!c.NeedsKernel()) return absl::OkStatus();

    DenseKernel kernel{{}, found[0], found[1]};
    kernel.features.reserve(c.num_outputs());
    int64_t words = 0;
    for (int i = 0; i < c.num_outputs(); ++i) {
      const FixedFeature fixed{c.input_type(i + 1), shapes[i]->num_elements(),
                               c.shape(i + 1).num_elements() > 0};
      kernel.features.push_back({fixed, keys[i], num_buckets[i], words});
      if (num_buckets[i] > 0) words = AddSizes(words, c.output_shape(i).num_elements());
    }
    c.SetScratch(MultiplySizes(words, sizeof(std::string_view)));
    return c.Run(std::move(kernel));
  }
};

// _SparseFeature: the indices, values and dense shape of one column of what _FindFeatures gave.
struct SparseFeature : ColumnChoice {
  absl::Status InferShapes(PrepareContext& c) const {
    SetSparseMatrixShapes(c);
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
      .Attr("shapes", &DenseFeatures::shapes)
      .Attr("num_buckets", &DenseFeatures::num_buckets);
  ops.Add("_SparseFeature", "string -> int64, T, int64", SparseFeature{})
      .Where("T", kFeatureTypes)
      .Attr("key", &SparseFeature::key)
      .Attr("column", &SparseFeature::column);
}

}  // namespace tenon
