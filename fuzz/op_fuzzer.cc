// Every registered op, with arbitrary shapes, attributes and values. The input is a few calls (see
// calls.h). They run twice, in ways that must give the same answers.
#include <algorithm>
#include <cstring>
#include <iostream>
#include <set>

#include "absl/container/fixed_array.h"
#include "fuzz/support/calls.h"
#include "fuzz/support/harness.h"
#include "runtime/allocator.h"
#include "runtime/catch_exceptions.h"
#include "runtime/evaluate.h"
#include "runtime/op_runner.h"
#include "runtime/system/flush_denormals.h"
#include "tests/support/shape_rule.h"

namespace tenon::fuzz {
namespace {

// What fresh memory holds. It differs between the runs, so a result that is left unwritten shows.
constinit thread_local int fresh_byte = -1;

// libFuzzer takes these for coverage: each op's first success counts, even in shared code.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] uint8_t successes[4096];

struct Tally {
  ~Tally() {
    const std::vector<const OpDef*> all = ops.All();
    std::cerr << succeeded.size() << " of " << all.size() << " ops succeeded. The others:";
    for (const OpDef* def : all) {
      if (!succeeded.contains(def->name())) std::cerr << ' ' << def->name();
    }
    std::cerr << '\n';
  }

  OpRegistry ops = BuiltinOps();
  std::set<std::string> succeeded;
};

void NoteSuccess(const std::string& op) {
  static Tally tally;
  tally.succeeded.insert(op);
  successes[std::hash<std::string>()(op) % std::size(successes)] = 1;
}

// Declines long work. With a crew, it cuts parallel loops as threads would, but starts none.
class Environment final : public OpEnvironment {
 public:
  using OpEnvironment::OpEnvironment;

  void ParallelFor(int64_t count, double /*nanos_each*/, Parallelism::Body body) override {
    for (int worker = threads() - 1; worker >= 0; --worker) {
      const int64_t begin = count / threads() * worker;
      const int64_t end = worker == threads() - 1 ? count : begin + count / threads();
      if (begin < end) body(begin, end, worker);
    }
  }

 private:
  bool OnLongWork() override { return nanos_spent() < 200'000; }
};

// As the interpreter runs an op whose operands are at their last use.
absl::StatusOr<std::vector<Tensor>> RunConsuming(const BoundOp& op, std::vector<Tensor> operands,
                                                 OpEnvironment& environment) {
  if (op.def().kind() == OpKind::kAsync) return Evaluate(op, operands, environment);
  std::vector<const Tensor*> inputs;
  std::vector<internal::Knowledge> knowledge;
  for (const Tensor& operand : operands) {
    const bool is_read = op.reads_value(static_cast<int>(inputs.size()));
    knowledge.push_back(is_read ? internal::Knowledge::kValue : internal::Knowledge::kShape);
    inputs.push_back(&operand);
  }
  std::vector<Tensor> results(op.types().num_outputs());
  std::vector<Tensor*> outputs(results.size());
  std::ranges::transform(results, outputs.begin(), [](Tensor& result) { return &result; });
  const absl::FixedArray<bool> expiring(inputs.size(), true);
  const OpCall call{op.types(), inputs.data(), knowledge.data(), expiring.data(), outputs.data()};
  const FlushDenormals flush_denormals;
  TENON_RETURN_IF_ERROR(CatchExceptions([&] {
    if (op.def().kind() == OpKind::kDynamic) return OpRunner::RunDynamic(op, call, environment);
    return OpRunner(environment).RunPlanned([&](PrepareContext& c) { return op.Prepare(c); }, call);
  }));
  return results;
}

// One run of the calls, with state of its own.
class Run {
 public:
  enum class Way { kOnConstants, kConsumingOnThreads };

  explicit Run(Way way) : way_(way) {}

  absl::StatusOr<std::vector<Tensor>> Make(const Call& call) {
    const Node& node = call.node;
    const std::shared_ptr<const OpDef> def = BuiltinOps().Find(node.op);
    if (def == nullptr) return NotFound(node.op);
    TENON_ASSIGN_OR_RETURN(
        const std::unique_ptr<BoundOp> op,
        def->Bind(node.attributes, node.input_types, node.output_types, resources_));
    TENON_ASSIGN_OR_RETURN(std::vector<Tensor> operands, OperandsOf(call));
    static const std::shared_ptr<Crew> kCrew = Crew::Create(DefaultExecutor(), 3);
    const bool on_constants = way_ == Way::kOnConstants;
    Environment environment(budget_.get(), resources_, on_constants ? nullptr : kCrew.get());
    fresh_byte = on_constants ? 0x01 : 0xC7;
    absl::StatusOr<std::vector<Tensor>> results =
        on_constants ? Evaluate(*op, operands, environment)
                     : RunConsuming(*op, std::exchange(operands, {}), environment);
    fresh_byte = -1;
    if (on_constants) {
      // After a refusal the rule may refuse too, but must still not crash.
      const absl::Status rule =
          CheckShapeRule(*op, operands, results.value_or(std::vector<Tensor>()));
      if (results.ok()) Accepted(rule);
    }
    TENON_RETURN_IF_ERROR(results.status());
    for (const Tensor& result : *results) {
      Inspect(result);
      if (kHandleTypes.contains(result.dtype())) handles_.push_back(result);
    }
    return results;
  }

 private:
  // Copies, each in a heap block of its own.
  absl::StatusOr<std::vector<Tensor>> OperandsOf(const Call& call) const {
    std::vector<Tensor> operands;
    size_t age = 0;
    for (const DType dtype : call.node.input_types) {
      if (kDataTypes.contains(dtype)) {
        operands.push_back(call.operands[operands.size()].Clone().value());
        continue;
      }
      if (handles_.empty()) return NotFound("a handle");
      operands.push_back(handles_.rbegin()[age++ % handles_.size()]);
    }
    return operands;
  }

  const Way way_;
  const Allocator::Owner budget_ = Allocator::Create(kMemoryLimit / 4);
  ResourceTable resources_;
  std::vector<Tensor> handles_;
};

void MakeCalls(const std::vector<Call>& calls) {
  Run first(Run::Way::kOnConstants);
  Run second(Run::Way::kConsumingOnThreads);
  for (const Call& call : calls) {
    const std::string& op = call.node.op;
    const absl::StatusOr<std::vector<Tensor>> expected = first.Make(call);
    if (!Accepted(expected.ok() ? absl::OkStatus() : Annotate(expected.status(), op))) return;
    NoteSuccess(op);
    const absl::StatusOr<std::vector<Tensor>> again = second.Make(call);
    if (!Accepted(again.status())) return;
    if (BuiltinOps().Find(op)->effects() == Effects::kNone && !AreSame(*expected, *again)) {
      Fail(Cat(op, " gave different answers"));
    }
  }
}

}  // namespace
}  // namespace tenon::fuzz

// AddressSanitizer calls this.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __sanitizer_malloc_hook(void* block, size_t size) {
  if (tenon::fuzz::fresh_byte >= 0) std::memset(block, tenon::fuzz::fresh_byte, size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tenon::fuzz::MakeCalls(tenon::fuzz::DecodeCalls(tenon::fuzz::TextOf(data, size)));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  tenon::fuzz::Dice dice(seed);
  std::vector<tenon::fuzz::Call> calls = tenon::fuzz::DecodeCalls(tenon::fuzz::TextOf(data, size));
  Mutate(calls, dice);
  return tenon::fuzz::Replace(data, size, max_size, ProgramOf(calls));
}
