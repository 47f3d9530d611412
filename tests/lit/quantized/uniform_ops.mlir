// RUN: tenon run %s --function dense --input 'input_0=[[3, 5]]' | FileCheck %s --check-prefix DENSE
// RUN: tenon run %s --function hybrid --input 'input_0=[[[0, 51, 255]]]' | FileCheck %s --check-prefix HYBRID

!sums = tensor<1x2x!tf_type.qint32>

// The sums 14 and 20 take a bias each, and the second is clipped.
// DENSE: {{\[\[}}114, 15]]
func.func @dense(%x: tensor<1x2x!tf_type.qint8>) -> !sums {
  %w = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %bias = arith.constant dense<[100, -1]> : tensor<2xi32>
  %one = arith.constant dense<1.0> : tensor<f32>
  %x_zero = arith.constant dense<1> : tensor<i32>
  %scales = arith.constant dense<[0.5, 0.25]> : tensor<2xf32>
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %tops = arith.constant dense<[200, 15]> : tensor<2xi32>
  %dot = "tf.UniformQuantizedDot"(%x, %w, %one, %x_zero, %scales, %zeros, %scales, %zeros)
      {rhs_quantization_axis = 1, output_quantization_axis = 1, output_quantization_min_val = -1000, output_quantization_max_val = 1000}
      : (tensor<1x2x!tf_type.qint8>, tensor<2x2xi8>, tensor<f32>, tensor<i32>, tensor<2xf32>, tensor<2xi32>, tensor<2xf32>, tensor<2xi32>) -> !sums
  %sum = "tf.UniformQuantizedAdd"(%dot, %bias, %scales, %zeros, %scales, %zeros, %scales, %zeros)
      {lhs_quantization_axis = 1, rhs_quantization_axis = 0, output_quantization_axis = 1, output_quantization_min_val = -1000, output_quantization_max_val = 1000}
      : (!sums, tensor<2xi32>, tensor<2xf32>, tensor<2xi32>, tensor<2xf32>, tensor<2xi32>, tensor<2xf32>, tensor<2xi32>) -> !sums
  %y = "tf.UniformQuantizedClipByValue"(%sum, %zeros, %tops, %scales, %zeros) {quantization_axis = 1}
      : (!sums, tensor<2xi32>, tensor<2xi32>, tensor<2xf32>, tensor<2xi32>) -> !sums
  return %y : !sums
}

// By default, channels come before the spatial axes.
// HYBRID: {{\[\[\[}}0.0, 51.0, 25.5, 255.0]]]
func.func @hybrid(%x: tensor<1x1x3xf32>) -> tensor<*xf32> {
  %w = arith.constant dense<[[[2, 3]]]> : tensor<1x1x2xi8>
  %scale = arith.constant dense<0.5> : tensor<f32>
  %zero = arith.constant dense<1> : tensor<i32>
  %y = "tf.UniformQuantizedConvolutionHybrid"(%x, %w, %scale, %zero) {padding = "VALID", lhs_dilation = [2]}
      : (tensor<1x1x3xf32>, tensor<1x1x2xi8>, tensor<f32>, tensor<i32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
