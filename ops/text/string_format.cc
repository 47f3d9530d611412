// Tensors as tf.print shows them.
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "ops/engines/element_math.h"
#include "ops/engines/pacer.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

template <typename T>
std::string Spell(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return absl::StrCat("\"", absl::Utf8SafeCEscape(ForAbseil(value)), "\"");
  } else if constexpr (std::integral<T>) {
    return absl::StrCat(+value);
  } else if constexpr (Complex<T>) {
    return "?";  // TensorFlow shows no more.
  } else {
    // Few digits if they give the number back, and else all.
    using Limits = std::numeric_limits<T>;
    std::string text = absl::StrFormat("%.*g", Limits::digits10, value);
    double parsed = 0;
    if (absl::SimpleAtod(text, &parsed) && static_cast<T>(parsed) == value) return text;
    return absl::StrFormat("%.*g", Limits::max_digits10, value);
  }
}

struct Summary {
  int64_t edge;  // The entries shown at each end of an axis; all if negative.
  Allocator* allocator;
  Pacer pacer;
  Reservation room;
  std::string text;

  absl::Status Append(const Tensor& tensor, int axis = 0, int64_t first = 0) {
    TENON_RETURN_IF_ERROR(room.GrowTo(text.capacity(), allocator));
    pacer.Spend(1, 200);
    if (axis == tensor.rank()) {
      return VisitType<kDataTypes>(tensor.dtype(), [&]<typename T>() {
        text += Spell(static_cast<ComputeType<T>>(tensor.data<T>()[first]));
        return absl::OkStatus();
      });
    }
    const int64_t size = tensor.shape()[axis];
    const int inner_axes = tensor.rank() - axis - 1;
    text += '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0 || edge == 0)
        text.append(inner_axes, '\n').append(inner_axes > 0 ? axis + 1 : 1, ' ');
      if (i == edge && size - edge > edge) {
        text += "...";
        i = size - edge - 1;
      } else {
        TENON_RETURN_IF_ERROR(Append(tensor, axis + 1, first * size + i));
      }
    }
    text += ']';
    return absl::OkStatus();
  }
};

struct StringFormat {
  std::string format = "%s";
  std::string placeholder = "%s";
  int64_t summarize = 3;
  std::vector<std::string> pieces;

  absl::Status Init(InitContext& c) {
    pieces = absl::StrSplit(format, placeholder);
    if (std::ssize(pieces) == c.num_inputs() + 1) return absl::OkStatus();
    return InvalidArgument("the template ", Quoted(format), " has ", pieces.size() - 1,
                           " placeholders for ", c.num_inputs(), " operands");
  }

  absl::Status InferShapes(PrepareContext& c) const {
    c.SetOutput(0, {});
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    Summary summary{summarize, c.allocator(), Pacer(c), {}, pieces[0]};
    for (int i = 0; i < c.num_inputs(); ++i) {
      const Tensor& operand = c.input(i);
      if (!kDataTypes.contains(operand.dtype())) return InvalidArgument("cannot show a handle");
      TENON_RETURN_IF_ERROR(
          summary.Append(operand.num_elements() == 0 ? operand.View({0}) : operand));
      summary.text += pieces[i + 1];
    }
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {}));
    return result->SetString(0, summary.text, c.allocator());
  }
};

}  // namespace

void RegisterStringFormat(OpRegistry& ops) {
  ops.Add("StringFormat", "any... -> string", StringFormat{})
      .Attr("template", &StringFormat::format)
      .Attr("placeholder", &StringFormat::placeholder)
      .Attr("summarize", &StringFormat::summarize);
}

}  // namespace tenon
