// RUN: tenon-opt %s --tenon-schedule | FileCheck %s

!x = tensor<?xf32>
!variable = tensor<!tf_type.resource<!x>>

// Only %0 has to leave the first plan if the two transforms wait for the second.
// CHECK-LABEL: func.func @fewer_results_escape
// CHECK: "tf.Unique"
// CHECK-NEXT: "tf.Abs"
// CHECK-NEXT: "tf.Exp"
func.func @fewer_results_escape(%x: !x) -> !x {
  %0 = "tf.Neg"(%x) : (!x) -> !x
  %1 = "tf.Abs"(%0) : (!x) -> !x
  %2 = "tf.Exp"(%0) : (!x) -> !x
  %3:2 = "tf.Unique"(%0) : (!x) -> (!x, tensor<?xi32>)
  %4 = "tf.AddN"(%1, %2, %3#0) : (!x, !x, !x) -> !x
  return %4 : !x
}

// CHECK-LABEL: func.func @nothing_waits_past_a_write
// CHECK: "tf.Exp"
// CHECK-NEXT: "tf.AssignAddVariableOp"
func.func @nothing_waits_past_a_write(%variable: !variable) -> !x {
  %old = "tf.ReadVariableOp"(%variable) : (!variable) -> !x
  %0 = "tf.Neg"(%old) : (!x) -> !x
  %1 = "tf.Exp"(%old) : (!x) -> !x
  "tf.AssignAddVariableOp"(%variable, %0) : (!variable, !x) -> ()
  %new = "tf.ReadVariableOp"(%variable) : (!variable) -> !x
  %2 = "tf.AddV2"(%1, %new) : (!x, !x) -> !x
  return %2 : !x
}
