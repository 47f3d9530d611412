// RUN: tenon compile %s -o %t.tnb && tenon run %t.tnb --input input_0=true | FileCheck %s
// RUN: tenon compile %s -O0 -o %t.tnb && tenon run %t.tnb --input input_0=true | FileCheck %s
// RUN: tenon compile %s --function until_large --emit=tf_mlrt -o %t.mlir && FileCheck %s < %t.mlir --check-prefix=LOOP

// Each If has its own generator, so both draw the same number.
// CHECK-COUNT-2: 0.92373
func.func @main(%p: tensor<i1>) -> (tensor<f32>, tensor<f32>) {
  %first = "tf.If"(%p) {then_branch = @draw, else_branch = @draw} : (tensor<i1>) -> tensor<f32>
  %second = "tf.If"(%p) {then_branch = @draw, else_branch = @draw} : (tensor<i1>) -> tensor<f32>
  return %first, %second : tensor<f32>, tensor<f32>
}

// A loop's first test and its later ones share a generator.
// LOOP: "RandomUniform"
// LOOP-NOT: "RandomUniform"
func.func @until_large(%limit: tensor<f32>) {
  "tf.WhileRegion"() ({
    %number = func.call @draw() : () -> tensor<f32>
    %small = "tf.Less"(%number, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "tf.Yield"(%small) : (tensor<i1>) -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) : () -> ()
  return
}

func.func private @draw() -> tensor<f32> {
  %shape = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %number = "tf.RandomUniform"(%shape) {seed = 3 : i64, seed2 = 4 : i64} : (tensor<0xi32>) -> tensor<f32>
  return %number : tensor<f32>
}
