// Two custom ops, as a plugin.
//
//   tenon run examples/custom_ops.mlir --plugin libcustom_ops.so --input 'x=[[1, 2], [3, 4]]'
#include <chrono>
#include <cstdint>
#include <vector>

#include "tenon/async_op.h"
#include "tenon/plugin.h"

namespace {

// Multiplies each row of a matrix by its own factor.
struct ScaleRows {
  absl::Status Prepare(tenon::PrepareContext& c) const {
    const tenon::Shape& x = c.shape(0);
    if (x.rank() != 2 || !tenon::MayBeEqual(c.shape(1), tenon::Shape{x[0]})) {
      return tenon::InvalidArgument("factors ", c.shape(1), " do not match the rows of ", x);
    }
    c.SetOutput(0, x);
    if (!c.NeedsKernel()) return absl::OkStatus();

    return c.Run([rows = x[0], columns = x[1], gain = gain](const tenon::RunContext& io) {
      for (int64_t i = 0; i < rows * columns; ++i) {
        io.out<float>(0)[i] = io.in<float>(0)[i] * io.in<float>(1)[i / columns] * gain;
      }
    });
  }

  float gain = 1;
};

// Gives its operand back later, and holds no thread meanwhile. An op that asks another service has
// the same form: it calls Finish from that service's callback.
struct Delay {
  void Start(const tenon::AsyncContext& c) const {
    const std::vector<tenon::Tensor> results = {c.inputs()[0]};
    c.OnStop([c] { c.Finish(tenon::Cancelled("the delay was cut short")); });
    c.CallAt(std::chrono::steady_clock::now() + std::chrono::microseconds(micros),
             [c, results] { c.Finish(results); });
  }

  int64_t micros = 0;
};

}  // namespace

TENON_PLUGIN(ops) {
  ops.Add("ScaleRows", "float32, float32 -> float32", ScaleRows{}).Attr("gain", &ScaleRows::gain);
  ops.Add("Delay", "T -> T", Delay{}).Attr("micros", &Delay::micros);
}
