// Recognizes GELU, which TensorFlow has no op for, by multiplying out what is computed from x.
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "compiler/ir/rewriter.h"
#include "compiler/passes/patterns/epilogue.h"
#include "llvm/ADT/DenseMap.h"

namespace tenon::compiler {
namespace {

// The usual spellings take eight or nine.
constexpr size_t kMaxOps = 16;

// A function of x, as the coefficients of 1, x, x^2 and x^3, and then of those times t, where t is
// GELU's tanh term.
using Form = std::array<double, 8>;
constexpr int kPowers = 4;

constexpr Form kX = {0, 1};
constexpr Form kTanhTerm = {0, 0, 0, 0, 1};
constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr Form kTanhArgument = {0, kSlope, 0, kSlope * 0.044715};
constexpr Form kGelu = {0, 0.5, 0, 0, 0, 0.5};

// Within the rounding of a few float32 constants.
bool Matches(const Form& form, const Form& wanted) {
  return std::ranges::equal(form, wanted,
                            [](double a, double b) { return std::abs(a - b) <= 5e-7 * b; });
}

std::optional<Form> Times(const Form& a, const Form& b) {
  Form product = {};
  for (int i = 0; i < 2 * kPowers; ++i) {
    for (int j = 0; j < 2 * kPowers; ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i % kPowers + j % kPowers >= kPowers || i + j >= 2 * kPowers) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

std::optional<Form> Apply(mlir::Operation* op, const Form& a, const Form& b) {
  if (Is(op, "Tanh") && Matches(a, kTanhArgument)) return kTanhTerm;
  if (IsAnyOf(op, {"Mul", "Square"})) return Times(a, b);
  if (Is(op, "Pow") && a == kX && b == Form{3}) return Form{0, 0, 0, 1};
  if (Is(op, "RealDiv") && b == Form{b[0]} && b[0] != 0) return Times(a, {1 / b[0]});
  if (!IsAnyOf(op, {"Add", "AddV2"})) return std::nullopt;
  Form sum;
  std::ranges::transform(a, b, sum.begin(), std::plus());
  return sum;
}

// The values that are known functions of x.
class Forms {
 public:
  explicit Forms(mlir::Value x) : values_{x} { forms_[x] = kX; }

  // Adds one more user of those values, if any is understood.
  bool Grow() {
    for (const mlir::Value value : values_) {
      for (mlir::Operation* op : value.getUsers()) {
        if (op->getNumResults() != 1 || forms_.contains(op->getResult(0)) ||
            op->getBlock() != values_.front().getParentBlock()) {
          continue;
        }
        const std::optional<Form> a = FormOf(op->getOperands().front());
        const std::optional<Form> b = FormOf(op->getOperands().back());
        if (const std::optional<Form> form = a && b ? Apply(op, *a, *b) : std::nullopt) {
          values_.push_back(op->getResult(0));
          forms_[values_.back()] = *form;
          return true;
        }
      }
    }
    return false;
  }

  size_t size() const { return values_.size(); }
  mlir::Value newest() const { return values_.back(); }
  const Form& newest_form() const { return forms_.at(newest()); }

  bool OnlyNewestEscapes() const {
    return llvm::all_of(llvm::drop_end(values_), [&](mlir::Value value) {
      return llvm::all_of(value.getUsers(), [&](mlir::Operation* user) {
        return user->getNumResults() == 1 && forms_.contains(user->getResult(0));
      });
    });
  }

 private:
  std::optional<Form> FormOf(mlir::Value value) const {
    if (const auto found = forms_.find(value); found != forms_.end()) return found->second;
    const std::optional<double> constant = RankOf(value) == 0 ? UniformValue(value) : std::nullopt;
    return constant ? std::optional(Form{*constant}) : std::nullopt;
  }

  llvm::SmallVector<mlir::Value, kMaxOps> values_;
  llvm::SmallDenseMap<mlir::Value, Form> forms_;
};

}  // namespace

mlir::Operation* FindGeluTanh(mlir::Value x) {
  Forms forms(x);
  while (forms.size() <= kMaxOps && forms.Grow()) {
    if (Matches(forms.newest_form(), kGelu)) {
      return forms.OnlyNewestEscapes() ? forms.newest().getDefiningOp() : nullptr;
    }
  }
  return nullptr;
}

}  // namespace tenon::compiler
