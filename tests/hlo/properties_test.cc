// Ops with random dimension numbers, against their definitions written as plain loops.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tests/hlo/programs.h"

namespace tenon {
namespace {

using List = std::vector<int64_t>;

std::string Spell(const List& list) {
  std::string text;
  for (const int64_t item : list) text += Cat(text.empty() ? "" : ", ", item);
  return '[' + text + ']';
}

Shape ShapeFrom(const List& sizes) { return {sizes.data(), sizes.data() + sizes.size()}; }

bool Has(const List& list, int64_t item) { return std::ranges::count(list, item) > 0; }

int64_t OffsetOf(const List& index, const List& sizes) {
  int64_t offset = 0;
  for (size_t i = 0; i < sizes.size(); ++i) offset = offset * sizes[i] + index[i];
  return offset;
}

void ForEachIndex(const List& sizes, const std::function<void(const List&)>& visit) {
  List index(sizes.size());
  for (int64_t offset = 0; offset < ShapeFrom(sizes).num_elements(); ++offset) {
    int64_t rest = offset;
    for (size_t i = sizes.size(); i-- > 0; rest /= sizes[i]) index[i] = rest % sizes[i];
    visit(index);
  }
}

template <typename T>
Tensor TensorFrom(const List& sizes, const std::vector<T>& values) {
  return Tensor::FromValues(ShapeFrom(sizes), std::span<const T>(values)).value();
}

struct Combiner {
  const char* body;
  float (*apply)(float, float);
  const char* initial;
  float initial_value;
};
// The last two reach no fast kernel, and the very last is not even elementwise.
const Combiner kCombiners[] = {
    {"%r = stablehlo.add %a, %b : tensor<f32>", [](float a, float b) { return a + b; }, "0.0", 0},
    {"%r = stablehlo.maximum %a, %b : tensor<f32>", [](float a, float b) { return std::max(a, b); },
     "0xFF800000", -INFINITY},
    {"%r = stablehlo.multiply %b, %a : tensor<f32>", [](float a, float b) { return a * b; }, "1.0",
     1},
    {"%s = stablehlo.abs %b : tensor<f32>\n%r = stablehlo.add %a, %s : tensor<f32>",
     [](float a, float b) { return a + std::abs(b); }, "0.0", 0},
    {"%p = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
     "%r = \"stablehlo.if\"(%p) ({stablehlo.return %a : tensor<f32>}, "
     "{stablehlo.return %b : tensor<f32>}) : (tensor<i1>) -> tensor<f32>",
     [](float a, float b) { return std::min(a, b); }, "0x7F800000", INFINITY},
};

class HloProperties : public testing::TestWithParam<int> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  List Several(size_t count, int64_t low, int64_t high) {
    List list(count);
    for (int64_t& item : list) item = Between(low, high);
    return list;
  }
  List Shuffled(int64_t count) {
    List list(count);
    std::iota(list.begin(), list.end(), 0);
    std::ranges::shuffle(list, random_);
    return list;
  }
  Tensor Floats(const List& sizes) { return RandomTensor(ShapeFrom(sizes), random_); }
  const Combiner& AnyCombiner() { return kCombiners[GetParam() % std::size(kCombiners)]; }
  bool is_static() const { return GetParam() % 3 != 0; }

  // What gather and scatter share. `laid_out` is a gather's result, or a scatter's updates.
  struct Indexing {
    List operand, slice, collapsed, batching, index_batching, indexed, offsets, indices, laid_out;
    int64_t vector_axis = 0;
    std::vector<int32_t> starts;

    // The operand's index for one of `laid_out`, and whether its window had to move to fit.
    std::pair<List, bool> Find(const List& at) const {
      List batch, within;
      for (size_t i = 0; i < at.size(); ++i) (Has(offsets, i) ? within : batch).push_back(at[i]);
      batch.insert(batch.begin() + vector_axis, 0);
      List index(operand.size());
      bool moved = false;
      for (const int64_t axis : indexed) {
        const int64_t start = starts[OffsetOf(batch, indices)];
        index[axis] = std::clamp<int64_t>(start, 0, operand[axis] - slice[axis]);
        moved |= index[axis] != start;
        ++batch[vector_axis];
      }
      for (size_t i = 0; i < batching.size(); ++i) index[batching[i]] = batch[index_batching[i]];
      for (size_t axis = 0, next = 0; axis < operand.size(); ++axis) {
        if (!Has(collapsed, axis) && !Has(batching, axis)) index[axis] += within[next++];
      }
      return {index, moved};
    }
  };

  Indexing AnyIndexing() {
    Indexing x;
    x.operand = Several(Between(1, 4), 1, 4);
    x.indices = Several(Between(0, 2), 1, 3);
    const bool takes_rows = GetParam() % 4 == 0;  // As tf's own ops do.
    List window;
    for (int64_t axis = 0; axis < std::ssize(x.operand); ++axis) {
      const int64_t role = takes_rows ? (axis == 0 ? 0 : 2) : Between(0, 3);
      if (role == 1) {
        x.batching.push_back(axis);
        x.index_batching.push_back(std::ssize(x.indices));
        x.indices.push_back(x.operand[axis]);
      }
      x.slice.push_back(role < 2 ? 1 : takes_rows ? x.operand[axis] : Between(1, x.operand[axis]));
      if (role == 0) x.collapsed.push_back(axis);
      if (role >= 2) window.push_back(x.slice.back());
      if (role == 0 || role == 3) x.indexed.push_back(axis);
    }
    std::ranges::shuffle(x.indexed, random_);
    x.offsets = Shuffled(std::ssize(window) + std::ssize(x.indices));
    if (takes_rows) std::ranges::sort(x.offsets, std::greater());
    x.offsets.resize(window.size());
    std::ranges::sort(x.offsets);
    x.laid_out = x.indices;
    for (size_t i = 0; i < window.size(); ++i) {
      x.laid_out.insert(x.laid_out.begin() + x.offsets[i], window[i]);
    }
    x.vector_axis = Between(takes_rows ? std::ssize(x.indices) : 0, std::ssize(x.indices));
    x.indices.insert(x.indices.begin() + x.vector_axis, std::ssize(x.indexed));
    for (int64_t& axis : x.index_batching) axis += axis >= x.vector_axis ? 1 : 0;
    const List starts = Several(ShapeFrom(x.indices).num_elements(), -1, 3);
    x.starts.assign(starts.begin(), starts.end());
    return x;
  }

  struct Sliding {
    List input, window, strides, low, high, holes, dilations, output;

    std::string Padding() const {
      std::string text;
      for (size_t i = 0; i < low.size(); ++i)
        text += (i == 0 ? "" : ", ") + Spell({low[i], high[i]});
      return '[' + text + ']';
    }

    // Nothing for padding and holes.
    std::optional<List> Find(const List& place, const List& tap) const {
      List index;
      for (size_t i = 0; i < input.size(); ++i) {
        const int64_t at = place[i] * strides[i] + tap[i] * dilations[i] - low[i];
        if (at < 0 || at % holes[i] != 0 || at / holes[i] >= input[i]) return std::nullopt;
        index.push_back(at / holes[i]);
      }
      return index;
    }

    void Finish() {
      for (size_t i = 0; i < input.size(); ++i) {
        const int64_t padded = (input[i] - 1) * holes[i] + 1 + low[i] + high[i];
        const int64_t room = padded - (window[i] - 1) * dilations[i] - 1;
        high[i] -= std::min<int64_t>(room, 0);
        output.push_back(std::max<int64_t>(room, 0) / strides[i] + 1);
      }
    }
  };

  Sliding AnySliding(size_t rank, bool is_plain) {
    const int64_t most = is_plain ? 1 : 2;
    return {Several(rank, 2, rank > 3 ? 3 : 5),
            Several(rank, 1, 3),
            Several(rank, 1, 2),
            Several(rank, 1 - most, most),
            Several(rank, 1 - most, 1),
            Several(rank, 1, most),
            Several(rank, 1, most)};
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(HloProperties, Gather) {
  const Indexing x = AnyIndexing();
  const Tensor operand = Floats(x.operand);
  std::vector<float> want;
  ForEachIndex(x.laid_out, [&](const List& at) {
    want.push_back(operand.data<float>()[OffsetOf(x.Find(at).first, x.operand)]);
  });
  ExpectOpGives(
      "gather",
      Cat("{dimension_numbers = #stablehlo.gather<offset_dims = ", Spell(x.offsets),
          ", collapsed_slice_dims = ", Spell(x.collapsed), ", operand_batching_dims = ",
          Spell(x.batching), ", start_indices_batching_dims = ", Spell(x.index_batching),
          ", start_index_map = ", Spell(x.indexed), ", index_vector_dim = ", x.vector_axis,
          ">, slice_sizes = ", Spell(x.slice), "}"),
      {operand, TensorFrom(x.indices, x.starts)}, {TensorFrom(x.laid_out, want)}, {}, is_static());
}

TEST_P(HloProperties, Scatter) {
  const Indexing x = AnyIndexing();
  const Combiner& combiner = AnyCombiner();
  const Tensor operand = Floats(x.operand);
  const Tensor updates = Floats(x.laid_out);
  std::vector<float> want = ValuesOf<float>(operand);
  ForEachIndex(x.laid_out, [&](const List& at) {
    const auto [index, moved] = x.Find(at);
    float& target = want[OffsetOf(index, x.operand)];
    if (!moved) target = combiner.apply(target, updates.data<float>()[OffsetOf(at, x.laid_out)]);
  });
  ExpectOpGives(
      "scatter",
      Cat('(', Region(combiner.body), ") {scatter_dimension_numbers = #stablehlo.scatter<",
          "update_window_dims = ", Spell(x.offsets), ", inserted_window_dims = ",
          Spell(x.collapsed), ", input_batching_dims = ", Spell(x.batching),
          ", scatter_indices_batching_dims = ", Spell(x.index_batching),
          ", scatter_dims_to_operand_dims = ", Spell(x.indexed),
          ", index_vector_dim = ", x.vector_axis, ">}"),
      {operand, TensorFrom(x.indices, x.starts), updates}, {TensorFrom(x.operand, want)}, {},
      is_static());
}

TEST_P(HloProperties, ReduceWindow) {
  const Combiner& combiner = AnyCombiner();
  const int64_t kind = Between(0, 2);  // Anything, a pool, or a running total.
  const int64_t rank = Between(1, 4);
  Sliding w = AnySliding(rank, kind > 0);
  const List axes = Shuffled(rank);
  for (int64_t i = 0; kind > 0 && i < rank; ++i) {
    const int64_t axis = axes[i];
    if (kind == 1 && i < 2) continue;
    w.window[axis] = i == 0 ? w.input[axis] : 1;
    w.strides[axis] = 1;
    w.low[axis] = Between(0, 1) * (w.window[axis] - 1);
    w.high[axis] = w.window[axis] - 1 - w.low[axis];
  }
  w.Finish();
  const Tensor input = Floats(w.input);
  std::vector<float> want;
  ForEachIndex(w.output, [&](const List& place) {
    float& total = want.emplace_back(combiner.initial_value);
    ForEachIndex(w.window, [&](const List& tap) {
      const std::optional<List> index = w.Find(place, tap);
      if (index) total = combiner.apply(total, input.data<float>()[OffsetOf(*index, w.input)]);
    });
  });
  ExpectOpGives("reduce_window",
                Cat('(', Region(combiner.body), ") {window_dimensions = ", Spell(w.window),
                    ", window_strides = ", Spell(w.strides), ", base_dilations = ", Spell(w.holes),
                    ", window_dilations = ", Spell(w.dilations), ", padding = ", w.Padding(), "}"),
                {input}, {TensorFrom(w.output, want)}, {combiner.initial}, is_static());
}

TEST_P(HloProperties, Convolution) {
  const int64_t spatial = Between(0, 4);
  Sliding w = AnySliding(spatial, GetParam() % 2 == 0);
  w.Finish();
  const int64_t groups = Between(1, 3), batch = Between(1, 2), depth = Between(1, 2);
  const int64_t outputs = groups * Between(1, 2);
  const int64_t batch_groups = Between(0, 2) == 0 ? groups : 1,
                feature_groups = groups / batch_groups;
  const List reversed = Several(spatial, 0, 1);
  // Each tensor's two named axes and then its spatial ones, at shuffled places.
  const List places[] = {Shuffled(spatial + 2), Shuffled(spatial + 2), Shuffled(spatial + 2)};
  const auto arrange = [&](int tensor, int64_t first, int64_t second, List rest) {
    rest.insert(rest.begin(), {first, second});
    List arranged(rest.size());
    for (size_t i = 0; i < rest.size(); ++i) arranged[places[tensor][i]] = rest[i];
    return arranged;
  };
  const auto layout = [&](int tensor, const char* first, const char* second) {
    List numbers(spatial);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::string text;
    for (const int64_t label : arrange(tensor, -1, -2, numbers)) {
      text += Cat(text.empty() ? "[" : ", ", label >= 0    ? Cat(label)
                                             : label == -1 ? first
                                                           : second);
    }
    return text + ']';
  };
  const List input_sizes = arrange(0, batch * batch_groups, depth * feature_groups, w.input);
  const List kernel_sizes = arrange(1, depth, outputs, w.window);
  const List output_sizes = arrange(2, batch, outputs, w.output);
  const Tensor input = Floats(input_sizes), kernel = Floats(kernel_sizes);
  std::vector<float> want(ShapeFrom(output_sizes).num_elements());
  ForEachIndex({batch, outputs, depth}, [&](const List& item) {
    const int64_t group = item[1] / (outputs / groups);
    const int64_t image = item[0] + group % batch_groups * batch;
    const int64_t channel = item[2] + group % feature_groups * depth;
    ForEachIndex(w.output, [&](const List& place) {
      ForEachIndex(w.window, [&](List tap) {
        const std::optional<List> at = w.Find(place, tap);
        if (!at) return;
        for (int i = 0; i < spatial; ++i)
          tap[i] = reversed[i] != 0 ? w.window[i] - 1 - tap[i] : tap[i];
        want[OffsetOf(arrange(2, item[0], item[1], place), output_sizes)] +=
            input.data<float>()[OffsetOf(arrange(0, image, channel, *at), input_sizes)] *
            kernel.data<float>()[OffsetOf(arrange(1, item[2], item[1], tap), kernel_sizes)];
      });
    });
  });
  ExpectOpGives(
      "convolution",
      Cat("{dimension_numbers = #stablehlo.conv<", layout(0, "b", "f"), 'x', layout(1, "i", "o"),
          "->", layout(2, "b", "f"), ">, window_strides = ", Spell(w.strides),
          ", padding = ", w.Padding(), ", lhs_dilation = ", Spell(w.holes),
          ", rhs_dilation = ", Spell(w.dilations), ", window_reversal = ", Spell(reversed),
          ", feature_group_count = ", feature_groups, ", batch_group_count = ", batch_groups, "}"),
      {input, kernel}, {TensorFrom(output_sizes, want)}, {}, is_static());
}

TEST_P(HloProperties, Reduce) {
  const Combiner& combiner = AnyCombiner();
  const List sizes = Several(Between(0, 4), 1, 4);
  List axes = Shuffled(std::ssize(sizes));
  axes.resize(Between(0, std::ssize(sizes)));
  const auto kept = [&](const List& all) {
    List some;
    for (size_t axis = 0; axis < all.size(); ++axis) {
      if (!Has(axes, axis)) some.push_back(all[axis]);
    }
    return some;
  };
  const Tensor input = Floats(sizes);
  std::vector<float> want(ShapeFrom(kept(sizes)).num_elements(), 0.5F);
  ForEachIndex(sizes, [&](const List& at) {
    float& total = want[OffsetOf(kept(at), kept(sizes))];
    total = combiner.apply(total, input.data<float>()[OffsetOf(at, sizes)]);
  });
  ExpectOpGives("reduce", Cat('(', Region(combiner.body), ") {dimensions = ", Spell(axes), "}"),
                {input}, {TensorFrom(kept(sizes), want)}, {"0.5"}, is_static());
}

// By whole parts, so that there are ties. The last comparator hides its key.
TEST_P(HloProperties, Sort) {
  const int64_t axis = Between(0, 1);
  List sizes = {3, 3};
  sizes[axis] = Between(0, 21);
  const Tensor input = Floats(sizes);
  std::vector<float> want = ValuesOf<float>(input);
  const auto at = [&](int64_t line, int64_t i) -> float& {
    return want[OffsetOf(axis == 0 ? List{i, line} : List{line, i}, sizes)];
  };
  for (int64_t line = 0; line < 3; ++line) {
    for (int64_t next = 1; next < sizes[axis]; ++next) {
      for (int64_t i = next; i > 0 && std::floor(at(line, i)) > std::floor(at(line, i - 1)); --i) {
        std::swap(at(line, i), at(line, i - 1));
      }
    }
  }
  const std::string keys =
      "%p = stablehlo.floor %a : tensor<f32>\n%q = stablehlo.floor %b : tensor<f32>\n";
  for (const char* comparison :
       {"%r = stablehlo.compare GT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>",
        "%r = stablehlo.compare GE, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>",
        "%s = stablehlo.compare LE, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
        "%r = stablehlo.not %s : tensor<i1>"}) {
    ExpectOpGives("sort", Cat('(', Region(keys + comparison, "i1"), ") {dimension = ", axis, "}"),
                  {input}, {TensorFrom(sizes, want)}, {}, is_static());
  }
}

TEST_P(HloProperties, Pad) {
  Sliding w = AnySliding(Between(1, 3), false);
  w.window = w.strides = List(w.input.size(), 1);
  w.Finish();
  const Tensor input = Floats(w.input);
  std::vector<float> want;
  ForEachIndex(w.output, [&](const List& place) {
    const std::optional<List> index = w.Find(place, List(place.size(), 0));
    want.push_back(index ? input.data<float>()[OffsetOf(*index, w.input)] : 7);
  });
  for (int64_t& distance : w.holes) --distance;
  ExpectOpGives("pad",
                Cat("{edge_padding_low = ", Spell(w.low), ", edge_padding_high = ", Spell(w.high),
                    ", interior_padding = ", Spell(w.holes), "}"),
                {input}, {TensorFrom(w.output, want)}, {"7.0"}, is_static());
}

INSTANTIATE_TEST_SUITE_P(Seeds, HloProperties, testing::Range(0, 90));

}  // namespace
}  // namespace tenon
