#include <rapidcheck.h>
#include <zstd.h>

#include "storage/model/typed_args.h"
#include "tests/storage/import/format_checks.h"

namespace warpsight::protobuf_test {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}
std::string num(std::uint64_t field, std::uint64_t value) {
  return varint(field << 3) + varint(value);
}
std::string sub(std::uint64_t field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

// Perfetto

std::string packet(std::uint64_t time, const std::string& data) {
  return sub(1, num(8, time) + num(10, 1) + data);
}
std::string begins(std::uint64_t time, const std::string& category, const std::string& name,
                   const std::string& more = "") {
  return packet(time, sub(11, num(9, 1) + num(11, 1) + sub(22, category) + sub(23, name) + more));
}
std::string ends(std::uint64_t time, std::uint64_t track = 1) {
  return packet(time, sub(11, num(9, 2) + num(11, track)));
}
std::string arg(const std::string& name, std::uint64_t value) {
  return sub(4, sub(10, name) + num(4, value));
}
std::string extra(const std::string& name, const std::string& value) {
  return sub(6, sub(1, name) + sub(2, value));
}
const std::string kThread =
    sub(1, sub(60, num(1, 1) + sub(4, num(1, 5) + num(2, 6) + sub(5, "main"))));
const std::string kOfPyTorch =
    sub(1, sub(5, sub(2, sub(1, "traceName") + sub(5, "\"a\"")) +
                      sub(2, sub(1, "distributedInfo") + sub(5, R"({"rank": 3})"))));

std::string pytorch_trace() {
  const std::string sizes = num(1, 4) + num(2, 2) + num(3, 1);
  return kThread + kOfPyTorch +
         packet(0, sub(12, sub(24, num(1, 1) + sub(2, "Kernel")) +
                               sub(24, num(1, 4) + sub(2, "Annotation")) +
                               sub(1000, num(1, 1) + sub(3, "gemm")))) +
         begins(100, "cpu_op", "aten::mm",
                sub(4, sub(10, "Input Dims") + sub(12, sub(12, num(4, 8))) + sub(12, ""))) +
         begins(150, "cpu_op", "aten::add") + ends(150) + ends(170) +
         begins(110, "cuda_runtime", "cudaLaunchKernel", arg("cbid", 211) + arg("correlation", 9)) +
         ends(150) +
         packet(130, sub(53, num(2, 60) + num(11, 1) + num(14, 1) + num(19, 1) +
                                 sub(21, sub(1, sizes) + sub(2, sizes)) + extra("stream id", "7") +
                                 extra("correlation", "9"))) +
         packet(130, sub(53, num(2, 60) + num(11, 1) + num(14, 4) + sub(17, "forward") +
                                 extra("stream id", "7"))) +
         packet(140, sub(52, sub(1, sub(1, num(1, 2) + sub(2, "Power (W)"))) +
                                 sub(2, num(1, 2) + num(2, 300)) + num(3, 1)));
}

TEST(Perfetto, ReadsWhatPyTorchWrites) {
  const auto run = import_one(pytorch_trace());
  EXPECT_THAT(event_lines(run),
              UnorderedElementsAre("op aten::mm 0+50", "api cudaLaunchKernel 10+40 < aten::mm",
                                   "op aten::add 50+20", "kernel gemm 30+60 < cudaLaunchKernel",
                                   "gpu_range forward 30+60"));
  EXPECT_EQ(args_json(run, "aten::mm"), R"({"Input Dims":[[8],[]]})");
  EXPECT_EQ(args_json(run, "gemm"),
            R"({"correlation":9,"device":1,"stream":7,"grid":[4, 2, 1],"block":[4, 2, 1]})");
  EXPECT_EQ(run.rank, 3);
  EXPECT_EQ(run.timeline->counters.at(0).name, "Power (W)");
  EXPECT_THAT(run.timeline->counters.at(0).samples, ElementsAre(Counter::Sample{40, 300}));
  EXPECT_EQ(diagnostics_text(run), "");
  expect_sturdy(pytorch_trace());
}

TEST(Perfetto, ReadsWhatRocprofWrites) {
  const auto run = import_one(
      kThread +
      begins(110, "hip_api", "hipLaunchKernel", arg("begin_ns", 110) + arg("corr_id", 2)) +
      ends(120) + begins(100, "marker_api", "forward", arg("corr_id", 1)) + ends(200) +
      packet(130, sub(11, num(9, 1) + num(11, 2) + sub(22, "kernel_dispatch") +
                              sub(23, "add [clone .kd]") + arg("corr_id", 2) +
                              sub(4, sub(10, "agent") + sub(6, "Agent-2")) + arg("stream_ID", 4))) +
      ends(160, 2));
  EXPECT_THAT(event_lines(run),
              ElementsAre("range forward 0+100", "api hipLaunchKernel 10+10 < forward",
                          "kernel add 30+30 < hipLaunchKernel"));
  EXPECT_EQ(args_json(run, "hipLaunchKernel"), R"({"correlation":2})");
  EXPECT_EQ(run.timeline->process(run.timeline->tracks.back()).device, 2);
}

TEST(Perfetto, NestsSlicesAsTheyWereWritten) {
  EXPECT_TRUE(rc::check([] {
    std::string trace = kThread;
    std::vector<std::string> expected;
    std::vector<std::pair<std::string, std::uint64_t>> open = {{"root", 0}};
    trace += begins(1000, "", "root");
    std::uint64_t time = 0;
    const auto close = [&] {
      trace += ends(1000 + ++time);
      expected.push_back(fmt::format("other {} {}+{}", open.back().first, open.back().second,
                                     time - open.back().second));
      open.pop_back();
      if (!open.empty()) expected.back() += " < " + open.back().first;
    };
    for (const bool opens : *rc::gen::arbitrary<std::vector<bool>>()) {
      if (!opens && open.size() > 1) {
        close();
      } else {
        ++time;
        trace += begins(1000 + time, "", open.emplace_back("s" + std::to_string(time), time).first);
      }
    }
    while (!open.empty()) close();
    RC_ASSERT(std::ranges::is_permutation(event_lines(import_one(trace)), expected));
  }));
}

TEST(Perfetto, KeepsEachWritersNamesAndClock) {
  const auto writer = [](std::uint64_t id, const std::string& name, std::uint64_t start) {
    const std::string clocks = sub(1, num(1, 6) + num(2, start)) +
                               sub(1, num(1, 64) + num(2, 50) + num(3, 1) + num(4, 1000));
    return sub(1, num(10, id) + num(13, 1) + sub(59, num(58, 64) + sub(11, num(11, 1))) +
                      sub(6, clocks) + sub(12, sub(2, num(1, 1) + sub(2, name))));
  };
  const auto slice = [](std::uint64_t id) {
    return sub(1, num(8, 1) + num(10, id) + sub(11, num(9, 1) + num(10, 1))) +
           sub(1, num(8, 2) + num(10, id) + sub(11, num(9, 2)));
  };
  const auto run =
      import_one(writer(1, "a", 5000) + writer(2, "b", 20'000) + slice(2) + slice(1) + kThread);
  EXPECT_THAT(event_lines(run), ElementsAre("other a 0+2000", "other b 15000+2000"));
  EXPECT_EQ(run.timeline->origin, 6000);
}

TEST(Perfetto, ReadsCountersArrowsAndCompressedPackets) {
  const std::string flow = varint(47 << 3 | 1) + std::string(8, '\1');
  const std::string inner =
      begins(10, "", "a", flow) + ends(20) + begins(30, "", "b", flow) + ends(40);
  std::string zstd(ZSTD_compressBound(inner.size()), '\0');
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), inner.data(), inner.size(), 1));
  // A zlib stream with one stored block, which holds a counter's two samples.
  const std::string samples = packet(10, sub(11, num(9, 4) + num(11, 2) + num(30, 3))) +
                              packet(20, sub(11, num(9, 4) + num(11, 2) + num(30, 4)));
  std::uint32_t a = 1;
  std::uint32_t b = 0;
  for (const char c : samples) b += a += static_cast<unsigned char>(c);
  const auto byte = [](std::size_t value) { return static_cast<char>(value); };
  const std::string zlib =
      std::string{'\x78', 1, 1, byte(samples.size()), 0, byte(~samples.size()), '\xff'} + samples +
      std::string{byte(b >> 8), byte(b), byte(a >> 8), byte(a)};
  const auto run = import_one(
      kThread + sub(1, sub(133, zstd)) + sub(1, sub(50, zlib)) +
      sub(1, sub(60, num(1, 2) + sub(2, "heap") + sub(8, num(3, 3) + num(4, 10) + num(5, 1)))));
  EXPECT_THAT(event_lines(run), ElementsAre("other a 0+10", "other b 20+10"));
  EXPECT_EQ(run.timeline->flows.size(), 1U);
  EXPECT_THAT(run.timeline->counters.at(0).samples,
              ElementsAre(Counter::Sample{0, 30}, Counter::Sample{10, 70}));
}

TEST(Perfetto, SaysWhatIsCutLostDamagedOrNotRead) {
  const auto run = import_one(kThread + begins(10, "", "a") + ends(20) + packet(1, sub(1, "x")) +
                              packet(1, num(42, 1)) + packet(1, sub(11, "\x0a\x7f")) +
                              begins(30, "", "b").substr(0, 9));
  EXPECT_THAT(event_lines(run), ElementsAre("other a 0+10"));
  EXPECT_THAT(diagnostics_text(run),
              testing::AllOf(HasSubstr("ftrace events are not read"), HasSubstr("lost events"),
                             HasSubstr("Packets are damaged"), HasSubstr("truncated")));
}

TEST(Perfetto, ReadsOnAfterDamageInsideAnEvent) {
  const std::string damaged = packet(5, sub(53, num(2, 1) + sub(21, "\x0a\x7f")));
  const auto run = import_one(kThread + damaged + damaged + begins(10, "", "a") + ends(20));
  EXPECT_THAT(event_lines(run), ElementsAre("other a 0+10"));
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 2);
}

TEST(Perfetto, BoundsTheNestingOfArguments) {
  std::string value = num(4, 1);
  for (int i = 0; i < 2000; ++i) value = sub(12, value);
  EXPECT_THAT(args_json(import_one(kThread + begins(1, "", "a", sub(4, value)) + ends(2)), "a"),
              HasSubstr("too deeply"));
}

// XPlane

class PlaneWriter {
 public:
  std::string stat(const std::string& name, std::uint64_t value) {
    return sub(4, num(1, id(5, name)) + num(4, value));
  }
  std::string stat(const std::string& name, const std::string& value) {
    return sub(4, num(1, id(5, name)) + num(7, id(5, value)));
  }
  std::string event(const std::string& name, std::uint64_t start, std::uint64_t duration,
                    const std::string& stats = "") {
    return sub(4, num(1, id(4, name)) + num(2, start * 1000) + num(3, duration * 1000) + stats);
  }
  void line(std::uint64_t number, const std::string& name, const std::string& events) {
    lines_ += sub(3, num(1, number) + sub(2, name) + num(3, 500) + events);
  }
  std::string plane(const std::string& name) const {
    return sub(1, sub(2, name) + lines_ + tables_);
  }

 private:
  std::uint64_t id(std::uint64_t table, const std::string& name) {
    const auto [entry, is_new] = ids_.try_emplace({table, name}, ids_.size() + 1);
    if (is_new) tables_ += sub(table, num(1, entry->second) + sub(2, sub(2, name)));
    return entry->second;
  }

  std::map<std::pair<std::uint64_t, std::string>, std::uint64_t> ids_;
  std::string lines_;
  std::string tables_;
};

std::string jax_profile() {
  PlaneWriter host;
  host.line(1, "python",
            host.event("train", 0, 100, host.stat("step_num", 4)) +
                host.event("eval", 100, 5, host.stat("step_num", 1)) +
                host.event("cuLaunchKernel", 10, 5,
                           host.stat("device_id", 0) + host.stat("correlation_id", 7)));
  PlaneWriter gpu;
  gpu.line(
      13, "Stream #13(Compute)",
      gpu.event("fusion_1", 20, 30,
                gpu.stat("correlation_id", 7) + gpu.stat("hlo_op", "fusion.1") +
                    gpu.stat("kernel_details",
                             "regs:32 static_shared:8 dynamic_shared:16 grid:4,1,1 block:64,1,1")) +
          gpu.event("MemcpyH2D", 60, 5,
                    gpu.stat("memcpy_details", "kind_src:pinned kind_dst:device size:64")));
  gpu.line(99, "XLA Ops", gpu.event("derived", 20, 30));
  return host.plane("/host:CPU") + gpu.plane("/device:GPU:1");
}

TEST(XPlane, GivesStepsAndTiesKernelsToTheirHloOps) {
  const auto run = import_one(jax_profile());
  EXPECT_THAT(
      event_lines(run),
      UnorderedElementsAre(
          "range ProfilerStep#4 0+100", "range eval 100+5", "op fusion.1 10+5 < ProfilerStep#4",
          "api cuLaunchKernel 10+5 < fusion.1", "kernel fusion_1 20+30 < cuLaunchKernel",
          "memcpy Memcpy HtoD (Pinned -> Device) 60+5", "gpu_range derived 20+30"));
  EXPECT_EQ(args_json(run, "cuLaunchKernel"), R"({"correlation":7,"device_id":0})");
  const auto launch = parse_args<LaunchArgs>(args_json(run, "fusion_1"));
  EXPECT_EQ(launch.grid, (IntegerList{4, 1, 1}));
  EXPECT_EQ(launch.shared_memory, 24);
  EXPECT_EQ(run.timeline->process(run.timeline->tracks.back()).device, 1);
  expect_sturdy(jax_profile());
}

TEST(XPlane, TakesStepsFromTensorFlowsGroups) {
  PlaneWriter host;
  std::string launches;
  for (std::uint64_t i = 0; i < 4; ++i)
    launches += host.event("launch", 10 * i, 5,
                           host.stat("correlation_id", i + 1) + host.stat("group_id", i / 2));
  host.line(1, "python", launches);
  EXPECT_THAT(event_lines(import_one(host.plane("/host:CPU"))),
              testing::IsSupersetOf({"range ProfilerStep#0 0+15", "range ProfilerStep#1 20+15"}));
}

TEST(XPlane, GivesTheWholePlanesOfACutFile) {
  const std::string whole = jax_profile();
  const auto run = import_one(whole.substr(0, whole.size() - 1));
  EXPECT_EQ(run.timeline->size(), 3U);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Truncated), 1);
  EXPECT_THAT(import_error(whole.substr(0, 40)), HasSubstr("before its first whole plane"));
}

TEST(XPlane, StandsForTheJsonBesideIt) {
  const std::string json =
      R"([{"ph":"M","name":"process_name","pid":1,"args":{"name":"/host:CPU"}},{"ph":"X","name":"a","pid":1,"ts":1,"dur":1}])";
  const auto runs = import_folder(
      {{"a.xplane.pb", jax_profile()}, {"a.trace.json.gz", json}, {"b.trace.json.gz", json}});
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[0].format, "xplane");
  EXPECT_EQ(runs[1].label, "b");
}

}  // namespace
}  // namespace warpsight::protobuf_test
