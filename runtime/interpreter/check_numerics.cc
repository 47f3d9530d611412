#include "runtime/interpreter/check_numerics.h"

#include <algorithm>
#include <cstring>
#include <optional>

namespace tenon {
namespace {

// The first element of each kind.
struct NonFinite {
  std::optional<int64_t> nan;
  std::optional<int64_t> infinity;
};

// Without its sign, a NaN's bits are a larger number than an infinity's.
template <typename Bits>
NonFinite Scan(const Tensor& tensor, Bits infinity) {
  constexpr auto kAllButSign = static_cast<Bits>(static_cast<Bits>(-1) >> 1);
  NonFinite found;
  for (size_t at = tensor.num_bytes(); at > 0;) {
    Bits bits = 0;
    std::memcpy(&bits, tensor.data() + (at -= sizeof bits), sizeof bits);
    bits &= kAllButSign;
    if (bits < infinity) continue;
    (bits == infinity ? found.infinity : found.nan) = at / SizeOf(tensor.dtype());
  }
  return found;
}

NonFinite Scan(const Tensor& tensor) {
  switch (tensor.dtype()) {
    case DType::kFloat16:
      return Scan<uint16_t>(tensor, 0x7C00);
    case DType::kBfloat16:
      return Scan<uint16_t>(tensor, 0x7F80);
    case DType::kFloat32:
    case DType::kComplex64:
      return Scan<uint32_t>(tensor, 0x7F80'0000);
    case DType::kFloat64:
    case DType::kComplex128:
      return Scan<uint64_t>(tensor, 0x7FF0'0000'0000'0000);
    default:
      return {};
  }
}

}  // namespace

NumericsCheck::NumericsCheck(std::span<const Tensor* const> operands) {
  for (const Tensor* operand : operands) {
    const NonFinite found = Scan(*operand);
    given_nan_ |= found.nan.has_value();
    given_infinity_ |= found.infinity.has_value();
  }
}

absl::Status NumericsCheck::Judge(std::span<Tensor* const> results) const {
  for (size_t i = 0; i < results.size(); ++i) {
    const NonFinite found = Scan(*results[i]);
    if (found.nan) {
      return InvalidArgument("element ", *found.nan, " of result ", i, " is NaN",
                             given_nan_ ? ", which came from an input or a weight" : "");
    }
    if (found.infinity && !given_infinity_) {
      return InvalidArgument("element ", *found.infinity, " of result ", i, " is infinite");
    }
  }
  return absl::OkStatus();
}

}  // namespace tenon
