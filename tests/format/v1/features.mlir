// The steps of parsing tf.Examples, embedding lookups, and ops on strings.
// Flags: -O0
func.func @main(%n: tensor<i32>) -> (tensor<*xf32>, tensor<*xi64>, tensor<*xi64>, tensor<*x!tf_type.string>, tensor<*xi64>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*x!tf_type.string>, tensor<*x!tf_type.string>) {
  %examples = "tf.Const"() {value = dense<["\0A\3B\0A\0F\0A\03age\12\08\12\06\0A\04\00\00\F0A\0A\10\0A\04city\12\08\0A\06\0A\04Oslo\0A\16\0A\04tags\12\0E\0A\0C\0A\03red\0A\05green", "\0A\12\0A\10\0A\04city\12\08\0A\06\0A\04Lima"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  %found = "tf._FindFeatures"(%examples) {keys = ["age", "city", "tags"], types = [f32, !tf_type.string, !tf_type.string]} : (tensor<2x!tf_type.string>) -> tensor<*x!tf_type.string>
  %no_age = "tf.Const"() {value = dense<-1.0> : tensor<f32>} : () -> tensor<f32>
  %no_city = "tf.Const"() {value = dense<""> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  %dense:2 = "tf._DenseFeatures"(%found, %no_age, %no_city) {keys = ["age", "city"], shapes = [#tf_type.shape<>, #tf_type.shape<>], num_buckets = [0, 1000]} : (tensor<*x!tf_type.string>, tensor<f32>, tensor<!tf_type.string>) -> (tensor<*xf32>, tensor<*xi64>)
  %sparse:3 = "tf._SparseFeature"(%found) {key = "tags", column = 2} : (tensor<*x!tf_type.string>) -> (tensor<*xi64>, tensor<*x!tf_type.string>, tensor<*xi64>)
  %table_shape = "tf.Const"() {value = dense<[5, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %table = "tf.PartitionedCall"(%table_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %hashed = "tf._HashedFeatureBag"(%table, %found) {column = 2, num_buckets = 5, combiner = "sqrtn"} : (tensor<*xf32>, tensor<*x!tf_type.string>) -> tensor<*xf32>
  %vocabulary = "tf.HashTableV2"() {key_dtype = !tf_type.string, value_dtype = i64, shared_name = "colours"} : () -> tensor<!tf_type.resource>
  %ids = "tf.Const"() {value = dense<[4, 1]> : tensor<2xi64>} : () -> tensor<2xi64>
  %colours = "tf.Const"() {value = dense<["red", "blue"]> : tensor<2x!tf_type.string>} : () -> tensor<2x!tf_type.string>
  "tf.LookupTableImportV2"(%vocabulary, %colours, %ids) : (tensor<!tf_type.resource>, tensor<2x!tf_type.string>, tensor<2xi64>) -> ()
  %unknown = "tf.Const"() {value = dense<2> : tensor<i64>} : () -> tensor<i64>
  %known = "tf._VocabularyFeatureBag"(%table, %found, %vocabulary, %unknown) {column = 2, combiner = "mean", default_id = 3} : (tensor<*xf32>, tensor<*x!tf_type.string>, tensor<!tf_type.resource>, tensor<i64>) -> tensor<*xf32>
  %sparse_bag = "tf._SparseBag"(%table, %sparse#0, %ids, %sparse#2) {combiner = "sum"} : (tensor<*xf32>, tensor<*xi64>, tensor<2xi64>, tensor<*xi64>) -> tensor<*xf32>
  %grid = "tf.Const"() {value = dense<[[0, 3], [2, 4]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %weights_shape = "tf.Const"() {value = dense<[2, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %weights = "tf.PartitionedCall"(%weights_shape) {f = @wave} : (tensor<2xi32>) -> tensor<*xf32>
  %dense_bag = "tf._DenseBag"(%table, %grid, %weights) : (tensor<*xf32>, tensor<2x2xi32>, tensor<*xf32>) -> tensor<*xf32>
  %joined = "tf._GatherConcat"(%weights, %table, %table, %grid) {sources = [-1, 3, 3], columns = [0, 0, 1], moduli = [0, 0, 3]} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<2x2xi32>) -> tensor<*xf32>
  %doubled = "tf._AddStrings"(%colours, %colours) : (tensor<2x!tf_type.string>, tensor<2x!tf_type.string>) -> tensor<*x!tf_type.string>
  %places = "tf.Const"() {value = dense<[[1], [1]]> : tensor<2x1xi32>} : () -> tensor<2x1xi32>
  %length = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %scattered = "tf._ScatterStrings"(%places, %colours, %length) : (tensor<2x1xi32>, tensor<2x!tf_type.string>, tensor<1xi32>) -> tensor<*x!tf_type.string>
  return %dense#0, %dense#1, %sparse#0, %sparse#1, %sparse#2, %hashed, %known, %sparse_bag, %dense_bag, %joined, %doubled, %scattered : tensor<*xf32>, tensor<*xi64>, tensor<*xi64>, tensor<*x!tf_type.string>, tensor<*xi64>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*x!tf_type.string>, tensor<*x!tf_type.string>
}

// The sines of 0, 1, 2 and so on.
func.func private @wave(%shape: tensor<?xi32>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %count = "tf.Prod"(%shape, %zero) : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
  %places = "tf.Range"(%zero, %count, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  %angles = "tf.Cast"(%places) : (tensor<?xi32>) -> tensor<?xf32>
  %sines = "tf.Sin"(%angles) : (tensor<?xf32>) -> tensor<?xf32>
  %wave = "tf.Reshape"(%sines, %shape) : (tensor<?xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %wave : tensor<*xf32>
}
