// RUN: tenon run %s --function sequence | FileCheck %s
// RUN: tenon run %s -O0 --function sequence | FileCheck %s
// RUN: tenon run %s --function cell | FileCheck %s --check-prefix=CELL

!m = tensor<1x1xf32>
!v = tensor<1xf32>
!s = tensor<?x?x1xf32>
!r = tensor<?x1xf32>

// Every gate is a half, so the cell is (cell + relu(x + output)) / 2, and the output half of that.
func.func private @run_sequence(%x: !s) -> !s {
  %n = "tfl.no_value"() <{value}> : () -> none
  %zero = arith.constant dense<0.0> : !m
  %one = arith.constant dense<1.0> : !m
  %b = arith.constant dense<0.0> : !v
  %h = "tfl.pseudo_const"() <{value = dense<0.0> : !m}> {tfl.is_variable} : () -> !m
  %c = "tfl.pseudo_const"() <{value = dense<0.0> : !m}> {tfl.is_variable} : () -> !m
  %y = "tfl.unidirectional_sequence_lstm"(%x, %n, %zero, %one, %zero, %n, %zero, %one, %zero, %n, %n, %n, %n, %b, %b, %b, %n, %n, %h, %c)
      <{fused_activation_function = "RELU", time_major = false}>
      : (!s, none, !m, !m, !m, none, !m, !m, !m, none, none, none, none, !v, !v, !v, none, none, !m, !m) -> !s
  return %y : !s
}

// The second call goes on from the first. The third has two rows, so it starts afresh.
// CHECK: "output_0": {{\[\[\[}}1.0]]]
// CHECK: "output_1": {{\[\[\[}}1.75]]]
// CHECK: "output_2": {{\[\[\[}}1.0]], {{\[\[}}1.0]]]
func.func @sequence() -> (!s, !s, !s) {
  %one_row = "tf.Const"() {value = dense<4.0> : tensor<1x1x1xf32>} : () -> !s
  %two_rows = "tf.Const"() {value = dense<4.0> : tensor<2x1x1xf32>} : () -> !s
  %0 = call @run_sequence(%one_row) : (!s) -> !s
  %1 = call @run_sequence(%one_row) : (!s) -> !s
  %2 = call @run_sequence(%two_rows) : (!s) -> !s
  return %0, %1, %2 : !s, !s, !s
}

// Only the cell is marked, so the output starts from zero each time.
func.func private @run_cell(%x: !r) -> !r {
  %n = "tfl.no_value"() <{value}> : () -> none
  %zero = arith.constant dense<0.0> : !m
  %one = arith.constant dense<1.0> : !m
  %b = arith.constant dense<0.0> : !v
  %c = "tfl.pseudo_const"() <{value = dense<0.0> : !m}> {tfl.is_variable} : () -> !m
  %y = "tfl.lstm"(%x, %n, %zero, %one, %zero, %n, %zero, %one, %zero, %n, %n, %n, %n, %b, %b, %b, %n, %n, %zero, %c)
      <{fused_activation_function = "RELU"}>
      : (!r, none, !m, !m, !m, none, !m, !m, !m, none, none, none, none, !v, !v, !v, none, none, !m, !m) -> !r
  return %y : !r
}

// CELL: "output_0": {{\[\[}}1.0]]
// CELL: "output_1": {{\[\[}}1.5]]
func.func @cell() -> (!r, !r) {
  %x = "tf.Const"() {value = dense<4.0> : !m} : () -> !r
  %0 = call @run_cell(%x) : (!r) -> !r
  %1 = call @run_cell(%x) : (!r) -> !r
  return %0, %1 : !r, !r
}
