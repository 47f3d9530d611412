// A strided 1x1 convolution reads only some pixels. If nothing else reads the others, the ops
// before it need not compute them: the stride moves up to the nearest convolution with a larger
// window.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"
#include "compiler/passes/patterns/windows.h"

namespace tenon::compiler {
namespace {

using List = std::vector<int64_t>;

// Bounds the recursion. A block of an image model is about ten ops deep.
constexpr int kMaxDepth = 32;

bool HasOneTapAndNoPadding(const ConvolutionNode& node) {
  return node.spec.window.Taps() == 1 && node.window.explicit_paddings == List(8, 0);
}

// Each pixel of its result comes from that pixel of its operands.
bool IsPixelwise(mlir::Operation* op) {
  // Integer arithmetic could fail in the pixels that are no longer computed.
  return (IsElementwise(op) || IsLastAxisBiasAdd(op)) &&
         kFloatTypes.contains(DTypeOf(op->getResult(0)));
}

// A stride would hide that an image is a little too small for the window.
bool AlwaysFits(const WindowAxis& axis, int64_t pad_before, int64_t pad_after) {
  return IsKnown(axis.input) || axis.Extent() - 1 - pad_before <= pad_after;
}

bool IsSameForEveryPixel(mlir::Value value) {
  const PartialShape shape = ShapeOf(value);
  if (!shape) return false;
  const int rank = shape->rank();
  return (rank < 2 || (*shape)[rank - 2] == 1) && (rank < 3 || (*shape)[rank - 3] == 1);
}

// Builds the values that keep every so many rows and columns of others.
class Subsampler {
 public:
  Subsampler(Rewriter& rewriter, List strides)
      : rewriter_(rewriter), strides_(std::move(strides)) {}

  // Whether a convolution has less to do.
  bool saves_work() const { return saves_work_; }

  // Makes the op anew for fewer pixels. Null if it cannot.
  mlir::Value Shrink(mlir::Operation* op, int depth = 0) {
    if (depth == kMaxDepth) return nullptr;
    if (const std::optional<ConvolutionNode> node = ConvolutionNode::Of(op)) {
      return ShrinkConvolution(op, *node);
    }
    if (!IsPixelwise(op)) return nullptr;
    const auto is_whole = [&](mlir::Value operand) {
      return HaveSameShape(operand, op->getResult(0));
    };
    if (!llvm::all_of(op->getOperands(),
                      [&](mlir::Value x) { return is_whole(x) || IsSameForEveryPixel(x); })) {
      return nullptr;
    }
    llvm::SmallVector<mlir::Value> operands = op->getOperands();
    for (mlir::Value& operand : operands) {
      if (!IsSameForEveryPixel(operand)) operand = Subsample(operand, depth + 1);
    }
    return rewriter_.Rebuild(op, operands)->getResult(0);
  }

 private:
  mlir::Value Subsample(mlir::Value images, int depth) {
    if (SoleUser(images) != nullptr) {
      if (const mlir::Value shrunk = Shrink(images.getDefiningOp(), depth)) return shrunk;
    }
    constexpr int64_t kEveryAxis = 0b1111;
    const mlir::Value unused = rewriter_.IntVector({0, 0, 0, 0});
    return rewriter_.Build(
        "StridedSlice",
        {images, unused, unused, rewriter_.IntVector(Ints(strides_.begin(), strides_.end()))},
        {{"begin_mask", kEveryAxis}, {"end_mask", kEveryAxis}});
  }

  mlir::Value ShrinkConvolution(mlir::Operation* op, const ConvolutionNode& node) {
    WindowAttributes window = node.window;
    if (window.strides != List(4, 1)) return nullptr;
    const Window& placed = node.spec.window;
    if (window.padding == Padding::kSame && placed.Taps() > 1) {
      const int64_t rows = placed.height.Extent() - 1;
      const int64_t columns = placed.width.Extent() - 1;
      window.padding = Padding::kExplicit;
      window.explicit_paddings = {
          0, 0, rows / 2, rows - rows / 2, columns / 2, columns - columns / 2, 0, 0};
    }
    window.strides = strides_;
    const List& pads = window.explicit_paddings;
    if (!window.Check().ok() || !AlwaysFits(placed.height, pads[2], pads[3]) ||
        !AlwaysFits(placed.width, pads[4], pads[5])) {
      return nullptr;
    }
    saves_work_ = true;
    mlir::Value result = rewriter_.Build(OpName(op), op->getOperands(), AttributesOf(window));
    result.setLoc(op->getLoc());
    return result;
  }

  Rewriter& rewriter_;
  List strides_;
  bool saves_work_ = false;
};

bool PushStrideUp(mlir::Operation* op, Rewriter& rewriter) {
  const std::optional<ConvolutionNode> node = ConvolutionNode::Of(op);
  if (!node || node->window.strides == List(4, 1)) return false;
  const mlir::Value images = op->getOperand(0);
  mlir::Operation* producer = images.getDefiningOp();
  if (producer == nullptr) return false;
  llvm::SmallVector<mlir::Operation*> readers;
  for (mlir::OpOperand& use : images.getUses()) {
    mlir::Operation* reader = use.getOwner();
    const std::optional<ConvolutionNode> other = ConvolutionNode::Of(reader);
    if (!other || use.getOperandNumber() != 0 || reader->getBlock() != producer->getBlock() ||
        !HasOneTapAndNoPadding(*other) || other->window.strides != node->window.strides) {
      return false;
    }
    readers.push_back(reader);
  }

  rewriter.InsertBefore(producer);
  Subsampler subsampler(rewriter, node->window.strides);
  const mlir::Value fewer = subsampler.Shrink(producer);
  if (!subsampler.saves_work()) return false;
  for (mlir::Operation* reader : readers) {
    rewriter.InsertBefore(reader);
    rewriter.SetLocation(reader->getLoc());
    rewriter.Replace(reader, rewriter.Build(OpName(reader), {fewer, reader->getOperand(1)},
                                            {{"strides", List(4, 1)}, {"padding", "VALID"}}));
  }
  return true;
}

}  // namespace

absl::Status PushStridesUp(mlir::ModuleOp module) {
  ApplyRules(module, {PushStrideUp});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
