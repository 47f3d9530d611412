// One model for the tests of the C API and of Python.
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "total", type = tensor<i64>, value = dense<100> : tensor<i64>} : () -> ()

  func.func @arithmetic(%a: tensor<?xf32> {tf_saved_model.index_path = ["a"]}, %b: tensor<?xf32> {tf_saved_model.index_path = ["b"]})
      -> (tensor<?xf32> {tf_saved_model.index_path = ["sum"]}, tensor<?xf32> {tf_saved_model.index_path = ["ratio"]})
      attributes {tf_saved_model.exported_names = ["serving_default"]} {
    %sum = "tf.AddV2"(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    %ratio = "tf.RealDiv"(%a, %b) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    return %sum, %ratio : tensor<?xf32>, tensor<?xf32>
  }

  func.func @twice(%text: tensor<*x!tf_type.string> {tf_saved_model.index_path = ["text"]})
      -> (tensor<*x!tf_type.string> {tf_saved_model.index_path = ["twice"]})
      attributes {tf_saved_model.exported_names = ["twice"]} {
    %twice = "tf.StringJoin"(%text, %text) : (tensor<*x!tf_type.string>, tensor<*x!tf_type.string>) -> tensor<*x!tf_type.string>
    return %twice : tensor<*x!tf_type.string>
  }

  func.func @accumulate(%step: tensor<i64> {tf._default_value = dense<3> : tensor<i64>, tf_saved_model.index_path = ["step"]},
                        %total: tensor<!tf_type.resource<tensor<i64>>> {tf_saved_model.bound_input = @total})
      -> (tensor<i64> {tf_saved_model.index_path = ["total"]})
      attributes {tf_saved_model.exported_names = ["accumulate"]} {
    "tf.AssignAddVariableOp"(%total, %step) : (tensor<!tf_type.resource<tensor<i64>>>, tensor<i64>) -> ()
    %now = "tf.ReadVariableOp"(%total) : (tensor<!tf_type.resource<tensor<i64>>>) -> tensor<i64>
    return %now : tensor<i64>
  }

  // A lone request waits an hour for its partner.
  func.func @in_pairs(%x: tensor<?xf32> {tf_saved_model.index_path = ["x"]})
      -> (tensor<?xf32> {tf_saved_model.index_path = ["y"]})
      attributes {tf_saved_model.exported_names = ["in_pairs"]} {
    %y = "tf.BatchFunction"(%x) {
      f = @negate, operandSegmentSizes = array<i32: 1, 0>, shared_name = "pairs", num_batch_threads = 1 : i64,
      max_batch_size = 2 : i64, batch_timeout_micros = 3600000000 : i64
    } : (tensor<?xf32>) -> tensor<?xf32>
    return %y : tensor<?xf32>
  }

  func.func private @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
    %y = "tf.Neg"(%x) : (tensor<?xf32>) -> tensor<?xf32>
    return %y : tensor<?xf32>
  }
}
