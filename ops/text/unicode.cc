// Between encoded strings and code points.
#include <iconv.h>
#include <unistr.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string>

#include "absl/strings/ascii.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/row_splits.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

enum class Encoding : uint8_t {
  kUtf8,
  kUtf16Be,
  kUtf16Le,
  kUtf32Be,
  kUtf32Le,
  kLatin1,
  kAscii,
  kUtf16,
  kUtf32,  // Big-endian, unless a byte order mark says otherwise.
  kOther,  // One that iconv knows.
};
enum class OnError : uint8_t { kRefuse, kReplace, kSkip };

constexpr int32_t kMalformed = -1;
constexpr int32_t kNothing = -2;  // Bytes that only shift the decoder's state.
constexpr int32_t kReplacementCharacter = 0xFFFD;

struct Character {
  int32_t code;
  size_t bytes;
};

// Names are compared as ICU compares them: by their letters and digits, in any case.
Encoding EncodingNamed(const std::string& name) {
  using enum Encoding;
  constexpr std::pair<std::string_view, Encoding> kNames[] = {
      {"utf8", kUtf8},       {"utf16be", kUtf16Be}, {"utf16le", kUtf16Le}, {"utf32be", kUtf32Be},
      {"utf32le", kUtf32Le}, {"latin1", kLatin1},   {"iso88591", kLatin1}, {"ascii", kAscii},
      {"usascii", kAscii},   {"utf16", kUtf16},     {"utf32", kUtf32}};
  std::string plain = absl::AsciiStrToLower(name);
  std::erase_if(plain, [](char byte) { return !absl::ascii_isalnum(byte); });
  for (const auto& [spelling, encoding] : kNames) {
    if (spelling == plain) return encoding;
  }
  return kOther;
}

// Null if the C library does not know the encoding.
std::shared_ptr<void> OpenConverter(const std::string& name) {
  // To iconv no name means the locale's, and a slash starts options.
  if (name.empty() || name.find('/') != std::string::npos) return nullptr;
  const iconv_t converter = iconv_open("WCHAR_T", name.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return nullptr;
  return {converter, iconv_close};
}

Character FirstConverted(std::string_view text, iconv_t converter) {
  constexpr size_t kLongestCharacter = 8;
  char* in = const_cast<char*>(text.data());
  size_t in_left = std::min(text.size(), kLongestCharacter);
  wchar_t code = 0;
  char* out = reinterpret_cast<char*>(&code);
  size_t out_left = sizeof code;
  iconv(converter, &in, &in_left, &out, &out_left);
  const auto taken = static_cast<size_t>(in - text.data());
  if (out_left == 0) return {static_cast<int32_t>(code), taken};
  return taken > 0 ? Character{kNothing, taken}
                   : Character{kMalformed, errno == EINVAL ? in_left : 1};
}

// Gives the length of the mark, if there is one, and makes `encoding` name a byte order.
size_t ReadByteOrderMark(std::string_view text, Encoding& encoding) {
  using enum Encoding;
  if (encoding != kUtf16 && encoding != kUtf32) return 0;
  const size_t width = encoding == kUtf16 ? 2 : 4;
  const bool is_little = text.starts_with(std::string_view("\xFF\xFE\0\0", 4).substr(0, width));
  const bool is_big = text.starts_with(std::string_view("\0\0\xFE\xFF", 4).substr(4 - width));
  encoding = width == 2 ? (is_little ? kUtf16Le : kUtf16Be) : (is_little ? kUtf32Le : kUtf32Be);
  return is_little || is_big ? width : 0;
}

bool IsSurrogate(uint32_t code) { return (code & ~0x7FFU) == 0xD800; }
bool IsScalarValue(uint32_t code) { return code <= 0x10FFFF && !IsSurrogate(code); }
bool IsNoncharacter(uint32_t code) {
  return (code & 0xFFFE) == 0xFFFE || (code >= 0xFDD0 && code <= 0xFDEF);
}

// A malformed sequence is as long as it could still have become a character.
Character FirstOfUtf8(std::string_view text) {
  constexpr int kIncomplete = -2;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  ucs4_t code = 0;
  const int length = u8_mbtoucr(&code, bytes, text.size());
  if (length > 0) return {static_cast<int32_t>(code), static_cast<size_t>(length)};
  size_t taken = 1;
  while (taken < text.size() && u8_mbtoucr(&code, bytes, taken + 1) == kIncomplete) ++taken;
  return {kMalformed, taken};
}

Character FirstOfWide(std::string_view text, size_t width, bool big_endian) {
  const auto unit = [&](size_t at) {
    uint32_t value = 0;
    for (size_t i = 0; i < width; ++i) {
      value = value << 8 | static_cast<uint8_t>(text[at + (big_endian ? i : width - 1 - i)]);
    }
    return value;
  };
  if (text.size() < width) return {kMalformed, text.size()};
  const uint32_t code = unit(0);
  if (IsScalarValue(code)) return {static_cast<int32_t>(code), width};
  if (width != 2 || code >= 0xDC00) return {kMalformed, width};
  if (text.size() < 4) return {kMalformed, text.size()};
  if (unit(2) >> 10 != 0xDC00 >> 10) return {kMalformed, width};
  return {static_cast<int32_t>(0x10000 + ((code & 0x3FF) << 10 | (unit(2) & 0x3FF))), 4};
}

Character FirstOf(std::string_view text, Encoding encoding) {
  using enum Encoding;
  const uint8_t byte = text[0];
  if (encoding == kUtf8) return byte < 0x80 ? Character{byte, 1} : FirstOfUtf8(text);
  if (encoding == kLatin1) return {byte, 1};
  if (encoding == kAscii) return {byte < 0x80 ? byte : kMalformed, 1};
  return FirstOfWide(text, encoding == kUtf16Be || encoding == kUtf16Le ? 2 : 4,
                     encoding == kUtf16Be || encoding == kUtf32Be);
}

void Append(uint32_t code, Encoding encoding, std::string& out) {
  const auto append_unit = [&](uint32_t unit, int bytes) {
    while (bytes-- > 0) out += static_cast<char>(unit >> 8 * bytes);
  };
  if (encoding == Encoding::kUtf8) {
    if (code < 0x80) return append_unit(code, 1);
    uint8_t bytes[4];
    out.append(reinterpret_cast<char*>(bytes), u8_uctomb(bytes, code, sizeof bytes));
  } else if (encoding == Encoding::kUtf16Be) {
    uint16_t units[2];
    for (const uint16_t unit : std::span(units, u16_uctomb(units, code, 2))) append_unit(unit, 2);
  } else {
    append_unit(code, 4);
  }
}

struct UnicodeOp {
  std::string input_encoding = "UTF-8";
  Encoding from = Encoding::kUtf8;
  Encoding to = Encoding::kUtf8;
  OnError errors = OnError::kReplace;
  int64_t replacement = kReplacementCharacter;
  bool replace_control_characters = false;
  std::shared_ptr<void> keeps_tables_loaded;

  absl::Status Init(InitContext&) {
    from = EncodingNamed(input_encoding);
    if (from == Encoding::kOther) {
      keeps_tables_loaded = OpenConverter(input_encoding);
      if (!keeps_tables_loaded)
        return InvalidArgument("the encoding ", Quoted(input_encoding), " is unknown");
    }
    if (std::in_range<uint32_t>(replacement) && IsScalarValue(replacement)) return absl::OkStatus();
    return InvalidArgument("replacement_char ", replacement, " is not a character");
  }

  // Calls `take(code, offset)` for each character.
  template <typename Take>
  absl::Status Decode(Pacer& pacer, std::string_view text, const Take& take) const {
    pacer.Spend(1, from == Encoding::kOther ? 500 : 5);
    Encoding encoding = from;
    const std::shared_ptr<void> converter =
        from == Encoding::kOther ? OpenConverter(input_encoding) : nullptr;
    if (from == Encoding::kOther && !converter) return ResourceExhausted("cannot start a decoder");
    // As in ICU, a mark belongs to the character after it.
    for (size_t at = ReadByteOrderMark(text, encoding), start = 0; at < text.size();) {
      pacer.Spend(1, 5);
      const std::string_view rest(text.data() + at, text.size() - at);
      const auto [code, bytes] =
          converter ? FirstConverted(rest, converter.get()) : FirstOf(rest, encoding);
      if (code >= (replace_control_characters ? ' ' : 0)) {
        take(code, start);
      } else if (errors == OnError::kRefuse && code == kMalformed) {
        return InvalidArgument(Quoted(text), " is not valid ", input_encoding, " at byte ", at);
      } else if (errors != OnError::kSkip && code != kNothing) {
        take(static_cast<int32_t>(replacement), start);
      }
      start = at += bytes;
    }
    return absl::OkStatus();
  }
};

// The results are row splits, code points, and maybe their offsets.
struct UnicodeDecode : UnicodeOp {
  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreVectors(c); }

  absl::Status Compute(ComputeContext& c) const {
    const std::span<const std::string_view> texts = c.input(0).values<std::string_view>();
    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto splits, room.Allocate(texts.size() + 1, c.allocator()));
    Pacer pacer(c);
    int64_t total = splits[0] = 0;
    for (size_t i = 0; i < texts.size(); splits[++i] = total) {
      TENON_RETURN_IF_ERROR(Decode(pacer, texts[i], [&](int32_t, size_t) { ++total; }));
    }
    TENON_RETURN_IF_ERROR(SetIndexOutput(c, 0, splits));
    TENON_ASSIGN_OR_RETURN(Tensor* const characters, c.AllocateOutput(1, {total}));
    int32_t* codes = characters->mutable_data<int32_t>();
    int64_t* offsets = nullptr;
    if (c.num_outputs() > 2) {
      TENON_ASSIGN_OR_RETURN(Tensor* const starts, c.AllocateOutput(2, {total}));
      offsets = starts->mutable_data<int64_t>();
    }
    for (const std::string_view text : texts) {
      TENON_RETURN_IF_ERROR(Decode(pacer, text, [&](int32_t code, size_t at) {
        *codes++ = code;
        if (offsets != nullptr) *offsets++ = static_cast<int64_t>(at);
      }));
    }
    return absl::OkStatus();
  }
};

struct UnicodeEncode : UnicodeOp {
  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreVectors(c); }

  absl::Status Compute(ComputeContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("input_values", c.input(0).shape(), 1));
    const std::span<const int32_t> codes = c.input(0).values<int32_t>();
    TENON_ASSIGN_OR_RETURN(const RowSplits rows, RowSplits::Of(c, 1, std::ssize(codes)));
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {rows.count()}));
    Pacer pacer(c);
    std::string text;
    for (int64_t row = 0; row < rows.count(); ++row) {
      pacer.Spend(rows.length(row) + 1, 5);
      text.clear();
      for (const int32_t code : codes.subspan(rows[row], rows.length(row))) {
        if (IsScalarValue(code) && !IsNoncharacter(code)) {
          Append(code, to, text);
        } else if (errors == OnError::kRefuse) {
          return InvalidArgument("row ", row, " holds ", code, ", which is not a character");
        } else if (errors == OnError::kReplace) {
          Append(replacement, to, text);
        } else if (IsScalarValue(code) || IsSurrogate(code)) {  // TensorFlow skips only the rest.
          Append(IsSurrogate(code) ? kReplacementCharacter : code, to, text);
        }
      }
      TENON_RETURN_IF_ERROR(result->SetString(row, text, c.allocator()));
    }
    return absl::OkStatus();
  }
};

struct UnicodeTranscode : UnicodeOp {
  absl::Status InferShapes(PrepareContext& c) const { return ResultsLikeFirstOperand(c); }

  absl::Status Compute(ComputeContext& c) const {
    Pacer pacer(c);
    return RewriteEach(c, [&](std::string_view text, std::string& out) {
      out.clear();
      return Decode(pacer, text, [&](int32_t code, size_t) { Append(code, to, out); });
    });
  }
};

template <typename Op>
void AddUnicodeOp(OpRegistry& ops, std::string_view name, std::string_view signature) {
  OpBuilder<Op> op = ops.Add(name, signature, Op{});
  op.Attr(
        "errors", &UnicodeOp::errors,
        {{"strict", OnError::kRefuse}, {"replace", OnError::kReplace}, {"ignore", OnError::kSkip}})
      .Attr("replacement_char", &UnicodeOp::replacement);
  if (!std::is_same_v<Op, UnicodeEncode>) {
    op.Attr("input_encoding", &UnicodeOp::input_encoding)
        .Attr("replace_control_characters", &UnicodeOp::replace_control_characters);
  }
  if (!std::is_same_v<Op, UnicodeDecode>) {
    op.Attr("output_encoding", &UnicodeOp::to,
            {{"UTF-8", Encoding::kUtf8},
             {"UTF-16-BE", Encoding::kUtf16Be},
             {"UTF-32-BE", Encoding::kUtf32Be}});
  }
}

}  // namespace

void RegisterUnicodeOps(OpRegistry& ops) {
  AddUnicodeOp<UnicodeDecode>(ops, "UnicodeDecode",
                              "string -> row_splits: index(Tsplits=int64), char_values: int32");
  AddUnicodeOp<UnicodeDecode>(
      ops, "UnicodeDecodeWithOffsets",
      "string -> row_splits: index(Tsplits=int64), char_values: int32, char_to_byte_starts: int64");
  AddUnicodeOp<UnicodeEncode>(ops, "UnicodeEncode", "int32, index -> string");
  AddUnicodeOp<UnicodeTranscode>(ops, "UnicodeTranscode", "string -> string");
}

}  // namespace tenon
