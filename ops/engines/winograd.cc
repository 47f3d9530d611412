#include "ops/engines/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "ops/engines/tiling.h"

namespace tenon {
namespace {

constexpr int kMaxSide = 6;

// A block has enough tiles to pay for streaming the filter past them, and few enough that its
// points stay in the L2 cache.
constexpr int64_t kMaxBlockTiles = 18;
constexpr int64_t kMaxSharedTiles = 36;

// Rough speeds of one core.
constexpr double kProductsPerNano = 100;
constexpr double kWeightsPerNano = 10;  // From memory.
constexpr double kPointsPerNano = 10;   // Transformed.

// What multiplies each tap at each point along one axis.
using FilterTransform = std::array<std::array<double, kWinogradTaps>, kMaxSide>;

FilterTransform MakeFilterTransform(int tile) {
  constexpr double kNear = simd::kWinogradNear;
  constexpr double kFar = simd::kWinogradFar;
  const double near = tile == 2 ? 1 : kNear;
  const double points[] = {0, near, -near, kFar, -kFar};
  FilterTransform transform = {};
  for (int i = 0; i <= tile; ++i) {
    double scale = 1;  // Lagrange's denominator.
    for (int j = 0; j <= tile; ++j) scale *= i == j ? 1 : points[i] - points[j];
    transform[i] = {1 / scale, points[i] / scale, points[i] * points[i] / scale};
  }
  transform[tile + 1] = {0, 0, 1};
  return transform;
}

// Undoes TransformWinogradFilter, within rounding.
void RecoverFilter(int tile, const float* transformed, int64_t channels, int64_t filters,
                   float* filter) {
  // Along one axis, each tap is a weighted difference of two points.
  struct Term {
    int point;
    float weight;
  };
  const FilterTransform forward = MakeFilterTransform(tile);
  const auto first = static_cast<float>(0.5 / forward[0][0]);
  const auto middle = static_cast<float>(0.5 / forward[1][1]);
  const Term terms[kWinogradTaps][2] = {
      {{0, first}, {0, first}}, {{1, middle}, {2, -middle}}, {{tile + 1, 0.5f}, {tile + 1, 0.5f}}};

  const int64_t side = tile + 2;
  const int64_t point_floats = channels * kPanelColumns;
  std::fill_n(filter, kWinogradTaps * kWinogradTaps * channels * filters, 0.0f);
  for (int64_t row = 0; row < kWinogradTaps * kWinogradTaps * channels; ++row) {
    const int64_t tap = row / channels;
    for (int64_t column = 0; column < filters; column += kPanelColumns) {
      float* to = filter + row * filters + column;
      const float* panel =
          transformed + column * side * side * channels + row % channels * kPanelColumns;
      for (const Term& y : terms[tap / kWinogradTaps]) {
        for (const Term& x : terms[tap % kWinogradTaps]) {
          const float* from = panel + (y.point * side + x.point) * point_floats;
          const int64_t count = std::min(kPanelColumns, filters - column);
          for (int64_t i = 0; i < count; ++i) to[i] += y.weight * x.weight * from[i];
        }
      }
    }
  }
}

// With few tiles the filter's traffic counts most, so threads divide the panels instead. Each then
// transforms all the inputs, which is cheaper than fetching them from another core.
int64_t CountBlocks(int64_t tiles, int64_t panels, int threads) {
  if (tiles <= kMaxSharedTiles && panels >= threads) return 1;
  return std::min(tiles, RoundUp(CeilDiv(tiles, kMaxBlockTiles), threads));
}

ConvSpec OneImage(ConvSpec spec) {
  spec.window.batch = 1;
  spec.packed = spec.skip_zeros = false;
  return spec;
}

}  // namespace

bool SuitsWinograd(const ConvSpec& spec) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.taps == kWinogradTaps && axis.stride == 1 && axis.dilation == 1;
  };
  return spec.groups == 1 && suits(spec.window.height) && suits(spec.window.width);
}

std::optional<int> ChooseWinogradTile(const ConvSpec& spec) {
  if (!SuitsWinograd(spec)) return std::nullopt;
  const auto side = [](const WindowAxis& axis) {
    constexpr int64_t kTypicalSide = 28;
    return IsKnown(axis.output) ? axis.output : kTypicalSide;
  };
  const auto channels = static_cast<double>(spec.window.channels);
  const auto filters = static_cast<double>(RoundUp(spec.filters, kCacheLineFloats));
  // So many matrix products, of a row for each tile of that size. Their weights come from memory.
  const auto products_nanos = [&](int tile, double count, double& rows) {
    rows = static_cast<double>(CeilDiv(side(spec.window.height), tile)) *
           static_cast<double>(CeilDiv(side(spec.window.width), tile));
    return count * channels * filters * std::max(rows / kProductsPerNano, 1 / kWeightsPerNano);
  };
  double rows = 0;
  // A larger file and larger rounding errors are worth only a clear gain.
  double best_nanos =
      products_nanos(1, kWinogradTaps * kWinogradTaps, rows) * (spec.skip_zeros ? 0.75 : 0.85);
  std::optional<int> best;
  for (const int tile : {2, 4}) {
    const double points = (tile + 2) * (tile + 2);
    double nanos = products_nanos(tile, points, rows);
    nanos += rows * points * (channels + filters) / kPointsPerNano;
    if (nanos < best_nanos) {
      best = tile;
      best_nanos = nanos;
    }
  }
  return best;
}

Shape WinogradFilterShape(int tile, int64_t channels, int64_t filters) {
  return {CeilDiv(filters, kPanelColumns), tile + 2, tile + 2, channels, kPanelColumns};
}

void TransformWinogradFilter(int tile, const float* filter, int64_t channels, int64_t filters,
                             float* transformed) {
  const FilterTransform transform = MakeFilterTransform(tile);
  const int side = tile + 2;
  for (int64_t column = 0; column < filters; column += kPanelColumns) {
    const int64_t count = std::min(kPanelColumns, filters - column);
    float* panel = transformed + column * side * side * channels;
    for (int64_t c = 0; c < channels; ++c) {
      for (int y = 0; y < side; ++y) {
        double row[kWinogradTaps][kPanelColumns] = {};
        for (int tap = 0; tap < kWinogradTaps * kWinogradTaps; ++tap) {
          const float* from = filter + (tap * channels + c) * filters + column;
          const double weight = transform[y][tap / kWinogradTaps];
          for (int64_t i = 0; i < count; ++i) row[tap % kWinogradTaps][i] += weight * from[i];
        }
        for (int x = 0; x < side; ++x) {
          const auto& [w0, w1, w2] = transform[x];
          float* to = panel + ((y * side + x) * channels + c) * kPanelColumns;
          for (int64_t i = 0; i < kPanelColumns; ++i) {
            to[i] = static_cast<float>(w0 * row[0][i] + w1 * row[1][i] + w2 * row[2][i]);
          }
        }
      }
    }
  }
}

// One call's operands, and the parts of its scratch.
struct WinogradConvolution::Call {
  const ConvOperands& operands;
  const float* zeros;  // One pixel of padding.
  bool* overflowed;    // For each image.
};

WinogradConvolution::WinogradConvolution(const ConvSpec& spec, int tile, int threads)
    : spec_(spec),
      tile_(tile),
      tiles_across_(CeilDiv(spec.window.width.output, tile)),
      tiles_in_image_(tiles_across_ * CeilDiv(spec.window.height.output, tile)),
      num_tiles_(tiles_in_image_ * spec.window.batch),
      panels_(CeilDiv(spec.filters, kPanelColumns)),
      num_blocks_(CountBlocks(num_tiles_, panels_, threads)),
      // The points of a panel lie side by side, so each product fetches the next one's weights. The
      // last one's are followed by the next panel's.
      gemm_({.k = spec.window.channels,
             .n = (num_points() + 1) * kPanelColumns,
             .c_stride = num_points() * kPanelColumns + kCacheLineFloats,
             .streams_b = true}),
      kernels_(simd::ChooseWinogradKernels(tile)),
      plain_(OneImage(spec), threads),
      threads_(threads) {
  const int64_t block_tiles = CeilDiv(num_tiles_, num_blocks_);
  const int64_t channels = spec.window.channels;
  // An odd number of lines, so that a tile's points fall in different sets of the cache.
  point_stride_ = (CeilDiv(block_tiles * channels, kCacheLineFloats) | 1) * kCacheLineFloats;
  products_offset_ = num_points() * point_stride_;
  worker_floats_ = products_offset_ + block_tiles * gemm_.spec().c_stride;

  header_bytes_ = RoundUp(
      threads * int64_t{sizeof(int64_t)} + channels * int64_t{sizeof(float)} + spec.window.batch,
      kCacheLineBytes);
  const int64_t floats = worker_floats_ * threads;
  scratch_bytes_ = header_bytes_ +
                   std::max(floats * sizeof(float),
                            plain_.scratch_bytes() + spec.Terms() * spec.filters * sizeof(float));
}

WinogradConvolution::TilePosition WinogradConvolution::Locate(int64_t tile) const {
  const int64_t index = tile % tiles_in_image_;
  return {tile / tiles_in_image_, index / tiles_across_ * tile_, index % tiles_across_ * tile_};
}

void WinogradConvolution::Run(const Parallelism& parallelism, const ConvOperands& operands,
                              std::byte* scratch) const {
  const int64_t channels = spec_.window.channels;
  int64_t* const held_blocks = reinterpret_cast<int64_t*>(scratch);  // By each worker.
  float* const zeros = reinterpret_cast<float*>(std::fill_n(held_blocks, threads_, -1));
  bool* const overflowed = reinterpret_cast<bool*>(std::fill_n(zeros, channels, 0.0f));
  std::fill_n(overflowed, spec_.window.batch, false);
  const Call call{operands, zeros, overflowed};

  // A task is one panel of one block.
  const auto block_points = static_cast<double>(Block(0).size() * num_points() * channels);
  const double nanos = block_points * kPanelColumns / kProductsPerNano;
  parallelism.ParallelFor(num_blocks_ * panels_, nanos, [&](int64_t task, int64_t end, int worker) {
    float* points = reinterpret_cast<float*>(scratch + header_bytes_) + worker * worker_floats_;
    for (; task < end; ++task) {
      const int64_t block = task / panels_;
      if (held_blocks[worker] != block) TransformInputs(call, Block(block), points);
      held_blocks[worker] = block;
      ComputePanel(call, Block(block), task % panels_, points);
    }
  });
  if (std::ranges::count(overflowed, overflowed + spec_.window.batch, true) > 0) {
    Recompute(parallelism, call, scratch + header_bytes_);
  }
}

void WinogradConvolution::TransformInputs(const Call& call, Interval tiles, float* points) const {
  const Window& window = spec_.window;
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, points += window.channels) {
    const TilePosition at = Locate(tile);
    const float* pixels[kMaxSide * kMaxSide];
    const float** pixel = pixels;
    for (int64_t y = window.height.Source(at.y); y < window.height.Source(at.y, tile_ + 2); ++y) {
      const int64_t row = (at.image * window.height.input + y) * window.width.input;
      for (int64_t x = window.width.Source(at.x); x < window.width.Source(at.x, tile_ + 2); ++x) {
        const bool is_inside = window.height.IsInside(y) && window.width.IsInside(x);
        *pixel++ = is_inside ? call.operands.input + (row + x) * window.channels : call.zeros;
      }
    }
    kernels_.transform_input(pixels, window.channels, points, point_stride_);
  }
}

void WinogradConvolution::ComputePanel(const Call& call, Interval tiles, int64_t panel,
                                       float* points) const {
  const ConvOperands& operands = call.operands;
  const Window& window = spec_.window;
  const int64_t first = panel * kPanelColumns;
  const int64_t filters = std::min(kPanelColumns, spec_.filters - first);
  float* products = points + products_offset_;
  const float* weights = operands.filter + first * num_points() * window.channels;
  for (int64_t point = 0; point < num_points(); ++point) {
    gemm_.RunBlock({.a = points + point * point_stride_, .b = weights, .c = products},
                   {0, tiles.size(), point * kPanelColumns, point * kPanelColumns + filters});
  }

  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, products += gemm_.spec().c_stride) {
    const TilePosition at = Locate(tile);
    const int64_t pixel = (at.image * window.height.output + at.y) * window.width.output + at.x;
    const int64_t offset = pixel * spec_.filters + first;
    const simd::WinogradTarget target = {
        .rows = std::min<int64_t>(tile_, window.height.output - at.y),
        .columns = std::min<int64_t>(tile_, window.width.output - at.x),
        .filters = filters,
        .row_stride = spec_.OutputRowFloats(),
        .pixel_stride = spec_.filters,
        .bias = operands.bias + first,
        .residual = operands.residual == nullptr ? nullptr : operands.residual + offset,
        .output = operands.output + offset,
        .activation = spec_.activation};
    if (!kernels_.transform_output(products, target)) {
      std::atomic_ref(call.overflowed[at.image]).store(true, std::memory_order_relaxed);
    }
  }
}

void WinogradConvolution::Recompute(const Parallelism& parallelism, const Call& call,
                                    std::byte* scratch) const {
  const Window& window = spec_.window;
  float* const filter = reinterpret_cast<float*>(scratch + plain_.scratch_bytes());
  RecoverFilter(tile_, call.operands.filter, window.channels, spec_.filters, filter);
  for (int64_t image = 0; image < window.batch; ++image) {
    if (!call.overflowed[image]) continue;
    ConvOperands operands = call.operands.FromPixel(image * window.OutputPixels(), spec_.filters);
    operands.input += image * window.InputPixels() * window.channels;
    operands.filter = filter;
    plain_.Run(parallelism, operands, scratch);
  }
}

}  // namespace tenon
