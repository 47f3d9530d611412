// The families of built-in ops. Each is a folder, whose register.cc lists its files.
#ifndef TENON_OPS_FAMILIES_H_
#define TENON_OPS_FAMILIES_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterArrayOps(OpRegistry& ops);      // Shapes, and moving elements.
void RegisterBatchingOps(OpRegistry& ops);   // BatchFunction.
void RegisterFeatureOps(OpRegistry& ops);    // Strings, parsing and sparse tensors.
void RegisterHloOps(OpRegistry& ops);        // What StableHLO needs beyond TensorFlow's ops.
void RegisterMathOps(OpRegistry& ops);       // Elementwise arithmetic and reductions.
void RegisterMediaOps(OpRegistry& ops);      // Images, audio, FFTs, solvers and random numbers.
void RegisterNnOps(OpRegistry& ops);         // Matmuls, convolutions and pooling.
void RegisterQuantizedOps(OpRegistry& ops);  // Quantizing, and products of 8-bit integers.
void RegisterStateOps(OpRegistry& ops);      // Variables, tables, lists, optionals and assertions.

}  // namespace tenon

#endif  // TENON_OPS_FAMILIES_H_
