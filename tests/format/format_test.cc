// Files that earlier builds wrote must keep giving their answers. `store` adds one.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>

#include "ops/simd/float_function.h"
#include "runtime/bytecode/file_layout.h"
#include "runtime/bytecode/program_file.h"
#include "tenon/op_registry.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"
#include "tools/tensor_files/npz.h"

namespace tenon {
namespace {

using std::filesystem::path;

path FolderOf(uint32_t version) { return path(TENON_FORMAT_FOLDER) / Cat('v', version); }

std::vector<path> StoredFiles(uint32_t version) {
  std::vector<path> files;
  for (const auto& entry : std::filesystem::directory_iterator(FolderOf(version))) {
    if (entry.path().extension() == ".tnb") files.push_back(entry.path());
  }
  return files;
}

std::string ContentsOf(const path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

void ExpectStoredAnswers(path file) {
  SCOPED_TRACE(file.string());
  const absl::StatusOr<Model> model = Model::Load(file);
  ASSERT_OK(model);
  const std::vector<NamedTensor> want =
      ParseNpz(ContentsOf(file.replace_extension(".npz"))).value();
  const absl::StatusOr<std::vector<Tensor>> got = RunMain(*model, {Tensor::Scalar(3)});
  ASSERT_OK(got);
  ASSERT_EQ(got->size(), want.size());
  for (size_t i = 0; i < want.size(); ++i) {
    EXPECT_TRUE(Near((*got)[i], want[i].tensor, 1e-4)) << want[i].name;
  }
}

TEST(Format, StoredFilesGiveTheirAnswers) {
  for (uint32_t version = 1; version <= kFormatVersion; ++version) {
    ASSERT_FALSE(StoredFiles(version).empty());
    std::ranges::for_each(StoredFiles(version), ExpectStoredAnswers);
  }
}

// What the files of the current version use.
struct Coverage {
  Coverage() {
    for (const path& file : StoredFiles(kFormatVersion)) Add(ReadProgramFile(file).value().program);
  }

  void Add(const Program& program) {
    for (const Function& function : program.functions) {
      for (const Instruction& instruction : function.instructions) {
        opcodes.insert(instruction.opcode);
      }
    }
    for (const Node& node : program.nodes) {
      ops.insert(node.op);
      if (node.op != "_Fused") continue;
      const auto& body =
          std::get<std::vector<std::string>>(*FindAttribute(node.attributes, "body"));
      for (const std::string& line : body) fused_functions.insert(line.substr(0, line.find(' ')));
    }
    for (const Tensor& constant : program.constants) types.insert(constant.dtype());
  }

  std::set<Opcode> opcodes;
  std::set<std::string> ops;
  std::set<std::string, std::less<>> fused_functions;
  std::set<DType> types;
};

TEST(Format, StoredFilesCoverAllThatIsTenonsOwn) {
  const Coverage stored;
  for (int code = 0; code < kNumOpcodes; ++code) {
    EXPECT_TRUE(stored.opcodes.contains(static_cast<Opcode>(code))) << "opcode " << code;
  }
  for (const OpDef* def : BuiltinOps().All()) {
    EXPECT_TRUE(!def->name().starts_with('_') || stored.ops.contains(def->name())) << def->name();
  }
  for (const simd::FloatFunctionInfo& function : simd::kFloatFunctions) {
    EXPECT_TRUE(function.name.empty() || stored.fused_functions.contains(function.name))
        << function.name;
  }
  for (int code = 0; code < kNumDTypes; ++code) {
    const auto dtype = static_cast<DType>(code);
    EXPECT_TRUE(!kDataTypes.contains(dtype) || stored.types.contains(dtype)) << dtype;
  }
}

TEST(Format, EveryCutAndEveryFlippedBitIsAnError) {
  const std::string bytes = ContentsOf(FolderOf(kFormatVersion) / "control.tnb");
  ASSERT_OK(Model::LoadFromMemory(bytes));
  const LoadOptions options{.memory_limit = 1 << 20};
  for (size_t i = 0; i < bytes.size(); ++i) {
    ASSERT_TRUE(absl::IsDataLoss(Model::LoadFromMemory(bytes.substr(0, i), options).status())) << i;
    for (int bit = 0; bit < 8; ++bit) {
      std::string changed = bytes;
      changed[i] = static_cast<char>(changed[i] ^ 1 << bit);
      ASSERT_TRUE(absl::IsDataLoss(Model::LoadFromMemory(changed, options).status())) << i;
    }
  }
}

TEST(Format, ANewerVersionIsRefusedWithBothNumbers) {
  std::string bytes = BytesOf({});
  bytes[offsetof(FileHeader, format_version)] = kFormatVersion + 1;
  const size_t body = bytes.size() - sizeof(FileChecksum);
  const FileChecksum checksum = XXH3_64bits(bytes.data(), body);
  std::memcpy(bytes.data() + body, &checksum, sizeof checksum);
  EXPECT_TRUE(FailsWith(Model::LoadFromMemory(bytes), absl::StatusCode::kFailedPrecondition,
                        Cat("version ", kFormatVersion + 1, ", and this Tenon reads up to version ",
                            kFormatVersion)));
}

}  // namespace
}  // namespace tenon
