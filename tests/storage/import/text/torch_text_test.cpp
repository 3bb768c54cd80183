#include "tests/storage/import/text/text_test_support.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kHeader =
    "Name Self CPU % Self CPU CPU total % CPU total CPU time avg Self CUDA Self CUDA % CUDA total "
    "CUDA time avg # of Calls\n";

TEST(TorchTable, ReadsTimesKindsAndFooters) {
  const auto run = import_one(kHeader + R"(
step 0.00% 0.000us 0.00% 0.000us 0.000us 900.000us 300.00% 900.000us 900.000us 1
step 25.00% 1.000ms 100.00% 4.000ms 4.000ms 0.000us 0.00% 300.000us 300.000us 1
aten::mm 25.00% 1.000ms 50.00% 2.000ms 1.000ms 250.500us 83.50% 250.500us 125.250us 2
void gemm<64, 2>(float co... 0.00% 0.000us 0.00% 0.000us 0.000us 250.500us 83.50% 250.500us 125.250us 2
Memcpy HtoD (Pinned -> Device) 0.00% 0.000us 0.00% 0.000us 0.000us 49.500us 16.50% 49.500us 49.500us 1
cudaLaunchKernel 25.00% 1.000ms 25.00% 1.000ms 500.000us 0.000us 0.00% 0.000us 0.000us 2
Lazy Function Loading 25.00% 1.000ms 25.00% 1.000ms 1.000ms 0.000us 0.00% 0.000us 0.000us 1
Self CPU time total: 4.000ms
Self CUDA time total: 300.000us
)");
  EXPECT_EQ(run.format, "pytorch-table");
  EXPECT_THAT(
      kinds_and_names(run),
      ElementsAre("gpu_range step", "range step", "op aten::mm",
                  "kernel void gemm<64, 2>(float co...", "memcpy Memcpy HtoD (Pinned -> Device)",
                  "api cudaLaunchKernel", "overhead Lazy Function Loading"));
  EXPECT_EQ(run.summary.rows[2],
            (SummaryRow{"aten::mm", Kind::Op, 2, 1'000'000, 2'000'000, 250'500, 250'500}));
  EXPECT_EQ(run.summary.rows[3].cpu_total, std::nullopt);
  EXPECT_EQ(run.summary.cpu_self, 4'000'000);
  EXPECT_EQ(run.summary.gpu_time, 300'000);
  EXPECT_TRUE(run.diagnostics.all().empty());
}

TEST(TorchTable, TellsACutListFromRounding) {
  const std::string rows =
      "Name  Self CPU  # of Calls\na  1.001s  1\nb  1.001s  1\nSelf CPU time total: ";
  EXPECT_EQ(import_one(rows + "2.003s").diagnostics.count(DiagnosticCode::RowsCut), 0);
  EXPECT_EQ(import_one(rows + "2.004s").diagnostics.count(DiagnosticCode::RowsCut), 1);
}

TEST(TorchTable, FindsARangeWhoseHostRowWasCut) {
  const auto run = import_one(R"(Name  Self CPU  Self CUDA
decode  0.000us  9.000ms
_attn_fwd  0.000us  4.000ms
triton_poi_add_0  0.000us  1.000ms
triton_poi_add_0  5.000us  1.000ms
Self CUDA time total: 5.000ms)");
  EXPECT_THAT(kinds_and_names(run), ElementsAre("gpu_range decode", "kernel _attn_fwd",
                                                "kernel triton_poi_add_0", "op triton_poi_add_0"));
}

TEST(TorchTable, ReadsTheOlderGenerations) {
  const auto runs = import_all(R"(
Name     CPU time   CUDA time   Calls   CPU total   CUDA total
conv2d   10.000us    4.000us        2    20.000us      8.000us

Name  Self CPU total %  Self CPU total  CPU total %  CPU total  CPU time avg  CUDA total %  CUDA total  CUDA time avg  Number of Calls  Node ID
relu  100.00%           3.000us         0            3.000us    3.000us       NaN           0.000us     0.000us        1                -1
Self CPU time total: 3.000us
CUDA time total: 0.000us)");
  ASSERT_EQ(runs.size(), 2);
  EXPECT_THAT(runs[0].summary.rows, ElementsAre(SummaryRow{.name = "conv2d",
                                                           .kind = Kind::Op,
                                                           .calls = 2,
                                                           .cpu_total = 20'000,
                                                           .gpu_total = 8'000}));
  // The GPU was not profiled, which is not the same as idle.
  EXPECT_EQ(runs[1].summary.gpu_time, std::nullopt);
  EXPECT_THAT(runs[1].summary.rows, ElementsAre(SummaryRow{.name = "relu",
                                                           .kind = Kind::Op,
                                                           .calls = 1,
                                                           .cpu_self = 3'000,
                                                           .cpu_total = 3'000,
                                                           .attributes = {{"Node ID", "-1"}}}));
}

TEST(TorchTable, ReadsMemoryShapesAndFlopsOfAnyDevice) {
  const auto run = import_one(R"(
Name Self XPU CPU Mem Self CPU Mem XPU Mem Self XPU Mem # of Calls Input Shapes Total MFLOPs
aten::mm 1.000ms 0 b 12 B -88.00 Kb 1.50 MB 3 [[4, 8], [8, 2]] 536.871
aten::add 2.000ms 0 b 0 b 0 b 0 b 1 [[4, 8], [4, 1 --)");
  const SummaryRow& mm = run.summary.rows.at(0);
  EXPECT_EQ(mm.gpu_self, 1'000'000);
  EXPECT_EQ(mm.cpu_memory_self, 12);
  EXPECT_EQ(mm.gpu_memory_total, -88 * 1024);
  EXPECT_EQ(mm.gpu_memory_self, 1536 * 1024);
  EXPECT_EQ(mm.shapes, "[[4, 8], [8, 2]]");
  EXPECT_EQ(mm.flops, 536'871'000);
  EXPECT_EQ(run.summary.rows.at(1).shapes, "[[4, 8], [4, 1");
  EXPECT_EQ(run.summary.rows.at(1).flops, std::nullopt);
}

TEST(TorchTable, ReadsStacksAndEmptyCells) {
  const auto run = import_one(R"(
      Name  Overload Name   Self CPU  # of Calls  Source Location
----------  -------------  ---------  ----------  ------------------
 aten::add         Tensor    1.000ms           2  net.py(7): forward
                                                  nn.Module: Net_0

  my range                   2.000ms           1
----------  -------------  ---------  ----------  ------------------)");
  EXPECT_THAT(kinds_and_names(run), ElementsAre("op aten::add", "range my range"));
  EXPECT_EQ(run.summary.rows[0].stack, "net.py(7): forward\nnn.Module: Net_0");
  EXPECT_THAT(run.summary.rows[0].attributes, ElementsAre(Attribute{"Overload Name", "Tensor"}));
  EXPECT_EQ(run.summary.rows[1].stack, "");
}

TEST(TorchTable, JoinsTheP50ListToItsRuns) {
  const auto runs = import_all(R"(
=== eager | n1 ===
Name  Self CPU
a  1.000ms
=== eager | n16 ===
Name  Self CPU
a  2.000ms
impl wl p50(ms) ok
eager n16 0.64 True
eager n1 0.22 True
fused n1 0.10 True)");
  ASSERT_THAT(labels_of(runs), ElementsAre("eager | n1", "eager | n16", "p50"));
  EXPECT_EQ(runs[0].measurements.at(0).median, 220'000);
  EXPECT_EQ(runs[1].measurements.at(0).median, 640'000);
  EXPECT_EQ(runs[2].measurements.at(0).label, "fused n1");
}

TEST(TorchBenchmark, ReadsMeasurements) {
  const auto run = import_one(R"(cold cache
<torch.utils.benchmark.utils.common.Measurement object at 0x10>
f(x)
  Median: 3.25 ms
  IQR:    0.50 ms (3.00 to 3.50)
  40 measurements, 10 runs per measurement, 2 threads
warm cache
<torch.utils.benchmark.utils.common.Measurement object at 0x20>
f(x)
setup:
  x = make()

  7.50 us
  1 measurement, 100 runs , 1 thread
g(x)
  Median: 1.00 s
  2 measurements, 1 runs per measurement, 1 thread
<torch.utils.benchmark.utils.common.Measurement object at 0x30>
h(x))");
  ASSERT_EQ(run.measurements.size(), 3);
  EXPECT_EQ(run.measurements[0].label, "cold cache: f(x)");
  EXPECT_EQ(run.measurements[0].median, 3'250'000);
  EXPECT_EQ(run.measurements[0].iqr, 500'000);
  EXPECT_EQ(run.measurements[1].median, 7'500);
  EXPECT_EQ(run.measurements[1].iqr, std::nullopt);
  EXPECT_THAT(run.measurements[1].attributes, testing::Contains(Attribute{"setup", "x = make()"}));
  EXPECT_EQ(run.measurements[2].label, "g(x)");
  EXPECT_THAT(dropped_places(run), ElementsAre("line 18"));
}

TEST(TorchBenchmark, PassesOverAnotherProgramsMedian) {
  EXPECT_THAT(import_error("latency\nMedian: 3.25 ms\nMean: 4.00 ms\n"), HasSubstr("Looked for"));
}

TEST(TorchBenchmark, MakesARunOfEachColumnOfAComparison) {
  const std::string table = R"([------------ norm ------------]
             |  main  |  branch
1 threads: ---------------------
      small  |  33.6  |  31.0 (! 12%)
4 threads: ---------------------
      small  |        |  9.5
)";
  const auto runs = import_all(table + "\nTimes are in microseconds (us).\n");
  ASSERT_THAT(labels_of(runs), ElementsAre("main", "branch"));
  ASSERT_EQ(runs[0].measurements.size(), 1);
  EXPECT_EQ(runs[0].measurements[0].label, "norm: small");
  EXPECT_EQ(runs[1].measurements.at(0).median, 31'000);
  EXPECT_EQ(runs[1].measurements.at(1).label, "norm: small, 4 threads");
  EXPECT_THAT(import_error(table), HasSubstr("lacks the footer that gives its unit"));
}

}  // namespace
}  // namespace warpsight::test
