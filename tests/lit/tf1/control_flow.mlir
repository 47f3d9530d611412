// RUN: tenon-opt %s --tenon-import | FileCheck %s --implicit-check-not=tf_executor

!f = tensor<f32>
!i = tensor<i32>
!b = tensor<i1>

// Both conditionals use one Switch for x, but the second needs the first's result.
// CHECK-LABEL: func.func @shared_switch
// CHECK-NEXT: %[[FIRST:.+]] = "tf.IfRegion"(%arg1)
// CHECK-NEXT:   %[[NEG:.+]] = "tf.Neg"(%arg0)
// CHECK-NEXT:   "tf.Yield"(%[[NEG]])
// CHECK-NEXT: }, {
// CHECK-NEXT:   "tf.Yield"(%arg0)
// CHECK:      "tf.IfRegion"(%arg1)
// CHECK-NEXT:   "tf.Mul"(%[[FIRST]], %arg0)
func.func @shared_switch(%x: !f, %p: !b) -> !f {
  %0 = tf_executor.graph {
    %a:3 = tf_executor.Switch %x, %p : !f
    %neg:2 = tf_executor.island wraps "tf.Neg"(%a#1) : (!f) -> !f
    %first:3 = tf_executor.Merge %a#0, %neg#0 : !f
    %id:2 = tf_executor.island wraps "tf.Identity"(%p) : (!b) -> !b
    %b:3 = tf_executor.Switch %first#0, %id#0 : (!f, !b) -> (!f, !f, !tf_executor.control)
    %mul:2 = tf_executor.island wraps "tf.Mul"(%b#1, %a#1) : (!f, !f) -> !f
    %second:3 = tf_executor.Merge %mul#0, %b#0 : !f
    tf_executor.fetch %second#0 : !f
  }
  return %0 : !f
}

// The branch that is never taken goes, though Tenon lacks its op.
// CHECK-LABEL: func.func @constant_predicate
// CHECK-NOT: tf.IfRegion
// CHECK: return %arg0
func.func @constant_predicate(%x: !f) -> !f {
  %0 = tf_executor.graph {
    %p:2 = tf_executor.island wraps "tf.Const"() {value = dense<false> : !b} : () -> !b
    %s:3 = tf_executor.Switch %x, %p#0 : !f
    %train:2 = tf_executor.island wraps "tf.Frobnicate"(%s#1) : (!f) -> !f
    %m:3 = tf_executor.Merge %train#0, %s#0 : !f
    tf_executor.fetch %m#0 : !f
  }
  return %0 : !f
}

// CHECK-LABEL: func.func @lone_branch
// CHECK-NEXT: "tf.IfRegion"(%arg0)
// CHECK-NEXT:   "tf.Yield"()
// CHECK-NEXT: }, {
// CHECK-NEXT:   "tf.Assert"(%arg0, %arg0)
func.func @lone_branch(%p: !b) {
  tf_executor.graph {
    %s:3 = tf_executor.Switch %p, %p : !b
    %c = tf_executor.island wraps "tf.Assert"(%s#0, %s#0) : (!b, !b) -> ()
    tf_executor.fetch %c : !tf_executor.control
  }
  return
}

// CHECK-LABEL: func.func @switch_n
// CHECK-NEXT: "tf.CaseRegion"(%arg1)
// CHECK-NEXT:   %[[ONE:.+]] = "tf.Const"() {value = dense<1>
// CHECK-NEXT:   "tf.Yield"(%arg0, %[[ONE]])
// CHECK-NEXT: }, {
// CHECK-NEXT:   "tf.Neg"(%arg0)
// CHECK-NEXT:   dense<2>
// CHECK:        dense<0>
func.func @switch_n(%x: !f, %k: !i) -> (!f, !i) {
  %0:2 = tf_executor.graph {
    %s:4 = tf_executor._SwitchN %x, %k of 3 : !f
    %neg:2 = tf_executor.island wraps "tf.Neg"(%s#1) : (!f) -> !f
    %m:3 = tf_executor.Merge %s#2, %s#0, %neg#0 : (!f, !f, !f) -> (!f, !i, !tf_executor.control)
    tf_executor.fetch %m#0, %m#1 : !f, !i
  }
  return %0#0, %0#1 : !f, !i
}

// The body reads the square that the condition computed, and an Enter that follows the Exit.
// CHECK-LABEL: func.func @loop
// CHECK-NEXT: %[[LOOP:.+]] = "tf.WhileRegion"(%arg0)
// CHECK:        "tf.Less"(%{{.+}}, %arg1)
// CHECK:      ^bb0(%[[X:.+]]: tensor<f32>):
// CHECK-NEXT:   %[[SQUARE:.+]] = "tf.Square"(%[[X]])
// CHECK-NEXT:   %[[SUM:.+]] = "tf.AddV2"(%[[SQUARE]], %arg0)
// CHECK-NEXT:   "tf.Yield"(%[[SUM]])
// CHECK:      return %[[LOOP]]
func.func @loop(%x: !f, %limit: !f) -> !f {
  %0 = tf_executor.graph {
    %next:3 = tf_executor.NextIteration.Source : !f
    %first:2 = tf_executor.Enter %x frame "f" parallel_iterations 32 : !f
    %bound:2 = tf_executor.Enter %limit frame "f" constant : !f
    %v:3 = tf_executor.Merge %first#0, %next#0 : !f
    %square:2 = tf_executor.island wraps "tf.Square"(%v#0) : (!f) -> !f
    %less:2 = tf_executor.island wraps "tf.Less"(%square#0, %bound#0) : (!f, !f) -> !b
    %go:2 = tf_executor.LoopCond %less#0 : !b
    %s:3 = tf_executor.Switch %v#0, %go#0 : !f
    %last:2 = tf_executor.Exit %s#0 : !f
    %step:2 = tf_executor.Enter %x frame "f" constant : !f
    %pivot:2 = tf_executor.island wraps "tf.Identity"(%s#1) : (!f) -> !f
    %sum:2 = tf_executor.island(%pivot#1) wraps "tf.AddV2"(%square#0, %step#0) : (!f, !f) -> !f
    tf_executor.NextIteration.Sink[%next#1] %sum#0 : !f
    tf_executor.fetch %last#0 : !f
  }
  return %0 : !f
}
