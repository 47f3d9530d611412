// Arranging weights that are floats only once the model is loaded, as the compiler does constants.
#include "ops/engines/winograd.h"
#include "ops/nn/nn_ops.h"

namespace tenon {
namespace {

// _PackWeights(w) has the shape [..., n] of w, and its elements in the order of PackFilter. With a
// `winograd_tile` of 2 or 4, it is instead what TransformWinogradFilter makes of w.
struct PackWeights {
  absl::Status Init(InitContext&) const {
    if (groups >= 1 && (tile == 0 || tile == 2 || tile == 4)) return absl::OkStatus();
    return InvalidArgument("cannot pack ", groups, " groups for tiles of ", tile);
  }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& shape = c.shape(0);
    if (!shape.IsFullyKnown()) return absl::OkStatus();
    if (tile != 0) {
      if (shape.rank() != 4 || shape[0] != kWinogradTaps || shape[1] != kWinogradTaps) {
        return InvalidArgument(shape, " is not a 3x3 filter");
      }
      c.SetOutput(0, WinogradFilterShape(static_cast<int>(tile), shape[2], shape[3]));
      if (!c.NeedsKernel()) return absl::OkStatus();
      return c.Run([*this, channels = shape[2], filters = shape[3]](const RunContext& io) {
        TransformWinogradFilter(static_cast<int>(tile), io.in<float>(0), channels, filters,
                                io.out<float>(0));
      });
    }
    if (shape.rank() < 2 || shape.back() % groups != 0) {
      return InvalidArgument(shape, " does not make ", groups, " matrices");
    }
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return c.Run([*this, terms = shape.Product(0, shape.rank() - 1),
                  filters = shape.back()](const RunContext& io) {
      PackFilter(io.in<float>(0), terms, filters, groups, io.out<float>(0));
    });
  }

  int64_t groups = 1;
  int64_t tile = 0;
};

}  // namespace

void RegisterPackWeightsOp(OpRegistry& ops) {
  ops.Add("_PackWeights", "float32 -> float32", PackWeights{})
      .Attr("groups", &PackWeights::groups)
      .Attr("winograd_tile", &PackWeights::tile);
}

}  // namespace tenon
