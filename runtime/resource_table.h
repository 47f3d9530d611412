// A model's state: its variables, lookup tables and batch queues.
#ifndef TENON_RUNTIME_RESOURCE_TABLE_H_
#define TENON_RUNTIME_RESOURCE_TABLE_H_

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tenon/op_context.h"

namespace tenon {

// Names become slots while ops are bound, so that nothing is looked up by name afterwards. The
// table is then immutable; each resource guards its own contents.
class ResourceTable {
 public:
  ResourceSlot Declare(std::string key, const std::function<Ref<Object>()>& make) {
    const ResourceSlot next{static_cast<int>(handles_.size())};
    if (!key.empty()) {
      const auto [entry, is_new] = slots_.try_emplace(std::move(key), next);
      if (!is_new) return entry->second;
    }
    handles_.push_back(Tensor::Handle(DType::kResource, make()));
    return next;
  }

  const Tensor& operator[](ResourceSlot slot) const { return handles_[slot.index]; }
  const std::vector<Tensor>& handles() const { return handles_; }

 private:
  std::map<std::string, ResourceSlot> slots_;
  std::vector<Tensor> handles_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_RESOURCE_TABLE_H_
