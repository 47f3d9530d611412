#include "ops/math/fused_schedule.h"

#include <algorithm>

#include "ops/engines/tiling.h"

namespace tenon {
namespace {

using Kind = FusedInstruction::Kind;
using simd::FloatFunction;

// Of one value. A step's loop then outweighs its call, and a few values fit in L1 together.
constexpr int64_t kTileFloats = 2048;

constexpr int kScratchBase = 0;

int64_t WidthOf(const Shape& shape) { return shape.rank() == 0 ? 1 : shape.back(); }
Shape RowsOf(const Shape& shape) { return shape.Slice(0, std::max(shape.rank() - 1, 0)); }

}  // namespace

class FusedSchedule::Builder {
 public:
  Builder(FusedSchedule& schedule, const FusedProgram& program, const FusedProgram::Shapes& shapes,
          std::span<const int> outputs)
      : schedule_(schedule),
        program_(program),
        shapes_(shapes),
        outputs_(outputs),
        values_(shapes.size()) {}

  void Build() {
    FindNeededValues();
    Walk();
    CutTiles();
    FindHomes();
    for (int v = 0; v < count(); ++v) {
      if (values_[v].is_needed) Emit(v);
    }
  }

 private:
  static constexpr int kNone = -1;

  struct Value {
    bool is_needed = false;
    int64_t width = 0;  // In a tile.
    // It is `offset` columns into this value: a slice into its source, a part into its concat.
    int host = kNone;
    int64_t offset = 0;
    int last_use = 0;  // Including those of its guests.
    Place place;
  };

  struct Buffer {
    int64_t offset;
    int64_t floats;
    int busy_until;
  };

  int count() const { return static_cast<int>(values_.size()); }
  const Shape& result_shape() const { return shapes_[program_.results[outputs_[0]]]; }

  void FindNeededValues() {
    for (const int output : outputs_) values_[program_.results[output]].is_needed = true;
    for (int v = count() - 1; v >= program_.num_operands; --v) {
      if (!values_[v].is_needed) continue;
      schedule_.is_elementwise_ &=
          program_.values[v].IsElementwise() && shapes_[v] == result_shape();
      for (const int input : program_.values[v].inputs) values_[input].is_needed = true;
    }
  }

  void Walk() {
    const bool all_axes = schedule_.is_elementwise_;
    absl::InlinedVector<Shape, 8> walked(program_.num_operands);
    absl::InlinedVector<const Shape*, 8> pointers;
    for (int i = 0; i < program_.num_operands; ++i) {
      if (values_[i].is_needed) walked[i] = all_axes ? shapes_[i] : RowsOf(shapes_[i]);
      pointers.push_back(&walked[i]);
      schedule_.operand_units_.push_back(all_axes ? 1 : WidthOf(shapes_[i]));
    }
    schedule_.walk_ = BroadcastWalk(all_axes ? result_shape() : RowsOf(result_shape()), pointers);
    schedule_.row_axis_ = all_axes ? 1 : 0;
  }

  void CutTiles() {
    FusedSchedule& s = schedule_;
    if (s.is_elementwise_) {
      s.tile_columns_ = std::min(s.walk_.size(0), kTileFloats);
      s.column_tiles_ = CeilDiv(s.walk_.size(0), s.tile_columns_);
    }
    int64_t widest = 1;
    for (int v = 0; v < count(); ++v) {
      values_[v].width = s.is_elementwise_ ? s.tile_columns_ : WidthOf(shapes_[v]);
      if (values_[v].is_needed && v >= program_.num_operands)
        widest = std::max(widest, values_[v].width);
    }
    const int64_t rows = s.walk_.size(s.row_axis_);
    s.tile_rows_ = std::clamp<int64_t>(kTileFloats / widest, 1, rows);
    s.row_tiles_ = CeilDiv(rows, s.tile_rows_);
    s.tiles_ = s.row_tiles_ * s.column_tiles_;
    for (int axis = s.row_axis_ + 1; axis < s.walk_.rank(); ++axis) s.tiles_ *= s.walk_.size(axis);
  }

  // Operands and results are in their tensors. The parts of a concat are made right in it, and a
  // slice stays in its source, unless they already have a home.
  void FindHomes() {
    FusedSchedule& s = schedule_;
    for (int i = 0; i < program_.num_operands; ++i) {
      const bool repeats = s.is_elementwise_ ? s.walk_.stride(0, i) == 0 : values_[i].width == 1;
      values_[i].place = {1 + i, repeats, 0, s.walk_.stride(s.row_axis_, i) * s.operand_units_[i]};
    }
    for (const int output : outputs_) {
      Value& result = values_[program_.results[output]];
      const int64_t width = s.is_elementwise_ ? s.walk_.size(0) : result.width;
      result.place = {1 + program_.num_operands + static_cast<int>(s.outputs_.size()), false, 0,
                      width};
      s.outputs_.push_back({output, width});
    }
    const auto lodge = [&](Value& guest, int host, int64_t offset) {
      if (guest.place.base != Place::kNowhere || guest.host != kNone) return;
      guest.host = host;
      guest.offset = offset;
    };
    for (int v = count() - 1; v >= program_.num_operands; --v) {
      const FusedInstruction& instruction = program_.values[v];
      if (!values_[v].is_needed) continue;
      if (instruction.kind == Kind::kSlice) {
        lodge(values_[v], instruction.inputs[0], instruction.first_column);
      } else if (instruction.kind == Kind::kConcat) {
        int64_t offset = 0;
        for (const int part : instruction.inputs) {
          lodge(values_[part], v, offset);
          offset += values_[part].width;
        }
      }
    }
    for (int v = program_.num_operands; v < count(); ++v) {
      if (!values_[v].is_needed) continue;
      for (int owner : program_.values[v].inputs) {
        while (values_[owner].host != kNone) owner = values_[owner].host;
        values_[owner].last_use = v;
      }
    }
  }

  // A value that has no home gets a buffer when the instruction `now` first asks for it.
  Place PlaceOf(int v, int now) {
    Value& value = values_[v];
    if (value.host != kNone) {
      Place place = PlaceOf(value.host, now);
      place.offset += value.offset;
      return place;
    }
    if (value.place.base == Place::kNowhere) {
      value.place = {kScratchBase, false, Reserve(value.width, now, value.last_use), value.width};
    }
    return value.place;
  }

  int64_t Reserve(int64_t width, int from, int until) {
    // No allocation this large succeeds, and the cap keeps the sums from overflowing.
    constexpr int64_t kTooMany = int64_t{1} << 40;
    const int64_t floats =
        RoundUp(std::min(width, kTooMany) * schedule_.tile_rows_, kCacheLineFloats);
    for (Buffer& buffer : buffers_) {
      if (buffer.busy_until >= from || buffer.floats < floats) continue;
      buffer.busy_until = until;
      return buffer.offset;
    }
    buffers_.push_back({schedule_.scratch_floats_, floats, until});
    schedule_.scratch_floats_ += floats;
    return buffers_.back().offset;
  }

  void Emit(int v) {
    const FusedInstruction& instruction = program_.values[v];
    const Place out = PlaceOf(v, v);
    if (instruction.kind == Kind::kFunction) {
      absl::InlinedVector<Place, Block::kMaxOperands> in;
      for (const int input : instruction.inputs) {
        in.push_back(PlaceOf(input, v));
        if (values_[input].width == 1) in.back().repeats = true;
      }
      const int sized_by = instruction.IsElementwise() ? v : instruction.inputs[0];
      AddStep(instruction.function, values_[sized_by].width, out, in);
    } else if (instruction.kind == Kind::kSlice) {
      Place source = PlaceOf(instruction.inputs[0], v);
      source.offset += instruction.first_column;
      Copy(source, out, values_[v].width);
    } else if (instruction.kind == Kind::kConcat) {
      Place target = out;
      for (const int part : instruction.inputs) {
        Copy(PlaceOf(part, v), target, values_[part].width);
        target.offset += values_[part].width;
      }
    }
  }

  void Copy(const Place& from, const Place& to, int64_t columns) {
    if (from.base == to.base && from.offset == to.offset) return;
    AddStep(FloatFunction::kIdentity, columns, to, {&from, 1});
  }

  void AddStep(FloatFunction function, int64_t columns, const Place& out,
               std::span<const Place> in) {
    const simd::FloatFunctionInfo& info = simd::InfoOf(function);
    const bool of_elements = info.reach == simd::Reach::kElement;
    const auto is_dense = [&](const Place& place) {
      return place.row_stride == columns && (!place.repeats || columns == 1);
    };
    const auto is_scalar = [](const Place& place) {
      return place.row_stride == 0 && place.repeats;
    };
    Step step = {.columns = columns, .out = out};
    step.is_flat = of_elements && is_dense(out) && std::ranges::any_of(in, is_dense) &&
                   std::ranges::all_of(
                       in, [&](const Place& place) { return is_dense(place) || is_scalar(place); });
    std::ranges::fill(step.in, Place{kScratchBase});
    unsigned repeats = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      step.in[i] = in[i];
      if (in[i].repeats && !is_dense(in[i])) repeats |= 1u << i;
    }
    step.loop = of_elements ? simd::ElementLoop(function, repeats) : simd::RowLoop(function);
    schedule_.steps_.push_back(step);
    schedule_.tile_nanos_ += info.nanos * static_cast<double>(std::max(columns, kCacheLineFloats)) *
                             static_cast<double>(schedule_.tile_rows_);
  }

  FusedSchedule& schedule_;
  const FusedProgram& program_;
  const FusedProgram::Shapes& shapes_;
  std::span<const int> outputs_;
  std::vector<Value> values_;
  absl::InlinedVector<Buffer, 8> buffers_;
};

FusedSchedule::FusedSchedule(const FusedProgram& program, const FusedProgram::Shapes& shapes,
                             std::span<const int> outputs) {
  steps_.reserve(program.values.size() - program.num_operands);
  Builder(*this, program, shapes, outputs).Build();
}

void FusedSchedule::Run(const RunContext& io) const {
  io.ParallelFor(tiles_, tile_nanos_, [&](int64_t begin, int64_t end, int worker) {
    float* scratch = io.scratch<float>() + worker * scratch_floats_;
    for (int64_t tile = begin; tile < end; ++tile) RunTile(io, tile, scratch);
  });
}

void FusedSchedule::RunTile(const RunContext& io, int64_t tile, float* scratch) const {
  const int64_t rows_in_axis = walk_.size(row_axis_);
  int64_t row = 0;
  int64_t column = 0;
  int64_t rows = tile_rows_;
  if (tile > 0) {
    const int64_t band = tile / column_tiles_;
    const int64_t row_in_axis = band % row_tiles_ * tile_rows_;
    row = band / row_tiles_ * rows_in_axis + row_in_axis;
    column = tile % column_tiles_ * tile_columns_;
    rows = std::min(rows, rows_in_axis - row_in_axis);
  }
  const int64_t columns = std::min(tile_columns_, walk_.size(0) - column);

  float* bases[1 + FusedProgram::kMaxTensors];
  float** next = bases;
  *next++ = scratch;
  for (int i = 0; i < std::ssize(operand_units_); ++i) {
    const int64_t offset =
        tile == 0 ? 0 : walk_.Offset(i, row_axis_, row) + column * walk_.stride(0, i);
    *next++ = const_cast<float*>(io.in<float>(i)) + offset * operand_units_.data()[i];
  }
  for (const Output& output : outputs_)
    *next++ = io.out<float>(output.index) + row * output.width + column;

  for (const Step& step : steps_) {
    Block block;
    block.rows = step.is_flat ? 1 : rows;
    block.columns = (is_elementwise_ ? columns : step.columns) * (step.is_flat ? rows : 1);
    block.out = bases[step.out.base] + step.out.offset;
    block.out_stride = step.out.row_stride;
    for (int i = 0; i < Block::kMaxOperands; ++i) {
      block.in[i].data = bases[step.in[i].base] + step.in[i].offset;
      block.in[i].row_stride = step.in[i].row_stride;
    }
    step.loop(block);
  }
}

}  // namespace tenon
