#include "compiler/hlo/windows.h"

namespace tenon::compiler::hlo {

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
  const Value one = e.Int(1);
  const Value counts = Counts(e, padded[0]);
  const Value last = e.Op("Mul", {e.Op("Sub", {counts, one}), strides});
  const Value span = e.Op("Relu", e.Op("AddV2", {last, one}));
  const Value periods =
      e.Op("Cumprod", {sizes, e.Int(0)}, {{"exclusive", true}, {"reverse", true}});
  // Without any window, one may be as large as it likes.
  const Value positions = e.Op(
      "Mul", {e.Op("Prod", {sizes, e.Int(0)}), e.Op("Sign", e.Op("Prod", {counts, e.Int(0)}))});
  return e.Repeat(positions, state, [&](Value position, const Values& now) {
    const Value within = e.Op("FloorMod", {e.Op("FloorDiv", {position, periods}), sizes});
    const Value start = e.Op("Mul", {within, dilations});
    Values elements;
    for (const Value x : padded) {
      Value box = e.Op("_HloDynamicSlice", {x, start, span});
      if (!IsAll(strides, 1))
        box = e.Op("StridedSlice", {box, e.Op("ZerosLike", span), span, strides});
      elements.push_back(box);
    }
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
