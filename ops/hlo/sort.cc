#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "ops/axis.h"
#include "ops/engines/pacer.h"
#include "ops/hlo/hlo_ops.h"

namespace tenon {
namespace {

using Entry = std::pair<int64_t, int64_t>;  // A key, and the position that breaks its ties.

// Puts one line of elements in the order of `entries`.
template <size_t kSize>
void Permute(std::span<const Entry> entries, int64_t stride, const std::byte* from, std::byte* to) {
  for (size_t i = 0; i < entries.size(); ++i) {
    std::memcpy(to + i * stride * kSize, from + entries[i].second * stride * kSize, kSize);
  }
}

auto PermutationOf(size_t size) {
  switch (size) {
    case 1:
      return Permute<1>;
    case 2:
      return Permute<2>;
    case 4:
      return Permute<4>;
    case 8:
      return Permute<8>;
    default:
      return Permute<16>;
  }
}

// _HloSort(keys, values...) gives the values in the order in which the keys rise along `axis`.
// Values with equal keys keep their order.
struct Sort {
  int64_t axis = -1;

  absl::Status Init(InitContext& c) {
    const std::span<const DType> types = c.output_types();
    if (std::ranges::equal(c.input_types().subspan(1), types) &&
        std::ranges::all_of(types, [](DType dtype) { return kDataTypes.contains(dtype); })) {
      return absl::OkStatus();
    }
    return InvalidArgument("the values must be data, and the results of their types");
  }

  absl::Status Prepare(PrepareContext& c) const {
    Shape shape = c.shape(0);
    TENON_ASSIGN_OR_RETURN(const int along, NormalizeAxis(axis, shape.rank()));
    Ints sizes;
    for (int i = 1; i < c.num_inputs(); ++i) {
      if (!MayBeEqual(shape, c.shape(i))) {
        return InvalidArgument("the shapes ", shape, " and ", c.shape(i), " differ");
      }
      c.SetOutput(i - 1, c.shape(i));
      sizes.push_back(static_cast<int64_t>(SizeOf(c.input_type(i))));
    }
    if (!c.NeedsKernel() || shape.num_elements() == 0) return absl::OkStatus();
    const int64_t length = shape[along];
    const int64_t stride = shape.Product(along + 1, shape.rank());
    c.SetScratch(c.threads() * length * sizeof(Entry));
    return c.Run([=, lines = shape.num_elements() / length](const RunContext& io) {
      constexpr double kNanosPerElement = 40;
      constexpr int64_t kMostUnpaced = 1 << 18;
      const auto sort_lines = [&](int64_t line, int64_t end, int worker) {
        const std::span entries(io.scratch<Entry>() + worker * length, length);
        for (; line < end; ++line) {
          const int64_t first = line / stride * length * stride + line % stride;
          const int64_t* keys = io.in<int64_t>(0) + first;
          for (int64_t i = 0; i < length; ++i) entries[i] = {keys[i * stride], i};
          if (Pacer pacer(io); length > kMostUnpaced) {
            std::ranges::sort(entries, pacer.Paced(std::less()));
          } else {
            std::ranges::sort(entries);
          }
          for (int i = 0; i < std::ssize(sizes); ++i) {
            const int64_t offset = first * sizes[i];
            PermutationOf(sizes[i])(entries, stride, io.in(i + 1) + offset, io.out(i) + offset);
          }
        }
      };
      io.ParallelFor(lines, kNanosPerElement * static_cast<double>(length), sort_lines);
    });
  }
};

}  // namespace

void RegisterHloSort(OpRegistry& ops) {
  ops.Add("_HloSort", "int64, any... -> any...", Sort{}).Attr("axis", &Sort::axis);
}

}  // namespace tenon
