#include "tenon/builtin_ops.h"

#include "ops/families.h"
#include "tenon/op_registry.h"

namespace tenon {

const OpRegistry& BuiltinOps() {
  static const OpRegistry* const registry = [] {
    auto* ops = new OpRegistry;
    // Those that most models use come first.
    for (auto* family : {RegisterNnOps, RegisterMathOps, RegisterArrayOps, RegisterBatchingOps,
                         RegisterStateOps, RegisterFeatureOps, RegisterTextOps, RegisterSparseOps,
                         RegisterQuantizedOps, RegisterHloOps, RegisterImageOps, RegisterRandomOps,
                         RegisterSignalOps, RegisterLinalgOps}) {
      ops->AddOnDemand(family);
    }
    return ops;
  }();
  return *registry;
}

}  // namespace tenon
