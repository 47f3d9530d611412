// The families of built-in ops. Each is a folder, whose register.cc lists its files.
#ifndef TENON_OPS_FAMILIES_H_
#define TENON_OPS_FAMILIES_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterArrayOps(OpRegistry& ops);      // Shapes, and moving elements.
void RegisterBatchingOps(OpRegistry& ops);   // BatchFunction.
void RegisterFeatureOps(OpRegistry& ops);    // tf.Example, crosses and embedding bags.
void RegisterHloOps(OpRegistry& ops);        // What StableHLO needs beyond TensorFlow's ops.
void RegisterImageOps(OpRegistry& ops);      // Resampling, colors, boxes and codecs.
void RegisterLinalgOps(OpRegistry& ops);     // Solvers and decompositions.
void RegisterMathOps(OpRegistry& ops);       // Elementwise arithmetic and reductions.
void RegisterNnOps(OpRegistry& ops);         // Matmuls, convolutions and pooling.
void RegisterQuantizedOps(OpRegistry& ops);  // Quantizing, and products of 8-bit integers.
void RegisterRandomOps(OpRegistry& ops);     // Random numbers and shuffles.
void RegisterSignalOps(OpRegistry& ops);     // FFTs and audio.
void RegisterSparseOps(OpRegistry& ops);     // Sparse and ragged tensors, and sets.
void RegisterStateOps(OpRegistry& ops);      // Variables, tables, lists, optionals and assertions.
void RegisterTextOps(OpRegistry& ops);       // Strings.

}  // namespace tenon

#endif  // TENON_OPS_FAMILIES_H_
