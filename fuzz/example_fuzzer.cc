// Serialized tf.Example and tf.SequenceExample messages, through the ops that read them. The input
// is a batch of messages, with "\n--\n" between them.
#include <algorithm>

#include "absl/strings/str_split.h"
#include "fuzz/support/harness.h"
#include "runtime/allocator.h"
#include "runtime/evaluate.h"

namespace tenon::fuzz {
namespace {

using enum DType;
using Shapes = std::vector<PartialShape>;
using Texts = std::vector<std::string>;
using Types = std::vector<DType>;

template <typename T>
Tensor VectorOf(std::initializer_list<T> values) {
  return Tensor::FromValues({std::ssize(values)}, values).value();
}
Tensor Keys(std::initializer_list<std::string_view> keys) { return VectorOf(keys); }

// An op with all its operands but the first.
class Reader {
 public:
  Reader(std::string_view op, const Attributes& attributes, std::vector<Tensor> others,
         Types results)
      : others_(std::move(others)) {
    Types operands = {kString};
    for (const Tensor& other : others_) operands.push_back(other.dtype());
    op_ = BuiltinOps().Find(op)->Bind(attributes, operands, std::move(results), resources_).value();
  }

  // Nothing if the op refuses `first`.
  std::vector<Tensor> Read(const Tensor& first) const {
    std::vector<Tensor> operands = others_;
    operands.insert(operands.begin(), first);
    const Allocator::Owner budget = Allocator::Create(kMemoryLimit);
    OpEnvironment environment(budget.get(), resources_);
    absl::StatusOr<std::vector<Tensor>> results = Evaluate(*op_, operands, environment);
    if (!Accepted(results.status())) return {};
    std::ranges::for_each(*results, Inspect);
    return *std::move(results);
  }

 private:
  std::vector<Tensor> others_;
  ResourceTable resources_;
  std::unique_ptr<BoundOp> op_;
};

// A key's first letter gives its type: bytes, float or integer.
void Parse(const Tensor& examples) {
  static const Reader kExample(
      "ParseExampleV2",
      {{"num_sparse", int64_t{2}}, {"dense_shapes", Shapes{Shape{2}, Shape{-1, 2}, Shape{}}}},
      {Keys({}), Keys({"b", "f"}), Keys({"f2", "i2", "b2"}), Keys({"i"}), VectorOf({8.F, 9.F}),
       Tensor::Scalar<int64_t>(-1), Keys({"none"}).View({})},
      {kInt64, kInt64, kString, kFloat32, kInt64, kInt64, kFloat32, kInt64, kString, kInt64,
       kInt32});
  static const Reader kSequence(
      "ParseSequenceExampleV2",
      {{"context_sparse_types", Types{kString}},
       {"feature_list_sparse_types", Types{kString}},
       {"feature_list_dense_shapes", Shapes{Shape{2}}},
       {"feature_list_ragged_value_types", Types{kInt64}}},
      {Keys({}), Keys({"b"}), Keys({}), Keys({}), Keys({"b"}), Keys({"f2"}), Keys({"i"}),
       VectorOf({true})},
      {kInt64, kString, kInt64, kInt64, kString, kInt64, kFloat32, kInt64, kInt64, kInt32, kInt32});
  kExample.Read(examples);
  kSequence.Read(examples);
}

// The ops that the compiler splits a ParseExample into.
void ParseInSteps(const Tensor& examples) {
  static const Reader kFind(
      "_FindFeatures",
      {{"keys", Texts{"f2", "b2", "i"}}, {"types", Types{kFloat32, kString, kInt64}}}, {},
      {kString});
  static const Reader kDense("_DenseFeatures",
                             {{"keys", Texts{"f2", "b2"}},
                              {"shapes", Shapes{Shape{2}, Shape{}}},
                              {"num_buckets", std::vector<int64_t>{0, 7}}},
                             {VectorOf({8.F, 9.F}), Keys({"none"}).View({})}, {kFloat32, kInt64});
  static const Reader kSparse("_SparseFeature", {{"column", int64_t{2}}}, {},
                              {kInt64, kInt64, kInt64});
  for (const Tensor& found : kFind.Read(examples)) {
    kDense.Read(found);
    kSparse.Read(found);
  }
}

}  // namespace
}  // namespace tenon::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // Each message has a heap block of its own, so that a read past its end is seen.
  std::vector<std::vector<char>> blocks;
  std::vector<std::string_view> messages;
  for (absl::string_view message :
       absl::StrSplit(absl::string_view(reinterpret_cast<const char*>(data), size), "\n--\n")) {
    messages.emplace_back(blocks.emplace_back(message.begin(), message.end()).data(),
                          message.size());
  }
  const auto examples =
      tenon::Tensor::Borrow(tenon::DType::kString, {std::ssize(messages)}, messages.data());
  tenon::fuzz::Parse(examples);
  tenon::fuzz::ParseInSteps(examples);
  return 0;
}
