// Says which quadrant each point lies in, with a network of two layers whose weights were chosen,
// not trained. The hidden layer measures how far a point is to the right, left, top and bottom.
func.func @main(%points: tensor<?x2xf32>) -> (tensor<?x!tf_type.string>, tensor<?x4xf32>)
    attributes {tf.entry_function = {inputs = "points", outputs = "quadrant,probabilities"}} {
  %hidden_weights = "tf.Const"() {value = dense<[
    [1.0, -1.0, 0.0,  0.0],
    [0.0,  0.0, 1.0, -1.0]]> : tensor<2x4xf32>} : () -> tensor<2x4xf32>
  %output_weights = "tf.Const"() {value = dense<[
    [2.0, 0.0, 0.0, 2.0],
    [0.0, 2.0, 2.0, 0.0],
    [2.0, 2.0, 0.0, 0.0],
    [0.0, 0.0, 2.0, 2.0]]> : tensor<4x4xf32>} : () -> tensor<4x4xf32>
  %names = "tf.Const"() {value = dense<["top right", "top left", "bottom left", "bottom right"]>
    : tensor<4x!tf_type.string>} : () -> tensor<4x!tf_type.string>
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>

  %offsets = "tf.MatMul"(%points, %hidden_weights)
    : (tensor<?x2xf32>, tensor<2x4xf32>) -> tensor<?x4xf32>
  %distances = "tf.Relu"(%offsets) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %logits = "tf.MatMul"(%distances, %output_weights)
    : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %probabilities = "tf.Softmax"(%logits) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %best = "tf.ArgMax"(%logits, %one) : (tensor<?x4xf32>, tensor<i32>) -> tensor<?xi64>
  %quadrant = "tf.GatherV2"(%names, %best, %zero)
    : (tensor<4x!tf_type.string>, tensor<?xi64>, tensor<i32>) -> tensor<?x!tf_type.string>
  return %quadrant, %probabilities : tensor<?x!tf_type.string>, tensor<?x4xf32>
}
