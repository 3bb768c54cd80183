#include "analysis/names/short_name.h"

#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/names/mangled_reader.h"
#include "base/text.h"

namespace warpsight {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

std::string kernel(std::string_view name) {
  return short_name(name, Kind::Kernel);
}

std::vector<std::string> table_of(const std::vector<std::string>& names, Kind kind = Kind::Kernel) {
  std::vector<NameOfKind> rows;
  rows.reserve(names.size());
  for (const std::string& name : names) rows.push_back({name, kind});
  return short_names(rows);
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

TEST(Demangle, GivesTheCppName) {
  EXPECT_EQ(demangle("_Z5saxpyifPfS_"), "saxpy(int, float, float*, float*)");
  EXPECT_EQ(demangle("_Z5saxpyifPfS_.kd"), "saxpy(int, float, float*, float*)");
  EXPECT_EQ(demangle("_Z5saxpyifPfS_ [123]"), "saxpy(int, float, float*, float*)");
}

TEST(Demangle, LeavesOtherNamesAlone) {
  for (const char* name : {"", "f", "_Z", "_Zebra", "sgemm_128x64_nn", "Pf"}) {
    EXPECT_EQ(demangle(name), name);
  }
}

TEST(Demangle, ReadsWhatIsLeftOfACutName) {
  EXPECT_EQ(demangle("_ZN3lib4scanIfLi4EN3ops3Ad..."), "lib::scan<float, 4, ops::Ad...");
  EXPECT_EQ(demangle("_ZN3lib11long_ker…"), "lib::long_ker...");
}

TEST(Demangle, ReadsNamesThatAreTooLongForTheLibrary) {
  const std::string name = "_ZN3lib4gemmI6__half" + repeated("Li128E", 400) + "EEvPT_";
  EXPECT_EQ(demangle(name), "void lib::gemm<__half" + repeated(", 128", 400) + ">(__half*)");
}

TEST(Demangle, OwnReaderAgreesWithTheLibrary) {
  for (const char* name : {"_Z5saxpyifPfS_", "_ZN1a1bIfNS_1cIdEEEEvT_PKS2_",
                           "_Z1kIZ4hostRKiEUlfE0_EviT_", "_ZN12_GLOBAL__N_11kILb1ELin2EEEvv"}) {
    const MangledReading reading = read_mangled(name);
    EXPECT_TRUE(reading.complete) << name;
    EXPECT_EQ(reading.text, demangle(name));
  }
}

TEST(Demangle, StopsANameThatDoublesWithEachReference) {
  std::string name = "_Z1f1A1BIS_S_E";
  for (const char last : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    name += std::string("S0_IS") + last + "_S" + last + "_E";
  }
  EXPECT_THAT(demangle(name), StartsWith("f(A, B<A, A>"));
  EXPECT_LT(demangle(name).size(), 1'000'000U);
}

TEST(ShortName, KeepsTheFunctorAndTheDataType) {
  EXPECT_EQ(kernel("void at::native::vectorized_elementwise_kernel<4, "
                   "at::native::CUDAFunctor_add<float>, std::array<char*, 3ul> >(int, float*)"),
            "vectorized_elementwise_kernel<CUDAFunctor_add, float>");
  EXPECT_EQ(kernel("void elementwise_kernel<128, 4, gpu_kernel_impl<BinaryFunctor<c10::BFloat16, "
                   "MulFunctor<float> > >(Iterator&)::{lambda(int)#1}>(int)"),
            "elementwise_kernel<MulFunctor, bf16>");
  EXPECT_EQ(kernel("void map<(anonymous namespace)::where_kernel_impl(Iterator&)::{lambda()#1}::"
                   "operator()() const::{lambda(bool, long, long)#1}>(int)"),
            "map<where, int64>");
  EXPECT_EQ(kernel("void gather<OpaqueType<2>, unsigned int>(char*)"), "gather<2B>");
  EXPECT_EQ(kernel("_ZN3lib4normIiDF16bEEvPT0_"), "norm<bf16>");
}

TEST(ShortName, IsTheSameInEveryToolsSpelling) {
  for (const char* name : {
           "void ns::map<4, true, ns::neg_kernel_cuda(It&)::{lambda(c10::Half)#1}>(int)",
           "void ns::map<(int)4, (bool)1, ns::neg_kernel_cuda(It &)::[lambda() (instance 2)]::"
           "operator ()() const::[lambda(c10::Half) (instance 1)]>(T1)",
           "void ns::map<int=4, bool=1, ns::neg_kernel_cuda(It&)::{lambda(__half)#1}>(int) [207]",
           "void <unnamed>::map<4u, neg_kernel_cuda(It&)::'lambda0'(_Float16)>(int) [clone .kd]",
           "_ZN2ns3mapILi4ELb1EZNS_15neg_kernel_cudaER2ItEUl6__halfE_EEvi",
       }) {
    EXPECT_EQ(kernel(name), "map<neg, fp16>") << name;
  }
}

TEST(ShortName, LooksThroughLaunchers) {
  EXPECT_EQ(kernel("void cutlass::Kernel2<cutlass_80_simt_sgemm_64x64_8x5_nn>(T1::Params)"),
            "cutlass_80_simt_sgemm_64x64_8x5_nn");
  EXPECT_EQ(kernel("void cutlass::device_kernel<flash::Forward<Tile<64>, cutlass::half_t> >(P)"),
            "Forward<fp16>");
  EXPECT_EQ(kernel("std::enable_if<!(false), void>::type internal::gemvx::kernel<int, int, "
                   "__nv_bfloat16, float, false>(Params)"),
            "gemvx<bf16>");
  EXPECT_EQ(kernel("kernel(float*)"), "kernel");
}

TEST(ShortName, DropsOnlyParametersFromPlainNames) {
  EXPECT_EQ(kernel("ncclKernel_AllReduce_RING_LL_Sum_float(ncclWorkElem)"),
            "ncclKernel_AllReduce_RING_LL_Sum_float");
  for (const char* name : {"triton_poi_fused_add_0", "fusion.3", "Conv_0 + Relu_1 (fused)", ""}) {
    EXPECT_EQ(kernel(name), name);
  }
}

TEST(ShortName, AbridgesGeneratedNames) {
  EXPECT_EQ(kernel("Cijk_BBS_MT64x16x8" + repeated("_FLAG0", 40)), "Cijk_BBS_MT64x16x8...");
  EXPECT_EQ(kernel("triton" + repeated("_add", 40) + "_17"),
            "triton" + repeated("_add", 16) + "..._17");
}

TEST(ShortName, ShowsWhereANameWasCutOff) {
  EXPECT_EQ(kernel("void at::native::elementwise_kernel<128, 4, at::nati..."),
            "elementwise_kernel<...>");
  EXPECT_EQ(kernel("void lib::top_k<c10::Half, unsig…"), "top_k<fp16, ...>");
  EXPECT_EQ(kernel("void lib::map<4, lib::SigmoidFun..."), "map<SigmoidFun...>");
  EXPECT_EQ(kernel("void lib::scale<float>(float const*, fl..."), "scale<float>");
  EXPECT_EQ(kernel("void lib::(anonymous namespace)::layer_norm_k..."), "layer_norm_k...");
  EXPECT_EQ(kernel("void at::native::(anonymous names..."), "native::...");
  EXPECT_EQ(kernel("sgemm_128x…"), "sgemm_128x...");
}

TEST(ShortName, ShortensAutogradAndPythonFrames) {
  EXPECT_EQ(short_name("aten::mm", Kind::Op), "aten::mm");
  EXPECT_EQ(short_name("autograd::engine::evaluate_function: MmBackward0", Kind::Op),
            "autograd: MmBackward0");
  EXPECT_EQ(short_name("/usr/lib/torch/nn/linear.py(9): forward", Kind::Python),
            "nn/linear.py(9): forward");
  EXPECT_EQ(short_name(R"(C:\work\net\model.py(3): run)", Kind::Python), R"(net\model.py(3): run)");
  EXPECT_EQ(short_name("Memcpy HtoD (Pinned -> Device)", Kind::Memcpy),
            "Memcpy HtoD (Pinned -> Device)");
}

TEST(ShortNames, AddOnlyWhatSetsKernelsApart) {
  EXPECT_THAT(
      table_of({"void k<float, 8, 128>(int)", "void k<float, 8, 256>(int)", "void k<double, 8>()"}),
      ElementsAre("k<float, 128>", "k<float, 256>", "k<double>"));
  EXPECT_THAT(table_of({"void k<(bool)0>()", "void k<(bool)1>()"}),
              ElementsAre("k (false)", "k (true)"));
  EXPECT_THAT(table_of({"add(float*)", "add(double*)"}),
              ElementsAre("add (float)", "add (double)"));
  EXPECT_THAT(table_of({"fwd::copy(int)", "bwd::copy(int)"}),
              ElementsAre("copy (fwd)", "copy (bwd)"));
  EXPECT_THAT(table_of({"void k<gpu_run<Add> >()", "void k<gpu_run_nocast<Add> >()"}),
              ElementsAre("k<Add>", "k<Add, nocast>"));
  EXPECT_THAT(table_of({"a/x/y.py(1): f", "b/x/y.py(1): f"}, Kind::Python),
              ElementsAre("x/y.py(1): f (a)", "x/y.py(1): f (b)"));
}

TEST(ShortNames, NumberWhatNoWordSetsApart) {
  EXPECT_THAT(table_of({"f(int*)", "f(int)", "f #1"}), ElementsAre("f #3", "f #2", "f #1"));
}

TEST(ShortNames, GiveOneKernelOneName) {
  EXPECT_THAT(table_of({"_Z1fPf", "f(float*)", "f(float*) [12]"}), ElementsAre("f", "f", "f"));
}

TEST(ShortName, SurvivesDeepNesting) {
  EXPECT_THAT(kernel("void k" + repeated("<a", 100'000)), StartsWith("k<"));
  EXPECT_THAT(kernel("void k<" + repeated("(", 100'000)), StartsWith("k<"));
  EXPECT_THAT(kernel("_Z1k" + repeated("P", 100'000)), StartsWith("k"));
  EXPECT_THAT(kernel("_Z1kI" + repeated("ZJ1aI", 100'000)), StartsWith("k<"));
}

std::string random_name() {
  static const std::vector<std::string> pieces = {
      "void ", "k", "Add", "float", "::", "<",  ">",  "(",  ")",  ", ", "4",    "int=", "{lambda",
      "#1}",   "é", "...", "\xff",  "_Z", "1k", "IL", "S_", "T_", "E",  " [3]", "N",    "operator"};
  std::string name;
  for (int count = *rc::gen::inRange(0, 24); count > 0; --count)
    name += *rc::gen::elementOf(pieces);
  return name;
}

TEST(ShortNames, AreValidTextAndDoNotDependOnOrder) {
  EXPECT_TRUE(rc::check([] {
    std::vector<std::string> names(12);
    for (std::string& name : names) name = random_name();
    const std::vector<std::string> shorts = table_of(names);
    for (const std::string& text : shorts) RC_ASSERT(valid_utf8(text) == text);
    const std::vector<std::string> reversed = table_of({names.rbegin(), names.rend()});
    RC_ASSERT(std::vector<std::string>(reversed.rbegin(), reversed.rend()) == shorts);
  }));
}

TEST(ShortNames, DifferForDifferentKernels) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<std::string> arguments = {"1", "true", "float", "Add<int>", "a::Add<int>"};
    std::set<std::string> names;
    for (int i = 0; i < 30; ++i) {
      std::string name = "void k<0";
      for (int count = *rc::gen::inRange(0, 9); count > 0; --count) {
        name += ", " + *rc::gen::elementOf(arguments);
      }
      names.insert(name + ">(int)");
    }
    const std::vector<std::string> shorts = table_of({names.begin(), names.end()});
    RC_ASSERT(std::set<std::string>(shorts.begin(), shorts.end()).size() == names.size());
    for (const std::string& text : shorts) RC_ASSERT(text.size() < 50U);
  }));
}

}  // namespace
}  // namespace warpsight
