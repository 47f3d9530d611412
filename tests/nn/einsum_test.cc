// Einsum on random equations, against a loop over every value of every label.
#include <algorithm>
#include <map>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

using Sizes = std::map<char, int64_t>;

Shape ShapeOf(const std::string& term, const Sizes& sizes) {
  Shape shape;
  for (const char label : term) shape.Append(sizes.at(label));
  return shape;
}

// `terms` ends with the result's.
Tensor Reference(const std::vector<std::string>& terms, const std::vector<Tensor>& operands,
                 const Sizes& sizes) {
  Tensor result = Tensor::Allocate(DType::kFloat32, ShapeOf(terms.back(), sizes)).value();
  std::ranges::fill(result.mutable_values<float>(), 0);
  int64_t count = 1;
  for (const auto& [label, size] : sizes) count *= size;
  Sizes at;
  for (int64_t i = 0; i < count; ++i) {
    int64_t rest = i;
    for (const auto& [label, size] : sizes) at[label] = std::exchange(rest, rest / size) % size;
    const auto offset_in = [&](const std::string& term) {
      int64_t offset = 0;
      for (const char label : term) offset = offset * sizes.at(label) + at[label];
      return offset;
    };
    float product = 1;
    for (size_t j = 0; j < operands.size(); ++j) {
      product *= operands[j].data<float>()[offset_in(terms[j])];
    }
    result.mutable_data<float>()[offset_in(terms.back())] += product;
  }
  return result;
}

OpTestOptions Equation(std::string text) { return {{{"equation", std::move(text)}}, {}, 2}; }

using EinsumTest = OnEveryTarget;

TEST_P(EinsumTest, AgreesWithItsDefinition) {
  for (int trial = 0; trial < 600; ++trial) {
    std::vector<std::string> terms(trial % 4 == 0 ? 1 : 2);
    std::vector<Tensor> operands;
    Sizes sizes;
    for (std::string& term : terms) {
      for (int64_t left = Between(0, 4); left > 0; --left) {
        term += static_cast<char>(Between('a', 'e'));
        sizes.emplace(term.back(), Between(trial % 20 == 0 ? 0 : 1, 5));
      }
      operands.push_back(RandomTensor(ShapeOf(term, sizes), random_));
    }
    std::string result;
    for (const auto& [label, size] : sizes) result.append(Between(1, 7) * 2 / 7, label);
    std::ranges::shuffle(result, random_);
    const std::string text = terms[0] + (terms.size() == 2 ? "," + terms[1] : "") + "->" + result;
    terms.push_back(result);
    ASSERT_TRUE(
        Near(Apply("Einsum", operands, Equation(text)), Reference(terms, operands, sizes), 1e-4))
        << text;
  }
}

TEST_P(EinsumTest, EllipsesBroadcast) {
  const std::vector<Tensor> operands = {RandomTensor({3, 1, 20, 9}, random_),
                                        RandomTensor({2, 9, 70}, random_)};
  EXPECT_TRUE(Near(Apply("Einsum", operands, Equation("...ij,...jk->...ik")),
                   Apply("BatchMatMulV2", operands), 1e-5));
}

TEST_P(EinsumTest, NamesWhatIsWrong) {
  const Tensor x = RandomTensor({2, 3}, random_);
  EXPECT_TRUE(Refuses("Einsum", {x, x}, "'j' has the sizes 3 and 2", Equation("ij,jk->ik")));
  EXPECT_TRUE(Refuses("Einsum", {x}, "label 'k'", Equation("ij->k")));
  EXPECT_TRUE(Refuses("Einsum", {x}, "does not fit its labels", Equation("i->i")));
  EXPECT_TRUE(Refuses("Einsum", {x}, "needs an ellipsis", Equation("...i->i")));
  EXPECT_TRUE(Refuses("Einsum", {x}, "must have one \"->\"", Equation("ij")));
}

TENON_TEST_ON_EVERY_TARGET(EinsumTest);

}  // namespace
}  // namespace tenon
