#include "runtime/row_splitter.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "runtime/catch_exceptions.h"
#include "runtime/system/clock.h"

namespace tenon {
namespace {

constexpr double kMinPartNanos = 3'000;
// A request this long may have ops large enough to use every thread, so it is split only if its
// parts do too.
constexpr double kLongNanos = 150'000;
// Each part reads all the weights. If those come from memory, it needs many rows to hide that.
constexpr size_t kCachedWeightBytes = 16 << 20;
constexpr int64_t kRowsToHideMemory = 32;
constexpr size_t kMaxKeptBytes = 1 << 20;

}  // namespace

bool RowSplitter::Suits(const Signature& signature) {
  const auto has_rows = [](const TensorSpec& spec) {
    return kDataTypes.contains(spec.dtype) && spec.shape && spec.shape->rank() > 0;
  };
  const auto is_plain = [](const TensorSpec& spec) {
    return kDataTypes.contains(spec.dtype) && spec.dtype != DType::kString;
  };
  return !signature.inputs.empty() && std::ranges::all_of(signature.inputs, has_rows) &&
         std::ranges::all_of(signature.outputs, is_plain);
}

int RowSplitter::CountParts(int64_t rows, int threads) const {
  const double nanos = nanos_per_row_ * static_cast<double>(rows);
  if (nanos >= kLongNanos) {
    const int64_t least = weight_bytes_ <= kCachedWeightBytes ? kMinRows : kRowsToHideMemory;
    return rows >= least * threads ? threads : 1;
  }
  return static_cast<int>(
      std::min<int64_t>({threads, rows / kMinRows, static_cast<int64_t>(nanos / kMinPartNanos)}));
}

absl::Status RowSplitter::Run(const Engine& engine, Function function,
                              std::span<const Tensor> inputs, std::vector<Tensor>& outputs) {
  const int64_t rows = inputs[0].shape()[0];
  const auto has_other_rows = [rows](const Tensor& input) { return input.shape()[0] != rows; };
  if (std::ranges::any_of(inputs, has_other_rows) ||
      busy_.exchange(true, std::memory_order_acquire)) {
    return function(inputs, outputs, /*alone=*/false);
  }
  const absl::Cleanup release = [this] {
    for (Part& part : parts_) {
      for (Tensor& output : part.outputs) {
        if (output.num_bytes() > kMaxKeptBytes) output.Reset();
      }
    }
    busy_.store(false, std::memory_order_release);
  };

  const int64_t start = NowNanos();
  const auto measure = [&](int64_t rows_done) {
    nanos_per_row_ = static_cast<double>(NowNanos() - start) / static_cast<double>(rows_done);
  };
  if (const int count = CountParts(rows, engine.crew->threads()); count > 1) {
    parts_.resize(std::max<size_t>(parts_.size(), count));
    for (Part& part : parts_) part.rows = 0;
    std::atomic<bool> failed = false;
    const auto run = [&](int64_t begin, int64_t end, int /*seat*/) {
      const int64_t first = rows * begin / count;
      if (!RunPart(function, inputs, first, rows * end / count - first, parts_[begin]))
        failed = true;
      if (begin == 0) measure(rows * end / count);
    };
    engine.crew->ParallelFor({}, count, nanos_per_row_ * static_cast<double>(rows) / count, run);
    // After a failure the whole request runs again, so that its error has the caller's numbers.
    if (!failed && Join(rows, outputs, engine.allocator.get())) return absl::OkStatus();
  }
  absl::Status status = function(inputs, outputs, /*alone=*/false);
  measure(rows);
  return status;
}

bool RowSplitter::RunPart(Function function, std::span<const Tensor> inputs, int64_t first,
                          int64_t rows, Part& part) {
  part.rows = rows;
  return CatchExceptions([&] {
           part.inputs.clear();
           for (const Tensor& input : inputs) {
             Shape shape = input.shape();
             shape[0] = rows;
             const size_t row_bytes = shape.Product(1, shape.rank()) * SizeOf(input.dtype());
             part.inputs.push_back(
                 Tensor::Borrow(input.dtype(), std::move(shape), input.data() + first * row_bytes));
           }
           return function(part.inputs, part.outputs, /*alone=*/true);
         })
      .ok();
}

// It leaves `outputs`, which may hold the inputs, as they were unless it succeeds.
bool RowSplitter::Join(int64_t rows, std::vector<Tensor>& outputs, Allocator* allocator) const {
  absl::InlinedVector<Tensor, 8> fresh;  // For each output, unless its old memory will do.
  const std::vector<Tensor>& firsts = parts_[0].outputs;
  const auto whole_shape = [rows](Shape shape) {
    shape[0] = rows;
    return shape;
  };
  for (size_t i = 0; i < firsts.size(); ++i) {
    const DType dtype = firsts[i].dtype();
    for (const Part& part : parts_) {
      if (part.rows == 0) continue;
      const Tensor& piece = part.outputs[i];
      if (piece.dtype() != dtype || SizeOf(dtype) == 0 || dtype == DType::kString ||
          piece.rank() == 0 || piece.shape()[0] != part.rows ||
          whole_shape(piece.shape()) != whole_shape(firsts[i].shape())) {
        return false;
      }
    }
    Shape shape = whole_shape(firsts[i].shape());
    fresh.emplace_back();
    if (i < outputs.size() && outputs[i].dtype() == dtype && outputs[i].shape() == shape &&
        outputs[i].unique())
      continue;
    absl::StatusOr<Tensor> whole = Tensor::Allocate(dtype, std::move(shape), allocator);
    if (!whole.ok()) return false;
    fresh.back() = *std::move(whole);
  }
  outputs.resize(firsts.size());
  for (size_t i = 0; i < firsts.size(); ++i) {
    if (fresh[i].dtype() != DType::kInvalid) outputs[i] = std::move(fresh[i]);
    std::byte* next = outputs[i].mutable_data();
    for (const Part& part : parts_) {
      if (part.rows > 0)
        next = std::copy_n(part.outputs[i].data(), part.outputs[i].num_bytes(), next);
    }
  }
  return true;
}

}  // namespace tenon
