// Finds the products that are spelled in int32 on 8-bit data, and packs constant weights.
#include "compiler/ir/attributes.h"
#include "compiler/passes/simplify/simplify.h"
#include "compiler/quant/quant.h"
#include "ops/engines/integer_gemm.h"

namespace tenon::compiler::quant {
namespace {

// A value that is `bytes` less one zero point.
struct Narrow {
  mlir::Value bytes;
  mlir::Value zero_point;
};

// Small weights have been folded into int32 by now.
std::optional<Narrow> NarrowConstant(const Tensor& wide, Rewriter& rewriter) {
  const std::span<const int32_t> values = wide.values<int32_t>();
  if (values.empty()) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(values);
  if (low < -UINT8_MAX || high > UINT8_MAX || high - low > UINT8_MAX) return std::nullopt;
  const int32_t zero_point = std::clamp(0, INT8_MIN - low, INT8_MAX - high);
  absl::StatusOr<Tensor> bytes = Tensor::Allocate(DType::kInt8, wide.shape());
  if (!bytes.ok()) return std::nullopt;
  std::ranges::transform(values, bytes->mutable_data<int8_t>(),
                         [&](int32_t value) { return static_cast<int8_t>(value + zero_point); });
  return Narrow{rewriter.Constant(*bytes), rewriter.IntScalar(zero_point)};
}

std::optional<Narrow> NarrowOf(mlir::Value value, Rewriter& rewriter, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (kByteTypes.contains(DTypeOf(value))) return Narrow{value, rewriter.IntScalar(0)};
  if (DTypeOf(value) != DType::kInt32 || depth > kMaxDepth) return std::nullopt;
  if (const std::optional<Tensor> constant = ConstantOf(value)) {
    return NarrowConstant(*constant, rewriter);
  }
  mlir::Operation* op = value.getDefiningOp();
  if (!IsAnyOf(op, {"Cast", "ExpandDims", "Reshape", "Sub", "Transpose"})) return std::nullopt;
  std::optional<Narrow> narrow = NarrowOf(op->getOperand(0), rewriter, depth + 1);
  if (!narrow || Is(op, "Cast")) return narrow;
  const mlir::Value other = op->getOperand(1);
  if (!Is(op, "Sub")) {
    narrow->bytes = rewriter.Build(OpName(op), {narrow->bytes, other});
    return narrow;
  }
  const PartialShape shape = ShapeOf(other);
  if (!shape || shape->num_elements() != 1 || shape->rank() > std::max(RankOf(narrow->bytes), 0)) {
    return std::nullopt;
  }
  narrow->zero_point = rewriter.Build("AddV2", {narrow->zero_point, other});
  return narrow;
}

bool NarrowProduct(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"BatchMatMulV2", "BatchMatMulV3", "Conv2D", "MatMul"}) ||
      DTypeOf(op->getResult(0)) != DType::kInt32) {
    return false;
  }
  const std::optional<Narrow> a = NarrowOf(op->getOperand(0), rewriter);
  const std::optional<Narrow> b = a ? NarrowOf(op->getOperand(1), rewriter) : std::nullopt;
  if (!a || !b) return false;
  Attributes attributes;
  if (Is(op, "Conv2D")) {
    if (Attr<std::string>(op, "data_format") != "NHWC" || RankOf(op->getResult(0)) != 4) {
      return false;
    }
    attributes = DecodeAttributes(*DefOf(op), op->getAttrDictionary()).value_or(Attributes());
    std::erase_if(attributes, [](const Attribute& given) { return given.name == "data_format"; });
  } else {
    const bool is_plain = Is(op, "MatMul");
    if (is_plain && (RankOf(a->bytes) != 2 || RankOf(b->bytes) != 2)) return false;
    attributes = {{"adj_x", Attr<bool>(op, is_plain ? "transpose_a" : "adj_x")},
                  {"adj_y", Attr<bool>(op, is_plain ? "transpose_b" : "adj_y")}};
  }
  return rewriter.Replace(op, rewriter.Build(Is(op, "Conv2D") ? "_IntegerConv" : "_IntegerMatMul",
                                             {a->bytes, b->bytes, a->zero_point, b->zero_point},
                                             attributes, DType::kInt32));
}

// How many matrices the filter makes; nothing if that is unknown, or they should stay as they are.
std::optional<int64_t> GroupsToPack(mlir::Operation* convolution, const Shape& filter) {
  const PartialShape input = ShapeOf(convolution->getOperand(0));
  const int64_t depth = filter[filter.rank() - 2];
  int64_t groups = Attr<int64_t>(convolution, "groups");
  if (groups == 0 && input && input->rank() > 0) groups = input->back() / depth;
  if (groups < 1 || filter.back() % groups != 0 || (groups > 1 && depth == 1)) return std::nullopt;
  return groups;
}

bool PackWeights(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"_IntegerConv", "_IntegerMatMul"}) || Attr<bool>(op, "packed")) return false;
  std::optional<Tensor> weights = ConstantOf(op->getOperand(1));
  const bool convolves = Is(op, "_IntegerConv");
  if (!weights || weights->num_elements() == 0 ||
      (convolves ? weights->rank() < 3 : weights->rank() != 2)) {
    return false;
  }
  if (Attr<bool>(op, "adj_y")) {
    op->setOperand(1, rewriter.Transpose(op->getOperand(1), {1, 0}));
    op->removeAttr("adj_y");
    return true;
  }
  const Shape& shape = weights->shape();
  const std::optional<int64_t> groups = convolves ? GroupsToPack(op, shape) : 1;
  absl::StatusOr<Tensor> packed = Tensor::Allocate(weights->dtype(), shape);
  if (!groups || !packed.ok()) return false;
  PackIntegerPanels(weights->dtype(), weights->data(), shape.Product(0, shape.rank() - 1),
                    shape.back(), *groups, packed->mutable_data());
  op->setOperand(1, rewriter.Constant(*packed));
  op->setAttr("packed", rewriter.getBoolAttr(true));
  if (convolves) op->setAttr("groups", rewriter.getI64IntegerAttr(*groups));
  return true;
}

}  // namespace

absl::Status NarrowProducts(mlir::ModuleOp module) {
  bool has_integer_products = false;
  module.walk([&](mlir::Operation* op) {
    const llvm::StringRef name = OpName(op);
    has_integer_products |= (name.contains("MatMul") || name.contains("Conv")) &&
                            llvm::is_contained(DTypesOf(op->getResultTypes()), DType::kInt32);
  });
  if (has_integer_products) ApplyRules(module, {FoldConstants, NarrowProduct, PackWeights});
  return absl::OkStatus();
}

}  // namespace tenon::compiler::quant
