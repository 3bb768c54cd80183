#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/names/communication.h"
#include "analysis/tables/class_times.h"
#include "analysis/tables/row_events.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

std::string_view class_of(std::string_view name, std::string_view op = {}) {
  return kernel_class(short_name(name, Kind::Kernel), name, Kind::Kernel, op);
}

TEST(KernelClass, IsNotMisledByALibraryOrAFusedName) {
  EXPECT_EQ(class_of("void flashinfer::activation::act_and_mul_kernel<half>(half*)"), kElementwise);
  EXPECT_EQ(class_of("void flashinfer::BatchDecodeWithPagedKVCacheKernel<1>(P)"), kAttention);
  EXPECT_EQ(class_of("void flashinfer::Unheard(int)"), kOtherKernels);
  EXPECT_EQ(class_of("void vllm::reshape_and_cache_flash_kernel<half>(half*)"), kLayout);
  EXPECT_EQ(class_of("triton_poi_fused_convolution_relu_3", "aten::convolution"), kElementwise);
  EXPECT_EQ(class_of("triton_poi_fused_add_all_reduce_0"), kElementwise);
  EXPECT_EQ(class_of("triton_tem_fused_addmm_native_layer_norm_1"), kMatrixMultiply);
  EXPECT_EQ(class_of("igemm_fwd_gtcx2_nhwc_bf16"), kConvolution);
}

TEST(KernelClass, ComesFromTheOpWhereTheNameSaysLittle) {
  EXPECT_EQ(class_of("volta_sgemm_64x64_nt", "aten::cudnn_convolution"), kConvolution);
  EXPECT_EQ(class_of("epilogue", "aten::addmm"), kMatrixMultiply);
  EXPECT_EQ(class_of("nchwToNhwcKernel", "aten::cudnn_convolution"), kLayout);
  EXPECT_EQ(class_of("volta_sgemm_64x64_nt", "vllm::unified_attention"), kMatrixMultiply);
  EXPECT_EQ(class_of("mine", "attention block"), kOtherKernels);
}

TEST(KernelClass, TotalsTableAndEventsAgreeOnAKernelInTwoClasses) {
  const RunPtr run = Trace()
                         .op("aten::convolution", 0, 10)
                         .kernel("sgemm", 1, 100, 70)
                         .op("aten::mm", 20, 10)
                         .kernel("sgemm", 21, 200, 20)
                         .kernel("sgemm", 40, 300, 5)
                         .run();
  const OpTable table = op_table(*run);
  EXPECT_THAT(time_by_class(table), ElementsAre(FieldsAre(kConvolution, 70'000, 1),
                                                FieldsAre(kMatrixMultiply, 25'000, 2)));
  EXPECT_EQ(main_class(table.rows[0]), kConvolution);
  const OpTable joined = op_table(*run, GroupBy::Class);
  for (const ClassTime& total : time_by_class(table)) {
    const auto row = std::ranges::find(joined.rows, total.name, &OpRow::name);
    ASSERT_NE(row, joined.rows.end());
    EXPECT_EQ(row->gpu_self, total.time);
    EXPECT_EQ(std::ssize(events_of_row(*run->timeline, {GroupBy::Class}, *row, nullptr, {})),
              total.calls);
  }
}

TEST(Communication, IsKnownByTheFunctionOrItsNamespace) {
  for (const char* name :
       {"void (anonymous namespace)::multimem_barrier_kernel<16>(int)",
        "void dpsk::ep::internode::notify_dispatch<8>(int*)", "_ZN7deep_ep9intranode7combineEv",
        "void tensorrt_llm::kernels::oneShotAllReduceKernel<half>(P)",
        "_ZN5aiter26cross_device_reduce_1stageIfEEvv", "void rcclGenericKernel<1>(A)"})
    EXPECT_TRUE(is_collective(name)) << name;
  for (const char* name : {"small_reduce_kernel", "SMALL_GATHER", "void combine<deep_ep::T>(int)",
                           "void scale(ncclDataType_t)", "kernelReduceAll", ""})
    EXPECT_FALSE(is_collective(name)) << name;
}

TEST(Communication, OnTheHostIsNotWhatOnlyEnqueues) {
  for (const char* name : {"gloo:all_reduce", "MPI_Allreduce", "MPI_Isend", "MPI:MPI_Waitall"})
    EXPECT_TRUE(is_host_collective(name, Kind::Range)) << name;
  for (const char* name : {"nccl:all_reduce", "c10d::allreduce_", "MPI_Init", "MPI_Comm_rank"})
    EXPECT_FALSE(is_host_collective(name, Kind::Range)) << name;
  EXPECT_FALSE(is_host_collective("gloo:all_reduce", Kind::GpuRange));
}

}  // namespace
}  // namespace warpsight::test
