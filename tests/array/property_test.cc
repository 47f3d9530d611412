// Each op on random types, shapes and thread counts, against its definition.
#include <algorithm>
#include <numeric>

#include "tests/array/numbered.h"

namespace tenon {
namespace {

struct Trial {
  explicit Trial(int seed)
      : random(seed),
        rank(static_cast<int>(Between(1, 4, random))),
        shape(RandomShape(rank, random)),
        input(Numbered(RandomType(random), shape)),
        options{.threads = 1 + seed % 2} {}

  int64_t Pick(int64_t low, int64_t high) { return Between(low, high, random); }

  void Expect(std::string_view op, std::vector<Tensor> operands, const Shape& result,
              const std::function<Ints(Ints)>& locate) const {
    operands.insert(operands.begin(), input);
    EXPECT_TRUE(Same(Apply(op, operands, options), Rearranged(input, result, locate)));
  }

  std::mt19937 random;
  int rank;
  Shape shape;
  Tensor input;
  OpTestOptions options;
};

void ForEachTrial(const std::function<void(Trial&)>& check) {
  for (int seed = 0; seed < 300 && !::testing::Test::HasFailure(); ++seed) {
    Trial trial(seed);
    SCOPED_TRACE(Cat("seed ", seed, ", ", trial.input));
    check(trial);
  }
}

TEST(ArrayProperty, Transpose) {
  ForEachTrial([](Trial& t) {
    Ints permutation(t.rank);
    std::iota(permutation.begin(), permutation.end(), 0);
    std::shuffle(permutation.begin(), permutation.end(), t.random);
    Shape result;
    for (int64_t axis : permutation) result.Append(t.shape[axis]);
    t.Expect("Transpose", {IntVector(permutation)}, result, [&](const Ints& at) {
      Ints from(t.rank);
      for (int axis = 0; axis < t.rank; ++axis) from[permutation[axis]] = at[axis];
      return from;
    });
  });
}

TEST(ArrayProperty, Reverse) {
  ForEachTrial([](Trial& t) {
    Ints axes;
    for (int axis = 0; axis < t.rank; ++axis) {
      if (t.Pick(0, 1) == 0) axes.push_back(axis);
    }
    t.Expect("ReverseV2", {IntVector(axes)}, t.shape, [&](Ints at) {
      for (int64_t axis : axes) at[axis] = t.shape[axis] - 1 - at[axis];
      return at;
    });
  });
}

TEST(ArrayProperty, TileAndBroadcast) {
  ForEachTrial([](Trial& t) {
    const auto wrap = [&](Ints at) {
      at.erase(at.begin(), at.end() - t.rank);
      for (int axis = 0; axis < t.rank; ++axis) at[axis] %= t.shape[axis];
      return at;
    };
    Ints multiples;
    Shape tiled;
    Ints broadcast{t.Pick(1, 2)};
    for (int64_t size : t.shape) {
      multiples.push_back(t.Pick(1, 2));
      tiled.Append(size * multiples.back());
      broadcast.push_back(size == 1 ? t.Pick(0, 9) : size);
    }
    t.Expect("Tile", {IntVector(multiples)}, tiled, wrap);
    t.Expect("BroadcastTo", {IntVector(broadcast)}, Shape(broadcast), wrap);
  });
}

TEST(ArrayProperty, Pad) {
  ForEachTrial([](Trial& t) {
    Ints paddings;
    Shape result;
    for (int64_t size : t.shape) {
      for (int side = 0; side < 2; ++side) size += paddings.emplace_back(t.Pick(0, 2));
      result.Append(size);
    }
    t.Expect("Pad", {IntVector(paddings).View({t.rank, 2})}, result, [&](Ints at) {
      for (int axis = 0; axis < t.rank; ++axis) at[axis] -= paddings[2 * axis];
      return at;
    });
  });
}

TEST(ArrayProperty, StridedSlice) {
  ForEachTrial([](Trial& t) {
    Ints begin;
    Ints end;
    Ints steps;
    Shape result;
    for (int64_t size : t.shape) {
      const int64_t a = t.Pick(0, std::max<int64_t>(size - 1, 0) / 3);
      const int64_t b = std::max<int64_t>(size - 1 - t.Pick(0, size / 3), 0);
      const int64_t step = std::array{1, 1, 2, -1, -3}[t.Pick(0, 4)];
      begin.push_back(step > 0 ? a : b);
      end.push_back(step > 0 ? b : a);
      steps.push_back(step);
      int64_t count = 0;
      for (int64_t i = a; i < b; i += std::abs(step)) ++count;
      result.Append(count);
    }
    t.Expect("StridedSlice", {IntVector(begin), IntVector(end), IntVector(steps)}, result,
             [&](Ints at) {
               for (int i = 0; i < t.rank; ++i) at[i] = begin[i] + at[i] * steps[i];
               return at;
             });
  });
}

TEST(ArrayProperty, SplitThenConcat) {
  ForEachTrial([](Trial& t) {
    const int axis = static_cast<int>(t.Pick(0, t.rank - 1));
    const int64_t first = t.Pick(0, t.shape[axis]);
    const Ints sizes{first, -1, t.Pick(0, t.shape[axis] - first)};
    OpTestOptions three = t.options;
    three.output_types.assign(3, t.input.dtype());
    std::vector<Tensor> pieces =
        RunOp("SplitV", {t.input, IntVector(sizes), Tensor::Scalar(axis)}, three).value();
    int64_t offset = 0;
    for (const Tensor& piece : pieces) {
      EXPECT_TRUE(Same(piece, Rearranged(t.input, piece.shape(), [&](Ints at) {
                         at[axis] += offset;
                         return at;
                       })));
      offset += piece.shape()[axis];
    }
    pieces.push_back(Tensor::Scalar(axis - t.rank));
    EXPECT_TRUE(Same(Apply("ConcatV2", pieces, t.options), t.input));
  });
}

TEST(ArrayProperty, UnpackThenPack) {
  ForEachTrial([](Trial& t) {
    const int64_t axis = t.Pick(0, t.rank - 1);
    if (t.shape[axis] == 0 || t.shape[axis] > 50) return;
    t.options.attributes = {{"axis", axis}};
    OpTestOptions many = t.options;
    many.output_types.assign(t.shape[axis], t.input.dtype());
    const std::vector<Tensor> pieces = RunOp("Unpack", {t.input}, many).value();
    EXPECT_TRUE(Same(pieces.back(), Rearranged(t.input, pieces.back().shape(), [&](Ints at) {
                       at.insert(at.begin() + axis, t.shape[axis] - 1);
                       return at;
                     })));
    EXPECT_TRUE(Same(Apply("Pack", pieces, t.options), t.input));
  });
}

TEST(ArrayProperty, Gather) {
  ForEachTrial([](Trial& t) {
    const int axis = static_cast<int>(t.Pick(0, t.rank - 1));
    const int batch_dims = static_cast<int>(t.Pick(0, axis));
    if (t.shape[axis] == 0) return;
    Shape result = t.shape;
    result[axis] = t.Pick(0, 2 * t.shape[axis]);
    Shape index_shape = t.shape.Slice(0, batch_dims);
    index_shape.Append(result[axis]);
    Tensor indices = Tensor::Allocate(DType::kInt32, index_shape).value();
    for (int32_t& index : indices.mutable_values<int32_t>()) index = t.Pick(0, t.shape[axis] - 1);
    t.options.attributes = {{"batch_dims", int64_t{batch_dims}}};
    t.Expect("GatherV2", {indices, Tensor::Scalar(axis)}, result, [&](Ints at) {
      int64_t batch = 0;
      for (int i = 0; i < batch_dims; ++i) batch = batch * t.shape[i] + at[i];
      at[axis] = indices.data<int32_t>()[batch * result[axis] + at[axis]];
      return at;
    });
  });
}

TEST(ArrayProperty, GatherOfRuns) {
  ForEachTrial([](Trial& t) {
    const int axis = t.rank - 1;
    if (t.shape[axis] == 0) return;
    Ints indices;
    for (int run = 0; run < 3; ++run) {
      for (int64_t i = t.Pick(0, t.shape[axis] / 3); i < t.shape[axis]; ++i) indices.push_back(i);
    }
    Shape result = t.shape;
    result[axis] = std::ssize(indices);
    t.Expect("GatherV2", {IntVector(indices), Tensor::Scalar(axis)}, result, [&](Ints at) {
      at[axis] = indices[at[axis]];
      return at;
    });
  });
}

TEST(ArrayProperty, GatherConcatMatchesItsParts) {
  ForEachTrial([](Trial& t) {
    const int64_t examples = t.Pick(0, 9) == 0 ? 600 : t.Pick(0, 4);
    const int64_t count = t.Pick(1, 5);
    Tensor ids = Tensor::Allocate(DType::kInt64, {examples, count}).value();
    for (int64_t& id : ids.mutable_values<int64_t>()) id = t.Pick(-50, 50);
    std::vector<Tensor> operands;
    std::vector<Tensor> parts;
    std::vector<int64_t> sources;
    std::vector<int64_t> columns;
    std::vector<int64_t> moduli;
    for (int64_t i = 0; i < count; ++i) {
      const bool gathered = t.Pick(0, 3) > 0;
      sources.push_back(gathered ? count : -1);
      columns.push_back(t.Pick(0, count - 1));
      moduli.push_back(t.Pick(1, 9));
      operands.push_back(
          Numbered(t.input.dtype(), {gathered ? moduli[i] : examples, t.Pick(0, 9)}, 100 * i));
      const Tensor column = Apply("GatherV2", {ids, Tensor::Scalar(columns[i]), Tensor::Scalar(1)});
      const Tensor rows = Apply("FloorMod", {column, Tensor::Scalar(moduli[i])});
      parts.push_back(gathered ? Apply("Gather", {operands[i], rows}) : operands[i]);
    }
    operands.push_back(ids);
    parts.push_back(Tensor::Scalar(1));
    t.options.attributes = {{"sources", sources}, {"columns", columns}, {"moduli", moduli}};
    EXPECT_TRUE(Same(Apply("_GatherConcat", operands, t.options), Apply("ConcatV2", parts)));
  });
}

}  // namespace
}  // namespace tenon
