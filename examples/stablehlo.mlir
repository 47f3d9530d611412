// A dense layer and a ReLU in StableHLO, as JAX writes them. Run it with:
//
//   tenon run examples/stablehlo.mlir --input 'input_0=[[1, 2], [-3, 4]]'
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x3xf32> {
  %weights = stablehlo.constant dense<[[1.0, 0.0, 2.0], [0.0, 1.0, 1.0]]> : tensor<2x3xf32>
  %bias = stablehlo.constant dense<[0.5, 0.5, 0.5]> : tensor<3xf32>
  %zeros = stablehlo.constant dense<0.0> : tensor<2x3xf32>
  %product = stablehlo.dot_general %x, %weights, contracting_dims = [1] x [0]
      : (tensor<2x2xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %biases = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %sum = stablehlo.add %product, %biases : tensor<2x3xf32>
  %y = stablehlo.maximum %sum, %zeros : tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
