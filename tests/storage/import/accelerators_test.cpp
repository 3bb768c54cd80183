#include "tests/storage/import/format_checks.h"

namespace warpsight::accelerators_test {
namespace {

using namespace test;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

const std::string kAscend = R"([
{"ph":"M","name":"process_name","pid":2,"args":{"name":"Ascend Hardware"}},
{"ph":"M","name":"process_labels","pid":2,"args":{"labels":"NPU 3"}},
{"ph":"M","name":"process_name","pid":3,"args":{"name":"HCCL"}},
{"ph":"M","name":"process_labels","pid":3,"args":{"labels":"NPU 3"}},
{"ph":"M","name":"thread_name","pid":3,"tid":0,"args":{"name":"Group 0 Communication"}},
{"ph":"M","name":"process_name","pid":4,"args":{"name":"Overlap Analysis"}},
{"ph":"M","name":"process_name","pid":5,"args":{"name":"CANN"}},
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":0,"dur":10},
{"ph":"X","cat":"enqueue","name":"Enqueue","pid":1,"tid":1,"ts":1,"dur":1,"args":{"correlation_id":8}},
{"ph":"X","cat":"dequeue","name":"Dequeue@mm","pid":1,"tid":9,"ts":11,"dur":5,"args":{"correlation_id":8}},
{"ph":"X","name":"Node@launch","pid":5,"tid":9,"ts":12,"dur":1,"args":{"connection_id":70}},
{"ph":"X","name":"AscendCL@aclrtMemcpyAsync","pid":5,"tid":1,"ts":3,"dur":1,"args":{"connection_id":8}},
{"ph":"X","name":"MEMCPY_ASYNC","pid":2,"tid":0,"ts":15,"dur":2,"args":{"connection_id":8}},
{"ph":"X","name":"MatMul","pid":2,"tid":0,"ts":20,"dur":30,"args":{"connection_id":70}},
{"ph":"X","name":"EVENT_WAIT","pid":2,"tid":0,"ts":50,"dur":40},
{"ph":"X","name":"SDMA","pid":2,"tid":4,"ts":60,"dur":5},
{"ph":"X","name":"hcom_allReduce_1","pid":3,"tid":0,"ts":50,"dur":40},
{"ph":"X","name":"Notify_Wait","pid":3,"tid":1,"ts":50,"dur":9},
{"ph":"X","name":"Computing","pid":4,"tid":0,"ts":20,"dur":30}])";

TEST(Ascend, CountsWorkOnceAndGivesItToTheOpThatQueuedIt) {
  const auto run = import_one(kAscend);
  EXPECT_THAT(event_lines(run),
              UnorderedElementsAre(
                  "op aten::mm 0+10000", "api Enqueue 1000+1000 < aten::mm",
                  "api AscendCL@aclrtMemcpyAsync 3000+1000 < aten::mm",
                  "other Dequeue@mm 11000+5000", "api Node@launch 12000+1000 < Dequeue@mm",
                  "memcpy MEMCPY_ASYNC 15000+2000 < AscendCL@aclrtMemcpyAsync",
                  "kernel MatMul 20000+30000 < Enqueue", "kernel hcom_allReduce_1 50000+40000",
                  "sync EVENT_WAIT 50000+40000", "gpu_range SDMA 60000+5000",
                  "gpu_range Notify_Wait 50000+9000", "gpu_range Computing 20000+30000"));
  for (const Track& track : run.timeline->tracks) {
    if (track.role != TrackRole::Stream) continue;
    EXPECT_EQ(run.timeline->process(track).device, 3);
  }
  EXPECT_THAT(event_lines(import_one(exported(run))),
              testing::UnorderedElementsAreArray(event_lines(run)));
  expect_sturdy(kAscend);
}

TEST(Mtia, TellsWorkFromWaits) {
  const auto run = import_one(R"([
{"ph":"M","name":"process_name","pid":17,"args":{"name":"MTIA 17"}},
{"ph":"X","cat":"mtia_runtime","name":"runFunction","pid":1,"tid":1,"ts":0,"dur":1,"args":{"correlation":4}},
{"ph":"X","cat":"mtia_ccp_events","name":"merge","pid":17,"tid":2,"ts":2,"dur":5,"args":{"correlation":4}},
{"ph":"X","cat":"mtia_ccp_events","name":"dma_request","pid":17,"tid":2,"ts":7,"dur":1},
{"ph":"X","cat":"mtia_ccp_events","name":"event_wait","pid":17,"tid":2,"ts":8,"dur":9},
{"ph":"X","cat":"mtia_runtime","name":"synchronize","pid":17,"tid":3,"ts":1,"dur":9}])");
  EXPECT_THAT(event_lines(run),
              UnorderedElementsAre("api runFunction 0+1000", "kernel merge 2000+5000 < runFunction",
                                   "memcpy dma_request 7000+1000", "sync event_wait 8000+9000",
                                   "sync synchronize 1000+9000"));
}

TEST(Devices, NeverLendAnUnknownCategoryToTheHost) {
  const auto run = import_one(R"([
{"ph":"M","name":"process_labels","pid":0,"args":{"labels":"XPU 0"}},
{"ph":"M","name":"process_name","pid":7,"args":{"name":"GPU Process"}},
{"ph":"X","cat":"xpu_runtime","name":"urEnqueueKernelLaunch","pid":1,"tid":1,"ts":0,"dur":1,"args":{"correlation":4}},
{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":2,"ts":2,"dur":5,"args":{"correlation":4}},
{"ph":"X","cat":"xpu_sync","name":"wait","pid":0,"tid":2,"ts":7,"dur":1},
{"ph":"X","cat":"novel","name":"there","pid":0,"tid":3,"ts":2,"dur":5},
{"ph":"X","cat":"novel","name":"here","pid":7,"tid":3,"ts":2,"dur":5}])");
  EXPECT_THAT(event_lines(run),
              IsSupersetOf({"kernel gemm 2000+5000 < urEnqueueKernelLaunch", "sync wait 7000+1000",
                            "gpu_range there 2000+5000", "other here 2000+5000"}));
  EXPECT_THAT(diagnostics_text(run), HasSubstr("neither GPU nor CPU time (novel)"));
}

TEST(Devices, LeaveAHostWithTheSamePidAlone) {
  const auto run = import_one(R"([
{"ph":"M","name":"process_labels","pid":1,"args":{"labels":"GPU 1"}},
{"ph":"X","cat":"cpu_op","name":"op","pid":1,"tid":1,"ts":0,"dur":2},
{"ph":"X","cat":"cuda_runtime","name":"cudaFree","pid":1,"tid":1,"ts":0,"dur":1},
{"ph":"X","cat":"kernel","name":"gemm","pid":1,"tid":7,"ts":2,"dur":5}])");
  EXPECT_THAT(event_lines(run), testing::Contains("api cudaFree 0+1000 < op"));
}

TEST(Tpu, HasItsOpsAsWorkButNotTheLoopsAroundThem) {
  const auto run = import_one(R"([
{"ph":"M","name":"process_name","pid":3,"args":{"name":"/device:TPU:1"}},
{"ph":"M","name":"thread_name","pid":3,"tid":1,"args":{"name":"XLA Ops"}},
{"ph":"X","name":"while.2","pid":3,"tid":1,"ts":0,"dur":9},
{"ph":"X","name":"fusion.1","pid":3,"tid":1,"ts":1,"dur":5},
{"ph":"X","name":"jit_step","pid":3,"tid":2,"ts":0,"dur":9}])");
  EXPECT_THAT(event_lines(run),
              UnorderedElementsAre("gpu_range while.2 0+9000", "kernel fusion.1 1000+5000",
                                   "gpu_range jit_step 0+9000"));
}

TEST(OnnxRuntime, GroupsNodesByOpAndGivesThemTheirKernels) {
  const std::string trace = R"([
{"cat":"Node","pid":5,"tid":5,"dur":6,"ts":1,"ph":"X","name":"fc1_kernel_time","args":{"op_name":"MatMul"}},
{"cat":"Kernel","pid":-1,"tid":-1,"dur":20,"ts":4,"ph":"X","name":"sgemm","args":{"op_name":"MatMul","stream":"7"}},
{"cat":"Kernel","pid":-1,"tid":-1,"dur":1,"ts":30,"ph":"X","name":"MemcpyDeviceToHost","args":{"op_name":"","stream":"7"}},
{"cat":"Session","pid":5,"tid":5,"dur":40,"ts":0,"ph":"X","name":"model_run","args":{}}])";
  const auto run = import_one(trace);
  EXPECT_EQ(run.format, "onnxruntime-trace");
  EXPECT_THAT(
      event_lines(run),
      UnorderedElementsAre("range model_run 0+40000", "op MatMul 1000+6000 < model_run",
                           "api (launch) 1000+0 < MatMul", "kernel sgemm 4000+20000 < (launch)",
                           "memcpy MemcpyDeviceToHost 30000+1000"));
  EXPECT_THAT(args_json(run, "MatMul"), HasSubstr(R"("node":"fc1")"));
  expect_sturdy(trace);
}

}  // namespace
}  // namespace warpsight::accelerators_test
