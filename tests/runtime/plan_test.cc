// A replayed plan must give just what running op by op gives.
#include <random>

#include "runtime/plans/arena_layout.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using Value = FunctionBuilder::Value;

// Builds a random graph of [rows, 8] matrices, and computes each value plainly beside it. The ops
// are those that plans treat specially: views, overwriters, shape arithmetic, and calls, which cut
// the graph into segments.
class RandomGraph {
 public:
  RandomGraph(unsigned seed, const Tensor& input) : random_(seed), rows_(input.shape()[0]) {
    FunctionBuilder identity(program_, {kFloat32});
    identity_ = identity.Return({identity.parameter(0)});
    FunctionBuilder main(program_, {kFloat32});
    nodes_.push_back({main.parameter(0), input});
    for (int i = 0; i < 25; ++i) nodes_.push_back(Grow(main));
    FunctionBuilder::Values results;
    for (int i = 0; i < 4; ++i) {
      const Known result = i == 0 ? LowerRows(main, Pick()) : Pick();
      results.push_back(result.value);
      expected_.push_back(result.tensor);
    }
    main.ReturnFromMain(results);
  }

  const Program& program() const { return program_; }
  const std::vector<Tensor>& expected() const { return expected_; }

 private:
  struct Known {
    Value value;
    Tensor tensor;
  };

  Known Pick() {
    return nodes_[nodes_.size() - 1 - random_() % std::min<size_t>(nodes_.size(), 4)];
  }

  static Known Constant(FunctionBuilder& f, const Tensor& tensor) {
    return {f.Constant(tensor), tensor};
  }

  static Known Op(FunctionBuilder& f, const std::string& op, const std::vector<Known>& operands,
                  DType dtype = kFloat32) {
    FunctionBuilder::Values values;
    std::vector<Tensor> tensors;
    for (const Known& operand : operands) {
      values.push_back(operand.value);
      tensors.push_back(operand.tensor);
    }
    return {f.Op(op, values, {}, dtype), Apply(op, tensors, {.output_types = {dtype}})};
  }

  Known LowerRows(FunctionBuilder& f, const Known& x) const {
    return Op(f, "Slice",
              {x, Constant(f, Vector<int>({static_cast<int>(rows_ / 2), 0})),
               Constant(f, Vector({-1, -1}))});
  }

  Known Grow(FunctionBuilder& f) {
    const Known a = Pick();
    const Known b = Pick();
    switch (random_() % 8) {
      case 0:
        return Op(f, "AddV2", {a, b});
      case 1:
        return Op(f, "Sub", {a, b});
      case 2:
        return Op(f, "Tanh", {a});
      case 3:
        return Op(f, "ReverseV2", {a, Constant(f, Vector({0}))});
      case 4: {
        const Known flat = Op(f, "Reshape", {a, Constant(f, Vector({-1}))});
        return Op(f, "Reshape", {flat, Op(f, "Shape", {b}, kInt32)});
      }
      case 5:
        return Op(f, "Fill", {Op(f, "Shape", {a}, kInt32), Constant(f, Tensor::Scalar(.5f))});
      case 6: {
        const Known first_row =
            Op(f, "Slice", {a, Constant(f, Vector({0, 0})), Constant(f, Vector({1, -1}))});
        return Op(f, "Sub", {a, first_row});
      }
      default:
        return {f.Emit(Opcode::kCall, {identity_}, {a.value}, {kFloat32})[0], a.tensor};
    }
  }

  std::mt19937 random_;
  int64_t rows_;
  Program program_;
  uint32_t identity_ = 0;
  std::vector<Known> nodes_;
  std::vector<Tensor> expected_;
};

TEST(Plan, RandomGraphsGiveTheSameAnswersOnEveryCall) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const Shape shape{1 + seed % 40, 8};
    const Model model =
        LoadProgram(RandomGraph(seed, RandomTensor(shape, random)).program()).value();
    std::vector<Tensor> outputs;
    for (int call = 0; call < 4; ++call) {
      const Tensor input = RandomTensor(shape, random);
      const RandomGraph graph(seed, input.Clone().value());
      const Tensor untouched = input.Clone().value();
      ASSERT_OK(model.Run(model.signatures()[0], {&input, 1}, outputs));
      ASSERT_TRUE(Same(input, untouched));
      for (size_t i = 0; i < outputs.size(); ++i) {
        ASSERT_TRUE(Same(outputs[i], graph.expected()[i])) << "seed " << seed << ", call " << call;
        ASSERT_TRUE(outputs[i].unique());
      }
    }
  }
}

Profile ProfileOf(const Model& model, const std::vector<Tensor>& inputs) {
  Profile profile;
  EXPECT_OK(RunMain(model, inputs, {.profile = &profile}));
  return profile;
}

Model ReshapeByShapeOf() {
  Program program;
  FunctionBuilder main(program, {kFloat32});
  const Value shape = main.Op("Shape", {main.parameter(0)}, {}, kInt32);
  main.ReturnFromMain({main.Op("Reshape", {main.Op("Neg", {main.parameter(0)}), shape})});
  return LoadProgram(program).value();
}

TEST(Plan, IsRecordedOnTheSecondSightAndFoldsShapeWork) {
  const Model model = ReshapeByShapeOf();
  EXPECT_EQ(ProfileOf(model, {Vector({1.f})}).plan_misses, 1);
  EXPECT_EQ(ProfileOf(model, {Vector({1.f})}).events.size(), 3);
  const Profile third = ProfileOf(model, {Vector({2.f})});
  EXPECT_EQ(third.plan_hits, 1);
  ASSERT_EQ(third.events.size(), 1);
  EXPECT_EQ(third.events[0].op, "Neg");
}

TEST(Plan, ShapesThatComeBackArePlannedAfterAFloodOfOthers) {
  const Model model = ReshapeByShapeOf();
  std::mt19937 random(1);
  for (int size = 0; size < 2 * 3000; ++size) ProfileOf(model, {RandomTensor({size / 2}, random)});
  int64_t hits = 0;
  for (int round = 0; round < 200; ++round) {
    hits = 0;
    for (int rows = 1; rows <= 64; ++rows) {
      hits += ProfileOf(model, {RandomTensor({rows, 1}, random)}).plan_hits;
    }
  }
  EXPECT_GE(hits, 60);
}

TEST(Plan, IsKeyedByTheValuesThatPrepareReads) {
  Program program;
  FunctionBuilder main(program, {kInt32});
  const Value doubled = main.Op("AddV2", {main.parameter(0), main.parameter(0)});
  main.ReturnFromMain({main.Op("Fill", {main.parameter(0), main.Scalar(1.f)}, {}, kFloat32),
                       main.Op("Fill", {doubled, main.Scalar(1.f)}, {}, kFloat32)});
  const Model model = LoadProgram(program).value();
  for (int size : {3, 3, 3, 5, 3, 5, 5, 3}) {
    const std::vector<Tensor> outputs = RunMain(model, {Vector({size})}).value();
    EXPECT_EQ(outputs[0].shape(), Shape{size});
    EXPECT_EQ(outputs[1].shape(), Shape{2 * size});
  }
}

TEST(Plan, ReplayedErrorsNameTheNodeAndItsOperands) {
  Program program;
  FunctionBuilder main(program, {kFloat32, kInt32});
  main.ReturnFromMain(
      {main.Op("GatherV2", {main.parameter(0), main.parameter(1), main.Scalar(0)})});
  const Model model = LoadProgram(program).value();
  const Tensor table = Vector({1.f, 2.f, 3.f});
  const absl::Status unplanned = RunMain(model, {table, Vector({0, 7})}).status();
  EXPECT_THAT(std::string(unplanned.message()),
              ::testing::AllOf(::testing::StartsWith("main: node \"node0\" (tf.GatherV2): "),
                               ::testing::EndsWith("float32[3], int32[2], int32[]")));
  ProfileOf(model, {table, Vector({0, 1})});
  ASSERT_EQ(ProfileOf(model, {table, Vector({0, 1})}).plan_hits, 1);
  EXPECT_EQ(RunMain(model, {table, Vector({0, 7})}).status(), unplanned);
}

TEST(Plan, StringResultsOutliveBorrowedTextAndTheModel) {
  std::vector<std::vector<Tensor>> answers;
  {
    Program program;
    FunctionBuilder main(program, {kString});
    const Value suffix = main.Constant(Vector<std::string_view>({"constant"}));
    main.ReturnFromMain({main.Op("ConcatV2", {main.parameter(0), suffix, main.Scalar(0)})});
    const Model model = LoadProgram(program).value();
    for (int call = 0; call < 3; ++call) {
      std::string text = "the host's";
      const std::string_view view = text;
      answers.push_back(RunMain(model, {Tensor::Borrow(kString, {1}, &view)}).value());
      text.assign(text.size(), '?');
    }
  }
  for (const std::vector<Tensor>& answer : answers) {
    EXPECT_TRUE(Same(answer[0], Vector<std::string_view>({"the host's", "constant"})));
  }
}

TEST(ArenaLayout, LiveBuffersNeverOverlapAndGapsAreReused) {
  std::mt19937 random(7);
  ArenaLayout layout;
  std::vector<std::pair<size_t, size_t>> live;
  for (int i = 0; i < 5000; ++i) {
    if (live.size() == 8) {
      std::swap(live[random() % live.size()], live.back());
      layout.Free(live.back().first, live.back().second);
      live.pop_back();
    }
    const size_t bytes = 1 + random() % 1000;
    const size_t offset = layout.Place(bytes);
    ASSERT_EQ(offset % 64, 0);
    ASSERT_LE(offset + bytes, layout.size());
    for (const auto& [other, other_bytes] : live) {
      ASSERT_TRUE(offset + bytes <= other || other + other_bytes <= offset);
    }
    live.emplace_back(offset, bytes);
  }
  EXPECT_LT(layout.size(), 2 * 8 * 1024);
}

}  // namespace
}  // namespace tenon
