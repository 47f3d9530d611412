// The ops that StableHLO is lowered to.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>, tensor<*xi8>, tensor<*xf32>, tensor<*xi64>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi64>, tensor<*xui64>, tensor<*xui32>) {
  %a = "tf.Const"() {value = dense<[-7, 7, -2147483648, 5, 2]> : tensor<5xi32>} : () -> tensor<5xi32>
  %b = "tf.Const"() {value = dense<[2, 0, -1, 33, -3]> : tensor<5xi32>} : () -> tensor<5xi32>
  %div = "tf._HloDiv"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<*xi32>
  %rem = "tf._HloRem"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<*xi32>
  %pow = "tf._HloPow"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<*xi32>
  %shift_left = "tf._HloShiftLeft"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<*xi32>
  %shift_right_logical = "tf._HloShiftRightLogical"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<*xi32>
  %shift_right_arithmetic = "tf._HloShiftRightArithmetic"(%a, %b) : (tensor<5xi32>, tensor<5xi32>) -> tensor<*xi32>
  %leading_zeros = "tf._HloLeadingZeros"(%a) : (tensor<5xi32>) -> tensor<*xi32>
  %f = "tf.Const"() {value = dense<[-2.5, 0.3, 8.0, 300.0, -0.0]> : tensor<5xf32>} : () -> tensor<5xf32>
  %cbrt = "tf._HloCbrt"(%f) : (tensor<5xf32>) -> tensor<*xf32>
  %round = "tf._HloRound"(%f) : (tensor<5xf32>) -> tensor<*xf32>
  %saturated = "tf._HloSaturatingCast"(%f) : (tensor<5xf32>) -> tensor<*xi8>
  %coarse = "tf._HloReducePrecision"(%f) {exponent_bits = 4, mantissa_bits = 2} : (tensor<5xf32>) -> tensor<*xf32>
  %order = "tf._HloTotalOrder"(%f) : (tensor<5xf32>) -> tensor<*xi64>
  %sorted = "tf._HloSort"(%order, %a) {axis = 0} : (tensor<*xi64>, tensor<5xi32>) -> tensor<*xi32>
  %one = "tf.Const"() {value = dense<1> : tensor<1xi64>} : () -> tensor<1xi64>
  %two = "tf.Const"() {value = dense<2> : tensor<1xi64>} : () -> tensor<1xi64>
  %four = "tf.Const"() {value = dense<4> : tensor<1xi64>} : () -> tensor<1xi64>
  %holds = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %shown = "tf.Const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
  "tf._HloAssert"(%holds, %shown) {message = "{0} is wrong"} : (tensor<i1>, tensor<i64>) -> ()
  %slice = "tf._HloDynamicSlice"(%a, %four, %two) : (tensor<5xi32>, tensor<1xi64>, tensor<1xi64>) -> tensor<*xi32>
  %updated = "tf._HloDynamicUpdateSlice"(%b, %slice, %one) : (tensor<5xi32>, tensor<*xi32>, tensor<1xi64>) -> tensor<*xi32>
  %filler = "tf.Const"() {value = dense<9> : tensor<i32>} : () -> tensor<i32>
  %cut = "tf.Const"() {value = dense<-1> : tensor<1xi64>} : () -> tensor<1xi64>
  %padded = "tf._HloPad"(%a, %filler, %cut, %two, %one) : (tensor<5xi32>, tensor<i32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<*xi32>
  %starts = "tf.Const"() {value = dense<[[1], [4]]> : tensor<2x1xi64>} : () -> tensor<2x1xi64>
  %gathered = "tf._HloGather"(%a, %starts, %two) {offset_dims = [1], start_index_map = [0], index_vector_dim = 1} : (tensor<5xi32>, tensor<2x1xi64>, tensor<1xi64>) -> tensor<*xi32>
  %five = "tf.Const"() {value = dense<5> : tensor<1xi64>} : () -> tensor<1xi64>
  %updates = "tf.Const"() {value = dense<2> : tensor<2xi64>} : () -> tensor<2xi64>
  %places = "tf._HloScatterPlaces"(%five, %starts, %updates) {offset_dims = [1], start_index_map = [0], index_vector_dim = 1} : (tensor<1xi64>, tensor<2x1xi64>, tensor<2xi64>) -> tensor<*xi64>
  %state = "tf.Const"() {value = dense<[42, 7]> : tensor<2xui64>} : () -> tensor<2xui64>
  %bits:2 = "tf._HloThreeFry"(%state, %four) : (tensor<2xui64>, tensor<1xi64>) -> (tensor<*xui64>, tensor<*xui32>)
  return %div, %rem, %pow, %shift_left, %shift_right_logical, %shift_right_arithmetic, %leading_zeros, %cbrt, %round, %saturated, %coarse, %order, %sorted, %slice, %updated, %padded, %gathered, %places, %bits#0, %bits#1 : tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>, tensor<*xf32>, tensor<*xi8>, tensor<*xf32>, tensor<*xi64>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xi64>, tensor<*xui64>, tensor<*xui32>
}
