#include "ops/engines/block_copy.h"

#include <algorithm>
#include <vector>

#include "gtest/gtest.h"

namespace tenon {
namespace {

TEST(CopyBytes, CopiesEveryLengthAndNoMore) {
  constexpr int kLongest = 300;
  for (int length = 0; length <= kLongest; ++length) {
    std::vector<std::byte> from(length);
    for (int i = 0; i < length; ++i) from[i] = static_cast<std::byte>(1 + i % 251);
    std::vector<std::byte> got(kLongest + 2);
    std::vector<std::byte> want = got;
    std::ranges::copy(from, want.begin() + 1);
    CopyBytes(from.data(), got.data() + 1, length);
    EXPECT_EQ(got, want) << length;
  }
}

}  // namespace
}  // namespace tenon
