// Random programs of a _Fused op, against the single ops that they stand for.
#include <algorithm>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

struct Program {
  OpTestOptions Options(int threads = 1) const {
    return {{{"body", body}, {"results", results}},
            std::vector(results.size(), DType::kFloat32),
            threads};
  }

  std::vector<std::string> body;
  std::vector<int64_t> results;
};

class FusedTest : public OnEveryTarget {
 protected:
  std::vector<Tensor> RandomOperands(bool is_large) {
    Shape full;
    for (int64_t rank = Between(1, 3); rank > 1; --rank) full.Append(Between(1, is_large ? 12 : 3));
    full.Append(Between(1, is_large ? 1500 : 40));
    std::vector<Tensor> operands = {RandomTensor(full, random_)};
    for (int64_t more = Between(1, 3); more > 0; --more) {
      Shape shape = full.Slice(Between(0, 1) == 0 ? 0 : static_cast<int>(Between(0, full.rank())));
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (Between(0, 3) == 0) shape[axis] = Between(0, 15) == 0 ? 0 : 1;
      }
      operands.push_back(RandomTensor(shape, random_));
    }
    return operands;
  }

  // Adds an instruction and its value, unless the values that it draws do not suit it.
  void TryInstruction(bool only_elementwise, Program& program, std::vector<Tensor>& values) {
    const auto draw = [&] {
      return std::max(Between(0, std::ssize(values) - 1), Between(-4, std::ssize(values) - 1));
    };
    const int64_t i = draw();
    const int64_t j = draw();
    const Tensor a = values[i];
    const Tensor b = values[j];
    const auto add = [&](const char* name, const std::string& arguments, std::string_view op,
                         const std::vector<Tensor>& inputs, const OpTestOptions& options = {}) {
      const absl::StatusOr<std::vector<Tensor>> result = RunOp(op, inputs, options);
      if (!result.ok() || result->front().num_elements() > 500'000) return;
      program.body.push_back(Cat(name, ' ', arguments));
      values.push_back(result->front());
    };
    const int64_t kind = Between(0, only_elementwise || a.rank() == 0 ? 3 : 7);
    if (kind == 0) {
      const char* op = std::array{"Tanh", "Neg", "Sigmoid", "Relu"}[Between(0, 3)];
      add(op, Cat(i), op, {a});
    } else if (kind <= 3) {
      const char* op = std::array{"AddV2", "Sub", "Mul", "Maximum", "Minimum"}[Between(0, 4)];
      add(op, Cat(i, ' ', j), op, {a, b});
    } else if (kind == 4) {
      const char* op = std::array{"Mean", "Max"}[Between(0, 1)];
      add(op, Cat(i), op, {a, Tensor::Scalar(-1)}, {{{"keep_dims", true}}});
    } else if (kind == 5) {
      add("Softmax", Cat(i), "Softmax", {a});
    } else if (kind == 6) {
      std::vector<int64_t> begin(a.rank(), 0);
      std::vector<int64_t> size(a.rank(), -1);
      begin.back() = Between(0, a.shape().back());
      size.back() = Between(0, a.shape().back() - begin.back());
      add("Slice", Cat(i, ' ', begin.back(), ' ', size.back()), "Slice",
          {a, Tensor::FromValues<int64_t>({a.rank()}, begin).value(),
           Tensor::FromValues<int64_t>({a.rank()}, size).value()});
    } else if (a.rank() == b.rank()) {
      add("Concat", Cat(i, ' ', j), "ConcatV2", {a, b, Tensor::Scalar(-1)});
    }
  }
};

TEST_P(FusedTest, MatchesTheSingleOps) {
  for (int trial = 0; trial < 1000; ++trial) {
    const std::vector<Tensor> operands = RandomOperands(trial % 25 == 0);
    std::vector<Tensor> values = operands;
    Program program;
    for (const int64_t length = Between(1, 12); std::ssize(program.body) < length;) {
      TryInstruction(trial % 3 == 0, program, values);
    }
    for (int64_t v = std::ssize(operands); v < std::ssize(values); ++v) {
      if (v + 1 == std::ssize(values) || Between(0, 4) == 0) program.results.push_back(v);
    }
    const auto got = RunOp("_Fused", operands, program.Options(1 + trial % 2));
    ASSERT_OK(got) << ::testing::PrintToString(program.body);
    for (size_t i = 0; i < got->size(); ++i) {
      ASSERT_TRUE(Near((*got)[i], values[program.results[i]], 1e-5))
          << "value " << program.results[i] << " of " << ::testing::PrintToString(program.body)
          << " on " << ::testing::PrintToString(operands);
    }
  }
}

TEST_P(FusedTest, ARowsBitsDependOnNeitherBatchNorThreads) {
  const Program norm = {{"Mean 0", "SquaredDifference 0 2", "Mean 3", "Rsqrt 4", "Sub 0 2",
                         "Mul 6 5", "Mul 7 1", "AddV2 8 1"},
                        {9}};
  const Tensor x = RandomTensor({301, 77}, random_);
  const Tensor gain = RandomTensor({77}, random_);
  const Tensor batch = Apply("_Fused", {x, gain}, norm.Options(2));
  for (const int64_t row : {0, 150, 300}) {
    EXPECT_TRUE(Same(Apply("_Fused", {RowOf(x, row), gain}, norm.Options()), RowOf(batch, row)));
  }
}

TENON_TEST_ON_EVERY_TARGET(FusedTest);

TEST(FusedProgramTest, RefusesWhatIsMalformed) {
  const auto refuses = [](const Program& program, std::string_view text) {
    return Refuses("_Fused", {Vector<float>({1, 2}), Tensor::Scalar(1.0f)}, text,
                   program.Options());
  };
  EXPECT_TRUE(refuses({{"Cube 0"}, {2}}, "no such function"));
  EXPECT_TRUE(refuses({{""}, {2}}, "no such function"));
  EXPECT_TRUE(refuses({{"Mul 0"}, {2}}, "must be 2"));
  EXPECT_TRUE(refuses({{"Neg 2"}, {2}}, "value 2 is not made yet"));
  EXPECT_TRUE(refuses({{"Neg -1"}, {2}}, "is not a count"));
  EXPECT_TRUE(refuses({{"Neg 0"}, {0}}, "no instruction makes it"));
  EXPECT_TRUE(refuses({{"Neg 0"}, {2, 2}}, "is repeated"));
  EXPECT_TRUE(refuses({{"Slice 0 1 2"}, {2}}, "[2] lacks 2 columns"));
  EXPECT_TRUE(refuses({{"Softmax 1"}, {2}}, "a scalar has no last axis"));
  EXPECT_TRUE(refuses({{"Concat 0 1"}, {2}}, "differ before their last axis"));
}

}  // namespace
}  // namespace tenon
