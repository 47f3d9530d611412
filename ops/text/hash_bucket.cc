// Ops that hash strings and rows.
#include <algorithm>
#include <cstring>
#include <vector>

#include "highwayhash/sip_hash.h"
#include "ops/engines/pacer.h"
#include "ops/sizes.h"
#include "ops/text/fingerprint.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

uint64_t MurmurHash(std::string_view text) {
  constexpr uint64_t kSeed = 0xDECAFCAFFE;
  uint64_t hash = kSeed ^ text.size() * kMurmurFactor;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash = MurmurStep(hash, word);
  }
  for (size_t i = 0; i < text.size(); ++i) hash ^= uint64_t{static_cast<uint8_t>(text[i])} << 8 * i;
  return MurmurFinish(text.empty() ? hash : hash * kMurmurFactor);
}

enum class Hash : uint8_t { kMurmur, kFarm, kSip };

template <Hash kHash>
struct HashBucket {
  int64_t num_buckets = 0;
  std::vector<int64_t> key;

  absl::Status Init(InitContext&) {
    if (kHash == Hash::kSip && key.size() != 2) {
      return InvalidArgument("key must be a pair, not ", ToString(key));
    }
    return CheckBuckets(num_buckets);
  }

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    return c.Run([this, count = c.shape(0).num_elements()](const RunContext& io) {
      constexpr double kNanosPerString = 8;
      const std::string_view* texts = io.in<std::string_view>(0);
      uint64_t* out = io.out<uint64_t>(0);
      const uint64_t buckets = num_buckets;
      const uint64_t reciprocal = ~uint64_t{0} / buckets;
      io.ParallelFor(count, kNanosPerString, [=, this, &io](int64_t begin, int64_t end, int) {
        Pacer pacer(io);
        for (int64_t i = begin; i < end; ++i) {
          SpendOn(pacer, texts[i], 0.25);
          const uint64_t hash = kHash == Hash::kFarm  ? Fingerprint(texts[i])
                                : kHash == Hash::kSip ? StrongHash(key.data(), texts[i])
                                                      : MurmurHash(texts[i]);
          // The remainder, without dividing. This quotient is at most one too low.
          const auto quotient = static_cast<uint64_t>(__uint128_t{hash} * reciprocal >> 64);
          const uint64_t rest = hash - quotient * buckets;
          out[i] = std::min(rest, rest - buckets);
        }
      });
    });
  }
};

// A row of several strings is hashed as the row of their fingerprints.
absl::Status FingerprintRows(PrepareContext& c) {
  const Shape& shape = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckHasAxes("data", shape));
  TENON_RETURN_IF_ERROR(CheckRank("method", c.shape(1), 0));
  c.SetOutput(0, {shape[0], sizeof(uint64_t)});
  if (!c.NeedsKernel()) return absl::OkStatus();
  const int64_t length = shape.Product(1, shape.rank());
  const bool is_text = c.input_type(0) == DType::kString;
  const size_t row_bytes = length * (is_text ? sizeof(uint64_t) : SizeOf(c.input_type(0)));
  if (is_text) c.SetScratch(row_bytes);
  return c.Run([=, rows = shape[0]](const RunContext& io) {
    if (const std::string_view method = *io.in<std::string_view>(1); method != "farmhash64") {
      return InvalidArgument("the method is ", Quoted(method), ", not \"farmhash64\"");
    }
    Pacer pacer(io);
    for (int64_t row = 0; row < rows; ++row) {
      pacer.Spend(1, 10);
      for (int64_t i = 0; is_text && i < length; ++i) {
        const std::string_view text = io.in<std::string_view>(0)[row * length + i];
        SpendOn(pacer, text, 0.25);
        io.scratch<uint64_t>()[i] = Fingerprint(text);
      }
      const char* bytes = is_text ? io.scratch<char>() : io.in<char>(0) + row * row_bytes;
      const uint64_t hash =
          is_text && length == 1 ? *io.scratch<uint64_t>() : Fingerprint({bytes, row_bytes});
      std::memcpy(io.out(0) + row * sizeof hash, &hash, sizeof hash);
    }
    return absl::OkStatus();
  });
}

template <Hash kHash>
auto AddHashBucket(OpRegistry& ops, std::string_view name) {
  return ops.Add(name, "string -> int64", HashBucket<kHash>{})
      .Attr("num_buckets", &HashBucket<kHash>::num_buckets)
      .Required();
}

}  // namespace

uint64_t StrongHash(const int64_t* key, std::string_view text) {
  const highwayhash::SipHashState::Key words = {static_cast<uint64_t>(key[0]),
                                                static_cast<uint64_t>(key[1])};
  return highwayhash::SipHash(words, text.empty() ? "" : text.data(), text.size());
}

void RegisterHashBucketOps(OpRegistry& ops) {
  AddHashBucket<Hash::kMurmur>(ops, "StringToHashBucket");
  AddHashBucket<Hash::kFarm>(ops, "StringToHashBucketFast");
  AddHashBucket<Hash::kSip>(ops, "StringToHashBucketStrong")
      .Attr("key", &HashBucket<Hash::kSip>::key)
      .Required();
  ops.Add("Fingerprint", "T, string -> uint8", FingerprintRows);
}

}  // namespace tenon
