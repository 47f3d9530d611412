// TensorFlow 2.19 serialized this for StableHLO 0.9.0, 0.14.0, 1.9.1, with serialize_portable_artifact_str.
!x = tensor<2x3xf32>
!s = tensor<f32>
!i = tensor<i32>
func.func @main(%x: !x) -> tensor<6xf32> {
  %zero = stablehlo.constant dense<0.0> : !s
  %one = stablehlo.constant dense<1> : !i
  %sorted = "stablehlo.sort"(%x) ({
  ^entry(%a: !s, %b: !s):
    %0 = stablehlo.compare GT, %a, %b, TOTALORDER : (!s, !s) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  }) {dimension = 1} : (!x) -> !x
  %pair = stablehlo.tuple %sorted, %one : tuple<!x, !i>
  %start = stablehlo.get_tuple_element %pair[0] : (tuple<!x, !i>) -> !x
  %loop:2 = stablehlo.while(%y = %start, %n = %one) : !x, !i
  cond {
    %limit = stablehlo.constant dense<3> : !i
    %0 = stablehlo.compare LT, %n, %limit : (!i, !i) -> tensor<i1>
    stablehlo.return %0 : tensor<i1>
  } do {
    %0 = func.call @running_sum(%y, %zero) : (!x, !s) -> !x
    %1 = stablehlo.add %n, %one : !i
    stablehlo.return %0, %1 : !x, !i
  }
  %rows = stablehlo.constant dense<[[1], [7]]> : tensor<2x1xi32>
  %scattered = "stablehlo.scatter"(%loop#0, %rows, %x) ({
  ^entry(%a: !s, %b: !s):
    %0 = stablehlo.subtract %a, %b : !s
    stablehlo.return %0 : !s
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (!x, tensor<2x1xi32>, !x) -> !x
  %flat = stablehlo.reshape %scattered : (!x) -> tensor<6xf32>
  return %flat : tensor<6xf32>
}
func.func private @running_sum(%x: !x, %zero: !s) -> !x {
  %sums = "stablehlo.reduce_window"(%x, %zero) ({
  ^entry(%a: !s, %b: !s):
    %0 = stablehlo.add %a, %b : !s
    stablehlo.return %0 : !s
  }) {window_dimensions = array<i64: 1, 3>, padding = dense<[[0, 0], [2, 0]]> : tensor<2x2xi64>} : (!x, !s) -> !x
  return %sums : !x
}
