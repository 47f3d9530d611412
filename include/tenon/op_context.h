// What an op sees while it works. docs/adding-an-op.md shows these in use.
//
// Most ops are *planned*: Prepare looks at shapes and hands over a kernel, which then runs on bare
// pointers for every call with those shapes. An op that has state, makes text, or whose result's
// size depends on its data is *dynamic*, and does everything in Compute.
#ifndef TENON_OP_CONTEXT_H_
#define TENON_OP_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "tenon/status.h"
#include "tenon/tensor.h"

namespace tenon {

class OpEnvironment;
class OpRunner;

namespace internal {

// Where a kernel finds an operand or a result: `offset` bytes past one of the call's base pointers.
struct Address {
  size_t base;
  uintptr_t offset;
};

}  // namespace internal

// The threads of a request.
class Parallelism {
 public:
  // Does the items from `begin` up to `end`. No two calls overlap with the same `worker`, which is
  // below PrepareContext::threads().
  using Body = absl::FunctionRef<void(int64_t begin, int64_t end, int worker)>;

  // Below this much work, waking even a spinning thread costs more than it saves.
  static constexpr double kMinSharedNanos = 3000;

  // Covers the items from 0 up to `count`, on several threads if that pays. `nanos_each` is roughly
  // one item's time on one core. A thread tends to get the same items on every call, which keeps
  // their weights in its cache. In a long loop there is a Checkpoint between items.
  template <typename F>
  void ParallelFor(int64_t count, double nanos_each, const F& body) const {
    if (static_cast<double>(count) * nanos_each < kMinSharedNanos || count < 2) {
      body(int64_t{0}, count, 0);
    } else {
      Share(count, nanos_each, body);
    }
  }

  // Abandons the op, by an exception that the runtime catches, if its request has expired or been
  // cancelled. Other long loops call it every millisecond or so, from any thread. It never
  // interrupts an op with Effects::kWrites.
  void Checkpoint() const;

 protected:
  explicit Parallelism(OpEnvironment& environment) : environment_(environment) {}

  OpEnvironment& environment_;

 private:
  void Share(int64_t count, double nanos_each, Body body) const;
};

// What a kernel gets: pointers. They are aligned only as their elements need, and nothing may be
// read past their ends.
class RunContext : public Parallelism {
 public:
  template <typename T = std::byte>
  const T* in(int index) const {
    return At<T>(addresses_[index]);
  }
  template <typename T = std::byte>
  T* out(int index) const {
    return At<T>(addresses_[-2 - index]);
  }
  // What PrepareContext::SetScratch asked for: uninitialized, and aligned to 64 bytes.
  template <typename T = std::byte>
  T* scratch() const {
    return At<T>(addresses_[-1]);
  }

 private:
  friend class OpRunner;
  friend class Plan;
  friend class PrepareContext;

  RunContext(OpEnvironment& environment, const uintptr_t* bases)
      : Parallelism(environment), bases_(bases) {}

  template <typename T>
  T* At(internal::Address address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a base of zero makes the offset an address.
    return reinterpret_cast<T*>(bases_[address.base] + address.offset);
  }

  const uintptr_t* bases_;
  const internal::Address* addresses_ = nullptr;  // Results in reverse, scratch, [0] operands.
  absl::Status failure_;
};

namespace internal {

// A type-erased closure from PrepareContext::Run.
struct Kernel {
  bool (*run)(const void* closure, RunContext& context) = nullptr;  // False if it failed.
  void (*destroy)(void* closure) = nullptr;
  void* closure = nullptr;
};

// How much of an operand Prepare may look at.
enum class Knowledge : uint8_t {
  kShape,
  kSizes,  // Compile time only: integers among which some are the names of unknown sizes.
  kValue,
  kConstant,
};

// What Prepare has said about a result.
struct ResultSpec {
  static constexpr int kNone = -1;

  Shape shape;
  bool is_set = false;
  int alias_of = kNone;
  int64_t alias_offset = 0;
  uint32_t may_overwrite = 0;  // A bit for each of the first 32 operands.
};

}  // namespace internal

// The element types of one use of an op. They have been checked against its signature.
class OpTypes {
 public:
  OpTypes(std::span<const DType> inputs, std::span<const DType> outputs)
      : input_types_(inputs), output_types_(outputs) {}

  int num_inputs() const { return static_cast<int>(input_types_.size()); }
  int num_outputs() const { return static_cast<int>(output_types_.size()); }
  DType input_type(int index) const { return input_types_[index]; }
  DType output_type(int index) const { return output_types_[index]; }
  std::span<const DType> input_types() const { return input_types_; }
  std::span<const DType> output_types() const { return output_types_; }

 private:
  std::span<const DType> input_types_;
  std::span<const DType> output_types_;
};

// Prepare is an op's shape rule and its choice of kernel, in that order:
//
//   ...check the operands' shapes...
//   c.SetOutput(0, shape);
//   if (!c.NeedsKernel()) return absl::OkStatus();
//   ...fix strides, choose a variant...
//   return c.Run([=](const RunContext& io) { ... });
//
// The compiler calls it too, with ranks known but maybe not sizes (see shape.h), so the part above
// NeedsKernel must allow for unknown sizes and the part below need not. The outcome must depend
// only on what this context shows, since it is recorded and replayed.
class PrepareContext : public OpTypes {
 public:
  const Shape& shape(int index) const { return inputs_[index]->shape(); }

  // These read an operand that the signature marks `const`. At compile time they fail while its
  // value is unknown; pass that error on, and the results' shapes stay unknown.
  absl::StatusOr<const Tensor*> Read(int index);
  absl::StatusOr<Ints> ReadInts(int index);    // Of an integer tensor of any rank.
  absl::StatusOr<int64_t> ReadInt(int index);  // Of an integer tensor with one element.

  // Reads a vector of sizes, each at least -1. At compile time it succeeds as soon as the length is
  // known, and entries below -1 are unknown sizes: kUnknownEntry, or a name.
  absl::StatusOr<Ints> ReadSizes(int index);
  // The same, but it refuses -1.
  absl::StatusOr<Shape> ReadShape(int index);

  // Whether Read would succeed, for a shape rule that can say something without the value.
  bool CanRead(int index) const { return knowledge_[index] >= internal::Knowledge::kValue; }

  // The operand if it is one of the model's constants, else null. It outlives the kernel.
  const Tensor* constant(int index) const {
    return knowledge_[index] == internal::Knowledge::kConstant ? inputs_[index] : nullptr;
  }

  void SetOutput(int output, Shape shape) {
    results_[output].shape = std::move(shape);
    results_[output].is_set = true;
  }
  const Shape& output_shape(int output) const { return results_[output].shape; }

  // The result is the operand's own elements from `offset` on, so no kernel has to write it.
  void Alias(int output, int input, Shape shape, int64_t offset = 0) {
    SetOutput(output, std::move(shape));
    results_[output].alias_of = input;
    results_[output].alias_offset = offset;
  }

  // The kernel works even if io.out(output) == io.in(input). The runtime takes the offer when
  // both have as many elements of one size, and nothing else needs the operand.
  void MayOverwrite(int output, int input) {
    if (input < 32) results_[output].may_overwrite |= uint32_t{1} << input;
  }

  // The arithmetic in one run, for ops that do much more of it than they move bytes. It guides
  // the use of threads and shows in profiles. Set it above NeedsKernel, so the compiler sees it.
  void SetFlops(double flops) { flops_ = flops; }

  // False at compile time, and when no result is left to write: each is empty, an alias, or too
  // large to exist (which the runtime then reports).
  bool NeedsKernel() const;

  // The most workers that a ParallelFor will use.
  int threads() const;
  void SetScratch(size_t bytes) { scratch_bytes_ = bytes; }

  // `kernel` takes a `const RunContext&` and returns void or absl::Status. It is kept, and may run
  // on many threads at once: it captures by value (but may refer to the op and to constants), and
  // does not allocate. String results may view the text of string operands.
  template <typename F>
  absl::Status Run(F kernel) {
    if (void* room = RoomForKernel(sizeof(F), alignof(F))) {
      kernel_.closure = new (room) F(std::move(kernel));
      kernel_.run = &Invoke<F>;
      if constexpr (!std::is_trivially_destructible_v<F>) {
        kernel_.destroy = [](void* closure) { static_cast<F*>(closure)->~F(); };
      }
    }
    return absl::OkStatus();
  }

 private:
  friend class OpRunner;

  PrepareContext(const OpTypes& types, const Tensor* const* inputs,
                 const internal::Knowledge* knowledge, internal::ResultSpec* results,
                 OpRunner* runner)
      : OpTypes(types),
        inputs_(inputs),
        knowledge_(knowledge),
        results_(results),
        runner_(runner) {}

  void* RoomForKernel(size_t size, size_t alignment);

  template <typename F>
  static bool Invoke(const void* closure, RunContext& context) {
    const F& kernel = *static_cast<const F*>(closure);
    if constexpr (std::is_void_v<decltype(kernel(context))>) {
      kernel(context);
    } else if (absl::Status status = kernel(context); !status.ok()) [[unlikely]] {
      context.failure_ = std::move(status);
      return false;
    }
    return true;
  }

  const Tensor* const* inputs_;
  const internal::Knowledge* knowledge_;
  internal::ResultSpec* results_;
  OpRunner* runner_;  // Null at compile time.
  internal::Kernel kernel_;
  size_t scratch_bytes_ = 0;
  double flops_ = 0;
  bool lacked_value_ = false;
};

// A place in a model's table of variables, lookup tables and queues. See InitContext.
struct ResourceSlot {
  int index = -1;
};

// What a dynamic op gets: whole tensors, and an allocator. It must set every result.
class ComputeContext : public OpTypes, public Parallelism {
 public:
  const Tensor& input(int index) const { return *inputs_[index]; }

  // The operand itself if this is its last use, else a copy. Take it to change it in place when it
  // is unique(); input(index) may be empty afterwards.
  Tensor TakeInput(int index);

  // A new result. If it holds strings, they may view the text of string operands.
  absl::StatusOr<Tensor*> AllocateOutput(int output, Shape shape);
  void SetOutput(int output, Tensor value) { *outputs_[output] = std::move(value); }

  Allocator* allocator() const;

  // The handle in a slot that Init declared.
  const Tensor& resource(ResourceSlot slot) const;

  // Runs a planned op with one result here and now. Operands that are unique() may be overwritten,
  // but only once `prepare` has succeeded.
  absl::StatusOr<Tensor> Apply(absl::FunctionRef<absl::Status(PrepareContext&)> prepare,
                               std::span<Tensor> inputs, DType output_type);

 private:
  friend class OpRunner;

  ComputeContext(const OpTypes& types, OpEnvironment& environment, const Tensor* const* inputs,
                 const bool* expiring, Tensor* const* outputs)
      : OpTypes(types),
        Parallelism(environment),
        inputs_(inputs),
        expiring_(expiring),
        outputs_(outputs) {}

  const Tensor* const* inputs_;
  const bool* expiring_;
  Tensor* const* outputs_;
  Ints string_outputs_;  // Those from AllocateOutput.
};

// The elements of an integer tensor of any type and rank.
Ints IntsOf(const Tensor& tensor);

// TensorFlow's rule for a condition: a scalar is true if it is not zero or "", and anything else
// if it has elements.
absl::StatusOr<bool> IsTrue(const Tensor& condition);

}  // namespace tenon

#endif  // TENON_OP_CONTEXT_H_
