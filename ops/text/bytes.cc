// Strings as bytes: raw numbers, and base64 in its URL-safe alphabet.
#include <algorithm>
#include <string>

#include "absl/strings/escaping.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

// With a second operand, each string is cut or padded to that many bytes.
struct DecodeRaw {
  bool little_endian = true;

  absl::Status InferShapes(PrepareContext& c) const {
    Shape shape = c.shape(0);
    shape.Append(kUnknownSize);
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  static absl::StatusOr<int64_t> BytesEach(const ComputeContext& c) {
    if (c.num_inputs() > 1) {
      TENON_ASSIGN_OR_RETURN(const int32_t length, ScalarOf<int32_t>("fixed_length", c.input(1)));
      if (length > 0) return length;
      return InvalidArgument("fixed_length must be positive, not ", length);
    }
    const std::span<const std::string_view> texts = c.input(0).values<std::string_view>();
    for (const std::string_view text : texts) {
      if (text.size() == texts[0].size()) continue;
      return InvalidArgument("the strings have both ", texts[0].size(), " and ", text.size(),
                             " bytes");
    }
    return texts.empty() ? 0 : std::ssize(texts[0]);
  }

  absl::Status Compute(ComputeContext& c) const {
    const DType dtype = c.output_type(0);
    const auto size = static_cast<int64_t>(SizeOf(dtype));
    TENON_ASSIGN_OR_RETURN(const int64_t bytes, BytesEach(c));
    if (bytes % size != 0)
      return InvalidArgument(bytes, " bytes are not a whole number of ", dtype);
    Shape shape = c.input(0).shape();
    shape.Append(bytes / size);
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, std::move(shape)));
    char* const first = result->mutable_data<char>();
    char* end = first;
    for (const std::string_view text : c.input(0).values<std::string_view>()) {
      std::fill(end + text.copy(end, bytes), end + bytes, 0);
      end += bytes;
    }
    if (dtype == DType::kBool)
      std::transform(first, end, first, [](char byte) { return byte != 0; });
    const int64_t word = kComplexTypes.contains(dtype) ? size / 2 : size;
    for (char* at = first; !little_endian && at < end; at += word) std::reverse(at, at + word);
    return absl::OkStatus();
  }
};

struct EncodeBase64 {
  bool pad = false;

  absl::Status InferShapes(PrepareContext& c) const { return ResultsLikeFirstOperand(c); }

  absl::Status Compute(ComputeContext& c) const {
    return RewriteEach(c, [&](std::string_view text, std::string& out) {
      out = absl::WebSafeBase64Escape(ForAbseil(text));
      while (pad && out.size() % 4 != 0) out += '=';
      return absl::OkStatus();
    });
  }
};

absl::Status DecodeBase64(ComputeContext& c) {
  return RewriteEach(c, [](std::string_view text, std::string& out) {
    std::string_view digits = text;
    if (text.size() % 4 == 0)
      digits.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
    // Abseil passes over white space, which TensorFlow refuses, and then gives fewer bytes.
    if (digits.size() % 4 != 1 && absl::WebSafeBase64Unescape(ForAbseil(digits), &out) &&
        out.size() == digits.size() * 3 / 4) {
      return absl::OkStatus();
    }
    return InvalidArgument(Quoted(text), " is not base64 in the URL-safe alphabet, with - and _");
  });
}

}  // namespace

void RegisterByteOps(OpRegistry& ops) {
  const auto add_raw = [&](std::string_view name, std::string_view signature) {
    ops.Add(name, signature, DecodeRaw{})
        .Where("out_type", kDataTypes - TypeSet{DType::kString})
        .Attr("little_endian", &DecodeRaw::little_endian);
  };
  add_raw("DecodeRaw", "string -> out_type");
  add_raw("DecodePaddedRaw", "string, int32 -> out_type");
  ops.Add("EncodeBase64", "string -> string", EncodeBase64{}).Attr("pad", &EncodeBase64::pad);
  ops.Add("DecodeBase64", "string -> string", DecodeBase64, ResultsLikeFirstOperand);
}

}  // namespace tenon
