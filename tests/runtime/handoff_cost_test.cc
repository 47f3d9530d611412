#include "runtime/threads/handoff_cost.h"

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
  ObserveOften(cost, 90);
  EXPECT_TRUE(cost.IsRepaidBy(kShortLoop));
  cost.Observe(1e9);
  EXPECT_TRUE(cost.IsRepaidBy(kShortLoop));
}

TEST(HandoffCost, SomeShortLoopsAfterALongOneAreShared) {
  HandoffCost cost;
  ObserveOften(cost, 1e9);
  EXPECT_TRUE(cost.IsRepaidBy(kLongLoop));
  int shared = 0;
  while (shared < 100 && cost.IsRepaidBy(kShortLoop)) ++shared;
  EXPECT_EQ(shared, static_cast<int>(kLongLoop / kShortLoop));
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
