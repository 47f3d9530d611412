// RUN: tenon compile %s --emit=tf -o %t && FileCheck %s < %t
!i = tensor<i32>

// CHECK-LABEL: func.func @not_empty
// CHECK-SAME: tf._rows_independent
func.func @not_empty(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %one = stablehlo.constant dense<1> : !i
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> !i
  %holds = stablehlo.compare GE, %rows, %one : (!i, !i) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%holds) {error_message = "no rows"} : (tensor<i1>) -> ()
  %0 = stablehlo.tanh %x : tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// A batch of two good requests would fail this one.
// CHECK-LABEL: func.func @square
// CHECK-NOT: tf._rows_independent
func.func @square(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x?xf32>) -> !i
  %columns = stablehlo.get_dimension_size %x, dim = 1 : (tensor<?x?xf32>) -> !i
  %holds = stablehlo.compare EQ, %rows, %columns : (!i, !i) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%holds) {error_message = "not square"} : (tensor<i1>) -> ()
  %0 = stablehlo.tanh %x : tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
