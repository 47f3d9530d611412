#include "compiler/hlo/recipes/windows.h"

namespace tenon::compiler::hlo {
namespace {

// Takes elements that lie a stride apart, without copying what lies between them. Each axis is
// split into rows of one stride, so that those elements are a box.
class StridedReader {
 public:
  StridedReader(Emitter& e, Value x, Value strides) : e_(e), x_(x) {
    if (IsAll(strides, 1)) return;
    const Value one = e.Int(1);
    const Value sizes = e.Sizes(x);
    columns_ = e.Op("Minimum", {strides, e.Op("Maximum", {sizes, one})});
    const Value missing = e.Op("FloorMod", {e.Op("Neg", sizes), columns_});
    const Value rows = e.Op("FloorDiv", {e.Op("AddV2", {sizes, missing}), columns_});
    const Value none = e.Op("ZerosLike", sizes);
    x_ = e.Reshape(e.Pad(x, e.Scalar(0, DTypeOf(x)), none, missing, none), Pairs(rows, columns_));
  }

  Value Read(Value start, Value counts) const {
    if (!columns_) return e_.Op("_HloDynamicSlice", {x_, start, counts});
    const Value corner =
        Pairs(e_.Op("FloorDiv", {start, columns_}), e_.Op("FloorMod", {start, columns_}));
    const Value box = Pairs(counts, e_.Op("OnesLike", counts));
    return e_.Reshape(e_.Op("_HloDynamicSlice", {x_, corner, box}), counts);
  }

 private:
  Value Pairs(Value a, Value b) const {
    return e_.Flatten(e_.Op("Pack", {a, b}, {{"axis", int64_t{1}}}));
  }

  Emitter& e_;
  Value x_;
  Value columns_;  // Null if no axis is split.
};

}  // namespace

Windows Windows::Read(Lowering& e, Value sizes, llvm::StringRef base_dilations,
                      llvm::StringRef window_dilations) {
  const Value rank = e.Sizes(sizes);
  const int64_t known_rank = ConstantInt(rank).value_or(kUnknownSize);
  const auto read = [&](llvm::StringRef name, int64_t otherwise, int64_t per_axis) {
    const Value given = e.Optional(name);
    const int64_t length = given ? ConstantInt(e.Count(given)).value_or(kUnknownSize) : 0;
    if (length == 0) {
      return e.Op("Fill", {e.Op("Mul", {rank, e.Int(per_axis)}), e.Int(otherwise)});
    }
    if (IsKnown(known_rank) && !MayBeEqual(length, known_rank * per_axis)) {
      e.Fail(name.str(), " has ", length, " entries, for ", known_rank, " axes");
    }
    for (const int64_t entry : ConstantInts(given).value_or(Ints())) {
      if (entry < otherwise && otherwise > 0) e.Fail(name.str(), " must be positive, not ", entry);
    }
    return given;
  };
  const Value padding = e.Reshape(read("padding", 0, 2), e.Concat({rank, e.Vector({2})}));
  return {.sizes = sizes,
          .strides = read("window_strides", 1, 1),
          .low = e.Op("GatherV2", {padding, e.Int(0), e.Int(1)}),
          .high = e.Op("GatherV2", {padding, e.Int(1), e.Int(1)}),
          .base_dilations = read(base_dilations, 1, 1),
          .dilations = read(window_dilations, 1, 1)};
}

Value Windows::Pad(Emitter& e, Value x, Value filler) const {
  return e.Pad(x, filler, low, high, e.Op("Sub", {base_dilations, e.Int(1)}));
}

Value Windows::Counts(Emitter& e, Value padded) const {
  const Value one = e.Int(1);
  const Value reach = e.Op("Mul", {e.Op("Sub", {sizes, one}), dilations});
  const Value room = e.Op("Sub", {e.Op("Sub", {e.Sizes(padded), one}), reach});
  return e.Op("Relu", e.Op("AddV2", {e.Op("FloorDiv", {room, strides}), one}));
}

Values Windows::Fold(Emitter& e, const Values& padded, const Values& state, Step step) const {
  const Value counts = Counts(e, padded[0]);
  std::vector<StridedReader> readers;
  for (const Value x : padded) readers.emplace_back(e, x, strides);
  const Value periods =
      e.Op("Cumprod", {sizes, e.Int(0)}, {{"exclusive", true}, {"reverse", true}});
  // Without any window, one may be as large as it likes.
  const Value positions = e.Op(
      "Mul", {e.Op("Prod", {sizes, e.Int(0)}), e.Op("Sign", e.Op("Prod", {counts, e.Int(0)}))});
  return e.Repeat(positions, state, [&](Value position, const Values& now) {
    const Value within = e.Op("FloorMod", {e.Op("FloorDiv", {position, periods}), sizes});
    const Value start = e.Op("Mul", {within, dilations});
    Values elements;
    for (const StridedReader& reader : readers) elements.push_back(reader.Read(start, counts));
    return step(position, now, elements);
  });
}

std::vector<int64_t> AroundImage(const Ints& values, int64_t filler) {
  return Joined({{filler}, Axes(values.begin(), values.end()), {filler}});
}

std::vector<int64_t> ExplicitPaddings(const Ints& low, const Ints& high) {
  std::vector<int64_t> paddings = {0, 0};
  for (const auto [before, after] : llvm::zip(low, high)) {
    paddings.insert(paddings.end(), {before, after});
  }
  return Joined({paddings, {0, 0}});
}

}  // namespace tenon::compiler::hlo
