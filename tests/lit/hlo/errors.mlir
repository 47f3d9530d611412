// RUN: not tenon compile %s -o %t --section 0 --function lacking 2>&1 | FileCheck %s --check-prefix=LACKING
// RUN: not tenon compile %s -o %t --section 0 --function dot 2>&1 | FileCheck %s --check-prefix=DOT
// RUN: not tenon compile %s -o %t --section 0 --function gather 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not tenon compile %s -o %t --section 0 --function arity 2>&1 | FileCheck %s --check-prefix=ARITY
// RUN: not tenon compile %s -o %t --section 0 --function declared 2>&1 | FileCheck %s --check-prefix=DECLARED
// RUN: not tenon compile %s -o %t --section 0 --function reducer 2>&1 | FileCheck %s --check-prefix=REDUCER
// RUN: not tenon compile %s -o %t --section 0 --function message 2>&1 | FileCheck %s --check-prefix=MESSAGE
// RUN: not tenon compile %s -o %t --section 0 --function twice 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: not tenon compile %s -o %t --section 0 --function mapped 2>&1 | FileCheck %s --check-prefix=MAPPED
// RUN: not tenon compile %s -o %t --section 0 --function source 2>&1 | FileCheck %s --check-prefix=SOURCE
// RUN: not tenon compile %s -o %t --section 1 2>&1 | FileCheck %s --check-prefix=UNENDED
// RUN: not tenon compile %s -o %t --section 0 --function strings 2>&1 | FileCheck %s --check-prefix=STRINGS
// RUN: not tenon compile %s -o %t --section 0 --function elided 2>&1 | FileCheck %s --check-prefix=ELIDED
// RUN: not tenon compile %s -o %t --section 0 --function narrow 2>&1 | FileCheck %s --check-prefix=NARROW
// RUN: not tenon compile %s -o %t --section 2 2>&1 | FileCheck %s --check-prefix=SYNTAX
!x = tensor<2x3xf32>

// LACKING: UNIMPLEMENTED: the model uses what Tenon does not support:
// LACKING-NEXT: stablehlo.collective_permute at
// LACKING-NEXT: stablehlo.custom_call @lapack_sgetrf at
// LACKING-NEXT: tf.XlaRecv at
// LACKING-NEXT: the type tensor<2x3xf8E5M2> at
// LACKING-NOT: stablehlo.convert
func.func @lacking(%x: !x) -> (!x, !x, !x) {
  %0 = "stablehlo.collective_permute"(%x) : (!x) -> !x
  %1 = stablehlo.custom_call @lapack_sgetrf(%0) : (!x) -> !x
  %2 = "tf.XlaRecv"() : () -> !x
  %3 = stablehlo.convert %x : (!x) -> tensor<2x3xf8E5M2>
  %4 = stablehlo.convert %3 : (tensor<2x3xf8E5M2>) -> !x
  return %1, %2, %4 : !x, !x, !x
}

// DOT: INVALID_ARGUMENT: {{.*}}errors.mlir:[[@LINE+2]]:{{.*}} the batching and contracting axes of [2,3] and [2,3] do not match
func.func @dot(%x: !x) -> !x {
  %0 = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (!x, !x) -> !x
  return %0 : !x
}

// GATHER: INVALID_ARGUMENT: {{.*}} axis 2 among the indexed and batching axes is repeated or outside [0, 2)
func.func @gather(%x: !x, %i: tensor<1xi32>) -> !x {
  %0 = "stablehlo.gather"(%x, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], start_index_map = [2]>,
      slice_sizes = array<i64: 2, 3>} : (!x, tensor<1xi32>) -> !x
  return %0 : !x
}

// ARITY: INVALID_ARGUMENT: {{.*}} stablehlo.add: it cannot have 1 operands
func.func @arity(%x: !x) -> !x {
  %0 = stablehlo.add %x : !x
  return %0 : !x
}

// DECLARED: INVALID_ARGUMENT: {{.*}} it gives float32[3,2], not float32[2,3]
func.func @declared(%x: !x) -> !x {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (!x) -> !x
  return %0 : !x
}

// REDUCER: INVALID_ARGUMENT: {{.*}} its computation must take the scalars (float32, float32)
func.func @reducer(%x: !x, %zero: tensor<f32>) -> tensor<2xf32> {
  %0 = "stablehlo.reduce"(%x, %zero) ({
    stablehlo.return %zero : tensor<f32>
  }) {dimensions = array<i64: 1>} : (!x, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// MESSAGE: INVALID_ARGUMENT: {{.*}} dimension_numbers is damaged
func.func @message(%x: !x) -> !x {
  %0 = "tf.XlaDot"(%x, %x) {dimension_numbers = "\0A\7F"} : (!x, !x) -> !x
  return %0 : !x
}

// TWICE: INVALID_ARGUMENT: {{.*}}errors.mlir:[[@LINE+3]]:
func.func @twice(%x: tensor<f32>) -> !x {
  %0 = stablehlo.broadcast_in_dim %x, dims = [] : (tensor<f32>) -> tensor<5xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<5xf32>) -> !x
  return %1 : !x
}

// MAPPED: INVALID_ARGUMENT: {{.*}} the shapes [2,3] and [3] differ
func.func @mapped(%x: !x, %y: tensor<3xf32>) -> !x {
  %0 = "stablehlo.map"(%x, %y) ({
  ^entry(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (!x, tensor<3xf32>) -> !x
  return %0 : !x
}

// SOURCE: INVALID_ARGUMENT: {{.*}} the shapes [3,2] and [2,3] differ
func.func @source(%x: !x, %source: tensor<3x2xf32>, %zero: tensor<f32>, %holds: tensor<i1>) -> !x {
  %0 = "stablehlo.select_and_scatter"(%x, %source, %zero) ({
  ^entry(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %holds : tensor<i1>
  }, {
  ^entry(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {window_dimensions = array<i64: 1, 1>} : (!x, tensor<3x2xf32>, tensor<f32>) -> !x
  return %0 : !x
}

// STRINGS: INVALID_ARGUMENT: {{.*}} the value is not a tensor of numbers
func.func @strings() -> tensor<3x!tf_type.string> {
  %0 = stablehlo.constant dense<"a"> : tensor<3x!tf_type.string>
  return %0 : tensor<3x!tf_type.string>
}

// ELIDED: INVALID_ARGUMENT: {{.*}} the resource __elided__ has 0 bytes
func.func @elided(%x: tensor<4xf32>, %zero: tensor<f32>) -> tensor<?xf32> {
  %one = stablehlo.constant dense<1> : tensor<1xi64>
  %strides = stablehlo.constant dense_resource<__elided__> : tensor<1xi64>
  %padding = stablehlo.constant dense<0> : tensor<1x2xi64>
  %0 = "stablehlo.custom_call"(%x, %zero, %one, %strides, %one, %one, %padding) ({
  ^entry(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {call_target_name = "stablehlo.dynamic_reduce_window"}
      : (tensor<4xf32>, tensor<f32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1x2xi64>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// The lowering must not look through a tf op to an operand that it cannot hold.
// NARROW: UNIMPLEMENTED
// NARROW: the type tensor<f8E5M2>
func.func @narrow(%x: tensor<f8E5M2>, %sizes: tensor<2xi64>) -> !x {
  %0 = "tf.BroadcastTo"(%x, %sizes) : (tensor<f8E5M2>, tensor<2xi64>) -> !x
  %1 = stablehlo.exponential %0 : !x
  return %1 : !x
}

// -----

// UNENDED: INVALID_ARGUMENT: {{.*}} a region is not one block that ends with a return
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "stablehlo.map"(%x) ({
  ^entry(%a: tensor<f32>):
    stablehlo.abs %a : tensor<f32>
  }) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// SYNTAX: UNIMPLEMENTED: {{.*}} the op tensor.collapse_shape is unsupported
func.func @main(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  return %0 : tensor<6xf32>
}
