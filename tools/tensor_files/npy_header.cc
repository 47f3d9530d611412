#include "tools/tensor_files/npy_header.h"

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace tenon {
namespace {

static_assert(std::endian::native == std::endian::little);

// numpy spells a type as a byte order, one of these letters and a size: "<f4".
char KindOf(DType dtype) {
  if (dtype == DType::kBool) return 'b';
  if (dtype == DType::kString) return 'S';
  if (dtype == DType::kBfloat16) return 'V';
  if (kSignedTypes.contains(dtype)) return 'i';
  if (kUnsignedTypes.contains(dtype)) return 'u';
  return kFloatTypes.contains(dtype) ? 'f' : 'c';
}

// Reads the few Python literals that a header can hold.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool Take(std::string_view token) {
    SkipSpace();
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string_view> TakeString() {
    const char quote = Take("'") ? '\'' : Take("\"") ? '"' : '\0';
    const size_t end = text_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) return std::nullopt;
    const std::string_view string = text_.substr(0, end);
    text_.remove_prefix(end + 1);
    return string;
  }

  std::optional<bool> TakeBool() {
    if (Take("True")) return true;
    if (Take("False")) return false;
    return std::nullopt;
  }

  std::optional<int64_t> TakeSize() {
    SkipSpace();
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), size);
    if (error != std::errc() || size < 0) return std::nullopt;
    text_.remove_prefix(end - text_.data());
    Take("L");  // Python 2's long.
    return size;
  }

  std::optional<Shape> TakeShape() {
    if (!Take("(")) return std::nullopt;
    Shape shape;
    while (const std::optional<int64_t> size = TakeSize()) {
      shape.Append(*size);
      if (!Take(",") || shape.rank() > Shape::kMaxRank) break;
    }
    if (shape.rank() <= Shape::kMaxRank && !Take(")")) return std::nullopt;
    return shape;
  }

  bool AtEnd() {
    SkipSpace();
    return text_.empty();
  }

 private:
  void SkipSpace() {
    while (!text_.empty() && absl::ascii_isspace(text_.front())) text_.remove_prefix(1);
  }

  std::string_view text_;
};

absl::Status ParseType(std::string_view spelling, NpyHeader& header) {
  Scanner scanner(spelling);
  header.big_endian = scanner.Take(">");
  for (std::string_view order : {"<", "|", "="}) scanner.Take(order);
  if (scanner.Take("O")) {
    return InvalidArgument(
        "the array holds pickled Python objects; give it a type first, as with "
        "array.astype(str) or array.astype(\"float32\")");
  }
  header.unicode = scanner.Take("U");
  for (int number = 0; number < kNumDTypes; ++number) {
    const auto dtype = static_cast<DType>(number);
    const bool is_string = dtype == DType::kString;
    const char kind = KindOf(dtype);
    Scanner rest = scanner;
    if (!kDataTypes.contains(dtype) || !(header.unicode ? is_string : rest.Take({&kind, 1}))) {
      continue;
    }
    const size_t size = rest.TakeSize().value_or(0);
    if (rest.AtEnd() && (is_string ? size > 0 && size <= INT32_MAX : size == SizeOf(dtype))) {
      header.dtype = dtype;
      header.item_size = header.unicode ? size * sizeof(char32_t) : size;
      return absl::OkStatus();
    }
  }
  return InvalidArgument("no tensor has numpy's type '", spelling.substr(0, 20), "'");
}

absl::StatusOr<NpyHeader> ParseDictionary(std::string_view text) {
  const auto garbled = [] { return DataLoss("the .npy header is garbled"); };
  std::optional<std::string_view> type;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
  Scanner scanner(text);
  if (!scanner.Take("{")) return garbled();
  while (const std::optional<std::string_view> key = scanner.TakeString()) {
    if (!scanner.Take(":")) return garbled();
    if (key == "descr") {
      if (scanner.Take("[")) {
        return InvalidArgument("the array has named fields; save each as an array of its own");
      }
      type = scanner.TakeString();
    } else if (key == "fortran_order") {
      fortran_order = scanner.TakeBool();
    } else if (key == "shape") {
      shape = scanner.TakeShape();
      if (shape && !shape->IsValid()) {
        return InvalidArgument("the shape ", *shape, " is past the limits of rank ",
                               Shape::kMaxRank, " and ", Shape::kMaxElements, " elements");
      }
    }
    if (!scanner.Take(",")) break;
  }
  if (!scanner.Take("}") || !scanner.AtEnd() || !type || !fortran_order || !shape) return garbled();
  NpyHeader header{.shape = *shape, .fortran_order = *fortran_order};
  TENON_RETURN_IF_ERROR(ParseType(*type, header));
  return header;
}

}  // namespace

absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& bytes) {
  if (!bytes.starts_with(kNpyMagic))
    return InvalidArgument("this is not a .npy file, as numpy.save writes");
  const auto cut = [] { return DataLoss("the .npy header is cut short"); };
  const size_t length_at = kNpyMagic.size() + 2;
  if (bytes.size() < length_at + sizeof(uint32_t)) return cut();
  const int version = static_cast<uint8_t>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    return InvalidArgument("this is .npy version ", version, "; 1 to 3 are known");
  }
  const size_t length_size = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + length_at, length_size);
  bytes.remove_prefix(length_at + length_size);
  if (bytes.size() < length) return cut();
  const std::string_view dictionary = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return ParseDictionary(dictionary);
}

std::string FormatNpyHeader(DType dtype, const Shape& shape, size_t item_size) {
  const bool has_order = item_size > 1 && dtype != DType::kString && dtype != DType::kBfloat16;
  std::string dictionary =
      Cat("{'descr': '", has_order ? '<' : '|', KindOf(dtype), item_size,
          "', 'fortran_order': False, 'shape': (", absl::StrJoin(shape.begin(), shape.end(), ", "),
          shape.rank() == 1 ? "," : "", "), }");
  // Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr size_t kPrefixSize = kNpyMagic.size() + 4;
  dictionary.append(63 - (kPrefixSize + dictionary.size()) % 64, ' ').push_back('\n');
  const size_t length = dictionary.size();
  return Cat(kNpyMagic, '\1', '\0', static_cast<char>(length), static_cast<char>(length >> 8),
             dictionary);
}

}  // namespace tenon
