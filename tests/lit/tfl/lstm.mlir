// RUN: tenon run %s --input 'input_0=[[[4], [8]], [[-4], [40]]]' | FileCheck %s
// RUN: tenon run %s -O0 --input 'input_0=[[[4], [8]], [[-4], [40]]]' | FileCheck %s

!m = tensor<1x1xf32>
!v = tensor<1xf32>

// Every gate is a half, so the cell is (cell + relu(x + output)) / 2, clipped at 10, and the output
// half of that. The state is spelled for one row, and serves two.
// CHECK: {{\[\[\[}}1.0], [2.75]], {{\[\[}}0.0], [5.0]]]
func.func @main(%x: tensor<?x?x1xf32>) -> tensor<?x?x1xf32> {
  %n = "tfl.no_value"() <{value}> : () -> none
  %zero = arith.constant dense<0.0> : !m
  %one = arith.constant dense<1.0> : !m
  %b = arith.constant dense<0.0> : !v
  %y = "tfl.unidirectional_sequence_lstm"(%x, %n, %zero, %one, %zero, %n, %zero, %one, %zero, %n, %n, %n, %n, %b, %b, %b, %n, %n, %zero, %zero, %n, %n, %n, %n)
      <{cell_clip = 10.0 : f32, fused_activation_function = "RELU", time_major = false}>
      : (tensor<?x?x1xf32>, none, !m, !m, !m, none, !m, !m, !m, none, none, none, none, !v, !v, !v, none, none, !m, !m, none, none, none, none) -> tensor<?x?x1xf32>
  return %y : tensor<?x?x1xf32>
}
