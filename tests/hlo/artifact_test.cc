// tf.XlaCallModule, on the artifacts in artifacts/. Each lies next to the text that it was made
// from.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/hlo/programs.h"

namespace tenon {
namespace {

const std::filesystem::path kFolder = TENON_ARTIFACTS;

std::string Contents(const std::string& name) {
  std::ostringstream contents;
  contents << std::ifstream(kFolder / name, std::ios::binary).rdbuf();
  return contents.str();
}

std::string Calling(std::string_view module, std::string_view attributes = "version = 9") {
  std::string escaped;
  for (const uint8_t byte : module) {
    escaped += {'\\', "0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
  }
  return Cat(R"(func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
      %y = "tf.XlaCallModule"(%x) {module = ")",
             escaped, "\", ", attributes,
             R"(} : (tensor<*xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }
    func.func private @negate(%x: tensor<*xf32>) -> tensor<*xf32> {
      %y = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    })");
}

Tensor Input() { return MakeTensor<float>({2, 3}, {0.5F, -1, 2, 3, 0.25F, -0.75F}); }

void ExpectGives(const std::string& text, const Tensor& input, const Tensor& want) {
  const auto got = RunText(text, {input});
  ASSERT_OK(got);
  EXPECT_TRUE(Near(got->front(), want, 1e-6));
}

TEST(CallModule, EachArtifactGivesWhatItsTextGives) {
  int artifacts = 0;
  for (const auto& file : std::filesystem::directory_iterator(kFolder)) {
    if (file.path().extension() != ".mlirbc") continue;
    const std::string name = file.path().filename();
    SCOPED_TRACE(name);
    const auto want = RunText(Contents(name.substr(0, name.find('-')) + ".mlir"), {Input()});
    ASSERT_OK(want);
    ExpectGives(Calling(Contents(name)), Input(), want->front());
    ++artifacts;
  }
  EXPECT_GT(artifacts, 0);
}

TEST(CallModule, ChecksShapesUnlessToldNotTo) {
  const std::string module = Contents("polymorphic-1.0.0.mlirbc");
  ExpectGives(Calling(module), MakeTensor<float>({1, 3}, {5, 5, 5}), Vector<float>({5, 6, 7}));
  const Tensor no_rows = MakeTensor<float>({0, 3}, {});
  EXPECT_TRUE(FailsWith(RunText(Calling(module), {no_rows}), absl::StatusCode::kInvalidArgument,
                        "there are 0 rows"));
  ExpectGives(Calling(module, R"(version = 9, disabled_checks = ["shape_assertions"])"), no_rows,
              Vector<float>({}));
  EXPECT_TRUE(FailsWith(RunText(Calling(module), {MakeTensor<float>({1, 2}, {5, 5})}),
                        absl::StatusCode::kInvalidArgument, "[?,3]"));
}

TEST(CallModule, PassesThePlatformIndexAndCallsBack) {
  constexpr std::string_view kModule = R"(
    func.func @main(%platform: tensor<i32>, %token: !stablehlo.token, %x: tensor<f32>)
        -> (!stablehlo.token, tensor<f32>) {
      %index = stablehlo.convert %platform : (tensor<i32>) -> tensor<f32>
      %0 = stablehlo.add %x, %index : tensor<f32>
      %1:2 = stablehlo.custom_call @tf.call_tf_function(%token, %0)
          {tf.backend_config = {called_index = 0}}
          : (!stablehlo.token, tensor<f32>) -> (!stablehlo.token, tensor<f32>)
      return %1#0, %1#1 : !stablehlo.token, tensor<f32>
    })";
  const auto calling = [&](const char* platforms) {
    return Calling(kModule, Cat("version = 9, function_list = [@negate], platforms = ", platforms));
  };
  ExpectGives(calling(R"(["TPU", "CUDA", "CPU"])"), Tensor::Scalar(10.0F), Tensor::Scalar(-12.0F));
  EXPECT_TRUE(FailsWith(RunText(calling(R"(["TPU", "CUDA"])"), {}), absl::StatusCode::kNotFound,
                        "lowered for TPU, CUDA"));
}

TEST(CallModule, NeedsNothingOfOtherPlatforms) {
  constexpr std::string_view kModule = R"(
    func.func @main(%platform: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
      %0 = call @choose(%platform, %x) : (tensor<i32>, tensor<f32>) -> tensor<f32>
      return %0 : tensor<f32>
    }
    func.func private @choose(%platform: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
      %0 = "stablehlo.case"(%platform) ({
        %1 = stablehlo.custom_call @cusolver_getrf_ffi(%x) : (tensor<f32>) -> tensor<f32>
        stablehlo.return %1 : tensor<f32>
      }, {
        %1 = stablehlo.negate %x : tensor<f32>
        stablehlo.return %1 : tensor<f32>
      }) : (tensor<i32>) -> tensor<f32>
      return %0 : tensor<f32>
    })";
  ExpectGives(Calling(kModule, R"(version = 9, platforms = ["CUDA", "CPU"])"), Tensor::Scalar(3.0F),
              Tensor::Scalar(-3.0F));
  EXPECT_TRUE(
      FailsWith(RunText(Calling(kModule, R"(version = 9, platforms = ["CPU", "CUDA"])"), {}),
                absl::StatusCode::kUnimplemented, "cusolver_getrf_ffi"));
}

TEST(CallModule, RefusesWhatIsNewerByName) {
  std::string module = Contents("layers-1.9.1.mlirbc");
  EXPECT_TRUE(FailsWith(RunText(Calling(module, "version = 11"), {}),
                        absl::StatusCode::kUnimplemented, "tf.XlaCallModule of version 11"));
  module.replace(module.find("1.9.1"), 5, "1.18.0");
  EXPECT_TRUE(FailsWith(RunText(Calling(module), {}), absl::StatusCode::kUnimplemented,
                        "tf.XlaCallModule of StableHLO 1.18.0"));
}

// Left to itself, MLIR's reader would abort on many of these.
void ExpectSurvivesDamageToAnyByte(const std::string& whole) {
  const auto compile = [](const std::string& module) {
    return Compile(ModelSource::Text(Calling(module)), {.optimize = false}).status();
  };
  for (size_t i = 0; i < whole.size(); ++i) {
    EXPECT_EQ(compile(whole.substr(0, i)).code(), absl::StatusCode::kInvalidArgument) << i;
    for (const int byte : {0x00, 0x10, whole[i] + 2}) {
      std::string damaged = whole;
      damaged[i] = static_cast<char>(byte);
      EXPECT_NE(compile(damaged).code(), absl::StatusCode::kInternal) << i;
    }
  }
}

TEST(CallModule, SurvivesDamageToAnyByte) {
  ExpectSurvivesDamageToAnyByte(Contents("polymorphic-1.0.0.mlirbc"));
  ExpectSurvivesDamageToAnyByte(Contents("sharded-1.17.0.mlirbc"));
}

}  // namespace
}  // namespace tenon
