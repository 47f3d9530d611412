#include "ops/families.h"
#include "ops/sparse/sparse_ops.h"

namespace tenon {

void RegisterSparseOps(OpRegistry& ops) {
  RegisterRaggedOps(ops);
  RegisterRaggedVariantOps(ops);
  RegisterRowBincountOps(ops);
  RegisterSetOps(ops);
  RegisterSparseLayoutOps(ops);
  RegisterSparseMatMul(ops);
  RegisterSparseMathOps(ops);
  RegisterSparseRowOps(ops);
  RegisterSparseSegmentOps(ops);
}

}  // namespace tenon
