// tf.AsString: each element as printf would write it, whatever the host's locale.
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "ops/engines/pacer.h"
#include "ops/text/text_ops.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

template <typename T>
bool AppendElement(const absl::UntypedFormatSpec& format, T value, std::string& text) {
  constexpr DType kType = kDTypeOf<T>;
  const auto append = [&](const auto&... parts) {
    return absl::FormatUntyped(&text, format, {absl::FormatArg(parts)...});
  };
  if constexpr (kType == DType::kBool) {
    text += value ? "true" : "false";
    return true;
  } else if constexpr (kType == DType::kString) {
    return append(absl::string_view(value.data(), value.size()));
  } else if constexpr (kComplexTypes.contains(kType)) {
    return append(value.real(), value.imag());
  } else if constexpr (kFloatTypes.contains(kType)) {
    return append(static_cast<double>(value));
  } else {
    return append(+value);
  }
}

struct AsString {
  int64_t precision = -1;
  int64_t width = -1;
  bool scientific = false;
  bool shortest = false;
  std::string fill;
  std::string format;

  absl::Status Init(InitContext& c) {
    constexpr int64_t kMaxDigits = 1 << 16;
    const DType dtype = c.input_type(0);
    const bool has_fraction = (kFloatTypes | kComplexTypes).contains(dtype);
    if (!has_fraction && dtype != DType::kString && (scientific || shortest || precision >= 0)) {
      return InvalidArgument("precision, scientific and shortest do not apply to ", dtype);
    }
    if (scientific && shortest) return InvalidArgument("cannot be both scientific and shortest");
    if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
      return InvalidArgument("fill \"", fill, "\" is not one of the characters \" +-0#\"");
    }
    if (width > kMaxDigits || precision > kMaxDigits) {
      return InvalidArgument("width and precision may be at most ", kMaxDigits);
    }
    format = "%" + fill;
    if (width > 0) format += std::to_string(width);
    if (precision >= 0) format += Cat('.', std::to_string(precision));
    if (has_fraction) {
      format += shortest ? 'g' : scientific ? 'e' : 'f';
    } else {
      format += dtype == DType::kString ? 's' : kUnsignedTypes.contains(dtype) ? 'u' : 'd';
    }
    if (kComplexTypes.contains(dtype)) format = Cat('(', format, ',', format, ')');
    if (dtype == DType::kString && width <= 0) format = "%s";  // TensorFlow does not cut it then.
    return absl::OkStatus();
  }

  absl::Status InferShapes(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& input = c.input(0);
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, input.shape()));
    const absl::UntypedFormatSpec spec(format);
    return VisitType<kDataTypes>(input.dtype(), [&]<typename T>() {
      std::string text;
      int64_t index = 0;
      Pacer pacer(c);
      for (const T& value : input.values<T>()) {
        pacer.Spend(std::ssize(text) + 100, 1);
        text.clear();
        if (!AppendElement(spec, value, text)) return Internal("cannot apply the format ", format);
        TENON_RETURN_IF_ERROR(result->SetString(index++, text, c.allocator()));
      }
      return absl::OkStatus();
    });
  }
};

}  // namespace

void RegisterAsString(OpRegistry& ops) {
  ops.Add("AsString", "T -> string", AsString{})
      .Attr("precision", &AsString::precision)
      .Attr("width", &AsString::width)
      .Attr("scientific", &AsString::scientific)
      .Attr("shortest", &AsString::shortest)
      .Attr("fill", &AsString::fill);
}

}  // namespace tenon
