// Elementwise ops, each defined by a function of single elements:
//
//   AddUnary<kFloatTypes>(ops, "Sin", [](auto x) { return std::sin(x); });
//   AddBinary<kNumberTypes, FloatFunction::kMul>(ops, "Mul", [](auto a, auto b) { ... });
//
// The function captures nothing. It sees ComputeType<T>, and its result is converted to the op's
// result type; see element_math.h. Naming a FloatFunction gives floats its vector loops instead.
#ifndef TENON_OPS_ENGINES_ELEMENTWISE_H_
#define TENON_OPS_ENGINES_ELEMENTWISE_H_

#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include "ops/engines/broadcast.h"
#include "ops/engines/element_math.h"
#include "ops/simd/float_function.h"
#include "ops/simd/wide_vectors.h"
#include "tenon/op_registry.h"

namespace tenon {

using simd::FloatFunction;

// A function that may well take kNanosEach for one element. Deadlines and threads go by that.
template <int kNanosEach, typename F>
struct CostlyFunction : F {
  static constexpr float kNanos = kNanosEach;
};

template <int kNanosEach, typename F>
constexpr CostlyFunction<kNanosEach, F> Costly(F /*function*/) {
  return {};
}

// Applies F to operands of the types In..., for a result of the type Out.
template <typename F, typename Out, typename... In>
class ElementMap {
 public:
  static constexpr float kNanos = [] {
    if constexpr (requires { F::kNanos; }) return F::kNanos;
    return (Complex<In> || ...) ? 4.0f : 1.0f;
  }();

  static const char* Loop(const Block& block) {
    // A second copy repays its code only for the common types.
    if constexpr (!kCanFail && (std::is_arithmetic_v<In> && ...) && sizeof(Last) >= 4) {
      return simd::WithWideVectors([&] { return AnyLoop(block); });
    } else {
      return AnyLoop(block);
    }
  }

  // The kernel for one element, which is what counters and conditions are.
  static absl::Status RunScalar(PrepareContext& c) {
    return RunScalar(c, std::index_sequence_for<In...>());
  }

 private:
  using Last = std::tuple_element_t<sizeof...(In) - 1, std::tuple<In...>>;
  static constexpr bool kCanFail = requires(In... x) { F{}(x...).fault; };

  static Out Apply(const char*& fault, In... x) {
    const auto result = F{}(x...);
    if constexpr (kCanFail) {
      if (result.fault != nullptr) fault = result.fault;
      return static_cast<Out>(result.value);
    } else {
      return static_cast<Out>(result);
    }
  }

  [[gnu::always_inline]] static const char* AnyLoop(const Block& block) {
    constexpr auto kOperands = std::index_sequence_for<In...>();
    // The compiler vectorizes a loop whose steps are all 1 by itself. Comparing with a scalar, or
    // masking with one, is as common, and needs a copy of the loop.
    if constexpr (sizeof...(In) > 1 && std::is_arithmetic_v<Last> && sizeof(Last) >= 4 &&
                  !kCanFail) {
      if (block.in[sizeof...(In) - 1].step == 0) return Loop<true>(block, kOperands);
    }
    return Loop<false>(block, kOperands);
  }

  template <bool kLastRepeats, size_t... kI>
  [[gnu::always_inline]] static const char* Loop(const Block& shared,
                                                 std::index_sequence<kI...> /*operands*/) {
    const Block::Operand operands[] = {shared.in[kI]...};  // Copies, which stores cannot alias.
    const int64_t columns = shared.columns;
    const char* fault = nullptr;
    for (int64_t row = 0; row < shared.rows; ++row) {
      Out* out = static_cast<Out*>(shared.out) + row * shared.out_stride;
      const std::tuple<const In*...> in{static_cast<const In*>(operands[kI].data) +
                                        row * operands[kI].row_stride...};
      const std::tuple<In...> first{*std::get<kI>(in)...};
      for (int64_t i = 0; i < columns; ++i) {
        out[i] = Apply(fault, kLastRepeats && kI + 1 == sizeof...(kI)
                                  ? std::get<kI>(first)
                                  : std::get<kI>(in)[i * operands[kI].step]...);
      }
    }
    return fault;
  }

  template <size_t... kI>
  static absl::Status RunScalar(PrepareContext& c, std::index_sequence<kI...> /*operands*/) {
    return c.Run([](const RunContext& io) {
      const char* fault = nullptr;
      *io.out<Out>(0) = Apply(fault, *io.in<In>(kI)...);
      if constexpr (kCanFail)
        return fault == nullptr ? absl::OkStatus() : absl::InvalidArgumentError(fault);
    });
  }
};

// The kernel of ElementMap<F, Out, T, Rest...>, or the vector loop if T has one. The 16-bit floats
// share the kernel of float32.
template <FloatFunction kVector, typename F, typename Out, typename T, typename... Rest>
ElementKernel KernelOf() {
  if constexpr (!std::same_as<T, ComputeType<T>> || !std::same_as<Out, ComputeType<Out>>) {
    ElementKernel kernel =
        KernelOf<kVector, F, ComputeType<Out>, ComputeType<T>, ComputeType<Rest>...>();
    kernel.widens = true;
    return kernel;
  } else if constexpr (std::same_as<T, float> && kVector != FloatFunction::kNone) {
    return {.function = kVector, .nanos = simd::InfoOf(kVector).nanos};
  } else {
    using Map = ElementMap<F, Out, T, Rest...>;
    ElementKernel kernel{.plain_loop = &Map::Loop, .nanos = Map::kNanos};
    if constexpr (std::same_as<T, double> && kVector != FloatFunction::kNone) {
      if (const BlockLoop loop = simd::DoubleLoop(kVector)) kernel.plain_loop = loop;
    }
    return kernel;
  }
}

// Hands over the kernel of an op whose result's shape is set.
template <FloatFunction kVector, typename F, typename Out, typename T, typename... Rest>
absl::Status RunElementwise(PrepareContext& c) {
  using enum FloatFunction;
  // Plain code must give the vector loop's very bits, or a row's answer would depend on its batch.
  constexpr bool kIsExact =
      kVector == kNone || kVector == kAdd || kVector == kSub || kVector == kMul || kVector == kDiv;
  if constexpr ((std::same_as<T, float> && kIsExact) || std::same_as<T, bool> ||
                kIndexTypes.contains(kDTypeOf<T>)) {
    if (c.output_shape(0).num_elements() == 1) return ElementMap<F, Out, T, Rest...>::RunScalar(c);
  }
  return RunBroadcast(c, KernelOf<kVector, F, Out, T, Rest...>());
}

// The Prepare step of an op with kArity operands of one type. Its result has that type too, unless
// Out is given.
template <int kArity, TypeSet kTypes, FloatFunction kVector, typename F, typename Out = void>
absl::Status PrepareElementwise(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(InferBroadcast(c));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kTypes>(c.input_type(0), [&]<typename T>() {
    using Result = std::conditional_t<std::is_void_v<Out>, T, Out>;
    if constexpr (kArity == 1) return RunElementwise<kVector, F, Result, T>(c);
    if constexpr (kArity == 2) return RunElementwise<kVector, F, Result, T, T>(c);
    if constexpr (kArity == 3) return RunElementwise<kVector, F, Result, T, T, T>(c);
  });
}

template <TypeSet kTypes, FloatFunction kVector = FloatFunction::kNone, typename F>
void AddUnary(OpRegistry& ops, std::string_view name, F /*function*/) {
  ops.Add(name, "T -> T", &PrepareElementwise<1, kTypes, kVector, F>).Where("T", kTypes);
}

template <TypeSet kTypes, FloatFunction kVector = FloatFunction::kNone, typename F>
void AddBinary(OpRegistry& ops, std::string_view name, F /*function*/) {
  ops.Add(name, "T, T -> T", &PrepareElementwise<2, kTypes, kVector, F>).Where("T", kTypes);
}

// A question about one element, such as IsNan,
template <TypeSet kTypes, typename F>
void AddPredicate(OpRegistry& ops, std::string_view name, F /*function*/) {
  ops.Add(name, "T -> bool", &PrepareElementwise<1, kTypes, FloatFunction::kNone, F, bool>)
      .Where("T", kTypes);
}

// or about two, such as Less.
template <TypeSet kTypes, typename F>
void AddComparison(OpRegistry& ops, std::string_view name, F /*function*/) {
  ops.Add(name, "T, T -> bool", &PrepareElementwise<2, kTypes, FloatFunction::kNone, F, bool>)
      .Where("T", kTypes);
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_ELEMENTWISE_H_
