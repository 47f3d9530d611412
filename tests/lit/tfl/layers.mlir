// RUN: tenon run %s --function short_forms --input 'input_0=[-4, 1]' | FileCheck %s --check-prefix SHORT
// RUN: tenon run %s --function dense --input 'input_0=[[[1, 2]], [[3, -4]]]' | FileCheck %s --check-prefix DENSE
// RUN: tenon run %s --function integer_dense --input 'input_0=[[3, 5], [127, -128]]' | FileCheck %s --check-prefix INTEGER
// RUN: tenon compile %s --function integer_dense --emit=tf -o %t.mlir && FileCheck %s --check-prefix OPS < %t.mlir
// RUN: tenon run %s --function images --input 'input_0=[[[[1, 10], [2, 20]]]]' | FileCheck %s --check-prefix IMAGES
// RUN: tenon run %s --function control --input 'input_0=3' | FileCheck %s --check-prefix CONTROL
// RUN: tenon run %s --function dilated --input 'input_0=[1, 2]' | FileCheck %s --check-prefix DILATED
// RUN: tenon run %s --function ties --input 'input_0=[[[[2, -2], [3, -3]]]]' | FileCheck %s --check-prefix TIES
// RUN: tenon run %s --function hybrid --input 'input_0=[[127, 0.4], [0.4, 254]]' | FileCheck %s --check-prefix HYBRID

// SHORT: [0.0, 2.0]
// SHORT: [true, false]
// SHORT: [1.0, -4.0, 1.0, -4.0]
func.func @short_forms(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xi1>, tensor<4xf32>) {
  %zero = "tfl.pseudo_const"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %ones = "tfl.pseudo_const"() <{value = dense<1> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %sum = tfl.add %x, %x {fused_activation_function = "RELU"} : tensor<2xf32>
  %less = tfl.less(%x, %zero) : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %padded = "tfl.mirror_pad"(%x, %ones) <{mode = #tfl<mirror_pad_attr REFLECT>}> : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<4xf32>
  return %sum, %less, %padded : tensor<2xf32>, tensor<2xi1>, tensor<4xf32>
}

// DENSE: {{\[\[}}1.0], [-1.0]]
// DENSE: {{\[\[\[}}5.0]], {{\[\[}}-5.0]]]
func.func @dense(%x: tensor<?x1x2xf32>) -> (tensor<?x1xf32>, tensor<?x1x1xf32>) {
  %w = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %none = "tfl.no_value"() <{value}> : () -> none
  %flat = "tfl.fully_connected"(%x, %w, %none) <{fused_activation_function = "RELU_N1_TO_1"}> : (tensor<?x1x2xf32>, tensor<1x2xf32>, none) -> tensor<?x1xf32>
  %kept = "tfl.fully_connected"(%x, %w, %none) <{keep_num_dims = true}> : (tensor<?x1x2xf32>, tensor<1x2xf32>, none) -> tensor<?x1x1xf32>
  return %flat, %kept : tensor<?x1xf32>, tensor<?x1x1xf32>
}

!input = tensor<?x2x!quant.uniform<i8:f32, 0.5:1>>
!weights = tensor<2x2x!quant.uniform<i8<-127:127>:f32:0, {0.5, 0.25}>>
!bias = tensor<2x!quant.uniform<i32:f32:0, {0.25, 0.125}>>
!output = tensor<?x2x!quant.uniform<i8:f32, 0.25:-100>>

// INTEGER: {{\[\[}}-88, -94], [-100, -76]]
// OPS: %[[SUMS:.+]] = "tf._IntegerMatMul"{{.*}}packed = true
// OPS: %[[RESULT:.+]] = "tf._Rescale"(%[[SUMS]]
// OPS: return %[[RESULT]]
func.func @integer_dense(%x: !input) -> !output {
  %w = "tfl.pseudo_qconst"() <{qtype = !weights, value = dense<[[1, 2], [4, 1]]> : tensor<2x2xi8>}> : () -> !weights
  %b = "tfl.pseudo_qconst"() <{qtype = !bias, value = dense<[2, 0]> : tensor<2xi32>}> : () -> !bias
  %y = "tfl.fully_connected"(%x, %w, %b) <{fused_activation_function = "RELU6"}> : (!input, !weights, !bias) -> !output
  return %y : !output
}

// IMAGES: {{\[\[\[\[}}87.0]]]]
// IMAGES: {{\[\[\[\[}}7.0, 100.0]]]]
func.func @images(%x: tensor<1x1x2x2xf32>) -> (tensor<1x1x1x1xf32>, tensor<1x1x1x2xf32>) {
  %w = arith.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>
  %b = arith.constant dense<-20.0> : tensor<1xf32>
  %none = "tfl.no_value"() <{value}> : () -> none
  %full = "tfl.conv_2d"(%x, %w, %b) <{padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  %each = "tfl.depthwise_conv_2d"(%x, %w, %none) <{padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32}> : (tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>, none) -> tensor<1x1x1x2xf32>
  return %full, %each : tensor<1x1x1x1xf32>, tensor<1x1x1x2xf32>
}

// CONTROL: -192
func.func @control(%x: tensor<i32>) -> tensor<i32> {
  %limit = arith.constant dense<100> : tensor<i32>
  %doubled = "tfl.while"(%x) ({
  ^bb0(%i: tensor<i32>):
    %more = tfl.less(%i, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tfl.yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>):
    %next = tfl.add %i, %i : tensor<i32>
    "tfl.yield"(%next) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>
  %y = "tfl.custom_tf"(%doubled) ({
  ^bb0(%i: tensor<i32>):
    %negated = "tf.Neg"(%i) : (tensor<i32>) -> tensor<i32>
    "tfl.yield"(%negated) : (tensor<i32>) -> ()
  }) : (tensor<i32>) -> tensor<i32>
  return %y : tensor<i32>
}

// DILATED: [1, 9, 9, 2]
func.func @dilated(%x: tensor<2xi32>) -> tensor<4xi32> {
  %steps = arith.constant dense<3> : tensor<1xi32>
  %filler = arith.constant dense<9> : tensor<i32>
  %0 = "tfl.dilate"(%x, %steps, %filler) : (tensor<2xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

!stored = !quant.uniform<i8:f32, 0.5:100>

// TIES: [3, -3]
func.func @ties(%x: tensor<1x1x2x2x!stored>) -> tensor<1x1x1x2x!stored> {
  %0 = "tfl.average_pool_2d"(%x) {filter_height = 1, filter_width = 2, stride_h = 1, stride_w = 1, padding = "VALID"} : (tensor<1x1x2x2x!stored>) -> tensor<1x1x1x2x!stored>
  return %0 : tensor<1x1x1x2x!stored>
}

!column = tensor<2x1x!quant.uniform<i8:f32, 1.0>>

// Beside the larger number of its column, each 0.4 rounds to zero.
// HYBRID: [127.0], [508.0]
func.func @hybrid(%x: tensor<2x2xf32>) -> tensor<2x1xf32> {
  %w = "tfl.pseudo_qconst"() {qtype = !column, value = dense<[[1], [2]]> : tensor<2x1xi8>} : () -> !column
  %0 = "tfl.batch_matmul"(%x, %w) {adj_x = true} : (tensor<2x2xf32>, !column) -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}
