// Scores rows of three features. Requests that come together run as one batch of up to 32 rows, and
// none waits more than 200 µs for others.
func.func @main(%features: tensor<?x3xf32>) -> tensor<?x1xf32>
    attributes {tf.entry_function = {inputs = "features", outputs = "score"}} {
  %score = "tf.BatchFunction"(%features) {
    f = @score, operandSegmentSizes = array<i32: 1, 0>, shared_name = "scoring",
    num_batch_threads = 2 : i64, max_batch_size = 32 : i64, allowed_batch_sizes = [8, 32],
    batch_timeout_micros = 200 : i64, max_enqueued_batches = 64 : i64
  } : (tensor<?x3xf32>) -> tensor<?x1xf32>
  return %score : tensor<?x1xf32>
}

func.func private @score(%features: tensor<?x3xf32>) -> tensor<?x1xf32> {
  %weights = "tf.Const"() {value = dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>}
    : () -> tensor<3x1xf32>
  %score = "tf.MatMul"(%features, %weights)
    : (tensor<?x3xf32>, tensor<3x1xf32>) -> tensor<?x1xf32> loc("score/product")
  return %score : tensor<?x1xf32>
}
