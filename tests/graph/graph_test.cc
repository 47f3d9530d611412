#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tenon/op_registry.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using absl::StatusCode;

std::string Attr(std::string_view name, std::string_view value) {
  return Cat("attr { key: '", name, "' value { ", value, " } } ");
}

// `inputs` are quoted, with commas between them.
std::string Fields(std::string_view name, std::string_view op, std::string_view inputs,
                   std::string_view attributes = "") {
  return Cat("{ name: '", name, "' op: '", op, "' input: [", inputs, "] ", attributes, "}\n");
}

std::string Node(std::string_view name, std::string_view op, std::string_view inputs,
                 std::string_view attributes = "") {
  return "node " + Fields(name, op, inputs, attributes);
}

std::string Placeholder(std::string_view name) {
  return Node(name, "Placeholder", "", Attr("dtype", "type: DT_FLOAT"));
}

std::string Constant(std::string_view name, std::string_view type, std::string_view fields) {
  return Node(name, "Const", "",
              Attr("dtype", Cat("type: ", type)) +
                  Attr("value", Cat("tensor { dtype: ", type, " ", fields, " }")));
}

absl::StatusOr<std::vector<Tensor>> Answers(const std::string& graph,
                                            const std::vector<Tensor>& inputs,
                                            const CompileOptions& options = {}) {
  TENON_ASSIGN_OR_RETURN(const std::string bytes,
                         Compile(ModelSource::Text(graph, "graph.pbtxt"), options));
  TENON_ASSIGN_OR_RETURN(const Model model, Model::LoadFromMemory(bytes, {}, *options.ops));
  return model.Run(model.signatures()[0], inputs);
}

TEST(GraphTest, AbsentAttributesTakeTheirDefaultsAndNodesComeInAnyOrder) {
  const std::string graph = Node("place", "ArgMax", "'x', 'axis'") + Node("size", "Size", "'x:0'") +
                            Placeholder("x") + Constant("axis", "DT_INT32", "");
  const std::vector<Tensor> answers = Answers(graph, {Vector<float>({1, 5, 2})}).value();
  ASSERT_EQ(answers.size(), 2);
  EXPECT_TRUE(Same(answers[0], Tensor::Scalar<int64_t>(1)));
  EXPECT_TRUE(Same(answers[1], Tensor::Scalar<int32_t>(3)));
}

TEST(GraphTest, OnlyWhatLiesBetweenFeedsAndFetchesHasToBeSupported) {
  const std::string graph = Placeholder("x") + Node("early", "Frobnicate", "'x'") +
                            Node("middle", "Neg", "'early'", Attr("T", "type: DT_FLOAT")) +
                            Node("parts", "Unpack", "'middle'", Attr("num", "i: 2")) +
                            Node("late", "Transmogrify", "'parts'");
  const CompileOptions options{.feeds = {"middle:0"}, .fetches = {"parts:1"}};
  EXPECT_TRUE(
      Same(Answers(graph, {Vector<float>({3, 4})}, options).value()[0], Tensor::Scalar(4.0F)));
  EXPECT_TRUE(FailsWith(Answers(graph, {}), StatusCode::kUnimplemented,
                        "Frobnicate at node \"early\"\n  tf.Transmogrify at node \"late\""));
}

TEST(GraphTest, SaysWhichInputsAndOutputsItChose) {
  std::vector<std::string> notices;
  const CompileOptions options{.on_notice = [&](std::string_view n) { notices.emplace_back(n); }};
  const std::string graph =
      Placeholder("x") + Node("unread", "Placeholder", "", Attr("dtype", "type: DT_RESOURCE")) +
      Node("only_ordered", "Abs", "'x'") + Node("done", "NoOp", "'^only_ordered'") +
      Node("y", "Neg", "'x'") + Constant("left", "DT_INT32", "");
  ASSERT_OK(Answers(graph, {Tensor::Scalar(1.0F)}, options));
  EXPECT_THAT(notices, testing::ElementsAre(testing::EndsWith(": x"), testing::EndsWith(": y")));
}

TEST(GraphTest, AGenericFunctionIsCalledByItsNameAndNamesResults) {
  const std::string graph =
      Placeholder("x") + Node("narrow", "Rank2", "'x'", Attr("To", "type: DT_INT8")) +
      Node("wide", "Rank2", "'x'", Attr("To", "type: DT_DOUBLE")) +
      "library { function { signature { name: 'Rank2' input_arg { name: 'x' type: DT_FLOAT } "
      "output_arg { name: 'y' type_attr: 'To' } attr { name: 'To' type: 'type' } } node_def " +
      Fields("top", "TopK", "'x'", Attr("k", "i: 2")) + "node_def " +
      Fields("cast", "Cast", "'top:indices:0'", Attr("DstT", "placeholder: 'To'")) +
      "ret { key: 'y' value: 'cast:y:0' } } }";
  const std::vector<Tensor> answers = Answers(graph, {Vector<float>({1, 7, 9})}).value();
  EXPECT_TRUE(Same(answers.at(0), Vector<int8_t>({2, 1})));
  EXPECT_TRUE(Same(answers.at(1), Vector<double>({2, 1})));
}

TEST(GraphTest, ImportsAHostsOwnOp) {
  OpRegistry ops = BuiltinOps();
  const auto repeat = [](ComputeContext& c) {
    for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, c.input(0));
    return absl::OkStatus();
  };
  ops.Add("Repeat", "T -> T...times", +repeat);
  const std::string graph = Placeholder("x") + Node("r", "Repeat", "'x'", Attr("times", "i: 3")) +
                            Node("sum", "AddN", "'r', 'r:1', 'r:2'");
  EXPECT_TRUE(
      Same(Answers(graph, {Tensor::Scalar(2.0F)}, {.ops = &ops}).value()[0], Tensor::Scalar(6.0F)));
}

TEST(GraphTest, AFrozenGraphFillsItsTables) {
  const std::string graph =
      Node("table", "HashTableV2", "",
           Attr("key_dtype", "type: DT_STRING") + Attr("value_dtype", "type: DT_FLOAT")) +
      Constant("keys", "DT_STRING", "tensor_shape { dim { size: 2 } } string_val: ['a', 'b']") +
      Constant("values", "DT_FLOAT", "tensor_shape { dim { size: 2 } } float_val: 8") +
      Node("fill", "InitializeTableV2", "'table', 'keys', 'values'") + Placeholder("absent") +
      Node("found", "LookupTableFindV2", "'table', 'keys', 'absent'");
  EXPECT_TRUE(Same(Answers(graph, {Tensor::Scalar(0.0F)}).value()[0], Vector<float>({8, 8})));
}

TEST(GraphTest, AddJoinsStringsAndBroadcastsThem) {
  const std::string graph =
      Constant("a", "DT_STRING",
               "tensor_shape { dim { size: 2 } dim { size: 1 } } string_val: ['a', 'b']") +
      Constant("b", "DT_STRING", "tensor_shape { dim { size: 2 } } string_val: ['x', 'y']") +
      Node("sum", "Add", "'a', 'b'");
  EXPECT_TRUE(Same(Answers(graph, {}).value()[0],
                   MakeTensor<std::string_view>({2, 2}, {"ax", "ay", "bx", "by"})));
}

TEST(GraphTest, AVariableThatNothingSetsIsAnError) {
  const std::string graph = Node("weights", "VariableV2", "", Attr("dtype", "type: DT_FLOAT")) +
                            Node("y", "Neg", "'weights'");
  EXPECT_TRUE(FailsWith(Compile(ModelSource::Text(graph, "graph.pbtxt")),
                        StatusCode::kFailedPrecondition, "\"weights\" is a variable"));
  const std::string asked = graph + Node("is_set", "IsVariableInitialized", "'weights'");
  EXPECT_TRUE(Same(Answers(asked, {}, {.fetches = {"is_set"}}).value()[0], Tensor::Scalar(false)));
}

TEST(GraphTest, FillsOnlyTheTablesInUseAndNeverFromACheckpoint) {
  const std::string types =
      Attr("key_dtype", "type: DT_STRING") + Attr("value_dtype", "type: DT_FLOAT");
  const std::string one = "tensor_shape { dim { size: 1 } } ";
  const std::string unfilled =
      Node("table", "HashTableV2", "", types) + Node("unused", "HashTableV2", "", types) +
      Constant("keys", "DT_STRING", one + "string_val: 'a'") +
      Constant("values", "DT_FLOAT", one + "float_val: 8") + Constant("absent", "DT_FLOAT", "") +
      Node("fill_unused", "InitializeTableFromTextFileV2", "'unused', 'keys'") +
      Node("old", "RestoreV2", "'keys', 'keys', 'keys'",
           Attr("dtypes", "list { type: DT_FLOAT }")) +
      Node("restore", "LookupTableImportV2", "'table', 'keys', 'old'") +
      Node("found", "LookupTableFindV2", "'table', 'keys', 'absent'");
  EXPECT_TRUE(
      FailsWith(Answers(unfilled, {}), StatusCode::kFailedPrecondition, "\"table\" is a table"));
  const std::string graph =
      unfilled + Node("saved/fill", "LookupTableImportV2", "'table', 'keys', 'values'");
  EXPECT_TRUE(Same(Answers(graph, {}).value()[0], Vector<float>({8})));
}

// The expected values are TensorFlow 2.19's.
TEST(GraphTest, TheCallerDecidesWhetherAnUnlistedWriteRuns) {
  const auto runs = [](std::string_view op, const std::string& attributes, bool lists_others) {
    const auto function = [](std::string_view name, const std::string& rest) {
      return Cat(
          "function { signature { name: '", name, "' is_stateful: true ",
          "input_arg { name: 'v' type: DT_RESOURCE } input_arg { name: 'x' type: DT_FLOAT } }",
          rest, "}");
    };
    const std::string graph =
        Placeholder("x") + Node("v", "VarHandleOp", "") +
        Node("set", "AssignVariableOp", "'v', 'x'") +
        Node("call", op, op == "If" ? "'x', 'v', 'x', '^set'" : "'v', 'x', '^set'", attributes) +
        Node("y", "ReadVariableOp", "'v', '^call'", Attr("dtype", "type: DT_FLOAT")) + "library {" +
        function("Inner", "node_def" + Fields("add", "AssignAddVariableOp", "'v', 'x'")) +
        function("F", "node_def" + Fields("inner", "Inner", "'v', 'x'") + "node_def" +
                          Fields("other", "NoOp", "") +
                          (lists_others ? "control_ret { key: 'other' value: 'other' }" : "")) +
        "}";
    return *Answers(graph, {Tensor::Scalar(1.0F)}).value()[0].data<float>() == 2;
  };
  const std::string callee = "func { name: 'F' }";
  const std::string branches = Attr("then_branch", callee) + Attr("else_branch", callee);
  for (const bool lists_others : {false, true}) {
    EXPECT_TRUE(runs("F", "", lists_others));
    EXPECT_EQ(runs("StatefulPartitionedCall", Attr("f", callee), lists_others), !lists_others);
    EXPECT_TRUE(runs("If", branches, lists_others));
    EXPECT_FALSE(runs("If", branches + Attr("_lower_using_switch_merge", "b: true"), lists_others));
  }
}

TEST(GraphTest, AFetchThatFitsSeveralNodesHasToBeQualified) {
  const auto answers = [](const std::string& fetch) -> absl::StatusOr<std::vector<Tensor>> {
    constexpr char kModule[] = R"(
      func.func private @negate(%x: tensor<f32>) -> tensor<f32> {
        %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc("Neg")
        return %0 : tensor<f32>
      }
      func.func @main(%x: tensor<f32>) -> tensor<f32> {
        %0 = func.call @negate(%x) : (tensor<f32>) -> tensor<f32>
        %1 = func.call @negate(%0) : (tensor<f32>) -> tensor<f32>
        return %1 : tensor<f32>
      })";
    TENON_ASSIGN_OR_RETURN(const std::string bytes,
                           Compile(ModelSource::Text(kModule), {.fetches = {fetch}}));
    TENON_ASSIGN_OR_RETURN(const Model model, Model::LoadFromMemory(bytes));
    return model.Run(model.signatures()[0], std::vector{Tensor::Scalar(3.0F)});
  };
  EXPECT_TRUE(FailsWith(answers("Neg"), StatusCode::kInvalidArgument, "Neg@negate, Neg@negate#2"));
  EXPECT_TRUE(Same(answers("Neg@negate").value()[0], Tensor::Scalar(-3.0F)));
  EXPECT_TRUE(Same(answers("Neg@negate#2:0").value()[0], Tensor::Scalar(3.0F)));
}

TEST(GraphTest, AFedTensorHasTheTypeThatTensorFlowsAttributesGive) {
  const std::string type = "type: DT_INT32";
  const std::string list = "list { type: [DT_FLOAT, DT_INT32] }";
  const std::tuple<const char*, std::string, const char*> cases[] = {
      {"PlaceholderWithDefault", Attr("dtype", type), "n"},
      {"Gather", Attr("Tparams", type), "n"},
      {"GatherV2", Attr("Tparams", type), "n"},
      {"GatherNd", Attr("Tparams", type), "n"},
      {"RaggedGather",
       Attr("Tvalues", type) + Attr("Tsplits", "type: DT_INT64") +
           Attr("OUTPUT_RAGGED_RANK", "i: 1"),
       "n:1"},
      {"RandomUniformInt", Attr("Tout", type), "n"},
      {"FusedBatchNorm", Attr("T", type), "n:2"},
      {"IteratorGetNext", Attr("output_types", list), "n:1"},
      {"QueueDequeueV2", Attr("component_types", list), "n:1"},
      {"PyFunc", Attr("Tout", list), "n:1"},
      {"Frobnicate", Attr("T", "type: DT_FLOAT") + Attr("dtype", type), "n:3"}};
  for (const auto& [op, attributes, tensor] : cases) {
    const std::string graph =
        Node("n", op, "", attributes) + Node("y", "Neg", Cat("'", tensor, "'"));
    const auto answers = Answers(graph, {Tensor::Scalar(2)}, {.feeds = {tensor}});
    ASSERT_OK(answers.status()) << op;
    EXPECT_TRUE(Same(answers->at(0), Tensor::Scalar(-2))) << op;
  }
  EXPECT_TRUE(Same(Answers(Node("n", "LogicalAnd", "") + Node("y", "LogicalNot", "'n'"),
                           {Tensor::Scalar(true)}, {.feeds = {"n"}})
                       .value()[0],
                   Tensor::Scalar(false)));
}

TEST(GraphTest, AnIdentityKeepsItsValueWhenAnAssignMayChangeTheShape) {
  const std::string graph =
      Placeholder("x") + Node("v", "VariableV2", "", Attr("dtype", "type: DT_FLOAT")) +
      Constant("first", "DT_FLOAT", "float_val: 5") + Node("set", "Assign", "'v', 'first'") +
      Node("old", "Identity", "'set'") +
      Node("grow", "Assign", "'v', 'x', '^old'", Attr("validate_shape", "b: false")) +
      Node("y", "Neg", "'old', '^grow'");
  EXPECT_TRUE(Same(Answers(graph, {Vector<float>({1, 2})}).value()[0], Tensor::Scalar(-5.0F)));
}

TEST(GraphTest, AssignsToASliceOfAReference) {
  const std::string one = "tensor_shape { dim { size: 1 } } ";
  const std::string graph =
      Placeholder("x") + Node("v", "VariableV2", "", Attr("dtype", "type: DT_FLOAT")) +
      Node("set", "Assign", "'v', 'x'") + Constant("one", "DT_INT32", one + "int_val: 1") +
      Constant("two", "DT_INT32", one + "int_val: 2") +
      Constant("nine", "DT_FLOAT", one + "float_val: 9") +
      Node("slice", "StridedSliceAssign", "'set', 'one', 'two', 'one', 'nine'") +
      Node("y", "Neg", "'slice'");
  EXPECT_TRUE(
      Same(Answers(graph, {Vector<float>({1, 2, 3})}).value()[0], Vector<float>({-1, -9, -3})));
}

TEST(GraphTest, AFakeParamIsZerosOfItsShape) {
  const std::string graph =
      Node("y", "FakeParam", "",
           Attr("dtype", "type: DT_FLOAT") + Attr("shape", "shape { dim { size: 2 } }"));
  EXPECT_TRUE(Same(Answers(graph, {}).value()[0], Vector<float>({0, 0})));
}

TEST(GraphTest, AMergeThatNothingReadsGivesOnlyItsValue) {
  const std::string type = Attr("T", "type: DT_FLOAT");
  const std::string graph = Placeholder("x") + Node("p", "IsNan", "'x'") +
                            Node("switch", "Switch", "'x', 'p'", type) +
                            Node("y", "Merge", "'switch', 'switch:1'", type);
  EXPECT_EQ(Answers(graph, {Tensor::Scalar(1.0F)}).value().size(), 1);
}

TEST(GraphTest, AnEarlyFailureAlsoListsTheUnknownOps) {
  const std::string graph = Constant("mean", "DT_FLOAT", "") + Node("x", "Frobnicate", "") +
                            Node("update", "AssignSub", "'mean', 'x'") +
                            Node("y", "Neg", "'update'");
  for (const char* text :
       {"\"mean\", which freezing has made a constant", "\n  tf.Frobnicate at"}) {
    EXPECT_TRUE(FailsWith(Answers(graph, {}), StatusCode::kInvalidArgument, text));
  }
}

TEST(GraphTest, ADeepChainOverflowsNoStack) {
  constexpr int kDepth = 30'001;
  std::string graph = Placeholder("n0");
  for (int i = kDepth; i > 0; --i) graph += Node(Cat("n", i), "Neg", Cat("'n", i - 1, "'"));
  EXPECT_TRUE(Same(Answers(graph, {Tensor::Scalar(2.0F)}).value()[0], Tensor::Scalar(-2.0F)));
}

TEST(GraphTest, NamesWhatIsWrong) {
  const auto fails = [](const std::string& nodes, StatusCode code, std::string_view text) {
    return FailsWith(Answers(Placeholder("x") + nodes, {}, {.feeds = {"x"}, .fetches = {"y"}}),
                     code, text);
  };
  constexpr StatusCode kBad = StatusCode::kInvalidArgument;
  EXPECT_TRUE(fails("", StatusCode::kNotFound, "no node \"y\""));
  EXPECT_TRUE(fails("node { name: 3 }", kBad, "graph.pbtxt:2:"));
  EXPECT_TRUE(fails(Placeholder("x"), kBad, "two nodes are called \"x\""));
  EXPECT_TRUE(fails(Placeholder("y"), kBad, "nothing feeds it"));
  EXPECT_TRUE(fails(Node("y", "Neg", "'z'"), kBad, "reads \"z\""));
  EXPECT_TRUE(fails(Node("y", "Neg", "'z'") + Node("z", "Neg", "'y'"), kBad, "depends on itself"));
  EXPECT_TRUE(fails(Node("y", "Neg", "'z:1'") + Node("z", "Neg", "'x'"), kBad, "no result 1"));
  EXPECT_TRUE(fails(Node("y", "Cast", "'x'"), kBad, "attribute DstT is missing"));
  EXPECT_TRUE(fails(Node("y", "Switch", "'x'", Attr("T", "type: DT_FLOAT")), kBad, "do not fit"));
  EXPECT_TRUE(fails(Node("y", "Unpack", "'x'", Attr("num", "i: 1000000000")), kBad, "cannot have"));
  EXPECT_TRUE(fails(Constant("y", "DT_FLOAT", "tensor_shape { dim { size: 100000000000 } }"),
                    StatusCode::kResourceExhausted, "400000000000 bytes"));
  EXPECT_TRUE(fails(Constant("y", "DT_STRING",
                             Cat("tensor_shape { dim { size: 300000 } } string_val: '",
                                 std::string(10'000, 'a'), "'")),
                    StatusCode::kResourceExhausted, "may grow by 1 GiB"));
  EXPECT_TRUE(fails(Node("prefix", "AsString", "'x'") + Constant("key", "DT_STRING", "") +
                        Node("y", "RestoreV2", "'prefix', 'key', 'key'",
                             Attr("dtypes", "list { type: DT_FLOAT }")),
                    StatusCode::kUnimplemented, "opens no file"));
  EXPECT_TRUE(fails(Node("name", "AsString", "'x'") + Node("y", "ReadFile", "'name'"),
                    StatusCode::kUnimplemented, "opens no file"));
}

}  // namespace
}  // namespace tenon
