// A program of its own, because it replaces operator new to count its calls.
#include <atomic>
#include <cstdlib>
#include <new>

#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"
#include "tests/support/testing.h"

namespace {

std::atomic<int64_t> allocations = 0;

void* Allocate(size_t size, std::align_val_t alignment = std::align_val_t{16}) {
  ++allocations;
  void* block = nullptr;
  return posix_memalign(&block, std::max(sizeof(void*), static_cast<size_t>(alignment)), size) == 0
             ? block
             : nullptr;
}

}  // namespace

// The forms that are left out call these.
void* operator new(size_t size) { return Allocate(size); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return Allocate(size); }
void* operator new(size_t size, std::align_val_t alignment) { return Allocate(size, alignment); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t) noexcept { std::free(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { std::free(block); }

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
        const int64_t before = allocations;
        for (int i = 0; i < calls; ++i)
          EXPECT_TRUE(model.Run(model.signatures()[0], {&input, 1}, outputs).ok());
        return allocations - before;
      };
      EXPECT_GT(allocations_in(3), 0) << "the first calls record the plan and make its arena";
      EXPECT_EQ(allocations_in(100), 0) << rows << " rows on " << threads << " threads";
      EXPECT_EQ(outputs[0].shape(), (Shape{rows, 10}));
    }
  }
}

}  // namespace
}  // namespace tenon
