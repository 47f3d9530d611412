// Dots and convolutions: transposes and reshapes around the tf ops that have the fast kernels.
#include "compiler/hlo/recipes/windows.h"

namespace tenon::compiler::hlo {
namespace {

// The type that the products are summed in.
DType AccumulatorOf(Value a, Value b, DType result) {
  if (result == DType::kBool) return DType::kInt64;
  for (const DType own : {DTypeOf(a), DTypeOf(b)}) {
    if (kFloatTypes.contains(own) && !kComplexTypes.contains(result) &&
        (!kFloatTypes.contains(result) || SizeOf(own) > SizeOf(result))) {
      result = own;
    }
  }
  return result;
}

Value MultiplyMatrices(Emitter& e, Value a, Value b, DType result) {
  constexpr TypeSet kBytes{DType::kInt8, DType::kUint8};
  if (kBytes.contains(DTypeOf(a)) && kBytes.contains(DTypeOf(b)) && result == DType::kInt32) {
    return e.Op("BatchMatMulV3", {a, b}, {}, result);
  }
  // Only a batched product takes over the transposes before it.
  const auto is_plain = [](Value x) {
    return RankOf(x) == 2 && Producer(x, "Transpose") == nullptr;
  };
  const char* op = is_plain(a) && is_plain(b) ? "MatMul" : "BatchMatMulV2";
  const DType dtype = AccumulatorOf(a, b, result);
  return e.Cast(e.Op(op, {e.Cast(a, dtype), e.Cast(b, dtype)}), result);
}

// One operand of a dot.
struct Side {
  Side(Lowering& e, Value value, Axes batch_axes, Axes summed_axes)
      : x(value), batch(std::move(batch_axes)), summed(std::move(summed_axes)) {
    const Axes used = Joined({batch, summed});
    e.CheckAxes(RankOf(x), used, "the dimension numbers");
    free = e.OtherAxes(x, used);
    const std::optional<Ints> known = ConstantInts(free);
    free_sizes = known ? e.Sizes(x, Axes(known->begin(), known->end())) : e.Take(e.Sizes(x), free);
    free_count = known ? std::ssize(*known) : kUnknownSize;
  }

  Value x;
  Axes batch;
  Axes summed;
  Value free;
  Value free_sizes;
  int64_t free_count;
};

bool SizesAgree(Value a, const Axes& a_axes, Value b, const Axes& b_axes) {
  const auto size = [](Value x, int64_t axis) {
    return RankOf(x) < 0 ? kUnknownSize : (*ShapeOf(x))[static_cast<int>(axis)];
  };
  return std::ranges::equal(
      a_axes, b_axes, [&](int64_t i, int64_t j) { return MayBeEqual(size(a, i), size(b, j)); });
}

Values Contract(Lowering& e, const Side& a, const Side& b) {
  if (!e.status().ok()) return {};
  if (!SizesAgree(a.x, a.batch, b.x, b.batch) || !SizesAgree(a.x, a.summed, b.x, b.summed)) {
    return e.Fail("the batching and contracting axes of ", ShapeOf(a.x), " and ", ShapeOf(b.x),
                  " do not match");
  }
  Value left = e.Transpose(a.x, e.Concat({e.Vector(a.batch), a.free, e.Vector(a.summed)}));
  Value right = e.Transpose(b.x, e.Concat({e.Vector(Joined({b.batch, b.summed})), b.free}));
  // Against one matrix, further axes on the left are simply a batch.
  const bool keeps_rows = a.free_count == 1 || (a.batch.empty() && a.free_count > 1);
  const bool keeps_columns = b.free_count == 1;
  const Value batch = e.Sizes(a.x, a.batch);
  if (!keeps_rows || a.summed.size() != 1) {
    left = e.Reshape(left, e.Concat({batch, keeps_rows ? a.free_sizes : e.Product(a.free_sizes),
                                     e.Product(e.Sizes(a.x, a.summed))}));
  }
  if (!keeps_columns || b.summed.size() != 1) {
    right = e.Reshape(right, e.Concat({e.Sizes(b.x, b.batch), e.Product(e.Sizes(b.x, b.summed)),
                                       e.Product(b.free_sizes)}));
  }
  const Value product = MultiplyMatrices(e, left, right, e.dtype());
  if (keeps_rows && keeps_columns) return {product};
  return {e.Reshape(product, e.Concat({batch, a.free_sizes, b.free_sizes}))};
}

Values DotGeneral(Lowering& e) {
  const Side a(e, e[0], e.List("lhs_batching_dimensions"), e.List("lhs_contracting_dimensions"));
  const Side b(e, e[1], e.List("rhs_batching_dimensions"), e.List("rhs_contracting_dimensions"));
  return Contract(e, a, b);
}

Values Dot(Lowering& e) {
  const Side a(e, e[0], {}, {RankOf(e[0]) < 0 ? 1 : RankOf(e[0]) - 1});
  const Side b(e, e[1], {}, {0});
  return Contract(e, a, b);
}

Values Einsum(Lowering& e) {
  std::string equation = e.Text(e.name() == "tf.XlaEinsum" ? "equation" : "einsum_config");
  Values operands;
  for (const Value x : e.operands()) operands.push_back(e.Cast(x, e.dtype()));
  return {e.Op("Einsum", operands, {{"equation", std::move(equation)}})};
}

// Images are [batch, spatial..., channels], and filters [spatial..., channels of a group, outputs].
class Convolution {
 public:
  Convolution(Lowering& e, int64_t spatial) : e_(e), spatial_(spatial) {}

  Value Run(Value images, Value filter) {
    groups_ = e_.Reshape(e_.Parameter("feature_group_count"), e_.Vector({1}));
    const int64_t batch_groups = e_.Number("batch_group_count", 1);
    if (batch_groups < 1 || ConstantInt(groups_).value_or(1) < 1) {
      e_.Fail("the group counts must be positive");
    }
    if (batch_groups > 1) images = MoveGroupsToChannels(images, batch_groups);
    const std::optional<int64_t> channels = ConstantInt(e_.Sizes(images, {spatial_ + 1}));
    const std::optional<int64_t> wanted =
        ConstantInt(e_.Op("Mul", {e_.Sizes(filter, {spatial_}), groups_}));
    if (channels && wanted && channels != wanted) {
      e_.Fail("the kernel ", ShapeOf(filter), " is for ", *wanted, " features, not ", *channels);
    }
    windows_ =
        Windows::Read(e_, e_.Sizes(filter, Sequence(0, spatial_)), "lhs_dilation", "rhs_dilation");
    if (!e_.status().ok()) return images;
    const DType result = e_.dtype();
    DType dtype = AccumulatorOf(images, filter, result);
    if (kIntegerTypes.contains(dtype) && SizeOf(dtype) <= 4) dtype = DType::kInt32;
    images = e_.Cast(images, dtype);
    filter = e_.Cast(filter, dtype);
    return e_.Cast(HasKernel(images, filter) ? CallKernel(images, filter) : SumTaps(images, filter),
                   result);
  }

 private:
  // [groups * batch, ..., channels] becomes [batch, ..., groups * channels].
  Value MoveGroupsToChannels(Value images, int64_t count) {
    groups_ = e_.Vector({count});
    const Value batch = e_.Op("FloorDiv", {e_.Sizes(images, {0}), groups_});
    const Value image = e_.Sizes(images, Sequence(1, spatial_ + 1));
    const Value channels = e_.Sizes(images, {spatial_ + 1});
    const Value split = e_.Reshape(images, e_.Concat({groups_, batch, image, channels}));
    const Value order = e_.Vector(Joined({Sequence(1, spatial_ + 2), {0, spatial_ + 2}}));
    return e_.Reshape(e_.Transpose(split, order),
                      e_.Concat({batch, image, e_.Op("Mul", {groups_, channels})}));
  }

  bool HasKernel(Value images, Value filter) const {
    const auto is_empty = [](Value x) {
      return llvm::is_contained(ShapeOf(x).value_or(Shape{}), 0);
    };
    const bool has_type = IsFloat(images) || (DTypeOf(images) == DType::kInt32 && spatial_ < 3);
    return has_type && spatial_ <= 3 && ConstantInts(windows_.strides) &&
           ConstantInts(windows_.dilations) && !is_empty(images) && !is_empty(filter) &&
           !is_empty(e_.op()->getResult(0));
  }

  Windows OfWholeImages() const {
    const auto around = [&](Value vector, int64_t filler) {
      return e_.Concat({e_.Vector({filler}), vector, e_.Vector({filler})});
    };
    return {around(windows_.sizes, 1),
            around(windows_.strides, 1),
            around(windows_.low, 0),
            around(windows_.high, 0),
            around(windows_.base_dilations, 1),
            around(windows_.dilations, 1)};
  }

  Value CallKernel(Value images, Value filter) {
    Ints strides = *ConstantInts(windows_.strides);
    Ints dilations = *ConstantInts(windows_.dilations);
    Ints low = ConstantInts(windows_.low).value_or(Ints{-1});
    Ints high = ConstantInts(windows_.high).value_or(Ints{-1});
    const auto cuts = [](int64_t padding) { return padding < 0; };
    if (spatial_ == 3 || llvm::any_of(low, cuts) || llvm::any_of(high, cuts) ||
        !IsAll(windows_.base_dilations, 1)) {
      images = OfWholeImages().Pad(e_, images, e_.Scalar(0, DTypeOf(images)));
      low = high = Ints(spatial_, 0);
    }
    for (int64_t rank = spatial_; rank < 2; ++rank) {
      images = e_.Op("ExpandDims", {images, e_.Int(1)});
      filter = e_.Op("ExpandDims", {filter, e_.Int(0)});
      for (Ints* steps : {&strides, &dilations}) steps->insert(steps->begin(), 1);
      for (Ints* padding : {&low, &high}) padding->insert(padding->begin(), 0);
    }
    const std::vector<int64_t> paddings = ExplicitPaddings(low, high);
    const bool pads = *llvm::max_element(paddings) > 0;
    Attributes attributes = {{"strides", AroundImage(strides, 1)},
                             {"dilations", AroundImage(dilations, 1)},
                             {"padding", std::string(pads ? "EXPLICIT" : "VALID")}};
    if (pads) attributes.push_back({"explicit_paddings", paddings});
    const Value result = e_.Op(spatial_ == 3 ? "Conv3D" : "Conv2D", {images, filter}, attributes);
    if (spatial_ >= 2) return result;
    return e_.Op("Squeeze", result, {{"squeeze_dims", Sequence(1, 3 - spatial_)}});
  }

  // For any rank and type: one product of matrices for each position in the filter.
  Value SumTaps(Value images, Value filter) {
    const Windows windows = OfWholeImages();
    const Value zero = e_.Scalar(0, DTypeOf(images));
    const Value padded = windows.Pad(e_, images, zero);
    const Value places = e_.Take(windows.Counts(e_, padded), e_.Vector(Sequence(0, spatial_ + 1)));
    const Value rows = e_.Product(places);
    const Value depth = e_.Sizes(filter, {spatial_});
    const Value outputs = e_.Sizes(filter, {spatial_ + 1});
    const Value columns = e_.Op("FloorDiv", {outputs, groups_});
    const Value by_group = e_.Vector({1, 0, 2});
    const Value taps =
        e_.Reshape(filter, e_.Concat({e_.Product(windows_.sizes), depth, groups_, columns}));
    const Value zeros = e_.Broadcast(zero, e_.Concat({groups_, rows, columns}));
    const Values sum = windows.Fold(
        e_, {padded}, {zeros}, [&](Value tap, const Values& so_far, const Values& pixels) {
          const Value grouped = e_.Reshape(pixels[0], e_.Concat({rows, groups_, depth}));
          const Value product =
              e_.Op("BatchMatMulV2",
                    {e_.Transpose(grouped, by_group), e_.Transpose(e_.Take(taps, tap), by_group)});
          return Values{e_.Op("AddV2", {so_far[0], product})};
        });
    return e_.Reshape(e_.Transpose(sum[0], by_group), e_.Concat({places, outputs}));
  }

  Lowering& e_;
  int64_t spatial_;
  Value groups_;
  Windows windows_;
};

Values Convolve(Lowering& e) {
  const auto image_axes = [&](const std::string& side) {
    return Joined({{e.Number(side + "_batch_dimension", 0)},
                   e.List(side + "_spatial_dimensions"),
                   {e.Number(side + "_feature_dimension", 0)}});
  };
  const Axes input = image_axes("input");
  const Axes output = image_axes("output");
  const Axes kernel = Joined({e.List("kernel_spatial_dimensions"),
                              {e.Number("kernel_input_feature_dimension", 0),
                               e.Number("kernel_output_feature_dimension", 0)}});
  const int rank = static_cast<int>(input.size());
  const Axes reversals = e.List("window_reversal");
  if (kernel.size() != input.size() || output.size() != input.size() || rank >= Shape::kMaxRank ||
      (!reversals.empty() && std::ssize(reversals) != rank - 2)) {
    return e.Fail("the input, kernel and output must have equally many spatial axes");
  }
  for (const Axes* axes : {&input, &kernel, &output}) {
    e.CheckAxes(rank, *axes, "the dimension numbers");
  }
  const Value images = e.Transpose(e[0], e.Vector(input));
  Value filter = e.Transpose(e[1], e.Vector(kernel));
  if (!e.status().ok()) return {};
  Axes reversed = Sequence(0, std::ssize(reversals));
  std::erase_if(reversed, [&](int64_t axis) { return reversals[axis] == 0; });
  if (!reversed.empty()) filter = e.Op("ReverseV2", {filter, e.Vector(reversed)});
  Axes order(rank);
  for (int i = 0; i < rank; ++i) order[output[i]] = i;
  return {e.Transpose(Convolution(e, rank - 2).Run(images, filter), e.Vector(order))};
}

constexpr std::string_view kXlaConvParameters =
    "window_strides padding lhs_dilation rhs_dilation feature_group_count";

constexpr Recipe kRecipes[] = {
    {"convolution", Convolve, 2},
    {"dot", Dot, 2},
    {"dot_general", DotGeneral, 2},
    {"dynamic_conv", Convolve, 2, "padding"},
    {"einsum", Einsum, 2},
    {"tf.XlaConv", Convolve, 2, kXlaConvParameters},
    {"tf.XlaConvV2", Convolve, 2, kXlaConvParameters},
    {"tf.XlaDot", DotGeneral, 2},
    {"tf.XlaDotV2", DotGeneral, 2},
    {"tf.XlaEinsum", Einsum, 2},
    {"unary_einsum", Einsum},
};

}  // namespace

std::span<const Recipe> ContractionRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
