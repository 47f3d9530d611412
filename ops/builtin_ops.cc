#include "tenon/builtin_ops.h"

#include "ops/families.h"
#include "tenon/op_registry.h"

namespace tenon {

const OpRegistry& BuiltinOps() {
  static const OpRegistry* const registry = [] {
    auto* ops = new OpRegistry;
    RegisterArrayOps(*ops);
    RegisterBatchingOps(*ops);
    RegisterFeatureOps(*ops);
    RegisterMathOps(*ops);
    RegisterMediaOps(*ops);
    RegisterNnOps(*ops);
    RegisterStateOps(*ops);
    return ops;
  }();
  return *registry;
}

}  // namespace tenon
