// Lookup tables that can change while a model serves.
#ifndef TENON_OPS_STATE_MUTABLE_TABLE_H_
#define TENON_OPS_STATE_MUTABLE_TABLE_H_

#include <cstdint>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "runtime/allocator.h"
#include "runtime/flat_map.h"
#include "tenon/op_context.h"
#include "tenon/state.h"

namespace tenon {

// Maps a scalar to a tensor of one shape. Thread-safe. The methods that take a context are the ops
// of those names, whose first operand is this table.
class MutableTable final : public State {
 public:
  MutableTable(DType key_type, DType value_type, Shape value_shape)
      : key_type_(key_type), value_type_(value_type), value_shape_(std::move(value_shape)) {}

  Ref<State> MakeBlank() const override;
  void TakeContents(State& fresh) override;

  int64_t size() const;

  absl::Status Find(ComputeContext& c) const;
  absl::Status Export(ComputeContext& c) const;
  absl::Status Insert(ComputeContext& c) { return Write(c, /*clear_first=*/false); }
  absl::Status Import(ComputeContext& c) { return Write(c, /*clear_first=*/true); }
  absl::Status Remove(ComputeContext& c);

  // Makes it one of TensorFlow's dense tables, whose two operands are the keys that mark free
  // buckets. No entry may have those, and Import and Export lay entries out as buckets: keys
  // [count, 1] and values [count, elements].
  absl::Status ReserveKeys(const ComputeContext& c);

 private:
  absl::Status CheckTypes(DType key_type, DType value_type) const;
  Shape ShapeOfValues(Shape keys) const;
  bool IsReserved(absl::string_view key) const;
  absl::Status CheckKeys(const Tensor& keys) const;
  absl::Status Write(ComputeContext& c, bool clear_first);

  const DType key_type_;
  const DType value_type_;
  const Shape value_shape_;
  mutable std::shared_mutex mutex_;
  // Keys and values of every type are kept as bytes, which are inline while they are short.
  FlatMap<std::string, std::string> entries_;
  std::vector<std::string> reserved_keys_;
  size_t bytes_ = 0;
  Reservation room_;
};

}  // namespace tenon

#endif  // TENON_OPS_STATE_MUTABLE_TABLE_H_
