// The files of this family.
#ifndef TENON_OPS_SPARSE_SPARSE_OPS_H_
#define TENON_OPS_SPARSE_SPARSE_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterRaggedOps(OpRegistry& ops);
void RegisterRaggedVariantOps(OpRegistry& ops);
void RegisterRowBincountOps(OpRegistry& ops);
void RegisterSetOps(OpRegistry& ops);
void RegisterSparseLayoutOps(OpRegistry& ops);
void RegisterSparseMatMul(OpRegistry& ops);
void RegisterSparseMathOps(OpRegistry& ops);
void RegisterSparseRowOps(OpRegistry& ops);
void RegisterSparseSegmentOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_SPARSE_SPARSE_OPS_H_
