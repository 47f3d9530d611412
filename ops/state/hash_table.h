// The immutable lookup tables behind vocabularies.
#ifndef TENON_OPS_STATE_HASH_TABLE_H_
#define TENON_OPS_STATE_HASH_TABLE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "ops/engines/gather.h"
#include "ops/engines/text_map.h"
#include "runtime/allocator.h"
#include "runtime/flat_map.h"
#include "tenon/state.h"
#include "tenon/tensor.h"

namespace tenon {

inline constexpr TypeSet kKeyTypes = kIndexTypes | TypeSet{DType::kString};

// It is filled once. If that happens at load, instances share it and read it without a lock.
class HashTable final : public State {
 public:
  class Contents {
   public:
    const Tensor& keys() const { return keys_; }
    const Tensor& values() const { return values_; }
    int64_t size() const { return static_cast<int64_t>(by_text_.size() + by_number_.size()); }

    // Where the key's value is among values(), or kNoRow.
    int64_t Find(std::string_view key) const { return RowIn(by_text_, TextKey(key)); }
    int64_t Find(int64_t key) const { return RowIn(by_number_, key); }

   private:
    friend class HashTable;

    template <typename Key>
    [[gnu::flatten]] static int64_t RowIn(const FlatMap<Key, int64_t>& rows, const Key& key) {
      const auto found = rows.find(key);
      return found == rows.end() ? kNoRow : found->second;
    }
    template <typename Stored, typename Key>
    absl::Status Index(FlatMap<Key, int64_t>& rows, Allocator* allocator);

    Tensor keys_;
    Tensor values_;
    Reservation slots_;
    TextMap<int64_t> by_text_;
    FlatMap<int64_t, int64_t> by_number_;
  };

  HashTable(DType key_type, DType value_type) : key_type_(key_type), value_type_(value_type) {}

  Ref<State> MakeBlank() const override;
  void TakeContents(State& fresh) override;

  static absl::StatusOr<HashTable*> Of(const Tensor& handle);

  // The contents of the table behind `handle`, which must be filled and have these types.
  static absl::StatusOr<std::shared_ptr<const Contents>> Read(const Tensor& handle, DType key_type,
                                                              DType value_type);

  // Null until it is filled.
  std::shared_ptr<const Contents> contents() const;

  // As in TensorFlow, filling it again with as many entries does nothing.
  absl::Status Fill(Tensor keys, Tensor values, Allocator* allocator);

 private:
  absl::Status CheckTypes(DType key_type, DType value_type) const;

  const DType key_type_;
  const DType value_type_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Contents> contents_;
  mutable std::atomic<bool> is_final_ = false;  // Nothing will replace `contents_`.
};

}  // namespace tenon

#endif  // TENON_OPS_STATE_HASH_TABLE_H_
