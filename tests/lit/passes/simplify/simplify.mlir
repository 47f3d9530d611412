// RUN: tenon-opt %s --tenon-simplify | FileCheck %s

// CHECK-LABEL: func.func @folding
// CHECK-DAG: dense<6> : tensor<i32>
// CHECK-DAG: "tf.FloorDiv"
// CHECK-DAG: "tf.Fill"
func.func @folding() -> (tensor<i32>, tensor<i32>, tensor<*xi32>) {
  %three = arith.constant dense<3> : tensor<i32>
  %zero = arith.constant dense<0> : tensor<i32>
  %huge = arith.constant dense<4096> : tensor<2xi32>
  %folds = "tf.AddV2"(%three, %three) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %fails = "tf.FloorDiv"(%three, %zero) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %too_large = "tf.Fill"(%huge, %three) : (tensor<2xi32>, tensor<i32>) -> tensor<*xi32>
  return %folds, %fails, %too_large : tensor<i32>, tensor<i32>, tensor<*xi32>
}

// CHECK-LABEL: func.func @no_ops_and_twins
// CHECK-NEXT: %[[EXP:.+]] = "tf.Exp"(%arg0)
// CHECK-NEXT: return %[[EXP]], %[[EXP]]
func.func @no_ops_and_twins(%x: tensor<?x4xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %halves = arith.constant dense<[-1, 2, 2]> : tensor<3xi32>
  %shape = "tf.Shape"(%x) : (tensor<?x4xf32>) -> tensor<2xi32>
  %0 = "tf.StopGradient"(%x) : (tensor<?x4xf32>) -> tensor<*xf32>
  %1 = "tf.Mul"(%one, %0) : (tensor<4xf32>, tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.Transpose"(%1, %swap) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %3 = "tf.Transpose"(%2, %swap) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %4 = "tf.Reshape"(%3, %halves) : (tensor<*xf32>, tensor<3xi32>) -> tensor<*xf32>
  %5 = "tf.Reshape"(%4, %shape) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %6 = "tf.Exp"(%5) : (tensor<*xf32>) -> tensor<*xf32>
  %7 = "tf.Exp"(%x) : (tensor<?x4xf32>) -> tensor<*xf32>
  return %6, %7 : tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: func.func @ops_that_may_broadcast_or_fail_stay
// CHECK: "tf.Mul"
// CHECK-COUNT-2: "tf.Reshape"
func.func @ops_that_may_broadcast_or_fail_stay(%x: tensor<?xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %pairs = arith.constant dense<[-1, 2]> : tensor<2xi32>
  %flat = arith.constant dense<-1> : tensor<1xi32>
  %0 = "tf.Mul"(%x, %ones) : (tensor<?xf32>, tensor<4xf32>) -> tensor<*xf32>
  %1 = "tf.Reshape"(%x, %pairs) : (tensor<?xf32>, tensor<2xi32>) -> tensor<*xf32>
  %2 = "tf.Reshape"(%1, %flat) : (tensor<*xf32>, tensor<1xi32>) -> tensor<*xf32>
  return %0, %2 : tensor<*xf32>, tensor<*xf32>
}

// CHECK-LABEL: func.func @an_index_out_of_range_takes_the_last_branch
// CHECK-NEXT: "tf.Abs"
// CHECK-NEXT: return
func.func @an_index_out_of_range_takes_the_last_branch(%x: tensor<f32>) -> tensor<f32> {
  %index = arith.constant dense<-1> : tensor<i32>
  %0 = "tf.CaseRegion"(%index) ({
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }, {
    %1 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// The limit never changes and nothing reads the sum, but the assertion needs its value.
// CHECK-LABEL: func.func @loops_carry_only_what_is_needed
// CHECK: :2 = "tf.WhileRegion"(%arg0, %arg2)
// CHECK: "tf.Less"(%{{.*}}, %arg1)
// CHECK-NOT: "tf.AddV2"
// CHECK: "tf.Assert"
func.func @loops_carry_only_what_is_needed(%x: tensor<f32>, %n: tensor<f32>, %ok: tensor<i1>) -> tensor<f32> {
  %0:4 = "tf.WhileRegion"(%x, %n, %x, %ok) ({
  ^bb0(%value: tensor<f32>, %limit: tensor<f32>, %sum: tensor<f32>, %flag: tensor<i1>):
    %1 = "tf.Less"(%value, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "tf.Yield"(%1) : (tensor<i1>) -> ()
  }, {
  ^bb0(%value: tensor<f32>, %limit: tensor<f32>, %sum: tensor<f32>, %flag: tensor<i1>):
    %1 = "tf.Exp"(%value) : (tensor<f32>) -> tensor<f32>
    %2 = "tf.AddV2"(%sum, %value) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "tf.Assert"(%flag, %value) : (tensor<i1>, tensor<f32>) -> ()
    %3 = "tf.LogicalNot"(%flag) : (tensor<i1>) -> tensor<i1>
    "tf.Yield"(%1, %limit, %2, %3) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<i1>) -> ()
  }) : (tensor<f32>, tensor<f32>, tensor<f32>, tensor<i1>) -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<i1>)
  return %0#0 : tensor<f32>
}

// The second Transpose has its rank before its axes turn out to be constant, and wrong.
// CHECK-LABEL: func.func @late_wrong_axes_stay
// CHECK-COUNT-2: "tf.Transpose"
func.func @late_wrong_axes_stay(%x: tensor<2x2xf32>, %other: tensor<2xi32>) -> tensor<*xf32> {
  %true = arith.constant dense<true> : tensor<i1>
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %wrong = arith.constant dense<[0, 700000000]> : tensor<2xi32>
  %axes = "tf.IfRegion"(%true) ({
    "tf.Yield"(%wrong) : (tensor<2xi32>) -> ()
  }, {
    "tf.Yield"(%other) : (tensor<2xi32>) -> ()
  }) : (tensor<i1>) -> tensor<2xi32>
  %0 = "tf.Transpose"(%x, %swap) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  %1 = "tf.Transpose"(%0, %axes) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
