// TensorFlow 2.19 serialized this for StableHLO 0.19.0, 1.9.1, with serialize_portable_artifact_str.
!x = tensor<2x3xf32>
func.func @main(%x: !x) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %rows = stablehlo.constant dense<[1, 5]> : tensor<2xi32>
  %picked = "stablehlo.gather"(%x, %rows) {dimension_numbers = #stablehlo.gather<offset_dims = [1],
      collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}
      : (!x, tensor<2xi32>) -> !x
  %mask = stablehlo.constant dense<[[true, false, true], [false, true, true]]> : tensor<2x3xi1>
  %grown = stablehlo.composite "example.grow" %picked {decomposition = @grow} : (!x) -> !x
  %chosen = stablehlo.select %mask, %grown, %x : tensor<2x3xi1>, !x
  %product = stablehlo.dot_general %chosen, %x, contracting_dims = [0] x [0] : (!x, !x) -> tensor<3x3xf32>
  %image = stablehlo.reshape %product : (tensor<3x3xf32>) -> tensor<1x3x3xf32>
  %filter = stablehlo.reshape %x : (!x) -> tensor<2x3x1xf32>
  %line = stablehlo.convolution(%image, %filter) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {pad = [[1, 1]], reverse = [true]} {batch_group_count = 1, feature_group_count = 1}
      : (tensor<1x3x3xf32>, tensor<2x3x1xf32>) -> tensor<1x4x1xf32>
  %sums = stablehlo.reduce(%line init: %zero) applies stablehlo.add across dimensions = [0, 2]
      : (tensor<1x4x1xf32>, tensor<f32>) -> tensor<4xf32>
  %bins = stablehlo.fft %sums, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
  %sizes = stablehlo.abs %bins : (tensor<3xcomplex<f32>>) -> tensor<3xf32>
  %padded = stablehlo.pad %sizes, %zero, low = [-1], high = [0], interior = [1] : (tensor<3xf32>, tensor<f32>) -> tensor<4xf32>
  return %padded : tensor<4xf32>
}
func.func private @grow(%x: !x) -> !x {
  %0 = stablehlo.exponential %x : !x
  return %0 : !x
}
