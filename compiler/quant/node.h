// An op that is being replaced by tf ops.
#ifndef TENON_COMPILER_QUANT_NODE_H_
#define TENON_COMPILER_QUANT_NODE_H_

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/attributes.h"
#include "compiler/ir/rewriter.h"
#include "compiler/quant/quantization.h"

namespace tenon::compiler::quant {

// An op whose values now have their storage types, and the types that they had.
struct TypedOp {
  mlir::Operation* op;
  llvm::SmallVector<mlir::Type> operand_types;
  llvm::SmallVector<mlir::Type> result_types;
};

// What is wrong with its attributes is noted in attribute_status(), and checked after the lowering.
class Node : public Rewriter, public AttributeReader {
 public:
  explicit Node(const TypedOp& typed);

  mlir::Operation* op() const { return op_; }
  int num_operands() const { return static_cast<int>(operands_.size()); }
  int num_results() const { return static_cast<int>(result_quantizations_.size()); }
  // Null if the operand is absent, or has the type `none`.
  mlir::Value operator[](int index) const {
    return index < num_operands() ? operands_[index] : nullptr;
  }
  const Values& operands() const { return operands_; }

  // Checks for so many operands and one result. The first `required` must be present.
  absl::Status Expect(int required, int most) const;
  absl::Status ExpectAllOperands() const;

  // Nothing for an operand that is absent, not quantized, or dequantized by now.
  std::optional<Quantization> OperandQuantization(int index) const;
  const std::optional<Quantization>& ResultQuantization(int index) const {
    return result_quantizations_[index];
  }
  // Whether moving the stored integers moves the numbers that they stand for.
  bool SharesOneQuantization() const;

  void Dequantize(int operand);
  // Dequantizes every operand. Whoever lowers the op then gives floats for quantized results.
  void Express();
  std::vector<DType> ResultTypes() const;

  const absl::Status& attribute_status() const { return attribute_status_; }

  // A scalar of the element type of `like`.
  mlir::Value Number(double value, mlir::Value like) { return Scalar(value, DTypeOf(like)); }

  // An op with the attributes of this one, and its regions, which it takes.
  mlir::Operation* Respell(const llvm::Twine& full_name, mlir::ValueRange operands,
                           const std::vector<DType>& dtypes);

 private:
  mlir::Operation* op_;
  Values operands_;
  std::vector<std::optional<Quantization>> operand_quantizations_;
  std::vector<std::optional<Quantization>> result_quantizations_;
  bool is_expressed_ = false;
  absl::Status attribute_status_;
};

// The values that replace an op's results, or nothing if the op stays. A float that stands for a
// quantized result is quantized afterwards. An op whose lowering is kUnimplemented stays too.
using Lowered = absl::StatusOr<std::optional<Values>>;

inline Lowered Stays() { return std::optional<Values>(); }
inline Lowered ResultsOf(mlir::Operation* op) { return std::optional<Values>(op->getResults()); }
// The result of a lowering that makes one value.
Lowered Single(const absl::StatusOr<mlir::Value>& value);

// Lowers UniformQuantizedDot, and the other tf ops on quantized operands that are several of ours.
Lowered LowerUniformOp(Node& node);

// Lowers QuantizedMatMul, Requantize, and the other tf ops whose tensors come with their ranges.
Lowered LowerRangeOp(Node& node);

// The AvgPool of integers, in floats. A mean that is whole, or a tie, does not fall short of that.
mlir::Value MeansOfIntegers(Node& node, mlir::Value x, const Attributes& window);

// The tf.Const for an op whose `value` holds its result's storage integers.
absl::StatusOr<mlir::Value> LowerStoredConstant(Node& node);

}  // namespace tenon::compiler::quant

#endif  // TENON_COMPILER_QUANT_NODE_H_
