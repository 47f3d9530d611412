#include "runtime/row_splitter.h"

#include <numeric>
#include <thread>

#include "tests/support/testing.h"

namespace tenon {
namespace {

class RowSplitterTest : public ::testing::Test {
 protected:
  RowSplitterTest() { engine_.crew = Crew::Create(DefaultExecutor(), 2); }

  static Tensor Counting(int64_t rows) {
    Tensor tensor = Tensor::Allocate(DType::kInt32, {rows, 2}).value();
    std::iota(tensor.mutable_data<int32_t>(), tensor.mutable_data<int32_t>() + 2 * rows, 0);
    return tensor;
  }

  // Copies the first input, slowly, and refuses a negative element. The first call only measures.
  absl::Status Run(std::span<const Tensor> inputs, std::vector<Tensor>& outputs) {
    const auto copy = [&](std::span<const Tensor> in, std::vector<Tensor>& out, bool alone) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      parts_ += alone ? 1 : 0;
      for (int64_t i = 0; i < in[0].num_elements(); ++i) {
        if (in[0].data<int32_t>()[i] < 0) return InvalidArgument("element ", i, " is negative");
      }
      out = {in[0].Clone().value()};
      return absl::OkStatus();
    };
    parts_ = 0;
    return splitter_.Run(engine_, copy, inputs, outputs);
  }

  void SetUp() override { ASSERT_OK(Run({{Counting(101)}}, outputs_)); }

  Engine engine_;
  RowSplitter splitter_{/*weight_bytes=*/size_t{1} << 30};
  std::atomic<int> parts_ = 0;
  std::vector<Tensor> outputs_;
};

TEST_F(RowSplitterTest, JoinsUnevenPartsInTheOldOutput) {
  const std::byte* old = outputs_[0].data();
  std::ranges::fill(outputs_[0].mutable_values<int32_t>(), 0);
  ASSERT_OK(Run({{Counting(101)}}, outputs_));
  EXPECT_EQ(parts_, 2);
  EXPECT_TRUE(Same(outputs_[0], Counting(101)));
  EXPECT_EQ(outputs_[0].data(), old);
}

TEST_F(RowSplitterTest, LeavesACopyOfTheOldOutputAlone) {
  const Tensor kept = outputs_[0];
  Tensor other = Counting(101);
  other.mutable_data<int32_t>()[0] = 7;
  ASSERT_OK(Run({&other, 1}, outputs_));
  EXPECT_TRUE(Same(outputs_[0], other));
  EXPECT_TRUE(Same(kept, Counting(101)));
}

TEST_F(RowSplitterTest, AnErrorCountsFromTheWholeInput) {
  Tensor bad = Counting(101);
  bad.mutable_data<int32_t>()[200] = -1;
  EXPECT_TRUE(
      FailsWith(Run({&bad, 1}, outputs_), absl::StatusCode::kInvalidArgument, "element 200 "));
  EXPECT_EQ(parts_, 2);
}

TEST_F(RowSplitterTest, InputsWithDifferentRowsStayWhole) {
  ASSERT_OK(Run({{Counting(101), Counting(1)}}, outputs_));
  EXPECT_EQ(parts_, 0);
}

TEST_F(RowSplitterTest, FewRowsOnLargeWeightsStayWhole) {
  ASSERT_OK(Run({{Counting(40)}}, outputs_));
  EXPECT_EQ(parts_, 0);
}

}  // namespace
}  // namespace tenon
