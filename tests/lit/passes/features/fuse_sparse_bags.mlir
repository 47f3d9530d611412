// tf.nn.safe_embedding_lookup_sparse of hashed words. Each later run changes one detail of it.
// DEFINE: %{fuse} = tenon-opt --tenon-simplify --tenon-fuse-bags
// RUN: %{fuse} < %s | FileCheck %s --implicit-check-not=tf.Sparse --implicit-check-not=tf.Reshape
// CHECK: %[[BAGS:.+]] = "tf._HashedFeatureBag"(%arg0, %arg1) {column = 0 : i64, combiner = "mean", default_id = -1 : i64, key = "w", num_buckets = 10 : i64}
// CHECK-NEXT: return %[[BAGS]]

// Ids from elsewhere keep their sparse tensor.
// RUN: sed 's/(%%ids, %%/(%%other_ids, %%/' %s | %{fuse} | FileCheck %s --check-prefix=OTHER
// OTHER: %[[BAGS:.+]] = "tf._SparseBag"(%arg0, %{{.+}}#0, %arg2, %{{.+}}#2) {combiner = "mean"}
// OTHER-NEXT: return %[[BAGS]]

// Without the Select, an empty row takes the default id.
// RUN: sed 's/Reshape"(%%zeroed/Reshape"(%%bags/' %s | %{fuse} | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: "tf._HashedFeatureBag"{{.*}} default_id = 3

// Another test prunes other ids, and a default outside the table makes an empty row an error.
// RUN: sed 's/tf.GreaterEqual/tf.Greater/' %s | %{fuse} | FileCheck %s --check-prefix=KEPT
// RUN: sed 's/dense<3>/dense<10>/' %s | %{fuse} | FileCheck %s --check-prefix=KEPT
// A real reshape or another column makes other bags.
// RUN: sed 's/Pack"(%%rows, %%length/Pack"(%%length, %%rows/' %s | %{fuse} | FileCheck %s --check-prefix=RESHAPED
// RUN: sed 's/(%%filled#0, %%zeros/(%%filled#0, %%zero_one/' %s | %{fuse} | FileCheck %s --check-prefix=KEPT
// KEPT-NOT: "tf.Unique"
// KEPT: "tf.SparseSegmentMean"(%arg0,
// RESHAPED: "tf.SparseReshape"
// RESHAPED: "tf.Reshape"

!ids = tensor<?xi64>
!indices = tensor<?x2xi64>
!bags = tensor<?x4xf32>
!pair = tensor<2xi32>
!one = tensor<1xi32>

func.func @main(%table: tensor<10x4xf32>, %found: tensor<?x1x!tf_type.string>, %other_ids: !ids) -> tensor<?x?xf32> {
  %0 = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %least = "tf.Const"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
  %default = "tf.Const"() {value = dense<3> : tensor<i64>} : () -> tensor<i64>
  %zero = "tf.Const"() {value = dense<0> : !one} : () -> !one
  %one = "tf.Const"() {value = dense<1> : !one} : () -> !one
  %four = "tf.Const"() {value = dense<4> : !one} : () -> !one
  %flat = "tf.Const"() {value = dense<-1> : !one} : () -> !one
  %zeros = "tf.Const"() {value = dense<0> : !pair} : () -> !pair
  %ones = "tf.Const"() {value = dense<1> : !pair} : () -> !pair
  %zero_one = "tf.Const"() {value = dense<[0, 1]> : !pair} : () -> !pair
  %upright = "tf.Const"() {value = dense<[-1, 1]> : !pair} : () -> !pair
  %across = "tf.Const"() {value = dense<[1, 4]> : !pair} : () -> !pair

  %words:3 = "tf._SparseFeature"(%found) {key = "w"} : (tensor<?x1x!tf_type.string>) -> (!indices, tensor<?x!tf_type.string>, tensor<2xi64>)
  %ids = "tf.StringToHashBucketFast"(%words#1) {num_buckets = 10} : (tensor<?x!tf_type.string>) -> !ids

  %leading = "tf.Slice"(%words#2, %zero, %one) : (tensor<2xi64>, !one, !one) -> tensor<1xi64>
  %rows = "tf.Prod"(%leading, %zero) : (tensor<1xi64>, !one) -> tensor<i64>
  %length = "tf.GatherV2"(%words#2, %1, %0) : (tensor<2xi64>, tensor<i32>, tensor<i32>) -> tensor<i64>
  %matrix = "tf.Pack"(%rows, %length) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
  %reshaped:2 = "tf.SparseReshape"(%words#0, %words#2, %matrix) : (!indices, tensor<2xi64>, tensor<2xi64>) -> (!indices, tensor<2xi64>)

  %valid = "tf.GreaterEqual"(%ids, %least) : (!ids, tensor<i64>) -> tensor<?xi1>
  %where = "tf.Where"(%valid) : (tensor<?xi1>) -> tensor<?x1xi64>
  %kept = "tf.Reshape"(%where, %flat) : (tensor<?x1xi64>, !one) -> !ids
  %kept_indices = "tf.GatherV2"(%reshaped#0, %kept, %0) : (!indices, !ids, tensor<i32>) -> !indices
  %kept_ids = "tf.GatherV2"(%ids, %kept, %0) : (!ids, !ids, tensor<i32>) -> !ids
  %filled:4 = "tf.SparseFillEmptyRows"(%kept_indices, %kept_ids, %reshaped#1, %default) : (!indices, !ids, tensor<2xi64>, tensor<i64>) -> (!indices, !ids, tensor<?xi1>, !ids)

  %unique:2 = "tf.Unique"(%filled#1) : (!ids) -> (!ids, tensor<?xi32>)
  %vectors = "tf.GatherV2"(%table, %unique#0, %0) : (tensor<10x4xf32>, !ids, tensor<i32>) -> !bags
  %segments = "tf.StridedSlice"(%filled#0, %zeros, %zero_one, %ones) {begin_mask = 1, end_mask = 1, shrink_axis_mask = 2} : (!indices, !pair, !pair, !pair) -> !ids
  %bags = "tf.SparseSegmentMean"(%vectors, %unique#1, %segments) : (!bags, tensor<?xi32>, !ids) -> !bags

  %empty = "tf.Reshape"(%filled#2, %upright) : (tensor<?xi1>, !pair) -> tensor<?x1xi1>
  %mask = "tf.Tile"(%empty, %across) : (tensor<?x1xi1>, !pair) -> tensor<?x4xi1>
  %nothing = "tf.ZerosLike"(%bags) : (!bags) -> !bags
  %zeroed = "tf.Select"(%mask, %nothing, %bags) : (tensor<?x4xi1>, !bags, !bags) -> !bags

  %narrow = "tf.Cast"(%words#2) : (tensor<2xi64>) -> !pair
  %outer = "tf.Slice"(%narrow, %zero, %one) : (!pair, !one, !one) -> !one
  %shape = "tf.ConcatV2"(%outer, %four, %0) : (!one, !one, tensor<i32>) -> !pair
  %result = "tf.Reshape"(%zeroed, %shape) : (!bags, !pair) -> tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}
