// A repeated request leaves the heap alone.
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/heap/rigged_heap.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

std::string Mlp() {
  GraphText graph;
  int width = 64;
  GraphText::Value x = graph.Input("?x64xf32");
  for (const int units : {256, 128, 10}) {
    const auto weights =
        graph.Constant("0.01", Cat(std::exchange(width, units), 'x', units, "xf32"));
    x = graph.Op("BiasAdd",
                 {graph.Op("MatMul", {x, weights}), graph.Constant("0.5", Cat(units, "xf32"))});
    x = graph.Op(units == 10 ? "Softmax" : "Relu", {x});
  }
  return graph.Returning({x});
}

// Starting a helper is up to the executor, and allocates. Using one that is there does not.
class OneHelper final : public Executor {
 public:
  void Post(Task task) override { helper_ = std::move(task); }
  int Concurrency() const override { return 2; }

 private:
  Task helper_;
};

TEST(Allocation, ARepeatedCallWithReusedOutputsMakesNone) {
  const std::string bytes = Compile(ModelSource::Text(Mlp())).value();
  std::mt19937 random(1);
  for (const int threads : {1, 2}) {
    OneHelper executor;
    const Model model =
        Model::LoadFromMemory(bytes, {.threads = threads, .executor = &executor}).value();
    for (const int64_t rows : {256, 1, 7}) {
      const Tensor input = RandomTensor({rows, 64}, random);
      std::vector<Tensor> outputs;
      const auto allocations_in = [&](int calls) {
        const int64_t before = heap::successes_left;
        for (int i = 0; i < calls; ++i)
          EXPECT_TRUE(model.Run(model.signatures()[0], {&input, 1}, outputs).ok());
        return before - heap::successes_left;
      };
      EXPECT_GT(allocations_in(3), 0) << "the first calls record the plan and make its arena";
      EXPECT_EQ(allocations_in(100), 0) << rows << " rows on " << threads << " threads";
      EXPECT_EQ(outputs[0].shape(), (Shape{rows, 10}));
    }
  }
}

}  // namespace
}  // namespace tenon
