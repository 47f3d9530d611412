#include "compiler/import/text_table.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "llvm/ADT/StringRef.h"

namespace tenon::compiler {
namespace {

// By its byte order mark, or by the zeros in its first two characters.
bool IsUtf16(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return true;
  return text.size() >= 4 && std::ranges::count(text.substr(0, 4), '\0') == 2 &&
         (text[0] == '\0') == (text[2] == '\0');
}

absl::StatusOr<std::vector<std::string_view>> LinesOf(llvm::StringRef text, int64_t wanted) {
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) != wanted) {
    if (text == "\r") break;
    llvm::StringRef line;
    std::tie(line, text) = text.split('\n');
    line.consume_back("\r");
    lines.push_back(line);
    if (lines.back().empty()) return InvalidArgument("line ", lines.size(), " is empty");
  }
  if (lines.empty()) return InvalidArgument("it is empty");
  if (std::ssize(lines) < wanted) {
    return InvalidArgument("it has ", lines.size(), " lines, but the table wants ", wanted);
  }
  return lines;
}

std::optional<std::string_view> FieldOf(std::string_view line, char delimiter, int64_t column) {
  if (column == TextTableFormat::kWholeLine) return line;
  for (; column > 0; --column) {
    const size_t end = line.find(delimiter);
    if (end == std::string_view::npos) return std::nullopt;
    line.remove_prefix(end + 1);
  }
  return line.substr(0, line.find(delimiter));
}

bool ParseNumber(absl::string_view text, Tensor& tensor, int64_t index) {
  switch (tensor.dtype()) {
    case DType::kInt32:
      return absl::SimpleAtoi(text, tensor.mutable_data<int32_t>() + index);
    case DType::kInt64:
      return absl::SimpleAtoi(text, tensor.mutable_data<int64_t>() + index);
    case DType::kFloat32:
      return absl::SimpleAtof(text, tensor.mutable_data<float>() + index);
    case DType::kFloat64:
      return absl::SimpleAtod(text, tensor.mutable_data<double>() + index);
    default:
      return false;
  }
}

}  // namespace

absl::StatusOr<Tensor> ReadColumn(std::string_view text, const TextTableFormat& format,
                                  int64_t column, DType dtype) {
  const bool counts = column == TextTableFormat::kLineNumber;
  if (column < TextTableFormat::kWholeLine || !kDataTypes.contains(dtype) ||
      (counts && dtype != DType::kInt64)) {
    return InvalidArgument("column ", column, " cannot be read as ", dtype);
  }
  if (IsUtf16(text))
    return InvalidArgument("it is UTF-16, which no key would match; save it as UTF-8");
  TENON_ASSIGN_OR_RETURN(const auto lines, LinesOf(text, format.vocab_size));
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, {std::ssize(lines)}));
  for (int64_t i = 0; i < std::ssize(lines); ++i) {
    if (counts) {
      tensor.mutable_data<uint64_t>()[i] = static_cast<uint64_t>(format.offset) + i;
      continue;
    }
    const std::optional<std::string_view> field = FieldOf(lines[i], format.delimiter, column);
    if (!field) return InvalidArgument("line ", i + 1, " has no column ", column);
    if (dtype == DType::kString) {
      TENON_RETURN_IF_ERROR(tensor.SetString(i, *field));
    } else if (!ParseNumber({field->data(), field->size()}, tensor, i)) {
      return InvalidArgument("line ", i + 1, " has no ", dtype, " in column ", column);
    }
  }
  return tensor;
}

}  // namespace tenon::compiler
