#include "runtime/handoff_cost.h"

#include "gtest/gtest.h"

namespace tenon {
namespace {

constexpr double kShortLoop = 4000;
constexpr double kLongLoop = 50'000;

void ObserveOften(HandoffCost& cost, double delay_nanos) {
  for (int i = 0; i < 50; ++i) cost.Observe(delay_nanos);
}

TEST(HandoffCost, ShortLoopsAreSharedOnlyWhileHelpersAreQuick) {
  HandoffCost cost;
  ObserveOften(cost, 1e9);
  EXPECT_FALSE(cost.IsRepaidBy(kShortLoop));
  EXPECT_TRUE(cost.IsRepaidBy(kLongLoop));
  ObserveOften(cost, 90);
  EXPECT_TRUE(cost.IsRepaidBy(kShortLoop));
  cost.Observe(1e9);
  EXPECT_TRUE(cost.IsRepaidBy(kShortLoop));
}

TEST(HandoffCost, TriesAgainAfterManyRefusals) {
  HandoffCost cost;
  ObserveOften(cost, 1e9);
  int refusals = 0;
  while (refusals < 100'000 && !cost.IsRepaidBy(kShortLoop)) ++refusals;
  EXPECT_GT(refusals, 1000);
  EXPECT_LT(refusals, 100'000);
}

}  // namespace
}  // namespace tenon
