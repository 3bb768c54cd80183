#include <algorithm>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "storage/import/chrome/chrome_trace.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::HasSubstr;

Run read_in_chunks(std::string json, std::size_t chunk_size) {
  Progress progress;
  Input input("input", memory_source(std::move(json)), progress);
  return chrome::read_trace(input, progress, chunk_size);
}

std::string parent_of(const Timeline& timeline, std::string_view name) {
  const EventId parent = timeline.parent(event_named(timeline, name));
  return parent == kNoEvent ? "none" : std::string(timeline.name(parent));
}

TEST(Chrome, ReadsEveryPhase) {
  const auto run = import_one(trace_with_everything());
  const Timeline& timeline = *run.timeline;
  EXPECT_EQ(run.rank, 3);
  EXPECT_EQ(run.devices.at(0).name, "Made-up GPU");
  EXPECT_EQ(timeline.origin, 1'700'000'000'001'000'000);
  EXPECT_EQ(timeline.wall, 300'000);
  EXPECT_EQ(timeline.interval(event_named(timeline, "aten::mm")), (Interval{10'001, 60'501}));
  EXPECT_EQ(timeline.interval(event_named(timeline, "request")), (Interval{100'000, 250'000}));
  EXPECT_EQ(timeline.interval(event_named(timeline, "left open")), (Interval{280'000, 300'000}));
  EXPECT_EQ(parent_of(timeline, "gemm"), "cudaLaunchKernel");
  EXPECT_EQ(parent_of(timeline, "Lazy Function Loading"), "cudaLaunchKernel");
  EXPECT_EQ(parent_of(timeline, "aten::mm"), "ProfilerStep#7");
  EXPECT_EQ(timeline.name(timeline.flows.at(0).to), "MmBackward0 <b>é\"😀");
  EXPECT_EQ(timeline.counters.at(0).samples.at(1), (Counter::Sample{105'000, 2.25}));
  EXPECT_EQ(timeline.args.json(timeline.events.args[event_named(timeline, "aten::mm")]),
            R"({"External id":5,"Input Dims":[[2,3],[3,4]],"share":"100%d"})");
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Untimed), 1);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Unclosed), 1);
}

TEST(Chrome, ReadsTheOldestKinetoWithItsTextIds) {
  const auto run = import_one(R"([
    {"ph": "X", "cat": "Operator", "name": "op", "pid": 5, "tid": "9", "ts": "1700000000000000.100", "dur": "9"},
    {"args": {"correlation": 4}, "dur": 1, "ts": 1700000000000001, "tid": 9, "pid": "5", "name": "launch", "cat": "Runtime", "ph": "X"},
    {"ph": "X", "cat": "Kernel", "name": "k", "pid": 0, "tid": "stream 7", "ts": 1.700000000000005e15, "dur": 2, "args": {"correlation": 4}},)");
  const Timeline& timeline = *run.timeline;
  EXPECT_TRUE(run.diagnostics.all().empty());
  EXPECT_EQ(parent_of(timeline, "launch"), "op");
  EXPECT_EQ(parent_of(timeline, "k"), "launch");
  EXPECT_EQ(timeline.start(event_named(timeline, "k")), 4900);
  EXPECT_EQ(timeline.thread(timeline.tracks.back()).key, "7");
}

TEST(Chrome, KindsCanFollowFromProcessNames) {
  const auto kind_on = [](const std::string& pid, const std::string& process,
                          const std::string& thread) {
    const std::string where = R"("pid": )" + pid + R"(, "tid": 1)";
    const auto run =
        import_one(R"([{}, {"ph": "X", "name": "work", "ts": 1, "dur": 1, )" + where + R"(},
      {"ph": "M", "name": "process_name", "pid": 77, "args": {"name": "COPY"}},
      {"ph": "M", "name": "process_name", "args": {"name": ")" +
                   process + R"("}, )" + where + R"(},
      {"ph": "M", "name": "thread_name", "args": {"name": ")" +
                   thread + R"("}, )" + where + "}]");
    return run.timeline->kind(EventId{0});
  };
  EXPECT_EQ(kind_on(R"("CPU functions")", "", ""), Kind::Op);
  EXPECT_EQ(kind_on("1", "/device:GPU:0", "Stream #13(Compute)"), Kind::Kernel);
  EXPECT_EQ(kind_on("1", "/device:GPU:0", "XLA Ops"), Kind::GpuRange);
  EXPECT_EQ(kind_on("6", "GPU0", ""), Kind::Kernel);
}

TEST(Chrome, RocprofTimesComeFromTheArguments) {
  const auto run = import_one(
      R"([{"ph": "X", "name": "k", "ts": "5", "dur": "1", "args": {"BeginNs": "5250", "EndNs": "6999"}}])");
  EXPECT_EQ(run.timeline->duration(EventId{0}), 1749);
}

TEST(Chrome, PairsBeginsAndEndsInTimeOrderAndJoinsTheirArguments) {
  const auto run = import_one(
      R"([{"ph": "E", "ts": 9, "args": {"b": 3}}, {"ph": "B", "name": "inner", "ts": 2}, {"ph": "E", "ts": 4},
    {"ph": "B", "name": "outer", "ts": 1, "args": {"a": 1, "b": 2}}, {"ph": "E", "ts": 12}])");
  EXPECT_EQ(parent_of(*run.timeline, "inner"), "outer");
  EXPECT_EQ(run.timeline->args.json(run.timeline->events.args[EventId{0}]), R"({"a":1,"b":3})");
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 1);
}

TEST(Chrome, ReportsLostAndDoubtfulGpuWork) {
  Trace trace;
  trace.kernel("endless", 0, 10, 9'000'000)
      .slice("cuda_runtime", "cudaLaunchKernel", 5, 1, R"({"correlation": 900})");
  for (int i = 1; i < 30; ++i) trace.kernel("k", 10 * i, 10 * i + 10, 5);
  trace.on(0, 8)
      .slice("kernel", "orphan", 1, 1, R"({"correlation": 901})")
      .slice("kernel", "backwards", 1, -5);
  const auto run = trace.run();
  EXPECT_EQ(run->diagnostics.count(DiagnosticCode::LaunchWithoutKernel), 1);
  EXPECT_EQ(run->diagnostics.count(DiagnosticCode::KernelWithoutLaunch), 1);
  EXPECT_EQ(run->diagnostics.count(DiagnosticCode::SuspectDuration), 2);
}

TEST(Chrome, CopiesWithTheirKindsInArgumentsGetTheUsualNames) {
  Trace trace;
  trace.on(0, 7)
      .slice("gpu_memcpy", "Memcpy", 1, 1,
             R"({"copy kind": "HtoD", "src kind": "pageable", "dst kind": "device"})")
      .slice("gpu_memcpy", "Memcpy", 2, 1,
             R"({"copy kind": "DtoH", "src kind": "device_static", "dst kind": "pinned"})")
      .slice("gpu_memcpy", "Memcpy", 3, 1, R"({"copy kind": 9, "src kind": 2})")
      .slice("gpu_memcpy", "Memcpy", 4, 1)
      .slice("gpu_memset", "Memset", 5, 1, R"({"memory kind": 3})");
  const RunPtr run = trace.run();
  std::vector<std::string_view> names;
  for (const EventId event : run->timeline->all_events())
    names.push_back(run->timeline->name(event));
  EXPECT_THAT(names,
              testing::ElementsAre("Memcpy HtoD (Pageable -> Device)",
                                   "Memcpy DtoH (Device Static -> Pinned)",
                                   "Memcpy HtoH (Pinned -> Unknown)", "Memcpy", "Memset (Device)"));
}

TEST(Chrome, AFileAsPeopleSaveItGivesTheSameRun) {
  const std::string clean = random_trace(3, 30).json();
  std::string windows;
  std::string utf16 = "\xff\xfe";
  for (const char c : clean) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& variant :
       {"\xef\xbb\xbf" + clean, windows, utf16, "// from the night run\n" + clean,
        "```json\n" + clean + "\n```\n"}) {
    EXPECT_EQ(dump(import_one(variant)), dump(import_one(clean)));
  }
}

TEST(Chrome, IdsWithAZeroFractionAreTheSameIds) {
  const auto run = import_one(R"([
    {"ph": "X", "cat": "cpu_op", "name": "op", "pid": 5, "tid": 9, "ts": 1, "dur": 9},
    {"ph": "X", "cat": "cuda_runtime", "name": "launch", "pid": 5.0, "tid": 9.0, "ts": 2, "dur": 1, "args": {"correlation": 4.0}},
    {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 5, "dur": 2, "args": {"correlation": "4"}}])");
  EXPECT_EQ(parent_of(*run.timeline, "launch"), "op");
  EXPECT_EQ(parent_of(*run.timeline, "k"), "launch");
}

TEST(Chrome, FindsEventsBehindALongHeader) {
  EXPECT_EQ(Trace()
                .with(R"("note": ")" + std::string(200'000, 'x') + "\"")
                .op("a", 1, 1)
                .run()
                ->timeline->size(),
            1);
}

TEST(Chrome, ASecondTraceInTheFileIsNotIgnoredSilently) {
  const std::string one = Trace().op("a", 1, 1).json();
  EXPECT_EQ(import_one(one + one).diagnostics.count(DiagnosticCode::Dropped), 1);
}

// The middle event is written with `name` and `args` as they are.
Run with_damage(const std::string& name, const std::string& args, std::size_t chunk_size) {
  const std::string event = R"({"ph": "X", "name": ")" + name +
                            R"(", "pid": 100, "tid": 100, "ts": 5, "dur": 1, "args": )" + args +
                            "}";
  return read_in_chunks(Trace().op("first", 1, 1).event(event).op("last", 9, 1).json(), chunk_size);
}

TEST(Repair, MendsNames) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"(torch\cuda\nn\f.py)", R"(torch\cuda\nn\f.py)"},
      {R"(C:\temp\)", R"(C:\temp\)"},
      {R"x(L("a", "b"))x", R"x(L("a", "b"))x"},
      {R"(f {"a": "x", "b": 1})", R"(f {"a": "x", "b": 1})"},
      {"two\nlines", "two\nlines"},
      {"caf\xe9", "caf\uFFFD"}};
  for (const auto& [written, meant] : cases) {
    for (const std::size_t chunk_size : {40, 300, 4096}) {
      const auto run = with_damage(written, "{}", chunk_size);
      ASSERT_EQ(run.timeline->size(), 3) << written;
      EXPECT_EQ(run.timeline->name(EventId{1}), meant);
      EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Repaired), 1) << written;
    }
  }
}

TEST(Repair, MendsValues) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"a": inf, "b": N/A, "c": 0x7f})", R"({"a":"inf","b":"N/A","c":"0x7f"})"},
      {R"({"a": , "b": 8,})", R"({"a":null,"b":8})"},
      {R"({"a": [1, nan,]})", R"({"a":[1,"nan"]})"},
      {R"({"a": "x" "b": 1})", R"({"a":"x","b":1})"}};
  for (const auto& [written, meant] : cases) {
    for (const std::size_t chunk_size : {40, 300, 4096}) {
      const auto run = with_damage("a", written, chunk_size);
      EXPECT_EQ(run.timeline->args.json(run.timeline->events.args[EventId{1}]), meant);
      EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Repaired), 1) << written;
    }
  }
}

TEST(Repair, ABareWordCountsWhereverItStands) {
  for (const char* member :
       {R"("dur": nan)", R"("tts": N/A)", R"("id": 007)", R"("more": [inf])"}) {
    const std::string event = R"({"ph": "i", "name": "a", "ts": 5, )" + std::string(member) + "}";
    for (const std::size_t chunk_size : {200, 4096}) {
      const auto run = read_in_chunks(
          Trace().event(event).op("b", 7, 1).op("c", 9, 1).op("d", 11, 1).json(), chunk_size);
      EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Repaired), 1) << member;
    }
  }
}

TEST(Chrome, AnExportedNsightRunKeepsItsKindsAndSharesItsArguments) {
  Trace trace;
  trace.slice("os_runtime", "poll", 1, 1);
  for (int i = 1; i < 50; ++i)
    trace.slice("cuda_runtime", "call", 10 * i, 1,
                R"({"source correlation": )" + std::to_string(i) + "}");
  const RunPtr run = trace.run();
  EXPECT_EQ(run->timeline->kind(event_named(*run->timeline, "poll")), Kind::Other);
  EXPECT_EQ(run->timeline->args.set_count(), 2);
}

TEST(Repair, WhatCannotBeMendedCostsOneEventAndIsReported) {
  for (const std::string& args : {std::string("{]["), std::string(100'000, '[')}) {
    const auto run = with_damage("a", args, 4096);
    EXPECT_EQ(run.timeline->size(), 2);
    EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 1);
  }
}

RC_GTEST_PROP(Chrome, ChunkSizeAndEventOrderChangeNothing, (std::uint32_t seed)) {
  Trace trace = random_trace(seed, 25);
  const auto whole = read_in_chunks(trace.json(), 1 << 20);
  RC_ASSERT(whole.timeline->size() == trace.events.size());
  std::shuffle(trace.events.begin(), trace.events.end(), std::mt19937(seed));
  RC_ASSERT(dump(read_in_chunks(trace.json(), *rc::gen::inRange<std::size_t>(16, 1500))) ==
            dump(whole));
}

RC_GTEST_PROP(Repair, ACutKeepsEveryWholeEvent, (std::uint32_t seed)) {
  const Trace trace = random_trace(seed, 10);
  const std::string json = trace.json();
  std::size_t whole = 0;
  const std::size_t first_end = json.find(trace.events[0]) + trace.events[0].size();
  const std::size_t cut = first_end + seed % (json.size() - first_end);
  for (const std::string& event : trace.events)
    whole += json.find(event) + event.size() <= cut ? 1 : 0;
  const auto run = read_in_chunks(json.substr(0, cut), 500);
  RC_ASSERT(run.timeline->size() == whole);
  RC_ASSERT(run.diagnostics.count(DiagnosticCode::Truncated) == 1);
}

RC_GTEST_PROP(Repair, FlippedBytesGiveARunOrAnErrorThatNamesTheInput, (std::uint32_t seed)) {
  std::mt19937 random(seed);
  std::string json = trace_with_everything();
  for (int i = 0; i < 6; ++i) json[random() % json.size()] = "\"\\{}[],:0e-\x01\xff"[random() % 13];
  const std::string outcome = import_error(json);
  RC_ASSERT(outcome == "accepted" || outcome.starts_with("input: "));
  RC_ASSERT(outcome.find("cannot be repaired") == std::string::npos);
}

TEST(Chrome, ImpossibleTimesAreRefusedOrSetAside) {
  const auto run = import_one(
      R"([{"ph": "X", "name": "a", "ts": 1e300, "dur": 1}, {"ph": "X", "name": "b", "ts": 5, "dur": 1.7e15}, {"ph": "X", "name": "c", "ts": 7, "dur": 2}])");
  EXPECT_EQ(run.timeline->wall, 2000);
  EXPECT_EQ(run.diagnostics.all().size(), 2);
  EXPECT_THAT(
      import_error(R"([{"ph": "X", "ts": -4e15, "dur": 1}, {"ph": "X", "ts": 4e15, "dur": 1}])"),
      HasSubstr("146 years"));
}

// Each string runs to the end of them all. With quadratic work this would take an hour.
TEST(ChromeRepair, ManyStringsThatNeverCloseLeaveTheNextEventWhole) {
  std::string text = R"([{"ph": "X", "name": "first", "pid": 1, "tid": 1, "ts": 1, "dur": 1},)";
  for (int i = 0; i < 200'000; ++i) text += R"({"ph":"a" x})";
  text += R"(", "k": [}, {"ph": "X", "name": "last", "pid": 1, "tid": 1, "ts": 5, "dur": 1}])";
  const warpsight::Run run = import_one(text);
  EXPECT_EQ(run.timeline->name(EventId{0}), "first");
  EXPECT_EQ(run.timeline->name(EventId{1}), "last");
  EXPECT_GT(run.diagnostics.count(DiagnosticCode::Dropped), 0);
}

}  // namespace
}  // namespace warpsight::test
