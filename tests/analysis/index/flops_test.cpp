#include "analysis/index/flops.h"

#include <gtest/gtest.h>

#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

std::optional<double> flops_of(const std::string& op, const std::string& arguments) {
  const RunPtr run = Trace().slice("cpu_op", "aten::" + op, 1, 9, arguments).run();
  return FlopCounter(*run->timeline).of(EventId{0});
}

// One head of width 1, so a score takes 4 operations. `before` inputs precede the query.
std::string causal(int queries, int keys, int before, int causal_at) {
  const auto shape = [](int length) { return "[1, 1, " + std::to_string(length) + ", 1]"; };
  std::string text = R"({"Input Dims": [)";
  for (int i = 0; i < before; ++i) text += "[], ";
  text += shape(queries) + ", " + shape(keys) + ", " + shape(keys) + R"(], "Concrete Inputs": [)";
  for (int i = 0; i < causal_at; ++i) text += R"("", )";
  return text + R"("True"]})";
}

TEST(Flops, OnlyAFlashKernelsCausalMaskEndsAtTheLowerRight) {
  const std::string flash = "_scaled_dot_product_flash_attention";
  EXPECT_EQ(flops_of(flash, causal(10, 100, 0, 4)), 4 * 950);
  EXPECT_EQ(flops_of(flash, causal(100, 10, 0, 4)), 4 * 50);
  EXPECT_EQ(flops_of(flash + "_backward", causal(10, 100, 1, 11)), 10 * 950);
  EXPECT_EQ(flops_of("scaled_dot_product_attention", causal(10, 100, 0, 5)), 4 * 50);
  EXPECT_EQ(flops_of("_scaled_dot_product_efficient_attention", causal(100, 10, 0, 6)), 4 * 950);
}

TEST(Flops, Fp4PacksTwoValuesAnElement) {
  const auto of_type = [](const std::string& type) {
    return R"({"Input Dims": [[3, 5], [5, 7]], "Input type": ["c10::)" + type + R"("]})";
  };
  EXPECT_EQ(flops_of("_scaled_mm", of_type("Float8_e4m3fn")), 210);
  EXPECT_EQ(flops_of("_scaled_mm", of_type("Float4_e2m1fn_x2")), 420);
  EXPECT_EQ(flops_of("_scaled_mm_v2", of_type("Float4_e2m1fn_x2")), 420);
}

}  // namespace
}  // namespace warpsight::test
