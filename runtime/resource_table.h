// A model's state: its variables, lookup tables and batch queues.
#ifndef TENON_RUNTIME_RESOURCE_TABLE_H_
#define TENON_RUNTIME_RESOURCE_TABLE_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tenon/op_context.h"

namespace tenon {

// Names become slots while ops are bound, so that nothing is looked up by name afterwards. The
// table is then immutable; each resource guards its own contents.
class ResourceTable {
 public:
  ResourceSlot Declare(std::string key, const std::function<Ref<Object>()>& make);

  // For another instance: the same resources, but for a blank one in place of each State.
  ResourceTable WithBlankState() const;
  // `fresh` came from WithBlankState.
  void TakeState(const ResourceTable& fresh) const;

  const Tensor& operator[](ResourceSlot slot) const { return handles_[slot.index]; }
  const std::vector<Tensor>& handles() const { return handles_; }

 private:
  std::map<std::string, ResourceSlot> slots_;
  std::vector<Tensor> handles_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_RESOURCE_TABLE_H_
