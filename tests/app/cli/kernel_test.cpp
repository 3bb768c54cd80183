#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/app/cli/command.h"
#include "tests/support/kernel_story.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Kernel : public testing::Test, public Command {
 protected:
  nlohmann::json first_kernel(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"kernel", story});
    return json(arguments)["runs"][0]["kernels"][0];
  }

  std::string story = file("story.json", kernel_story().json());
};

TEST_F(Kernel, SplitsLaunchesByShapeWithOccupancyAndFlops) {
  auto gemm = first_kernel({"gemm"});
  EXPECT_EQ(gemm["calls"], 4);
  EXPECT_EQ(gemm["gpu_time_ns"], 440'000);
  EXPECT_EQ(gemm["wait"]["median_ns"], 5000);
  ASSERT_EQ(gemm["shapes"].size(), 2);
  auto& large = gemm["shapes"][0];
  EXPECT_EQ(large["grid"].dump(), "[400,1,1]");
  EXPECT_EQ(large["occupancy"], 0.25);
  EXPECT_EQ(large["limited_by"], "registers");
  EXPECT_EQ(large["waves"], 2.0);
  EXPECT_EQ(large["flops_per_second"], 1e13);
  EXPECT_EQ(gemm["callers"][0]["ops"].dump(), R"(["ProfilerStep*","aten::mm","cudaLaunchKernel"])");
  EXPECT_EQ(gemm["callers"][0]["python_stack"][0], "model.py(7): forward");
  EXPECT_THAT(gemm["shapes"][1]["ncu_command"].get<std::string>(),
              HasSubstr("'regex:^gemm$' --launch-skip 1 --launch-count 1"));
  EXPECT_EQ(first_kernel({"gemm", "--step", "2"})["gpu_time_ns"], 230'000);
}

TEST_F(Kernel, SaysWhyAFigureIsUnknown) {
  const std::string bare =
      file("bare.json", Trace().op("aten::mm", 0, 9).kernel("k", 1, 5, 5).json());
  const std::string text = run({"kernel", bare, "k"}).out;
  EXPECT_THAT(text, HasSubstr("the source does not record the block size"));
  EXPECT_THAT(text, HasSubstr("record_shapes=True"));
  EXPECT_THAT(text, HasSubstr("with_stack=True"));
  EXPECT_THAT(run({"kernel", source_path("tests/fixtures/tables.txt").string(), "."}).out,
              HasSubstr("totals and not each launch"));
}

TEST_F(Kernel, AddsMetricsOfTheSameKernelOnly) {
  const std::string metrics = file("ncu.txt", kGemmMetrics);
  EXPECT_EQ(first_kernel({"gemm", "--metrics", metrics})["metrics"][2]["value"], 23.5);
  EXPECT_EQ(first_kernel({"relu", "--metrics", metrics})["metrics"].size(), 0);
  EXPECT_THAT(run({"kernel", story, "gemm", "--metrics", story}).err,
              HasSubstr("story.json: it holds no metrics"));
}

TEST_F(Kernel, RefusesABadOrUnmatchedPattern) {
  EXPECT_THAT(run({"kernel", story, "("}).err, HasSubstr("not a regular expression"));
  EXPECT_EQ(run({"kernel", story}).out, run({"kernel", story, "."}).out);
  const Outcome none = run({"kernel", story, "softmax"});
  EXPECT_EQ(none.status, 2);
  EXPECT_THAT(none.err, HasSubstr("relu_elementwise"));
}

TEST_F(Kernel, ANameStaysTextInTheCommandAndTheTerminal) {
  const std::string odd = file("odd.json", Trace().kernel("a'; $x `y`\n\x1b[0m", 1, 5, 5).json());
  const std::string command = json({"kernel", odd, "."})["runs"][0]["kernels"][0]["ncu_command"];
  EXPECT_EQ(std::ranges::count(command, '\''), 2);
  EXPECT_THAT(command, Not(HasSubstr("\n")));
  for (const char* format : {"text", "md"})
    EXPECT_THAT(run({"kernel", odd, ".", "--format", format}).out, Not(HasSubstr("\x1b")));
}

TEST_F(Kernel, CountsTheFlopsOfConvolutionsAndAttention) {
  const auto flops = [&](const char* op, const std::string& arguments) {
    const std::string trace = file("op.json", Trace().slice("cpu_op", op, 1, 9, arguments).json());
    return json({"table", trace})["runs"][0]["rows"][0]["flops"];
  };
  // 2 × (8 × 64 × 112 × 112 outputs) × (3 × 7 × 7 weights)
  EXPECT_EQ(flops("aten::conv2d", R"({"Input Dims": [[8, 3, 224, 224], [64, 3, 7, 7]],
      "Concrete Inputs": ["", "", "", "[2, 2]", "[3, 3]", "[1, 1]", "1"]})"),
            1'888'223'232);
  EXPECT_EQ(flops("aten::conv2d", R"({"Input Dims": [[8, 3, 224, 224], [64, 3, 7, 7]]})"), nullptr);
  // 4 × batch × heads × length² × width, and half of it under a causal mask.
  const std::string qkv = R"({"Input Dims": [[2, 4, 128, 64], [2, 4, 128, 64], [2, 4, 128, 64]],
      "Concrete Inputs": ["", "", "", "", "0.", )";
  EXPECT_EQ(flops("aten::scaled_dot_product_attention", qkv + R"("False"]})"), 33'554'432);
  EXPECT_EQ(flops("aten::scaled_dot_product_attention", qkv + R"("True"]})"), 16'777'216);
  EXPECT_EQ(flops("aten::mm", R"({"Input Dims": [[2, 3], [4, 5]]})"), nullptr);
}

TEST_F(Kernel, TheTableJoinsByClassAndPrintsChosenColumns) {
  EXPECT_EQ(run({"table", story, "--by", "class", "--kind", "kernel", "--columns", "name,calls,p95",
                 "--format", "csv"})
                .out,
            "run,label,name,calls,p95_ns\n0,story,Matrix multiply,4,200000\n"
            "0,story,Elementwise,2,40000\n");
  EXPECT_EQ(json({"table", story, "--kind", "memcpy"})["runs"][0]["rows"][0]["bytes_per_second"],
            1e10);
  EXPECT_THAT(run({"table", story, "--columns", "colour"}).err, HasSubstr("cannot show 'colour'"));
}

TEST_F(Kernel, SqlStopsAnEndlessResultAndNamesTheViews) {
  EXPECT_THAT(
      run({"sql", story,
           "with recursive n(i) as (select 1 union all select i + 1 from n) select * from n"})
          .out,
      HasSubstr("The first 1000 rows"));
  EXPECT_THAT(run({"sql", story, "select * from slice"}).err, HasSubstr("the views are runs, "));
}

}  // namespace
}  // namespace warpsight::test
