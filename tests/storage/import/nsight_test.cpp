#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "storage/build/cupti_names.h"
#include "storage/import/core/importer.h"
#include "storage/import/core/nvtx_name.h"
#include "tests/storage/import/databases.h"

namespace warpsight {
namespace {

using test::database_bytes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

// Process 1 has thread 5. Process 2 has thread 6.
constexpr std::int64_t kFirst = (std::int64_t{1} << 48) + (1 << 24);
constexpr std::int64_t kSecond = (std::int64_t{1} << 48) + (2 << 24);

// Each line is "TABLE(columns) VALUES ...". "$" stands for CUPTI's prefix, {0} and {1} for the
// processes.
std::string database_of(const std::vector<std::string>& tables) {
  std::string sql;
  for (std::string table : tables) {
    if (table.starts_with('$')) table.replace(0, 1, "CUPTI_ACTIVITY_KIND_");
    table = fmt::format(fmt::runtime(table), kFirst, kSecond);
    sql +=
        "CREATE TABLE " + table.substr(0, table.find(" VALUES")) + "; INSERT INTO " + table + ';';
  }
  return database_bytes(sql);
}

Run nsys(std::vector<std::string> tables) {
  tables.emplace_back(
      "StringIds(id, value) VALUES (1, 'add'), (2, 'mul'), (3, 'cudaLaunchKernel_v7000'), "
      "(4, 'poll'), (5, 'worker'), (6, 'cuLaunchKernelEx')");
  return test::import_one(database_of(tables));
}

Run nvprof(std::vector<std::string> tables) {
  tables.emplace_back(
      "StringTable(_id_, value) VALUES (0, '-- null --'), (1, '_Z3addPf'), (2, 'Tesla'), "
      "(3, 'step, seq = 4'), (4, './train')");
  tables.emplace_back("$DEVICE(id, name, numMultiprocessors) VALUES (0, 2, 40), (1, 2, 40)");
  return test::import_one(database_of(tables));
}

EventId named(const Timeline& timeline, std::string_view name) {
  for (const EventId event : timeline.all_events()) {
    if (timeline.name(event) == name) return event;
  }
  throw std::runtime_error("no event is called " + std::string(name));
}

std::string args_of(const Run& run, std::string_view name) {
  return run.timeline->args.json(run.timeline->events.args[named(*run.timeline, name)]);
}

// "PROCESS / THREAD"
std::string place_of(const Timeline& timeline, EventId event) {
  const Track& track = timeline.track(timeline.track_of(event));
  return timeline.process(track).name + " / " + timeline.thread(track).name;
}

std::string place_of(const Run& run, std::string_view name) {
  return place_of(*run.timeline, named(*run.timeline, name));
}

std::vector<std::string> names_in(const Run& run) {
  std::vector<std::string> names;
  for (const EventId event : run.timeline->all_events())
    names.emplace_back(run.timeline->name(event));
  return names;
}

TEST(NsysDatabase, ReadsAKernelWithItsLaunch) {
  const auto run = nsys({
      "$KERNEL(start, end, deviceId, streamId, correlationId, globalPid, demangledName, gridX, "
      "gridY, gridZ, blockX, blockY, blockZ, registersPerThread, staticSharedMemory, "
      "dynamicSharedMemory) VALUES (150, 190, 1, 7, 9, {0}, 1, 4, 2, 1, 128, 1, 1, 32, 100, 28)",
      "$RUNTIME(nameId, correlationId, globalTid, start, end) VALUES (3, 9, {0} + 5, 100, 120)",
      "PROCESSES(globalPid, name) VALUES ({0}, 'python'), ({1}, 'idle')",
      "ThreadNames(globalTid, nameId) VALUES ({0} + 5, 5)",
      "TARGET_INFO_SESSION_START_TIME(utcEpochNs) VALUES (1000000)",
  });
  const Timeline& timeline = *run.timeline;
  const EventId kernel = named(timeline, "add");
  EXPECT_EQ(run.format, "nsys-sqlite");
  EXPECT_EQ(timeline.origin, 1000100);
  EXPECT_EQ(timeline.interval(kernel), (Interval{50, 90}));
  EXPECT_EQ(timeline.parent(kernel), named(timeline, "cudaLaunchKernel"));
  EXPECT_EQ(args_of(run, "add"),
            R"({"device":1,"stream":7,"correlation":9,"grid":[4, 2, 1],"block":[128, 1, 1],)"
            R"("registers per thread":32,"shared memory":128})");
  EXPECT_EQ(place_of(run, "add"), "GPU 1 / stream 7");
  EXPECT_EQ(place_of(run, "cudaLaunchKernel"), "python / thread 5 (worker)");
  EXPECT_EQ(timeline.processes.size(), 2U);
  EXPECT_TRUE(run.diagnostics.all().empty());
}

TEST(NsysDatabase, KeepsProcessesApartOnOneGpu) {
  const auto run = nsys({
      "$KERNEL(start, end, streamId, correlationId, globalPid, demangledName) VALUES "
      "(50, 60, 7, 9, {0}, 1), (70, 80, 7, 9, {1}, 2)",
      "$RUNTIME(start, end, globalTid, correlationId, nameId) VALUES "
      "(10, 20, {0} + 5, 9, 3), (30, 40, {1} + 6, 9, 6)",
  });
  const Timeline& timeline = *run.timeline;
  EXPECT_EQ(timeline.name(timeline.parent(named(timeline, "add"))), "cudaLaunchKernel");
  EXPECT_EQ(timeline.name(timeline.parent(named(timeline, "mul"))), "cuLaunchKernelEx");
  EXPECT_EQ(place_of(run, "mul"), "GPU 0 / stream 7 (pid 2)");
}

TEST(NsysDatabase, FindsTheGpuOfRanksThatEachSeeOne) {
  const auto run = nsys({
      "$KERNEL(start, end, deviceId, streamId, globalPid, demangledName) VALUES "
      "(50, 60, 0, 7, {0}, 1), (50, 60, 0, 7, {1}, 2)",
      "TARGET_INFO_CUDA_DEVICE(pid, cudaId, gpuId) VALUES (1, 0, 2), (2, 0, 3)",
  });
  EXPECT_EQ(place_of(run, "add"), "GPU 2 / stream 7");
  EXPECT_EQ(place_of(run, "mul"), "GPU 3 / stream 7");
}

TEST(NsysDatabase, NumbersDevicesAsTheProgramDid) {
  const auto run = nsys({
      "TARGET_INFO_GPU(id, name, smCount, maxWarpsPerSm) VALUES (0, 'Small', 8, 48), "
      "(1, 'Large ', 132, 64)",
      "TARGET_INFO_CUDA_DEVICE(pid, cudaId, gpuId) VALUES (1, 0, 1)",
  });
  const std::string properties =
      R"({"id":0,"name":"Large","numSms":132,"maxThreadsPerMultiprocessor":2048})";
  EXPECT_THAT(run.devices, ElementsAre(Device{0, "Large", properties}));
}

TEST(NsysDatabase, PutsASyncOnTheDeviceOfItsContext) {
  const auto run = nsys({
      "$KERNEL(start, end, deviceId, contextId, globalPid, demangledName) VALUES (5, 6, 3, 1, {0}, "
      "1)",
      "$SYNCHRONIZATION(start, end, deviceId, contextId, streamId, globalPid, syncType) VALUES "
      "(5, 9, 0, 1, 4294967295, {0}, 4)",
  });
  EXPECT_EQ(place_of(run, "Context Sync"), "GPU 3 / no stream");
}

TEST(NsysDatabase, NamesOtherWorkAsPyTorchDoes) {
  const auto run = nsys({
      "$MEMCPY(start, end, bytes, copyKind, srcKind, dstKind) VALUES (1, 2, 64, 1, 0, 2), "
      "(3, 4, 8, 2, 2, 1), (5, 6, 4096, 11, 7, 7)",
      "$MEMSET(start, end, bytes, memKind) VALUES (7, 8, 16, 2)",
      "$GRAPH_TRACE(start, end, graphId) VALUES (9, 20, 2)",
      "OSRT_API(start, end, globalTid, nameId) VALUES (1, 9, {0} + 5, 4)",
  });
  EXPECT_THAT(
      names_in(run),
      ElementsAre("poll", "Memcpy HtoD (Pageable -> Device)", "Memcpy DtoH (Device -> Pinned)",
                  "Memcpy HtoD (Unified Memory)", "Memset (Device)", "CUDA graph 2"));
  EXPECT_THAT(args_of(run, "Memset (Device)"), HasSubstr(R"("bytes":16)"));
  EXPECT_EQ(run.timeline->kind(named(*run.timeline, "poll")), Kind::Other);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Note), 1);
}

TEST(NsysDatabase, AGraphTracedWholeIsTheWorkOfItsLaunch) {
  const auto run = test::import_one(database_of({
      "StringIds(id, value) VALUES (1, 'cudaGraphLaunch_v10000')",
      "$RUNTIME(start, end, globalTid, correlationId, nameId) VALUES "
      "(10, 20, {0} + 5, 8, 1), (30, 40, {0} + 5, 9, 1)",
      "$GRAPH_TRACE(start, end, globalPid, correlationId, graphId) VALUES (25, 90, {0}, 8, 2)",
  }));
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::LaunchWithoutKernel), 1);
}

TEST(NsysDatabase, ReadsEveryKindOfNvtxEvent) {
  const auto run = nsys({
      "NVTX_EVENTS(eventType, start, end, globalTid, text, textId, domainId) VALUES "
      "(59, 10, 90, {0} + 5, 'aten::mm, seq = 7, op_id = 9, sizes = [[2, 3], []]', NULL, 0),"
      "(59, 20, 30, {0} + 5, NULL, 1, 1), (60, 25, 95, {0} + 5, 'request', NULL, 0),"
      "(34, 40, NULL, {0} + 5, 'mark', NULL, 0), (59, 92, NULL, {0} + 5, 'open', NULL, 0),"
      "(39, 1, NULL, {0} + 5, 'loader', NULL, 0), (75, 1, NULL, {0} + 5, 'NCCL', NULL, 1)",
  });
  const Timeline& timeline = *run.timeline;
  EXPECT_THAT(names_in(run), UnorderedElementsAre("aten::mm", "add", "request", "mark", "open"));
  EXPECT_EQ(args_of(run, "aten::mm"),
            R"({"Sequence number":7,"op_id":9,"Input Dims":[[2, 3], []]})");
  EXPECT_EQ(args_of(run, "add"), R"({"domain":"NCCL"})");
  EXPECT_EQ(timeline.parent(named(timeline, "add")), named(timeline, "aten::mm"));
  EXPECT_TRUE(timeline.has_flag(named(timeline, "request"), kAsync));
  EXPECT_TRUE(timeline.has_flag(named(timeline, "mark"), kInstant));
  EXPECT_TRUE(timeline.has_flag(named(timeline, "open"), kUnclosed));
  EXPECT_EQ(place_of(run, "mark"), "process 1 / thread 5 (loader)");
}

TEST(NsysDatabase, ReportsWhatIsWrongWithRows) {
  const auto run = nsys({
      "$KERNEL(start, end, demangledName) VALUES (1, 5, 99), ('soon', 5, 1), (7, NULL, 1), "
      "(-9223372036854775807, 9223372036854775807, 1)",
      "DIAGNOSTIC_EVENT(text) VALUES ('Not all CUDA events might have been collected.'), ('Done.')",
  });
  EXPECT_EQ(run.timeline->size(), 4U);
  EXPECT_EQ(run.timeline->wall, 4);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Repaired), 1);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Untimed), 2);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::SuspectDuration), 1);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 1);
}

TEST(NsysDatabase, SaysSoWhenItHoldsNoEvents) {
  EXPECT_THAT(nsys({}).diagnostics.all().at(0).message, HasSubstr("holds no CUDA"));
}

TEST(NsysDatabase, LinksEveryKernelToTheLaunchOfItsOwnProcess) {
  EXPECT_TRUE(rc::check([] {
    std::string kernels =
        "$KERNEL(start, end, globalPid, correlationId, streamId, shortName) VALUES ";
    std::string calls = "$RUNTIME(start, end, globalTid, correlationId, nameId) VALUES ";
    std::map<Nanos, Nanos> launch_lengths;  // By the kernel's length, which is unique.
    for (int i = 0, count = *rc::gen::inRange(1, 20); i < count; ++i) {
      const int start = *rc::gen::inRange(1, 1000);
      const std::int64_t process = i % 2 == 0 ? kFirst : kSecond;
      launch_lengths[i + 1] = *rc::gen::inRange(1, 1000);
      const char* comma = i == 0 ? "" : ",";
      kernels += fmt::format("{}({}, {}, {}, {}, {}, 1)", comma, start, start + i + 1, process,
                             i / 2 + 1, *rc::gen::inRange(0, 3));
      calls += fmt::format("{}(5, {}, {}, {}, 3)", comma, 5 + launch_lengths[i + 1], process + i,
                           i / 2 + 1);
    }
    const auto run = nsys({kernels, calls});
    const Timeline& timeline = *run.timeline;
    std::map<Nanos, Nanos> found;
    for (const EventId event : timeline.all_events()) {
      if (timeline.kind(event) != Kind::Kernel) continue;
      found[timeline.duration(event)] = timeline.duration(timeline.parent(event));
    }
    RC_ASSERT(found == launch_lengths);
  }));
}

TEST(NsysDatabase, CountsAKernelWhicheverColumnsItHas) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<std::string> values = {"NULL",  "1",   "-1",    "2.5",
                                             "1e300", "'x'", "x'ff'", "9223372036854775807"};
    std::string columns = "other";
    std::string row = "0";
    for (const char* column : {"start", "end", "deviceId", "streamId", "globalPid", "demangledName",
                               "correlationId", "staticSharedMemory", "dynamicSharedMemory"}) {
      if (*rc::gen::inRange(0, 4) == 3) continue;
      columns += std::string(", ") + column;
      row += ", " + *rc::gen::elementOf(values);
    }
    const auto run = nsys({"$KERNEL(" + columns + ") VALUES (" + row + ')'});
    RC_ASSERT(run.timeline->size() == 1U);
    RC_ASSERT(run.timeline->kind(EventId{0}) == Kind::Kernel);
  }));
}

TEST(NvprofDatabase, ReadsCallsWorkAndOverhead) {
  const auto run = nvprof({
      "$CONCURRENT_KERNEL(start, end, deviceId, streamId, correlationId, name) VALUES (50, 60, 1, "
      "7, 9, 1)",
      "$MEMCPY(start, end, copyKind, srcKind, dstKind) VALUES (61, 62, 1, 1, 3)",
      "$UNIFIED_MEMORY_COUNTER(start, end, counterKind, value, srcId, dstId) VALUES "
      "(63, 64, 2, 4096, 1, 0), (65, 66, 4, 1, 0, 0)",
      "$RUNTIME(start, end, processId, threadId, cbid, correlationId) VALUES (10, 20, 1, -2, 211, "
      "9)",
      "$DRIVER(start, end, processId, threadId, cbid) VALUES (1, 2, 1, -2, 1), (3, 4, 1, -2, 9999)",
      "$OVERHEAD(start, end, overheadKind, objectKind, objectId) VALUES "
      "(12, 14, 131072, 1, x'010000000000000000000000')",
      "$NAME(objectKind, objectId, name) VALUES (1, x'010000000000000000000000', 4)",
      "$CONTEXT(contextId, deviceId) VALUES (2, 1)",
      "$SYNCHRONIZATION(start, end, contextId, streamId, type) VALUES (70, 80, 2, 7, 3)",
  });
  const Timeline& timeline = *run.timeline;
  const EventId launch = named(timeline, "cudaLaunchKernel");
  EXPECT_EQ(run.format, "nvprof-sqlite");
  EXPECT_THAT(names_in(run), UnorderedElementsAre("cuInit", "CUDA driver call 9999",
                                                  "cudaLaunchKernel", "Instrumentation", "_Z3addPf",
                                                  "Stream Sync", "Memcpy HtoD (Pageable -> Device)",
                                                  "Memcpy DtoH (Unified Memory)"));
  EXPECT_EQ(timeline.parent(named(timeline, "_Z3addPf")), launch);
  EXPECT_EQ(timeline.parent(named(timeline, "Instrumentation")), launch);
  EXPECT_EQ(place_of(timeline, launch), "./train / thread 4294967294");
  EXPECT_EQ(place_of(run, "Stream Sync"), "GPU 1 / stream 7");
  EXPECT_EQ(place_of(run, "Memcpy DtoH (Unified Memory)"), "GPU 1 / no stream");
  EXPECT_EQ(run.devices.at(1).properties, R"({"id":1,"name":"Tesla","numSms":40})");
}

TEST(NvprofDatabase, PairsTheRowsOfARange) {
  const auto run = nvprof({
      "$MARKER(flags, timestamp, id, objectKind, objectId, name, domain) VALUES "
      "(4, 30, 1, 2, x'0100000005000000', 0, 0), (2, 10, 1, 2, x'0100000005000000', 3, 0),"
      "(2, 12, 2, 2, x'0100000005000000', 2, 0), (4, 40, 2, 2, x'0100000006000000', 0, 0),"
      "(2, 35, 3, 2, x'0100000005000000', 4, 0), (4, 50, 8, 2, x'0100000005000000', 0, 0)",
  });
  const Timeline& timeline = *run.timeline;
  EXPECT_EQ(timeline.duration(named(timeline, "step")), 20);
  EXPECT_EQ(args_of(run, "step"), R"({"Sequence number":4})");
  EXPECT_TRUE(timeline.has_flag(named(timeline, "Tesla"), kAsync));
  EXPECT_TRUE(timeline.has_flag(named(timeline, "./train"), kUnclosed));
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 1);
}

TEST(NvprofDatabase, AttachesMetricsToTheirKernel) {
  const auto run = nvprof({
      "$KERNEL(start, end, deviceId, correlationId, name) VALUES (50, 60, 0, 9, 1)",
      "$METRIC(id, value, correlationId) VALUES (7, x'0501000000000000', 9), (8, "
      "x'000000000000f83f', 9)",
  });
  EXPECT_THAT(run.metrics, ElementsAre(Metric{"_Z3addPf", 9, "Tesla", "", "metric 7", "261", 261},
                                       Metric{"_Z3addPf", 9, "Tesla", "", "metric 8", "1.5", 1.5}));
}

TEST(CuptiNames, LoseTheirVersionSuffixes) {
  EXPECT_EQ(cupti::plain_call_name("cudaStreamGetCaptureInfo_v2_ptsz_v11030"),
            "cudaStreamGetCaptureInfo");
  EXPECT_EQ(cupti::plain_call_name("cuMemAlloc_v2"), "cuMemAlloc");
  EXPECT_EQ(cupti::plain_call_name("sem_value"), "sem_value");
}

TEST(ProfilerDatabase, PassesOverOtherDatabases) {
  const std::string bytes = database_bytes("CREATE TABLE recipes(name)");
  EXPECT_THROW(test::import_all(bytes), NotAProfile);
  EXPECT_THAT(test::import_error(bytes), HasSubstr("not one of Nsight Systems"));
}

TEST(ProfilerDatabase, RefusesOneThatIsCutOffBeforeItsEvents) {
  const std::string bytes = test::export_with_kernel("add");
  for (std::size_t size = 16; size < bytes.size(); size += 61) {
    EXPECT_THAT(test::import_error(bytes.substr(0, size)), HasSubstr("cut off")) << size;
  }
}

TEST(ProfilerDatabase, RefusesOneThatIsDamaged) {
  std::string bytes = test::export_with_kernel("add");
  bytes.replace(1024, 8, "garbage!");
  EXPECT_THAT(test::import_error(bytes), HasSubstr("the database is damaged"));
}

TEST(ProfilerDatabase, AnswersAnyDamageWithARunOrAnErrorThatNamesTheFile) {
  const std::string whole = test::export_with_kernel("add");
  EXPECT_TRUE(rc::check([&whole] {
    std::string bytes = whole;
    for (int i = 0; i < 12; ++i) {
      bytes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(16, bytes.size()))] =
          *rc::gen::arbitrary<char>();
    }
    const std::string answer = test::import_error(bytes);
    RC_ASSERT(answer == "accepted" || answer.starts_with("input: "));
  }));
}

std::string split(std::string_view text) {
  const NvtxName parts = split_nvtx_name(text);
  ArgsStore store;
  ArgsWriter args;
  parts.write_args(args);
  return std::string(parts.name) + ' ' + store.json(args.store(store));
}

TEST(NvtxName, TakesOffOnlyPyTorchsSuffixes) {
  EXPECT_EQ(split("add, seq=3"), R"(add {"Sequence number":3})");
  EXPECT_EQ(split("AddBackward, stashed seq = 3"), R"(AddBackward {"Sequence number":3})");
  EXPECT_EQ(split("mm, op_id = 2, sizes = [[1], [[2], [3]]], input_op_ids = [(1,0), (0,-1)]"),
            R"(mm {"op_id":2,"Input Dims":[[1], [[2], [3]]],"input_op_ids":"[(1,0), (0,-1)]"})");
  for (const std::string name : {"epoch, lr = 3", "batch, seq = long", "seq = 1", "a=b", ""}) {
    EXPECT_EQ(split(name), name + " {}");
  }
}

TEST(NvtxName, KeepsOddSizesAsText) {
  for (const std::string sizes : {"[[1, 2", "[1,]", "[1 2]", "[01]", "[][]", "[x]"}) {
    EXPECT_EQ(split("f, sizes = " + sizes), R"(f {"Input Dims":")" + sizes + "\"}");
  }
}

}  // namespace
}  // namespace warpsight
