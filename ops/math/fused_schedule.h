// A fused program laid out for given shapes: loops that run one after the other on each tile of
// rows, and pass their values on through a few buffers that stay in L1.
#ifndef TENON_OPS_MATH_FUSED_SCHEDULE_H_
#define TENON_OPS_MATH_FUSED_SCHEDULE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "ops/engines/broadcast.h"
#include "ops/math/fused_program.h"

namespace tenon {

class FusedSchedule {
 public:
  // Makes the op's results of the indices `outputs`, which differ in their last axis at most.
  FusedSchedule(const FusedProgram& program, const FusedProgram::Shapes& shapes,
                std::span<const int> outputs);

  // The floats of scratch memory that each worker needs.
  int64_t scratch_floats() const { return scratch_floats_; }

  void Run(const RunContext& io) const;

 private:
  class Builder;

  // Where a value's part of a tile is: `offset` floats into that of a tensor or of the scratch.
  struct Place {
    static constexpr int kNowhere = -1;

    int base = kNowhere;   // The scratch, the operands, then the results.
    bool repeats = false;  // Each row is one element, which serves for all columns.
    int64_t offset = 0;
    int64_t row_stride = 0;
  };

  struct Step {
    BlockLoop loop;
    int64_t columns;
    bool is_flat;  // Its rows follow each other everywhere, and so make one long row.
    Place out;
    Place in[Block::kMaxOperands];
  };

  struct Output {
    int index;
    int64_t width;
  };

  void RunTile(const RunContext& io, int64_t tile, float* scratch) const;

  // If all steps are elementwise and make one shape, the walk covers all axes, and its innermost is
  // the columns. Otherwise it covers all but the last, and counts in rows.
  bool is_elementwise_ = true;
  BroadcastWalk walk_;
  int row_axis_ = 0;
  Ints operand_units_;  // The floats in one unit of the walk.
  absl::InlinedVector<Output, 2> outputs_;
  std::vector<Step> steps_;

  int64_t tile_rows_ = 1;
  int64_t tile_columns_ = 0;  // Only elementwise programs cut rows into pieces.
  int64_t row_tiles_ = 1;     // Along the walk's innermost axis of rows.
  int64_t column_tiles_ = 1;
  int64_t tiles_ = 1;
  double tile_nanos_ = 0;
  int64_t scratch_floats_ = 0;
};

}  // namespace tenon

#endif  // TENON_OPS_MATH_FUSED_SCHEDULE_H_
