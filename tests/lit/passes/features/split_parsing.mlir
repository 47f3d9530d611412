// RUN: tenon-opt %s --tenon-infer-shapes --tenon-split-parsing | FileCheck %s

!text = tensor<?x!tf_type.string>
!none = tensor<0x!tf_type.string>
!key = tensor<1x!tf_type.string>

// CHECK-LABEL: func.func @constant_keys
// CHECK: %[[FOUND:.+]] = "tf._FindFeatures"(%arg0) {keys = ["age", "words"], types = [f32, !tf_type.string]}
// CHECK: %[[WORDS:.+]]:3 = "tf._SparseFeature"(%[[FOUND]]) {column = 1 : i64, key = "words"}
// CHECK: %[[AGE:.+]] = "tf._DenseFeatures"(%[[FOUND]], %arg1)
// CHECK: return %[[WORDS]]#1, %[[AGE]]
func.func @constant_keys(%examples: !text, %default: tensor<f32>) -> (!text, tensor<?xf32>) {
  %none = "tf.Const"() {value = dense<> : !none} : () -> !none
  %words = "tf.Const"() {value = dense<"words"> : !key} : () -> !key
  %age = "tf.Const"() {value = dense<"age"> : !key} : () -> !key
  %0:4 = "tf.ParseExampleV2"(%examples, %none, %words, %age, %none, %default) {dense_shapes = [#tf_type.shape<>], num_sparse = 1} : (!text, !none, !key, !key, !none, tensor<f32>) -> (tensor<?x2xi64>, !text, tensor<2xi64>, tensor<?xf32>)
  return %0#1, %0#3 : !text, tensor<?xf32>
}

// The second feature is also returned as text, so its hash stays.
// CHECK-LABEL: func.func @hashed_features
// CHECK: %[[DENSE:.+]]:2 = "tf._DenseFeatures"{{.*}} num_buckets = [7, 0]
// CHECK: %[[HASH:.+]] = "tf.StringToHashBucketFast"(%[[DENSE]]#1)
// CHECK: return %[[DENSE]]#0, %[[HASH]], %[[DENSE]]#1
func.func @hashed_features(%examples: !text, %default: tensor<!tf_type.string>) -> (tensor<?xi64>, tensor<?xi64>, !text) {
  %none = "tf.Const"() {value = dense<> : !none} : () -> !none
  %keys = "tf.Const"() {value = dense<["a", "b"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  %0:2 = "tf.ParseExampleV2"(%examples, %none, %none, %keys, %none, %default, %default) {dense_shapes = [#tf_type.shape<>, #tf_type.shape<>], num_sparse = 0} : (!text, !none, !none, tensor<2x!tf_type.string>, !none, tensor<!tf_type.string>, tensor<!tf_type.string>) -> (!text, !text)
  %1 = "tf.StringToHashBucketFast"(%0#0) {num_buckets = 7} : (!text) -> tensor<?xi64>
  %2 = "tf.StringToHashBucketFast"(%0#1) {num_buckets = 9} : (!text) -> tensor<?xi64>
  return %1, %2, %0#1 : tensor<?xi64>, tensor<?xi64>, !text
}

// CHECK-LABEL: func.func @keys_from_the_request
// CHECK: "tf.ParseExampleV2"
func.func @keys_from_the_request(%examples: !text, %key: !key, %default: tensor<f32>) -> tensor<?xf32> {
  %none = "tf.Const"() {value = dense<> : !none} : () -> !none
  %0 = "tf.ParseExampleV2"(%examples, %none, %none, %key, %none, %default) {dense_shapes = [#tf_type.shape<>], num_sparse = 0} : (!text, !none, !none, !key, !none, tensor<f32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @padded_feature
// CHECK: "tf.ParseExampleV2"
func.func @padded_feature(%examples: !text, %default: tensor<f32>) -> tensor<?x?xf32> {
  %none = "tf.Const"() {value = dense<> : !none} : () -> !none
  %key = "tf.Const"() {value = dense<"steps"> : !key} : () -> !key
  %0 = "tf.ParseExampleV2"(%examples, %none, %none, %key, %none, %default) {dense_shapes = [#tf_type.shape<?>], num_sparse = 0} : (!text, !none, !none, !key, !none, tensor<f32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// An example without the label is an error, though nothing reads it.
// CHECK-LABEL: func.func @unread_required_feature
// CHECK: "tf.ParseExampleV2"
func.func @unread_required_feature(%examples: !text, %required: tensor<0xf32>) -> !text {
  %none = "tf.Const"() {value = dense<> : !none} : () -> !none
  %words = "tf.Const"() {value = dense<"words"> : !key} : () -> !key
  %label = "tf.Const"() {value = dense<"label"> : !key} : () -> !key
  %0:4 = "tf.ParseExampleV2"(%examples, %none, %words, %label, %none, %required) {dense_shapes = [#tf_type.shape<>], num_sparse = 1} : (!text, !none, !key, !key, !none, tensor<0xf32>) -> (tensor<?x2xi64>, !text, tensor<2xi64>, tensor<?xf32>)
  return %0#1 : !text
}
