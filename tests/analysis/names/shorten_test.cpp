#include "analysis/names/shorten.h"

#include <algorithm>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/text.h"

namespace warpsight {
namespace {

double letters_in(std::string_view text) {
  return static_cast<double>(
      std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

std::string in_letters(std::string_view label, double width) {
  return shorten(label, width, letters_in);
}

TEST(Shorten, DropsAQualifierFirst) {
  EXPECT_EQ(in_letters("aten::addmm", 11), "aten::addmm");
  EXPECT_EQ(in_letters("aten::addmm", 10), "addmm");
  EXPECT_EQ(in_letters("autograd: torch::autograd::AccumulateGrad", 14), "AccumulateGrad");
  EXPECT_EQ(in_letters("modules/module.py(1501): _call_impl", 20), "_call_impl");
  EXPECT_EQ(in_letters("modules/module.py(1501): _call_impl", 30), "module.py(1501): _call_impl");
  EXPECT_EQ(in_letters("fill<std::byte>", 12), "fill…byte>");
}

TEST(Shorten, APhraseKeepsItsStartAndAnIdentifierBothEnds) {
  EXPECT_EQ(in_letters("Idle: launched too slowly", 18), "launched too…");
  EXPECT_EQ(in_letters("Memcpy HtoD (Pageable -> Device)", 14), "Memcpy HtoD…");
  EXPECT_EQ(in_letters("busy 23.85 % of the time", 9), "busy…");
  EXPECT_EQ(in_letters("cudnn_batch_norm_backward", 21), "cudnn_batch…backward");
  EXPECT_EQ(in_letters("ncclKernel_SendRecv_Sum_int8_t", 10), "nccl…");
  EXPECT_EQ(in_letters("ConvolutionBackward0", 15), "Convolution…");
}

TEST(Shorten, KeepsBothSidesOfAChange) {
  EXPECT_EQ(in_letters("aten::matmul +2 → aten::scaled_dot_product_attention", 40),
            "aten::matmul +2 → scaled_dot…attention");
  EXPECT_EQ(in_letters("aten::add → aten::mul", 9), "add → mul");
  EXPECT_EQ(in_letters("aten::add → aten::mul", 6), "");
}

TEST(Shorten, KeepsALayersNumber) {
  EXPECT_EQ(in_letters("model.layers.12.self_attn.q_proj", 13), "model…12…proj");
  EXPECT_EQ(in_letters("nn.Module: TransformerEncoderLayer_3", 9), "…Layer_3");
  EXPECT_EQ(in_letters("Rank 3: all the rest", 12), "Rank 3: all…");
  EXPECT_EQ(in_letters("matmul_size_15_by_15_at_0_kernel", 20), "matmul_size…0_kernel");
  EXPECT_EQ(in_letters("Kernels were lost, so GPU time is too low (20).", 18),
            "Kernels were lost…");
}

TEST(Shorten, CutsOnlyAFirstWordThatIsTooLong) {
  EXPECT_EQ(in_letters("convolution_add", 7), "convol…");
  EXPECT_EQ(in_letters("convolution_add", 3), "");
  EXPECT_EQ(in_letters("行列の積を計算する", 4), "行列の…");
  EXPECT_EQ(in_letters("----------", 5), "----…");
  EXPECT_EQ(in_letters("long " + std::string(1'000'000, 'x') + " end", 20), "long…");
}

RC_GTEST_PROP(Shorten, FitsAndShowsOnlyWholeWords, ()) {
  const std::vector<std::string> words = {"conv", "µs", "12", "行列", "attention", "x"};
  const std::vector<std::string> separators = {" ", "_", "::", "/", ": ", "<"};
  std::string label = *rc::gen::elementOf(words);
  for (int more = *rc::gen::inRange(0, 200); more > 0; --more)
    label += *rc::gen::elementOf(separators) + *rc::gen::elementOf(words);
  const int width = *rc::gen::inRange(10, 90);
  const std::string shown = in_letters(label, width);
  RC_ASSERT(!shown.empty() && letters_in(shown) <= width && valid_utf8(shown) == shown);
  for (std::string_view rest = shown; !rest.empty();) {
    const auto starts = [&](std::string_view piece) { return rest.starts_with(piece); };
    const auto word = std::ranges::find_if(words, starts);
    const auto separator = std::ranges::find_if(separators, starts);
    RC_ASSERT(word != words.end() || separator != separators.end() || starts("…"));
    rest.remove_prefix(word != words.end()             ? word->size()
                       : separator != separators.end() ? separator->size()
                                                       : std::string_view("…").size());
  }
}

}  // namespace
}  // namespace warpsight
