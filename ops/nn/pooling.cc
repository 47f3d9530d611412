// Max and average pooling.
#include "ops/engines/pooling.h"

#include <limits>

#include "ops/nn/image_staging.h"
#include "ops/nn/nn_ops.h"
#include "ops/nn/window_op.h"

namespace tenon {
namespace {

constexpr TypeSet kMaxPoolTypes = kRealTypes - TypeSet{DType::kUint32, DType::kUint64};

struct Pooling : WindowAttributes {
  absl::Status Prepare(PrepareContext& c) const {
    if (kind == PoolKind::kMax && std::ssize(ksize) == rank() && ksize[channel_axis()] > 1) {
      return PrepareAcrossChannels(c);
    }
    TENON_RETURN_IF_ERROR(CheckSteps("ksize", ksize));
    const int64_t* taps = ksize.data() + first_spatial_axis();
    TENON_ASSIGN_OR_RETURN(const Window window,
                           Place(c.shape(0), Shape(taps, taps + spatial_rank)));
    for (size_t i = 0; i < explicit_paddings.size() && !pads_with_zeros; ++i) {
      if (explicit_paddings[i] >= ksize[i / 2]) {
        return InvalidArgument("padding ", explicit_paddings[i], " on axis ", i / 2,
                               " must be smaller than the window's size ", ksize[i / 2]);
      }
    }
    c.SetOutput(0, OutputShape(window, window.channels));
    if (!c.NeedsKernel()) return absl::OkStatus();

    return Run(c, window);
  }

  // The maximum of each run of channels, for which every pixel is an image of one row.
  absl::Status PrepareAcrossChannels(PrepareContext& c) const {
    const int64_t run = ksize[channel_axis()];
    if (layout != ImageLayout::kChannelsLast || std::ranges::count(ksize, 1) != rank() - 1 ||
        strides.size() != ksize.size() || strides.back() != run || padding == Padding::kExplicit) {
      return InvalidArgument(
          "a window over channels needs NHWC, a stride of its own size, no explicit padding, and "
          "size 1 on the other axes");
    }
    Shape shape = c.shape(0);
    if (shape.rank() != rank() || (IsKnown(shape.back()) && shape.back() % run != 0)) {
      return InvalidArgument("input ", shape, " must have rank ", rank(), " and a multiple of ",
                             run, " channels");
    }
    const int64_t channels = shape.back();
    shape[rank() - 1] = IsKnown(channels) ? channels / run : kUnknownSize;
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return Run(c,
               {.batch = shape.Product(0, rank() - 1),
                .width = {.input = channels, .output = shape.back(), .taps = run, .stride = run}});
  }

  absl::Status Run(PrepareContext& c, const Window& window) const {
    return VisitType<kMaxPoolTypes>(c.input_type(0), [&]<typename T>() {
      const StagedImages<T> input(c.shape(0), layout, 0);
      const StagedImages<T> output(c.output_shape(0), layout, input.end());
      c.SetScratch(output.end());
      auto lowest = static_cast<ComputeType<T>>(Eigen::NumTraits<T>::lowest());
      if (kind == PoolKind::kMaxOrNan) lowest = -std::numeric_limits<ComputeType<T>>::infinity();
      const Pool<ComputeType<T>> pool(window, kind, lowest, pads_with_zeros);
      return c.Run([=](const RunContext& io) {
        output.Write(io, 0, [&](ComputeType<T>* to) { pool.Run(io, input.Read(io, 0), to); });
      });
    });
  }

  PoolKind kind = PoolKind::kMax;
  bool pads_with_zeros = false;
  std::vector<int64_t> ksize;
};

// Takes `ksize` and `strides` as operands.
struct MaxPoolV2 : WindowAttributes {
  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Ints sizes, c.ReadInts(1));
    TENON_ASSIGN_OR_RETURN(const Ints steps, c.ReadInts(2));
    Pooling pooling{*this};
    pooling.ksize.assign(sizes.begin(), sizes.end());
    pooling.strides.assign(steps.begin(), steps.end());
    return pooling.Prepare(c);
  }
};

OpBuilder<Pooling> AddPool(OpRegistry& ops, std::string_view name, PoolKind kind, int spatial_rank,
                           bool pads_with_zeros = false) {
  return AddWindowOp(ops, name, "T -> T",
                     Pooling{{.spatial_rank = spatial_rank}, kind, pads_with_zeros})
      .Where("T", kind == PoolKind::kMax        ? kMaxPoolTypes
                  : kind == PoolKind::kMaxOrNan ? TypeSet{DType::kFloat32}
                                                : kFloatTypes)
      .Attr("ksize", &Pooling::ksize)
      .Required();
}

}  // namespace

void RegisterPoolingOps(OpRegistry& ops) {
  AddPool(ops, "AvgPool", PoolKind::kAverage, 2);
  AddPool(ops, "AvgPool3D", PoolKind::kAverage, 3);
  AddPool(ops, "MaxPool", PoolKind::kMax, 2).Attr("explicit_paddings", &Pooling::explicit_paddings);
  AddPool(ops, "MaxPool3D", PoolKind::kMax, 3);
  ops.Add("MaxPoolV2", "T, const int32, const int32 -> T", MaxPoolV2{})
      .Where("T", kMaxPoolTypes)
      .Attr("padding", &MaxPoolV2::padding, kPaddings)
      .Required()
      .Attr("data_format", &MaxPoolV2::layout, LayoutNames(2));

  // MaxPool that starts from minus infinity, and gives NaN for a window that holds one.
  AddPool(ops, "_HloMaxPool", PoolKind::kMaxOrNan, 2)
      .Attr("explicit_paddings", &Pooling::explicit_paddings);

  // AvgPool and MaxPool of an input that Pad has padded: the padding is zeros that count like any
  // other element, and it may be as wide as the window or wider.
  AddPool(ops, "_ZeroPaddedAvgPool", PoolKind::kAverage, 2, true)
      .Attr("explicit_paddings", &Pooling::explicit_paddings);
  AddPool(ops, "_ZeroPaddedMaxPool", PoolKind::kMax, 2, true)
      .Attr("explicit_paddings", &Pooling::explicit_paddings);
}

}  // namespace tenon
