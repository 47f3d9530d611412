#include "ops/nn/einsum_equation.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "ops/engines/broadcast.h"

namespace tenon {
namespace {

constexpr char kEllipsis = '.';

bool Has(std::string_view term, char label) { return term.find(label) != std::string_view::npos; }

}  // namespace

absl::StatusOr<EinsumEquation> EinsumEquation::Parse(std::string_view text, int operands) {
  const std::string compact = absl::StrReplaceAll(std::string(text), {{"...", "."}, {" ", ""}});
  const std::vector<std::string> sides = absl::StrSplit(compact, "->");
  if (sides.size() != 2) return InvalidArgument("equation \"", text, "\" must have one \"->\"");
  EinsumEquation equation;
  equation.terms_ = absl::StrSplit(sides[0], ',');
  if (std::ssize(equation.terms_) != operands || operands > 2) {
    return InvalidArgument("equation \"", text, "\" must have one or two terms, for ", operands,
                           " operands");
  }
  equation.terms_.push_back(sides[1]);
  for (const std::string& term : equation.terms_) {
    if (std::ranges::count(term, kEllipsis) > 1 || term.size() > Shape::kMaxRank + 1) {
      return InvalidArgument("equation \"", text, "\" has too many ellipses or labels in a term");
    }
  }
  for (const char label : sides[1]) {
    if (label != kEllipsis && (label == ',' || !Has(sides[0], label))) {
      return InvalidArgument("no operand in \"", text, "\" has the label '", label, "'");
    }
  }
  return equation;
}

absl::StatusOr<EinsumAxes> EinsumEquation::Apply(std::span<const Shape> shapes) const {
  Shape broadcast;
  Ints unnamed;  // How many axes each term's ellipsis stands for.
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string& term = terms_[i];
    const bool is_open = Has(term, kEllipsis);
    const int count = shapes[i].rank() - static_cast<int>(term.size()) + (is_open ? 1 : 0);
    if (is_open ? count < 0 : count != 0) {
      return InvalidArgument("operand ", i, ", ", shapes[i], ", does not fit its labels");
    }
    const int first = is_open ? static_cast<int>(term.find(kEllipsis)) : 0;
    TENON_RETURN_IF_ERROR(BroadcastInto(broadcast, shapes[i].Slice(first, first + count)));
    unnamed.push_back(count);
  }
  if (broadcast.rank() > 0 && !Has(terms_.back(), kEllipsis)) {
    return InvalidArgument("the result needs an ellipsis for the axes ", broadcast);
  }
  unnamed.push_back(broadcast.rank());

  EinsumAxes axes{.sizes = Ints(broadcast.begin(), broadcast.end())};
  std::string names(broadcast.rank(), kEllipsis);
  for (size_t i = 0; i < terms_.size(); ++i) {
    Ints& labels = i < shapes.size() ? axes.operands.emplace_back() : axes.result;
    for (const char name : terms_[i]) {
      if (name == kEllipsis) {
        for (int64_t back = unnamed[i]; back > 0; --back) labels.push_back(broadcast.rank() - back);
        continue;
      }
      const int64_t given =
          i < shapes.size() ? shapes[i][static_cast<int>(labels.size())] : kUnknownSize;
      if (!Has(names, name)) {
        names.push_back(name);
        axes.sizes.push_back(given);
      }
      labels.push_back(static_cast<int64_t>(names.find(name)));
      int64_t& size = axes.sizes[labels.back()];
      if (!MayBeEqual(size, given)) {
        return InvalidArgument("the label '", name, "' has the sizes ", size, " and ", given);
      }
      size = MergeSizes(size, given);
    }
  }
  return axes;
}

}  // namespace tenon
