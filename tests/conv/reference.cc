#include "tests/conv/reference.h"

#include <algorithm>
#include <cmath>

namespace tenon {
namespace {

// Calls `element(under, channel)` for each element of the result, where `under` lists the taps that
// are not on padding, each with the input's pixel there.
struct Tap {
  int64_t index;
  const float* pixel;
};
Tensor Slide(const Tensor& input, const TestWindow& window, int64_t channels,
             const std::function<float(const std::vector<Tap>&, int64_t)>& element) {
  const Shape& in = input.shape();
  Shape out = {in[0], 0, 0, channels};
  TestWindow::Pair before = window.before;
  for (int i = 0; i < 2; ++i) {
    const int64_t extent = (window.taps[i] - 1) * window.dilations[i] + 1;
    const int64_t stride = window.strides[i];
    if (window.padding == "SAME") {
      out[i + 1] = (in[i + 1] + stride - 1) / stride;
      before[i] = std::max<int64_t>((out[i + 1] - 1) * stride + extent - in[i + 1], 0) / 2;
    } else {
      out[i + 1] = (in[i + 1] + before[i] + window.after[i] - extent) / stride + 1;
    }
  }
  Tensor result = Tensor::Allocate(DType::kFloat32, out).value();
  for (int64_t pixel = 0; pixel < out.Product(0, 3); ++pixel) {
    std::vector<Tap> under;
    for (int64_t tap = 0; tap < window.taps[0] * window.taps[1]; ++tap) {
      const int64_t y = pixel / out[2] % out[1] * window.strides[0] - before[0] +
                        tap / window.taps[1] * window.dilations[0];
      const int64_t x = pixel % out[2] * window.strides[1] - before[1] +
                        tap % window.taps[1] * window.dilations[1];
      if (y < 0 || y >= in[1] || x < 0 || x >= in[2]) continue;
      const int64_t image = pixel / out[2] / out[1];
      under.push_back({tap, input.data<float>() + ((image * in[1] + y) * in[2] + x) * in[3]});
    }
    for (int64_t c = 0; c < channels; ++c) {
      result.mutable_data<float>()[pixel * channels + c] = element(under, c);
    }
  }
  return result;
}

}  // namespace

Attributes TestWindow::AsAttributes(const Attributes& more) const {
  Attributes attributes = {{"ksize", List{1, taps[0], taps[1], 1}},
                           {"strides", List{1, strides[0], strides[1], 1}},
                           {"dilations", List{1, dilations[0], dilations[1], 1}},
                           {"padding", padding}};
  if (padding == "EXPLICIT") attributes.push_back({"explicit_paddings", ExplicitPaddings()});
  attributes.insert(attributes.end(), more.begin(), more.end());
  return attributes;
}

std::ostream& operator<<(std::ostream& out, const TestWindow& window) {
  for (const auto& [name, value] : window.AsAttributes())
    out << name << "=" << ToString(value) << " ";
  return out;
}

TestWindow OnEveryTarget::RandomWindow(int64_t max_dilation) {
  return WithRandomPadding({.taps = {Between(1, 4), Between(1, 4)},
                            .strides = {Between(1, 3), Between(1, 3)},
                            .dilations = {Between(1, max_dilation), Between(1, max_dilation)}});
}

TestWindow OnEveryTarget::WithRandomPadding(TestWindow window) {
  window.padding = OneOf({"VALID", "SAME", "EXPLICIT"});
  for (int i = 0; i < 2 && window.padding == "EXPLICIT"; ++i) {
    window.before[i] = Between(0, window.taps[i] - 1);
    window.after[i] = Between(0, window.taps[i] - 1);
  }
  return window;
}

Tensor OnEveryTarget::RandomImages(const TestWindow& window, int64_t channels, int64_t slack) {
  Shape shape = {Between(1, 3), 1, 1, channels};
  for (int i = 0; i < 2; ++i) {
    const int64_t reach = window.padding == "SAME" ? 0 : (window.taps[i] - 1) * window.dilations[i];
    shape[i + 1] +=
        std::max<int64_t>(reach - window.before[i] - window.after[i], 0) + Between(0, slack);
  }
  return RandomTensor(shape, random_);
}

Tensor OnEveryTarget::RandomFilter(const TestWindow& window, int64_t depth, int64_t filters) {
  Tensor filter = RandomTensor({window.taps[0], window.taps[1], depth, filters}, random_);
  const float scale = 1 / std::sqrt(static_cast<float>(filter.shape().Product(0, 3)));
  for (float& weight : filter.mutable_values<float>()) weight *= scale;
  return filter;
}

Tensor ReferenceConvolution(const Tensor& input, const Tensor& filter, const TestWindow& window) {
  const int64_t depth = filter.shape()[2];
  const int64_t filters = filter.shape()[3];
  const int64_t group_filters = filters / (input.shape()[3] / depth);
  return Slide(input, window, filters, [&](const std::vector<Tap>& under, int64_t f) {
    double sum = 0;
    for (const Tap& tap : under) {
      for (int64_t c = 0; c < depth; ++c) {
        sum += double{tap.pixel[f / group_filters * depth + c]} *
               filter.data<float>()[(tap.index * depth + c) * filters + f];
      }
    }
    return static_cast<float>(sum);
  });
}

Tensor ReferencePool(const Tensor& input, const TestWindow& window,
                     const std::function<float(const std::vector<float>&)>& reduce) {
  return Slide(input, window, input.shape()[3], [&](const std::vector<Tap>& under, int64_t c) {
    std::vector<float> values;
    values.reserve(under.size());
    for (const Tap& tap : under) values.push_back(tap.pixel[c]);
    return reduce(values);
  });
}

Tensor ReferenceEpilogue(const Tensor& sums, const Tensor& bias, const Tensor* residual,
                         const std::string& activation) {
  Tensor result = sums.Clone().value();
  for (int64_t i = 0; i < result.num_elements(); ++i) {
    float& value = result.mutable_data<float>()[i];
    value += bias.data<float>()[i % bias.num_elements()];
    if (residual != nullptr) value += residual->data<float>()[i];
    if (activation == "Relu") value = std::max(value, 0.0f);
    if (activation == "Relu6") value = std::clamp(value, 0.0f, 6.0f);
    if (activation == "Tanh") value = std::tanh(value);
  }
  return result;
}

Tensor ImageOf(const Tensor& images, int64_t index) {
  Shape shape = images.shape();
  shape[0] = 1;
  return images.View(shape, index * shape.num_elements());
}

}  // namespace tenon
