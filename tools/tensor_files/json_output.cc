#include "tools/tensor_files/json_output.h"

#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <ostream>

#include "absl/strings/escaping.h"
#include "api/text.h"
#include "tools/tensor_files/numbers.h"

namespace tenon {
namespace {

void PrintQuoted(std::string_view text, std::ostream& out) { out << JsonString(text); }

void PrintString(std::string_view text, std::ostream& out) {
  if (IsUtf8(text)) return PrintQuoted(text, out);
  out << R"({"b64": ")" << absl::Base64Escape({text.data(), text.size()}) << R"("})";
}

// The fewest digits that give `value` back, and a point so that it still reads as a float.
template <typename Float>
void PrintFloat(Float value, std::ostream& out) {
  if (std::isnan(value)) {
    out << "NaN";
  } else if (std::isinf(value)) {
    out << (value < 0 ? "-Infinity" : "Infinity");
  } else {
    std::array<char, 32> buffer;
    const std::string_view digits(
        buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
    out << digits << (digits.find_first_of(".e") == std::string_view::npos ? ".0" : "");
  }
}

void PrintReal(long double value, DType dtype, std::ostream& out) {
  if (kSignedTypes.contains(dtype)) {
    out << static_cast<int64_t>(value);
  } else if (kUnsignedTypes.contains(dtype)) {
    out << static_cast<uint64_t>(value);
  } else if (dtype == DType::kFloat64 || dtype == DType::kComplex128) {
    PrintFloat(static_cast<double>(value), out);
  } else {
    PrintFloat(static_cast<float>(value), out);
  }
}

// Prints entry `index` of the array that the axes before `axis` make.
void PrintEntry(const Tensor& tensor, int axis, int64_t index, std::ostream& out) {
  if (axis == tensor.rank()) return PrintJsonElement(tensor, index, out);
  const int64_t size = tensor.shape()[axis];
  out << '[';
  for (int64_t i = 0; i < size && out; ++i) {
    if (i > 0) out << ", ";
    PrintEntry(tensor, axis + 1, index * size + i, out);
  }
  out << ']';
}

}  // namespace

void PrintJsonElement(const Tensor& tensor, int64_t index, std::ostream& out) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) {
    PrintString(tensor.data<std::string_view>()[index], out);
  } else if (dtype == DType::kBool) {
    out << (tensor.data<bool>()[index] ? "true" : "false");
  } else if (kComplexTypes.contains(dtype)) {
    const Number value = GetNumber(tensor, index);
    PrintReal(value.real(), dtype, out << R"({"real": )");
    PrintReal(value.imag(), dtype, out << R"(, "imag": )");
    out << '}';
  } else {
    PrintReal(GetNumber(tensor, index).real(), dtype, out);
  }
}

absl::Status PrintJson(std::span<const NamedTensor> tensors, std::ostream& out) {
  for (const auto& [name, tensor] : tensors) {
    if (!kDataTypes.contains(tensor.dtype())) {
      return Unimplemented("output ", std::quoted(name), ": a ", tensor.dtype(),
                           " cannot be printed");
    }
  }
  out << '{';
  std::string_view separator = "\n  ";
  for (const auto& [name, tensor] : tensors) {
    PrintQuoted(name, out << separator);
    PrintEntry(tensor, 0, 0, out << ": ");
    separator = ",\n  ";
  }
  out << (tensors.empty() ? "}\n" : "\n}\n");
  return absl::OkStatus();
}

}  // namespace tenon
