#include <numeric>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

using namespace std::string_literals;
using enum DType;

TEST(EncodeImageTest, DecodersReadWhatItWrites) {
  Tensor image = Tensor::Allocate(kUint8, {9, 8, 3}).value();
  std::iota(image.mutable_data<uint8_t>(), image.mutable_data<uint8_t>() + image.num_elements(),
            20);
  const OpTestOptions pixels{{}, {kUint8}};
  EXPECT_TRUE(
      Same(Apply("DecodePng", {Apply("EncodePng", {image}, {{}, {kString}})}, pixels), image));
  const Tensor jpeg = Apply("EncodeJpeg", {image}, {{{"quality", int64_t{100}}}, {kString}});
  const Tensor decoded =
      Apply("DecodeJpeg", {jpeg}, {{{"dct_method", "INTEGER_ACCURATE"s}}, {kUint8}});
  const OpTestOptions floats{{}, {kFloat32}};
  EXPECT_TRUE(Near(Apply("Cast", {decoded}, floats), Apply("Cast", {image}, floats), 0.1));
  EXPECT_TRUE(Refuses("EncodeJpeg", {image.View({9, 6, 4})}, "4 channels", {{}, {kString}}));
}

}  // namespace
}  // namespace tenon
