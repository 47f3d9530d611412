// Replacing a model while it serves.
#ifndef TENON_MODEL_SLOT_H_
#define TENON_MODEL_SLOT_H_

#include <mutex>
#include <utility>

#include "tenon/model.h"

namespace tenon {

// Holds the model that new requests should use. Thread-safe.
//
//   const Model model = slot.Get();  // For each request, since a Signature belongs to its model.
//   TENON_ASSIGN_OR_RETURN(const Signature* signature, model.FindSignature());
//   return model.Run(*signature, inputs);
class ModelSlot {
 public:
  explicit ModelSlot(Model model) : model_(std::move(model)) {}

  Model Get() const {
    const std::lock_guard lock(mutex_);
    return model_;
  }

  // Gives the old model, which stays loaded until it is dropped and its requests are answered.
  Model Swap(Model next) {
    const std::lock_guard lock(mutex_);
    std::swap(model_, next);
    return next;
  }

 private:
  mutable std::mutex mutex_;
  Model model_;
};

}  // namespace tenon

#endif  // TENON_MODEL_SLOT_H_
