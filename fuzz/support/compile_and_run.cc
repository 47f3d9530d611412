// Apart from harness.cc, so that only the targets that call it link the compiler.
#include "compiler/ir/budget.h"
#include "fuzz/support/harness.h"
#include "runtime/bytecode/program_file.h"

namespace tenon::fuzz {

void CompileAndRun(const ModelSource& source, CompileOptions options) {
  compiler::ConstantBudget()->Renew(32 * kMemoryLimit);  // Its own is far above libFuzzer's.
  for (const bool optimize : {false, true}) {
    options.optimize = optimize;
    const absl::StatusOr<std::string> program = Compile(source, options);
    if (!Accepted(program.status())) return;
    if (program->size() > kMemoryLimit) continue;
    if (const absl::Status read = ReadProgram(*program).status(); !read.ok()) {
      Fail(Cat("the compiler wrote a file that cannot be read: ", read.message()));
    }
    LoadAndRun(*program);
  }
}

}  // namespace tenon::fuzz
