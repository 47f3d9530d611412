#include "tests/support/service.h"

#include <algorithm>

#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using Value = FunctionBuilder::Value;

constexpr int64_t kWidth = 256;

template <typename T>
Tensor Filled(Shape shape, T value) {
  Tensor tensor = Tensor::Allocate(kDTypeOf<T>, std::move(shape)).value();
  std::ranges::fill(tensor.mutable_values<T>(), value);
  return tensor;
}

class ServiceBuilder {
 public:
  explicit ServiceBuilder(float factor) : factor_(factor) {
    for (int64_t i = 0; i < kWidth; ++i) weights_.mutable_data<float>()[i * (kWidth + 1)] = factor;
  }

  Program Build() && {
    AddInitializer();
    AddDense();
    AddStreams();
    AddBatched();
    AddLoop();
    AddWords();
    AddCount();
    return std::move(program_);
  }

 private:
  Value Scale(FunctionBuilder& f, Value x) { return f.Op("MatMul", {x, f.Constant(weights_)}); }

  static Value Counter(FunctionBuilder& f) {
    return f.Op("VarHandleOp", {}, {{"shared_name", std::string("count")}}, kResource);
  }

  static Value Table(FunctionBuilder& f) {
    return f.Op(
        "HashTableV2", {},
        {{"shared_name", std::string("words")}, {"key_dtype", kString}, {"value_dtype", kFloat32}},
        kResource);
  }

  EntryPoint& Export(std::string name, FunctionBuilder& f, Value result) {
    f.ReturnFromMain({result});
    program_.entry_points.back().name = std::move(name);
    return program_.entry_points.back();
  }

  void AddInitializer() {
    FunctionBuilder f(program_, {});
    f.Ops("AssignVariableOp", {Counter(f), f.Scalar(int64_t{100})}, {}, {});
    f.Ops("LookupTableImportV2",
          {Table(f), f.Constant(Vector<std::string_view>({"1", "2", "3"})),
           f.Constant(Vector({factor_, 2 * factor_, 3 * factor_}))},
          {}, {});
    program_.initializers.push_back(f.Return({}));
  }

  void AddDense() {
    FunctionBuilder f(program_, {kFloat32});
    EntryPoint& entry = Export("dense", f, Scale(f, f.parameter(0)));
    entry.inputs[0].shape = Shape{kUnknownSize, kWidth};
    entry.rows_independent = true;
    entry.has_side_effects = false;
  }

  void AddStreams() {
    FunctionBuilder child(program_, {kFloat32, kResource});
    child.Emit(Opcode::kPromise, {}, {child.parameter(1), Scale(child, child.parameter(0))});
    child.Return({});
    FunctionBuilder f(program_, {kFloat32});
    const auto pair = f.Emit(Opcode::kAllocateFutures, {}, {}, {kResource, kResource});
    const auto done = f.Emit(Opcode::kAsync, {child.id()}, {f.parameter(0), pair[0]}, {kResource});
    const Value own = Scale(f, f.parameter(0));
    const Value theirs = f.Emit(Opcode::kAwait, {}, {pair[1]}, {kFloat32})[0];
    f.Emit(Opcode::kAwait, {}, done);
    Export("streams", f, f.Op("Maximum", {theirs, own}));
  }

  // The second input picks a row of zeros, so one out of range fails the batch that it is in.
  void AddBatched() {
    FunctionBuilder body(program_, {kFloat32, kInt32});
    const Value zeros = body.Op(
        "GatherV2", {body.Constant(Filled({1, 1}, 0.f)), body.parameter(1), body.Scalar(0)});
    body.Return({body.Op("AddV2", {Scale(body, body.parameter(0)), zeros})});
    FunctionBuilder f(program_, {kFloat32, kInt32});
    const auto futures = f.Ops("BatchFunction", {f.parameter(0), f.parameter(1)},
                               {{"f", FunctionId{body.id()}},
                                {"_num_batched", int64_t{2}},
                                {"_has_side_effects", false},
                                {"num_batch_threads", int64_t{2}},
                                {"max_batch_size", int64_t{128}},
                                {"allowed_batch_sizes", std::vector<int64_t>{8, 32}},
                                {"enable_large_batch_splitting", true},
                                {"batch_timeout_micros", int64_t{200}}},
                               {kFloat32}, Opcode::kAsyncExecuteOp);
    Export("batched", f, f.Emit(Opcode::kAwait, {}, futures, {kFloat32})[0]);
  }

  // Negates four times.
  void AddLoop() {
    FunctionBuilder body(program_, {kInt32, kFloat32});
    const Value left = body.Op("Sub", {body.parameter(0), body.Scalar(1)});
    body.Return({left, body.Op("Neg", {body.parameter(1)}), left});
    FunctionBuilder f(program_, {kFloat32});
    const auto results = f.Emit(Opcode::kWhile, {body.id()},
                                {f.Scalar(true), f.Scalar(4), f.parameter(0)}, {kInt32, kFloat32});
    Export("loop", f, Scale(f, results[1]));
  }

  void AddWords() {
    FunctionBuilder f(program_, {kFloat32});
    const Value text = f.Op("AsString", {f.Op("Cast", {f.parameter(0)}, {}, kInt32)}, {}, kString);
    Export("words", f, f.Op("LookupTableFindV2", {Table(f), text, f.Scalar(0.f)}, {}, kFloat32));
  }

  void AddCount() {
    FunctionBuilder f(program_, {kInt64});
    f.Ops("AssignAddVariableOp", {Counter(f), f.parameter(0)}, {}, {});
    Export("count", f, f.Op("ReadVariableOp", {Counter(f)}, {}, kInt64));
  }

  const float factor_;
  Tensor weights_ = Filled({kWidth, kWidth}, 0.f);
  Program program_;
};

}  // namespace

Program ServiceProgram(float factor) { return ServiceBuilder(factor).Build(); }

ServiceCall::ServiceCall(std::string_view signature, int64_t rows, std::mt19937& random, bool bad)
    : signature(signature), bad(bad) {
  const bool is_batched = signature == "batched";
  const bool is_words = signature == "words";
  const Shape shape{rows, is_words || (bad && !is_batched) ? 3 : kWidth};
  expected.resize(shape.num_elements());
  std::ranges::generate(expected, [&] { return static_cast<float>(random() % 4); });
  inputs = {Tensor::FromValues<float>(shape, expected).value()};
  if (is_batched) inputs.push_back(Filled({rows}, bad ? 1 : 0));
  if (is_words && bad) inputs[0] = Tensor::Scalar(true);
}

const Signature& ServiceCall::SignatureIn(const Model& model) const {
  return *model.FindSignature(signature).value();
}

bool ServiceCall::IsRight(const std::vector<Tensor>& outputs, float factor) const {
  return !bad && outputs.size() == 1 && outputs[0].shape() == inputs[0].shape() &&
         std::ranges::equal(outputs[0].values<float>(), expected,
                            [=](float got, float unscaled) { return got == factor * unscaled; });
}

}  // namespace tenon
