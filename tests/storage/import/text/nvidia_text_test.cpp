#include "tests/storage/import/text/text_test_support.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string args_of(const Timeline& timeline, const std::string& name) {
  return timeline.args.json(timeline.events.args[event_named(timeline, name)]);
}

TEST(Nvprof, ReadsASummaryWithAllItsSections) {
  const auto run = import_one(R"txt(==7== Profiling application: ./saxpy
==7== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   75.00%  3.0000ms         2  1.5000ms  1.0000ms  2.0000ms  saxpy(int, float*)
                   25.00%  1.0000ms         1  1.0000ms  1.0000ms  1.0000ms  [CUDA memset]
      API calls:  100.00%  1.25000s         5  250.00ms     400ns  1.00000s  cudaMalloc

==7== NVTX result:
==7==       Range "step"
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
          Range:  100.00%  9.0000ms         1  9.0000ms  9.0000ms  9.0000ms  step
 GPU activities:  100.00%  3.0000ms         2  1.5000ms  1.0000ms  2.0000ms  saxpy(int, float*)

==7== Unified Memory profiling result:
Device "Tesla T4 (1)"
   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name
       2  4.0000KB  4.0000KB  4.0000KB  8.000000KB  6.000000us  Host To Device
Total CPU Page faults: 3

==7== System profiling result:
Device "Tesla T4 (1)"
                       Count       Avg       Min       Max
          Power (mW)      10  30000.00  25000.00  70000.00
)txt");
  EXPECT_EQ(run.format, "nvprof-text");
  EXPECT_THAT(kinds_and_names(run), ElementsAre("kernel saxpy(int, float*)", "memset [CUDA memset]",
                                                "api cudaMalloc", "range step"));
  EXPECT_EQ(run.summary.rows[0].gpu_self, 3'000'000);
  EXPECT_EQ(run.summary.rows[0].cpu_self, std::nullopt);
  EXPECT_EQ(run.summary.rows[2].cpu_self, 1'250'000'000);
  EXPECT_EQ(run.summary.rows[2].min, 400);
  EXPECT_EQ(metric_named(run, "Host To Device: Total Size").value, 8192);
  EXPECT_EQ(metric_named(run, "Total CPU Page faults").value, 3);
  EXPECT_DOUBLE_EQ(*metric_named(run, "Power (max)").value, 70);
  EXPECT_THAT(run.devices, ElementsAre(Device{1, "Tesla T4"}));
  EXPECT_TRUE(run.diagnostics.all().empty());
}

TEST(Nvprof, TakesAUnitForEachCsvColumn) {
  const std::string header = R"csv("Time(%)","Time","Calls","Avg","Min","Max","Name")csv";
  const std::string row = "\n60.0,2.5,2,1250.0,500.0,0.002,\"add(int, int)\"\n";
  const auto run = import_one(header + "\n%,ms,,us,us,s," + row);
  EXPECT_THAT(run.summary.rows, ElementsAre(SummaryRow{.name = "add(int, int)",
                                                       .kind = Kind::Kernel,
                                                       .calls = 2,
                                                       .gpu_self = 2'500'000,
                                                       .gpu_total = 2'500'000,
                                                       .min = 500'000,
                                                       .max = 2'000'000}));
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::RowsCut), 1);
  EXPECT_THAT(import_error(header + row), HasSubstr("no known unit"));
}

TEST(Nvprof, MakesARunOfEachProcess) {
  const std::string table = "Time(%) Time Calls Avg Min Max Name\n100.00% 1ms 1 1ms 1ms 1ms ";
  const auto runs =
      import_all("==1== Profiling application: ./a\n" + table + "k()\n==1== API calls:\n" + table +
                 "\"odd\"\n" + "==2== Profiling application: ./b\n" + table + "k()\n");
  ASSERT_THAT(labels_of(runs), ElementsAre("./a", "./b"));
  EXPECT_THAT(kinds_and_names(runs[0]), ElementsAre("kernel k()", "api \"odd\""));
  EXPECT_EQ(import_all(table + "k()\n" + table + "k()\n").size(), 2);
}

TEST(Nvprof, ReadsEventsAndMetrics) {
  const auto run = import_one(R"txt(==3== Event result:
Invocations  Event Name  Min  Max  Avg  Total
Device "Tesla K80 (0)"
    Kernel: scan(int*)
          4  warps_launched  8  8  8  32
==3== Metric result:
Invocations Metric Name Metric Description Min Max Avg
Device "Tesla K80 (0)"
    Kernel: scan(int*)
4 gld_throughput Global Load Throughput 1.0000KB/s 3.0000KB/s 2.0000KB/s
4 l2_utilization L2 Cache Utilization Low (1) Mid (4) Low (2)
)txt");
  EXPECT_THAT(run.summary.rows, ElementsAre(SummaryRow{"scan(int*)", Kind::Kernel, 4}));
  EXPECT_EQ(metric_named(run, "warps_launched (total)").value, 32);
  EXPECT_EQ(metric_named(run, "gld_throughput"), (Metric{"scan(int*)",
                                                         {},
                                                         "Tesla K80 (0)",
                                                         "Metrics",
                                                         "gld_throughput",
                                                         "2.0000KB/s",
                                                         2048,
                                                         "byte/second"}));
  EXPECT_EQ(metric_named(run, "l2_utilization").value, 2);
}

TEST(Nvprof, ReadsMetricsOfEachLaunch) {
  const auto run = import_one(R"csv(==5== Profiling result:
"Device","Context","Stream","Kernel","ipc"
"Tesla K80 (0)","1","7","scan(int*)",1.5
"Tesla K80 (0)","1","7","scan(int*)",1.75)csv");
  EXPECT_THAT(run.summary.rows, ElementsAre(SummaryRow{"scan(int*)", Kind::Kernel, 2}));
  EXPECT_EQ(run.metrics.at(1).launch, 1);
  EXPECT_EQ(run.metrics.at(1).value, 1.75);
}

TEST(Nvprof, ReadsATraceAsATimeline) {
  const auto run = import_one(R"(
Start  Duration  Grid Size  Block Size  Regs*  SSMem*  DSMem*  Size  Device  Context  Stream  Name
1.0000ms  -  -  -  -  -  -  -  -  -  -  [Range start] step
1.1000ms  5.0000us  -  -  -  -  -  -  -  -  -  cudaLaunchKernel (fill(float*) [12])
1.2000ms  20.000us  (64 2 1)  (256 1 1)  16  1.0000KB  8B  -  Tesla T4 (1)  1  7  fill(float*) [12]
1.3000ms  40.000us  -  -  -  -  -  2.0000MB  Tesla T4 (1)  1  9  [CUDA memcpy DtoH]
1.5000ms  -  -  -  -  -  -  -  -  -  -  [Range end] step
)");
  const Timeline& timeline = run.timeline.value();
  const EventId kernel = event_named(timeline, "fill(float*)");
  EXPECT_EQ(timeline.interval(kernel), (Interval{200'000, 220'000}));
  EXPECT_EQ(timeline.parent(kernel), event_named(timeline, "cudaLaunchKernel"));
  EXPECT_EQ(timeline.duration(event_named(timeline, "step")), 500'000);
  const Track& stream = timeline.track(timeline.track_of(kernel));
  EXPECT_EQ(timeline.process(stream).name, "GPU 1");
  EXPECT_EQ(timeline.process(stream).device, 1);
  EXPECT_EQ(timeline.thread(stream).key, "7");
  EXPECT_THAT(
      args_of(timeline, "fill(float*)"),
      HasSubstr(
          R"("grid":[64, 2, 1],"block":[256, 1, 1],"registers per thread":16,"shared memory":1032)"));
  EXPECT_THAT(args_of(timeline, "[CUDA memcpy DtoH]"), HasSubstr(R"("bytes":2097152)"));
}

TEST(Nvprof, SaysWhyItDoesNotReadCpuSamples) {
  EXPECT_THAT(import_error("======== CPU profiling result (bottom up):\nTime(%) Time Name\n"),
              HasSubstr("line 1 starts nvprof's tree of CPU samples"));
}

TEST(NsysStats, JoinsTheReportsOfOneRecording) {
  const std::string reports = R"(
 Time (%)  Total Time (ns)  Instances  Avg (ns)  Min (ns)  Max (ns)  Style    Range
    100.0            9,000          1   9,000.0     9,000     9,000  PushPop  load batch

 Time (%)  Total Time (ns)  Num Calls  Avg (ns)  Min (ns)  Max (ns)  Name
    100.0              700          1     700.0       700       700  poll

 Time (%)  Total Time (ns)  Num Calls  Avg (ns)  Min (ns)  Max (ns)  Name
    100.0        1,200,000          2  600,000.0      100  1,199,900  cudaFree

+----------+-----------------+-----------+----------+--------------+
| Time (%) | Total Time (us) | Instances | Med (us) |     Name     |
+----------+-----------------+-----------+----------+--------------+
|    100.0 |         1,500.5 |         3 |    499.0 | pack<a|b>    |
+----------+-----------------+-----------+----------+--------------+

 Time (%)  Total Time (ns)  Instances  Category     Operation
     55.6        1,500,500          3  CUDA_KERNEL  pack<a|b>
     44.4        1,200,000          2  CUDA_API     cudaFree

 Total (MB)  Count  Avg (MB)  Min (MB)  Max (MB)  Operation
      1.500      2     0.750     0.500     1.000  [CUDA memset]
)";
  const auto runs = import_all(reports + reports);
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].format, "nsys-stats");
  EXPECT_EQ(runs[0].summary, runs[1].summary);
  ASSERT_THAT(kinds_and_names(runs[0]),
              ElementsAre("range load batch", "other poll", "api cudaFree", "kernel pack<a|b>"));
  EXPECT_EQ(runs[0].summary.rows[0].cpu_self, std::nullopt);
  EXPECT_EQ(runs[0].summary.rows[3].gpu_self, 1'500'500);
  EXPECT_EQ(runs[0].summary.rows[3].median, 499'000);
  EXPECT_EQ(metric_named(runs[0], "[CUDA memset]: total").value, 1.5e6);
}

TEST(NsysStats, TakesTheUnitFromTheTitle) {
  const auto run = import_one(R"(CUDA Kernel Statistics (nanoseconds)

Time(%)  Total Time  Instances  Average  Minimum  Maximum  GridXYZ       Name
  100.0        5000          2   2500.0     2000     3000  8    1    1   blur)");
  EXPECT_EQ(run.summary.rows.at(0).max, 3000);
  EXPECT_EQ(run.summary.rows.at(0).name, "blur");
}

TEST(NsysStats, KeepsRangeSummariesAndRangeTracesApart) {
  const auto runs = import_all(R"(
Range,Style,Total Proj Time (ns),Total Range Time (ns),Range Instances
forward,PushPop,700,900,3

Start (ns),End (ns),Duration (ns),Name,PID,TID
100,200,100,forward,1,1
110,160,50,matmul,1,1)");
  ASSERT_EQ(runs.size(), 2);
  EXPECT_THAT(kinds_and_names(runs[0]), ElementsAre("gpu_range forward"));
  EXPECT_EQ(runs[0].summary.rows[0].gpu_total, 700);
  const Timeline& timeline = runs[1].timeline.value();
  EXPECT_EQ(timeline.kind(event_named(timeline, "matmul")), Kind::Range);
  EXPECT_EQ(timeline.parent(event_named(timeline, "matmul")), event_named(timeline, "forward"));
}

TEST(NsysStats, ReadsTracesWithEmptyCells) {
  const auto run = import_one(R"(
Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name
900,50,cudaLaunchKernel,0,5,40,41,20,main

 Start (ns)  Duration (ns)  CorrId  GrdX  GrdY  GrdZ  Bytes (MB)  SrcMemKd     Device     Ctx  GreenCtx  Strm  Name
 ----------  -------------  ------  ----  ----  ----  ----------  --------  ------------  ---  --------  ----  ----
      1,000            200       5    16     1     1                        RTX 3060 (0)    1               7  blur
      2,000            300       6                         0.004  Pinned    RTX 3060 (0)    1               7  [CUDA memcpy Host-to-Device]
)");
  const Timeline& timeline = run.timeline.value();
  EXPECT_EQ(timeline.wall, 1400);
  EXPECT_EQ(timeline.parent(event_named(timeline, "blur")),
            event_named(timeline, "cudaLaunchKernel"));
  EXPECT_THAT(args_of(timeline, "[CUDA memcpy Host-to-Device]"), HasSubstr(R"("bytes":4000)"));
  EXPECT_THAT(run.devices, ElementsAre(Device{0, "RTX 3060"}));
}

TEST(Ncu, ReadsTextWithUnitsThatChange) {
  const auto run = import_one(R"(==PROF== Connected to process 9 (/bin/app)
[9] app@127.0.0.1
  blur(float *) (8, 1, 1)x(128, 1, 1), Context 1, Stream 7, Device 0, CC 8.6
    Section: Launch Statistics
    ----------------- ----------- ------------
    Metric Name       Metric Unit Metric Value
    ----------------- ----------- ------------
    Duration              usecond         2.50
    Threads                thread        1,024
    Waves Per SM                          0.25
    Cache Setting              CachePreferNone
    ----------------- ----------- ------------

    OPT   The grid is too small
          for this device.

  blur(float *), 2021-Mar-01 10:00:00, Context 1, Stream 7
    Section: Speed Of Light
    -------- ------- ----
    Duration msecond 1.50
    SM Frequency cycle/nsecond 1.20
    -------- ------- ----
)");
  EXPECT_EQ(run.format, "ncu");
  EXPECT_THAT(run.summary.rows, ElementsAre(SummaryRow{.name = "blur(float *)",
                                                       .kind = Kind::Kernel,
                                                       .calls = 2,
                                                       .gpu_self = 1'502'500,
                                                       .gpu_total = 1'502'500,
                                                       .min = 2'500,
                                                       .median = 751'250,
                                                       .max = 1'500'000}));
  EXPECT_EQ(metric_named(run, "Threads"), (Metric{"blur(float *)", 0, "0", "Launch Statistics",
                                                  "Threads", "1,024 thread", 1024, "thread"}));
  EXPECT_EQ(metric_named(run, "Waves Per SM").value, 0.25);
  EXPECT_EQ(metric_named(run, "Cache Setting").value, std::nullopt);
  EXPECT_EQ(metric_named(run, "OPT").text, "The grid is too small for this device.");
  EXPECT_EQ(metric_named(run, "SM Frequency").launch, 1);
  EXPECT_DOUBLE_EQ(*metric_named(run, "SM Frequency").value, 1.2e9);
}

TEST(Ncu, ReadsOtherLocalesAndValuesOfSeveralWords) {
  const auto run = import_one(R"(Metric Name      Metric Unit  Metric Value
Duration                  us          2,50
Elapsed Cycles         cycle        12.717
Threads               thread       196 608
Hit Rate                           (!) n/a)");
  EXPECT_EQ(run.summary.rows.at(0).gpu_self, 2'500);
  EXPECT_EQ(metric_named(run, "Elapsed Cycles").value, 12'717);
  EXPECT_EQ(metric_named(run, "Threads").value, 196'608);
  EXPECT_EQ(metric_named(run, "Hit Rate").text, "(!) n/a");
}

TEST(Ncu, ReadsASummaryOfLaunches) {
  const auto run = import_one(R"(# blur() (8, 1, 1)x(32, 1, 1), Device 0, CC 9.0, Invocations 10
#   Metric Name Metric Unit Minimum Maximum Average
#   Duration             us    1.00    3.00    2.00)");
  EXPECT_THAT(run.summary.rows, ElementsAre(SummaryRow{.name = "blur()",
                                                       .kind = Kind::Kernel,
                                                       .calls = 10,
                                                       .gpu_self = 20'000,
                                                       .gpu_total = 20'000}));
  EXPECT_DOUBLE_EQ(*metric_named(run, "Duration (max)").value, 3e-6);
}

TEST(Ncu, ReadsLongAndWideCsvAlike) {
  const auto long_form =
      import_one(R"csv("ID","Kernel Name","Metric Name","Metric Unit","Metric Value"
"0","add(int, int)","gpu__time_duration.sum","nsecond","11,200"
"0","add(int, int)","dram__bytes.sum","Kbyte","2")csv");
  const auto wide_form =
      import_one(R"csv("ID","Kernel Name","gpu__time_duration.sum","dram__bytes.sum"
"","","nsecond","Kbyte"
"0","add(int, int)","11,200","2")csv");
  EXPECT_EQ(long_form.summary.rows.at(0).gpu_self, 11'200);
  EXPECT_EQ(metric_named(long_form, "dram__bytes.sum").value, 2000);
  EXPECT_EQ(wide_form.metrics, long_form.metrics);
  EXPECT_EQ(wide_form.summary, long_form.summary);
}

}  // namespace
}  // namespace warpsight::test
