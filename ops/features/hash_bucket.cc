#include "ops/features/feature_ops.h"
#include "ops/features/fingerprint.h"

namespace tenon {
namespace {

struct HashBucketFast {
  int64_t num_buckets = 0;

  absl::Status Init(InitContext&) { return CheckBuckets(num_buckets); }

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    return c.Run([buckets = num_buckets, count = c.shape(0).num_elements()](const RunContext& io) {
      constexpr double kNanosPerString = 8;
      const std::string_view* texts = io.in<std::string_view>(0);
      int64_t* out = io.out<int64_t>(0);
      io.ParallelFor(count, kNanosPerString, [=](int64_t begin, int64_t end, int) {
        for (int64_t i = begin; i < end; ++i) out[i] = BucketOf(texts[i], buckets);
      });
    });
  }
};

}  // namespace

void RegisterHashBucketOps(OpRegistry& ops) {
  ops.Add("StringToHashBucketFast", "string -> int64", HashBucketFast{})
      .Attr("num_buckets", &HashBucketFast::num_buckets)
      .Required();
}

}  // namespace tenon
