// Every instruction. A recursion, so that calls and branches outlast the optimizer.
// Flags: -O1
!int = tensor<i32>
!ints = tensor<?xi32>
!list = tensor<!tf_type.variant>

func.func @main(%n: !int) -> (!int, !int, tensor<*xi32>, !ints)
    attributes {tfrt.cost_threshold = 1 : i64} {
  %zero = arith.constant dense<0> : !int
  %one = arith.constant dense<1> : !int
  %scalar = arith.constant dense<> : tensor<0xi32>
  %factorial = "tf.Case"(%n, %n) {branches = [@unit, @factorial]} : (!int, !int) -> !int
  %doubled:2 = "tf.While"(%one, %n) {cond = @is_small, body = @double} : (!int, !int) -> (!int, !int)
  %empty = "tf.TensorListReserve"(%scalar, %n) : (tensor<0xi32>, !int) -> !list
  %mapped:3 = "tf.While"(%zero, %empty, %n) {cond = @has_more, body = @square} : (!int, !list, !int) -> (!int, !list, !int)
  %squares = "tf.TensorListStack"(%mapped#1, %scalar) : (!list, tensor<0xi32>) -> tensor<*xi32>
  %rows = "tf.Range"(%zero, %n, %one) : (!int, !int, !int) -> !ints
  %batched = "tf.BatchFunction"(%rows, %n) {f = @add, num_batch_threads = 1, max_batch_size = 4, batch_timeout_micros = 10, allowed_batch_sizes = [2, 4], operandSegmentSizes = array<i32: 1, 1>} : (!ints, !int) -> !ints
  return %factorial, %doubled#0, %squares, %batched : !int, !int, tensor<*xi32>, !ints
}

func.func private @unit(%n: !int) -> !int {
  %one = arith.constant dense<1> : !int
  return %one : !int
}
func.func private @factorial(%n: !int) -> !int {
  %0 = "tf.If"(%n, %n) {then_branch = @multiply, else_branch = @unit} : (!int, !int) -> !int
  return %0 : !int
}
func.func private @multiply(%n: !int) -> !int {
  %one = arith.constant dense<1> : !int
  %0 = "tf.Sub"(%n, %one) : (!int, !int) -> !int
  %1 = func.call @factorial(%0) : (!int) -> !int
  %2 = "tf.Mul"(%n, %1) : (!int, !int) -> !int
  return %2 : !int
}

func.func private @is_small(%x: !int, %n: !int) -> tensor<i1> {
  %0 = "tf.Less"(%x, %n) : (!int, !int) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @double(%x: !int, %n: !int) -> (!int, !int) {
  %0 = "tf.AddV2"(%x, %x) : (!int, !int) -> !int
  return %0, %n : !int, !int
}

func.func private @has_more(%i: !int, %list: !list, %n: !int) -> tensor<i1> {
  %0 = "tf.Less"(%i, %n) : (!int, !int) -> tensor<i1>
  return %0 : tensor<i1>
}
func.func private @square(%i: !int, %list: !list, %n: !int) -> (!int, !list, !int) {
  %one = arith.constant dense<1> : !int
  %0 = "tf.Mul"(%i, %i) : (!int, !int) -> !int
  %1 = "tf.TensorListSetItem"(%list, %i, %0) : (!list, !int, !int) -> !list
  %2 = "tf.AddV2"(%i, %one) : (!int, !int) -> !int
  return %2, %1, %n : !int, !list, !int
}

func.func private @add(%rows: !ints, %n: !int) -> !ints {
  %0 = "tf.AddV2"(%rows, %n) : (!ints, !int) -> !ints
  return %0 : !ints
}
