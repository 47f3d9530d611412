// RUN: tenon run %s --input 'input_0=[[1, 2]]' | FileCheck %s
// RUN: tenon run %s -O0 --input 'input_0=[[1, 2]]' | FileCheck %s
// RUN: tenon compile %s --emit=tf -o %t.mlir && FileCheck %s --check-prefix OPS < %t.mlir

!input = tensor<1x2x!quant.uniform<i8:f32, 0.5:1>>
!weights = tensor<2x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
!sums = tensor<1x2x!quant.uniform<i32:f32:1, {0.25, 0.125}>>
!element = !quant.uniform<u8:f32, 0.5:100>

// CHECK: {{\[\[}}14, 20]]
// CHECK: [7.0, 5.0]
// CHECK: 114
// CHECK: {{\[\[}}3.5, 2.5]]
// OPS: "tf._IntegerMatMul"
func.func @main(%x: tensor<1x2xf32>) -> (!sums, tensor<2xf32>, tensor<!element>, tensor<1x2xf32>) {
  %w = stablehlo.constant() <{value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>}> : () -> !weights
  %least = "stablehlo.constant"() {value = dense<0> : tensor<ui8>} : () -> tensor<!element>
  %stored = stablehlo.uniform_quantize %x : (tensor<1x2xf32>) -> !input
  %sums = stablehlo.dot_general %stored, %w, contracting_dims = [1] x [0] : (!input, !weights) -> !sums
  %bytes = stablehlo.uniform_quantize %sums : (!sums) -> tensor<1x2x!element>
  %row = stablehlo.reshape %bytes : (tensor<1x2x!element>) -> tensor<2x!element>
  %twice = stablehlo.add %row, %row : tensor<2x!element>
  %real = stablehlo.uniform_dequantize %twice : (tensor<2x!element>) -> tensor<2xf32>
  %most = stablehlo.reduce(%twice init: %least) applies stablehlo.maximum across dimensions = [0] : (tensor<2x!element>, tensor<!element>) -> tensor<!element>
  %hybrid = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<1x2xf32>, !weights) -> tensor<1x2xf32>
  return %sums, %real, %most, %hybrid : !sums, tensor<2xf32>, tensor<!element>, tensor<1x2xf32>
}
