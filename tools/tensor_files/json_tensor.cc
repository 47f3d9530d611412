#include "tools/tensor_files/json_tensor.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "tools/tensor_files/budget.h"
#include "tools/tensor_files/json_example.h"
#include "tools/tensor_files/numbers.h"

namespace tenon {
namespace {

using Kind = JsonValue::Kind;
using Values = std::vector<const JsonValue*>;

// Replaces `values` by what they hold, one level of arrays at a time, adding each level to `shape`.
absl::Status Flatten(Values& values, Shape& shape) {
  while (!values.empty() && values.front()->kind == Kind::kArray) {
    const JsonValue& first = *values.front();
    Values inner;
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i]->kind != Kind::kArray || values[i]->items.size() != first.items.size()) {
        return InvalidArgument("the rows differ in length: ", PlaceOf(0, shape), " is ", first,
                               ", but ", PlaceOf(i, shape), " is ", *values[i]);
      }
      for (const JsonValue& item : values[i]->items) inner.push_back(&item);
    }
    shape.Append(static_cast<int64_t>(first.items.size()));
    values = std::move(inner);
  }
  return absl::OkStatus();
}

// Rounds straight to the type's precision, since rounding twice can miss the nearest value.
// Gives nothing if `value` is no number, or too large for the type.
std::optional<long double> ParseReal(const JsonValue& value, DType dtype) {
  if (value.kind != Kind::kNumber) return std::nullopt;
  const std::string text(value.text);
  char* end = nullptr;
  long double number = 0;
  if (kIntegerTypes.contains(dtype)) {
    number = std::strtold(text.c_str(), &end);
  } else if (dtype == DType::kFloat32 || dtype == DType::kComplex64) {
    number = std::strtof(text.c_str(), &end);
  } else {
    number = std::strtod(text.c_str(), &end);
  }
  if (*end != '\0') return std::nullopt;  // RapidJSON lets "NInf" and "NaN.5" through.
  if (std::isinf(number) && text.find("Inf") == std::string::npos) return std::nullopt;
  return number;
}

bool IsComplex(const JsonValue& value) {
  return value.items.size() == 2 && value.Find("real") != nullptr && value.Find("imag") != nullptr;
}

bool IsBase64(const JsonValue& value) {
  return value.items.size() == 1 && value.Find("b64") != nullptr;
}

bool SetFromJsonNumber(Tensor& tensor, int64_t index, const JsonValue& value) {
  const bool complex = IsComplex(value);
  const auto real = ParseReal(complex ? *value.Find("real") : value, tensor.dtype());
  const auto imag = complex ? ParseReal(*value.Find("imag"), tensor.dtype()) : 0;
  return real && imag && SetNumber(tensor, index, {*real, *imag}, Rounding::kToNearest);
}

absl::StatusOr<std::string> DecodeBase64(const JsonValue& value) {
  const absl::string_view text(value.text.data(), value.text.size());
  std::string bytes;
  if (value.kind == Kind::kString &&
      (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes))) {
    return bytes;
  }
  return InvalidArgument("expected base64, but got ", value);
}

absl::Status SetElement(Tensor& tensor, int64_t index, const JsonValue& value) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString && value.kind == Kind::kString) {
    return tensor.SetString(index, value.text, MachineBudget());
  }
  if (dtype == DType::kString && IsBase64(value)) {
    TENON_ASSIGN_OR_RETURN(const std::string bytes, DecodeBase64(value.items.front()));
    return tensor.SetString(index, bytes, MachineBudget());
  }
  if (dtype == DType::kBool && value.kind == Kind::kBool) {
    tensor.mutable_data<bool>()[index] = value.text == "true";
    return absl::OkStatus();
  }
  if (kNumberTypes.contains(dtype) && SetFromJsonNumber(tensor, index, value)) {
    return absl::OkStatus();
  }
  const bool does_not_fit = kNumberTypes.contains(dtype) && value.kind == Kind::kNumber;
  return InvalidArgument("expected ", dtype, ", but got ", value,
                         does_not_fit ? ", which it cannot hold" : "");
}

// `values` are the entries of an array of `shape`, and may be arrays themselves.
absl::StatusOr<Tensor> Build(Values values, Shape shape, const TensorSpec& spec,
                             const LazyFeatureTypes& feature_types) {
  TENON_RETURN_IF_ERROR(Flatten(values, shape));
  while (values.empty() && spec.shape && shape.rank() < spec.shape->rank()) {
    shape.Append(std::max<int64_t>((*spec.shape)[shape.rank()], 0));
  }
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(spec.dtype, shape, MachineBudget()));
  std::optional<ExampleWriter> examples;
  const auto set = [&](int64_t index, const JsonValue& value) -> absl::Status {
    if (spec.dtype != DType::kString || !IsJsonExample(value)) {
      return SetElement(tensor, index, value);
    }
    if (!examples) examples.emplace(values, feature_types ? feature_types() : FeatureTypes());
    TENON_ASSIGN_OR_RETURN(const std::string bytes, examples->Write(value));
    return tensor.SetString(index, bytes, MachineBudget());
  };
  for (size_t i = 0; i < values.size(); ++i) {
    if (absl::Status status = set(i, *values[i]); !status.ok()) {
      return shape.rank() == 0 ? status : Annotate(status, "at ", PlaceOf(i, shape));
    }
  }
  return tensor;
}

}  // namespace

std::string PlaceOf(int64_t index, const Shape& shape) {
  std::string place;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    place.insert(0, Cat("[", index % shape[axis], "]"));
    index /= shape[axis];
  }
  return place;
}

bool IsJsonElementObject(const JsonValue& value) { return IsBase64(value) || IsComplex(value); }

absl::StatusOr<Tensor> TensorFromJson(const JsonValue& value, const TensorSpec& spec,
                                      const LazyFeatureTypes& feature_types) {
  return Build({&value}, {}, spec, feature_types);
}

absl::StatusOr<Tensor> TensorFromJsonRows(std::span<const JsonValue* const> rows,
                                          const TensorSpec& spec,
                                          const LazyFeatureTypes& feature_types) {
  return Build({rows.begin(), rows.end()}, {static_cast<int64_t>(rows.size())}, spec,
               feature_types);
}

}  // namespace tenon
