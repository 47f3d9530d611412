// TensorFlow 2.19 serialized this for StableHLO 1.0.0, with serialize_portable_artifact_str.
!i = tensor<i32>
module attributes {jax.uses_shape_polymorphism = true, mhlo.num_replicas = 1 : i32} {
  func.func @main(%x: tensor<?x3xf32>) -> tensor<?xf32> {
    %one = stablehlo.constant dense<1> : !i
    %three = stablehlo.constant dense<3> : !i
    %rows = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> !i
    %enough = stablehlo.compare GE, %rows, %one : (!i, !i) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%enough, %rows) {error_message = "there are {0} rows", has_side_effect = true}
        : (tensor<i1>, !i) -> ()
    %count = stablehlo.multiply %rows, %three : !i
    %sizes = stablehlo.reshape %count : (!i) -> tensor<1xi32>
    %flat = stablehlo.dynamic_reshape %x, %sizes : (tensor<?x3xf32>, tensor<1xi32>) -> tensor<?xf32>
    %places = stablehlo.dynamic_iota %sizes, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
    %sum = stablehlo.add %flat, %places : tensor<?xf32>
    return %sum : tensor<?xf32>
  }
}
