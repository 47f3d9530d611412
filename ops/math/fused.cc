// _Fused: runs the program in its `body` attribute (see fused_program.h) on its operands, and gives
// the values that its `results` attribute lists.
#include <algorithm>

#include "ops/math/fused_program.h"
#include "ops/math/fused_schedule.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

class Fused {
 public:
  std::vector<std::string> body;
  std::vector<int64_t> results;

  absl::Status Init(InitContext& c) {
    if (results.empty() || std::ssize(results) != c.num_outputs()) {
      return InvalidArgument("lists ", results.size(), " results, but has ", c.num_outputs());
    }
    TENON_ASSIGN_OR_RETURN(program_, FusedProgram::Parse(c.num_inputs(), body, results));
    program_.Combine();
    return absl::OkStatus();
  }

  absl::Status Prepare(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(const FusedProgram::Shapes shapes, program_.InferShapes(c));
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shapes[program_.results[i]]);
    if (!c.NeedsKernel()) return absl::OkStatus();

    // A value that is no result may take scratch, whose size must not overflow.
    constexpr int64_t kMaxColumns = int64_t{1} << 40;
    for (const Shape& shape : std::span(shapes).subspan(c.num_inputs())) {
      if (shape.IsValid() && (shape.rank() == 0 || shape.back() <= kMaxColumns)) continue;
      return ResourceExhausted("a value of the shape ", shape, " is too large");
    }

    // Results share their work if they have the same rows, as they nearly always do.
    absl::InlinedVector<FusedSchedule, 1> schedules;
    absl::InlinedVector<int, 4> waiting;
    for (int i = 0; i < c.num_outputs(); ++i) {
      if (c.output_shape(i).num_elements() > 0) waiting.push_back(i);
    }
    int64_t scratch_floats = 0;
    while (!waiting.empty()) {
      const Shape& first = c.output_shape(waiting[0]);
      const auto others = std::ranges::partition(
          waiting, [&](int output) { return HaveSameRows(c.output_shape(output), first); });
      schedules.emplace_back(program_, shapes, std::span(waiting.begin(), others.begin()));
      scratch_floats = std::max(scratch_floats, schedules.back().scratch_floats());
      waiting.erase(waiting.begin(), others.begin());
    }
    if (schedules.size() == 1) OfferOperands(c);
    c.SetScratch(scratch_floats * sizeof(float) * c.threads());
    return c.Run([schedules = std::move(schedules)](const RunContext& io) {
      for (const FusedSchedule& schedule : schedules) schedule.Run(io);
    });
  }

 private:
  static bool HaveSameRows(const Shape& a, const Shape& b) {
    return a.rank() == b.rank() && (a.rank() == 0 || std::equal(a.begin(), a.end() - 1, b.begin()));
  }

  // A result may take the place of an operand of its shape that nothing reads after it is made.
  // Slices and concats read and write out of turn, so they rule that out.
  void OfferOperands(PrepareContext& c) const {
    Ints last_use(c.num_inputs(), 0);
    for (int v = c.num_inputs(); v < std::ssize(program_.values); ++v) {
      if (program_.values[v].kind != FusedInstruction::Kind::kFunction) return;
      for (const int input : program_.values[v].inputs) {
        if (input < c.num_inputs()) last_use[input] = v;
      }
    }
    for (int output = 0; output < c.num_outputs(); ++output) {
      for (int input = 0; input < c.num_inputs(); ++input) {
        if (last_use[input] <= program_.results[output] &&
            c.shape(input) == c.output_shape(output)) {
          c.MayOverwrite(output, input);
        }
      }
    }
  }

  FusedProgram program_;
};

}  // namespace

void RegisterFused(OpRegistry& ops) {
  ops.Add("_Fused", "float32... -> float32...", Fused{})
      .Attr("body", &Fused::body)
      .Required()
      .Attr("results", &Fused::results)
      .Required();
}

}  // namespace tenon
