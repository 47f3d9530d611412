// What variables, tensor lists and optionals have in common.
#ifndef TENON_OPS_STATE_CONTAINER_H_
#define TENON_OPS_STATE_CONTAINER_H_

#include <algorithm>

#include "tenon/tensor.h"

namespace tenon {

// Nothing stores a resource handle, so references form no cycle.
inline constexpr TypeSet kStorableTypes = kDataTypes | TypeSet{DType::kVariant};

// The object behind a variant handle. It is a value: only its sole owner may change it.
class Container : public Object {
 protected:
  // Readies `item` to be stored here.
  absl::Status Admit(Tensor& item, Allocator* allocator) {
    if (item.dtype() != DType::kVariant) return item.Own(allocator);
    const Container* inner = item.object<Container>();
    if (inner == nullptr) return absl::OkStatus();
    if (inner->depth_ >= kMaxDepth) {
      return InvalidArgument("lists and optionals may nest at most ", kMaxDepth, " deep");
    }
    depth_ = std::max(depth_, inner->depth_ + 1);
    return absl::OkStatus();
  }

 private:
  static constexpr int kMaxDepth = 64;  // Destruction recurses.

  int depth_ = 1;
};

}  // namespace tenon

#endif  // TENON_OPS_STATE_CONTAINER_H_
