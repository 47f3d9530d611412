// Fused ops that look up a bag of ids in an embedding table, and combine the rows.
#include <algorithm>
#include <numeric>

#include "ops/engines/bag.h"
#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/parallel_try.h"
#include "ops/engines/scratch.h"
#include "ops/features/example.h"
#include "ops/features/features_ops.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/state/hash_table.h"
#include "ops/text/fingerprint.h"

namespace tenon {
namespace {

// `bags`, followed by the shape of one of the table's rows.
absl::StatusOr<Shape> ResultShape(const Shape& table, Shape bags) {
  TENON_RETURN_IF_ERROR(CheckHasAxes("the table", table));
  bags.Append(table.Slice(1));
  return bags;
}

// _DenseBag: from a table, ids [..., L] and maybe as many weights, to table[ids] * weights combined
// over L.
struct DenseBag {
  Combiner combiner = Combiner::kSum;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& table = c.shape(0);
    const Shape& ids = c.shape(1);
    const bool weighted = c.num_inputs() > 2;
    TENON_RETURN_IF_ERROR(CheckHasAxes("ids", ids));
    if (weighted && !MayBeEqual(ids.num_elements(), c.shape(2).num_elements())) {
      return InvalidArgument("weights ", c.shape(2), " must be as many as ids ", ids);
    }
    TENON_ASSIGN_OR_RETURN(Shape shape, ResultShape(table, ids.Slice(0, ids.rank() - 1)));
    c.SetOutput(0, std::move(shape));
    if (!c.NeedsKernel()) return absl::OkStatus();

    RowFinder finder(c.input_type(1), ids.num_elements(), {table[0]});
    c.SetScratch(finder.scratch_bytes());
    return c.Run([finder = std::move(finder),
                  bags = Bags(c.input_type(0), table.Product(1, table.rank()), combiner),
                  count = ids.Product(0, ids.rank() - 1), size = ids.back(), weighted,
                  weight_bytes = SizeOf(c.input_type(0))](const RunContext& io) -> absl::Status {
      TENON_ASSIGN_OR_RETURN(const auto rows, finder.Find(io.in(1), io.scratch<int64_t>()));
      io.ParallelFor(count, bags.Nanos(size), [&](int64_t begin, int64_t end, int) {
        Pacer pacer(io);
        for (int64_t i = begin; i < end; ++i) {
          bags.Combine(pacer, io.in(0), rows.subspan(i * size, size),
                       weighted ? io.in(2) + i * size * weight_bytes : nullptr,
                       io.out(0) + i * bags.row_bytes());
        }
      });
      return absl::OkStatus();
    });
  }
};

// What tf.nn.safe_embedding_lookup_sparse does without weights. Operand 0 is the table. Negative
// ids are dropped; a bag that is then empty gives the row `default_id`, or zeros if that is -1.
struct SafeBag {
  Combiner combiner = Combiner::kMean;
  int64_t default_id = kNoRow;

  // `fill(bag)` gives the ids of a bag, in memory that this may change.
  template <typename Fill>
  absl::Status CombineBags(ComputeContext& c, int64_t count, int64_t total_ids, double nanos_per_id,
                           const Fill& fill) const {
    const Tensor& table = c.input(0);
    TENON_ASSIGN_OR_RETURN(Shape shape, ResultShape(table.shape(), {count}));
    const int64_t limit = table.shape()[0];
    if (default_id != kNoRow && !IsBelow(default_id, limit)) {
      return InvalidArgument("default_id ", default_id, " is not in [0, ", limit, ")");
    }
    const Bags bags(table.dtype(), shape.Product(1, shape.rank()), combiner);
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, std::move(shape)));
    const double size = static_cast<double>(total_ids) / static_cast<double>(count + 1);
    return ParallelTry(c, count, bags.Nanos(size) + nanos_per_id * size,
                       [&](int64_t begin, int64_t end) -> absl::Status {
                         Pacer pacer(c);
                         for (int64_t bag = begin; bag < end; ++bag) {
                           TENON_ASSIGN_OR_RETURN(const std::span<int64_t> ids, fill(bag));
                           size_t kept = 0;
                           for (const int64_t id : ids) {
                             if (id >= limit) {
                               return InvalidArgument("row ", bag, " has the id ", id,
                                                      ", outside [0, ", limit, ")");
                             }
                             if (id >= 0) ids[kept++] = id;
                           }
                           const bool uses_default = kept == 0 && default_id != kNoRow;
                           bags.Combine(pacer, table.data(),
                                        uses_default ? std::span(&default_id, 1) : ids.first(kept),
                                        nullptr, result->mutable_data() + bag * bags.row_bytes());
                         }
                         return absl::OkStatus();
                       });
  }
};

// _SparseBag: a SafeBag for each row of a sparse tensor of ids: its indices, values and shape.
struct SparseBag : SafeBag {
  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape, ResultShape(c.shape(0), {kUnknownSize}));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& indices = c.input(1);
    const Tensor& values = c.input(2);
    TENON_ASSIGN_OR_RETURN(const int64_t rows, CountSparseRows(indices, values, c.input(3)));
    const int64_t entries = values.num_elements();
    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto spare, room.Allocate(AddSizes(rows, entries), c.allocator()));

    // A counting sort by row, after which `ends` has where each row's ids stop.
    const std::span<int64_t> ends = spare.first(rows);
    const std::span<int64_t> ids = spare.subspan(rows);
    TENON_RETURN_IF_ERROR(CountEntriesByRow(indices, ends));
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), int64_t{0});
    for (int64_t i = 0; i < entries; ++i) {
      ids[ends[indices.data<int64_t>()[i * indices.shape()[1]]]++] = values.data<int64_t>()[i];
    }
    return CombineBags(c, rows, entries, 1, [&](int64_t row) -> absl::StatusOr<std::span<int64_t>> {
      const int64_t first = row == 0 ? 0 : ends[row - 1];
      return ids.subspan(first, ends[row] - first);
    });
  }
};

// A SafeBag for each example's strings, in one column of what _FindFeatures gave (operand 1).
// _HashedFeatureBag turns them into ids as StringToHashBucketFast does, and _VocabularyFeatureBag
// as LookupTableFindV2 does with its further operands, a table and a default.
struct FeatureBag : SafeBag, ColumnChoice {
  int64_t num_buckets = 1;

  absl::Status Init(InitContext&) { return CheckBuckets(num_buckets); }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckHasColumn(c.shape(1), column));
    TENON_ASSIGN_OR_RETURN(Shape shape, ResultShape(c.shape(0), {c.shape(1)[0]}));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    if (c.num_inputs() == 2) {
      return CombineWords(c, [&](std::string_view word) { return BucketOf(word, num_buckets); });
    }
    TENON_ASSIGN_OR_RETURN(const auto vocabulary,
                           HashTable::Read(c.input(2), DType::kString, DType::kInt64));
    TENON_RETURN_IF_ERROR(CheckRank("default_value", c.input(3).shape(), 0));
    return CombineWords(c, [&, fallback = *c.input(3).data<int64_t>()](std::string_view word) {
      const int64_t row = vocabulary->Find(word);
      return row == kNoRow ? fallback : vocabulary->values().data<int64_t>()[row];
    });
  }

  template <typename IdOf>
  absl::Status CombineWords(ComputeContext& c, const IdOf& id_of) const {
    constexpr int64_t kLeastBytesPerWord = 2;  // A tag and a length.
    constexpr int64_t kTypicalBytesPerWord = 10;
    constexpr double kNanosPerWord = 15;
    TENON_ASSIGN_OR_RETURN(const FeatureColumn features, Of(c.input(1)));
    Scratch<int64_t> starts_room;
    TENON_ASSIGN_OR_RETURN(const auto starts,
                           starts_room.Allocate(features.examples, c.allocator()));
    int64_t most = 0;
    for (int64_t i = 0; i < features.examples; ++i) {
      starts[i] = most;
      most = AddSizes(most, std::ssize(features[i]) / kLeastBytesPerWord);
    }
    Scratch<int64_t> ids_room;
    TENON_ASSIGN_OR_RETURN(const auto ids, ids_room.Allocate(most, c.allocator()));
    return CombineBags(c, features.examples, most * kLeastBytesPerWord / kTypicalBytesPerWord,
                       kNanosPerWord, [&](int64_t example) -> absl::StatusOr<std::span<int64_t>> {
                         int64_t* const first = ids.data() + starts[example];
                         int64_t* last = first;
                         TENON_RETURN_IF_ERROR(features.ForEachValue<std::string_view>(
                             example, [&](std::string_view word) { *last++ = id_of(word); }));
                         return std::span(first, last);
                       });
  }
};

template <typename Op>
OpBuilder<Op> AddSafeBag(OpRegistry& ops, std::string_view name, std::string_view signature) {
  return ops.Add(name, signature, Op{})
      .Where("T", kFloatTypes)
      .Attr("combiner", &SafeBag::combiner, kCombiners)
      .Attr("default_id", &SafeBag::default_id);
}

OpBuilder<FeatureBag> AddFeatureBag(OpRegistry& ops, std::string_view name,
                                    std::string_view signature) {
  return AddSafeBag<FeatureBag>(ops, name, signature)
      .Attr("key", &FeatureBag::key)
      .Attr("column", &FeatureBag::column);
}

}  // namespace

void RegisterEmbeddingBagOps(OpRegistry& ops) {
  ops.Add("_DenseBag", "T, index, T... -> T", DenseBag{})
      .Where("T", kFloatTypes)
      .Attr("combiner", &DenseBag::combiner, kCombiners);
  AddSafeBag<SparseBag>(ops, "_SparseBag", "T, int64, int64, int64 -> T");
  AddFeatureBag(ops, "_HashedFeatureBag", "T, string -> T")
      .Attr("num_buckets", &FeatureBag::num_buckets)
      .Required();
  AddFeatureBag(ops, "_VocabularyFeatureBag", "T, string, resource, int64 -> T")
      .With(Effects::kReads);
}

}  // namespace tenon
