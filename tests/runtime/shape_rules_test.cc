// Corners in which an op's shape rule once crashed, or disagreed with its kernel. RunOp holds the
// two against each other.
#include <limits>

#include "runtime/evaluate.h"
#include "tenon/builtin_ops.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;

Tensor Empty(DType dtype, Shape shape) { return Tensor::Allocate(dtype, std::move(shape)).value(); }

TEST(ShapeRules, FlushDenormalsAsKernelsDo) {
  const Tensor tiny = Tensor::Scalar(std::numeric_limits<float>::denorm_min());
  EXPECT_EQ(Apply("Range", {Tensor::Scalar(0.F), tiny, Tensor::Scalar(1.F)}).shape(), Shape{0});
}

TEST(ShapeRules, AllowForOperandsThatMayBeEmpty) {
  const Tensor image = MakeTensor<float>({1, 1, 1, 1}, {1});
  for (const Shape& boxes : {Shape{5, 0}, Shape{0, 2, 2}}) {
    const Tensor crops =
        Apply("CropAndResize", {image, Empty(kFloat32, boxes), Empty(kInt32, {0}), Vector({2, 2})});
    EXPECT_EQ(crops.shape(), (Shape{0, 2, 2, 1}));
  }
  const Tensor updated =
      Apply("TensorStridedSliceUpdate", {Empty(kFloat32, {0, 3}), Vector({0}), Vector({9}),
                                         Vector({1}), MakeTensor<float>({1, 2}, {1, 2})});
  EXPECT_EQ(updated.shape(), (Shape{0, 3}));
}

TEST(ShapeRules, RefuseADepthwiseConvolutionOfNoChannels) {
  ResourceTable resources;
  const Attributes attributes = {{"strides", std::vector<int64_t>{1, 1, 1, 1}},
                                 {"padding", std::string("VALID")}};
  const auto op = BuiltinOps()
                      .Find("DepthwiseConv2dNative")
                      ->Bind(attributes, {kFloat32, kFloat32}, {kFloat32}, resources);
  const StaticOperand operands[] = {{Shape{1, 2, 2, 0}}, {Shape{1, 1, kUnknownSize, 1}}};
  EXPECT_TRUE(FailsWith(InferShapes(*op.value(), operands), absl::StatusCode::kInvalidArgument,
                        "0 channels"));
}

}  // namespace
}  // namespace tenon
