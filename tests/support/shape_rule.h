// Holding an op's shape rule against its results.
#ifndef TENON_TESTS_SUPPORT_SHAPE_RULE_H_
#define TENON_TESTS_SUPPORT_SHAPE_RULE_H_

#include <span>

#include "tenon/op_registry.h"

namespace tenon {

// Gives the rule unknown sizes, as the compiler would: it hides every size, then only the first,
// and names each. The rule must accept them, and agree with `outputs`.
absl::Status CheckShapeRule(const BoundOp& op, std::span<const Tensor> inputs,
                            std::span<const Tensor> outputs);

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_SHAPE_RULE_H_
