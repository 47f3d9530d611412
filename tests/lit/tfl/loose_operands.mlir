// TensorFlow Lite takes operands that the tf twins of its ops would refuse.
// RUN: tenon run %s --input 'input_0=[[-3, 9], [4, 1]]' | FileCheck %s

!m = tensor<2x2xi32>
!one = tensor<1xi32>
!any = tensor<*xi32>

// CHECK: "output_0": [1, 0]
// CHECK: "output_1": {{\[\[}}-3, 6], [4, 5]]
// CHECK: "output_2": {{\[\[}}9], [4]]
// CHECK: "output_3": [6, 5]
func.func @main(%x: !m) -> (!any, !any, !any, !any) {
  %one = arith.constant dense<[1]> : !one
  %twice = arith.constant dense<[1, -1]> : tensor<2xi32>
  %0 = "tfl.arg_max"(%x, %one) : (!m, !one) -> !any
  %1 = "tfl.cumsum"(%x, %one) : (!m, !one) -> !any
  %2:2 = "tfl.topk_v2"(%x, %one) : (!m, !one) -> (!any, !any)
  %3 = "tfl.sum"(%x, %twice) : (!m, tensor<2xi32>) -> !any
  return %0, %1, %2#0, %3 : !any, !any, !any, !any
}
