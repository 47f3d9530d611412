#include "runtime/resource_table.h"

#include <utility>

#include "tenon/state.h"

namespace tenon {

ResourceSlot ResourceTable::Declare(std::string key, const std::function<Ref<Object>()>& make) {
  const ResourceSlot next{static_cast<int>(handles_.size())};
  if (!key.empty()) {
    const auto [entry, is_new] = slots_.try_emplace(std::move(key), next);
    if (!is_new) return entry->second;
  }
  handles_.push_back(Tensor::Handle(DType::kResource, make()));
  return next;
}

ResourceTable ResourceTable::WithBlankState() const {
  ResourceTable blank;
  blank.handles_ = handles_;
  for (Tensor& handle : blank.handles_) {
    if (const State* state = handle.object<State>()) {
      handle = Tensor::Handle(DType::kResource, state->MakeBlank());
    }
  }
  return blank;
}

void ResourceTable::TakeState(const ResourceTable& fresh) const {
  for (size_t i = 0; i < handles_.size(); ++i) {
    State* const state = handles_[i].object<State>();
    State* const replacement = fresh.handles_[i].object<State>();
    if (state != replacement) state->TakeContents(*replacement);
  }
}

}  // namespace tenon
