#include "tests/storage/import/databases.h"
#include "tests/storage/import/format_checks.h"

namespace warpsight::samples_test {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

// "time+weight innermost;...;outermost"
std::vector<std::string> sample_lines(const Run& run) {
  std::vector<std::string> lines;
  for (const StackSample& sample : run.timeline->samples) {
    lines.push_back(fmt::format("{}+{} ", sample.time, sample.weight));
    for (const std::string& frame : run.timeline->stacks.frames(sample.call_site))
      lines.back() += frame + ';';
  }
  return lines;
}

const std::string kSpeedscope = R"({"$schema":"https://www.speedscope.app/file-format-schema.json",
"profiles":[{"type":"sampled","name":"Process 7 Thread 8","unit":"seconds","startValue":0.0,
"samples":[[0,1],[0],[5]],"weights":[0.01,0.02,0.01]},{"type":"sampled","name":"heap","unit":"bytes"}],
"shared":{"frames":[{"name":"main","file":"a.py","line":3},{"name":"f","file":null}]}})";

TEST(Speedscope, GivesSamplesAndNamesWhatItLeavesOut) {
  const auto run = import_one(kSpeedscope);
  EXPECT_THAT(sample_lines(run),
              ElementsAre("0+10000000 f;a.py(3): main;", "10000000+20000000 a.py(3): main;"));
  EXPECT_EQ(run.timeline->processes.at(0).key, "7");
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 2);
  EXPECT_THAT(import_error(kSpeedscope.substr(0, 230)), HasSubstr("cut off before the names"));
  expect_sturdy(kSpeedscope);
}

TEST(Speedscope, SaysThatStacksAreEmpty) {
  const auto run = import_one(R"({"shared":{"frames":[{"name":"f"}]},
"profiles":[{"type":"sampled","unit":"seconds","samples":[[],[0],[]],"weights":[1,1,1]}]})");
  EXPECT_EQ(run.diagnostics.all().at(0).count, 2);
  EXPECT_THAT(diagnostics_text(run), HasSubstr("note: Samples have an empty stack"));
}

TEST(Speedscope, KnowsWherePythonsLibraryBlocks) {
  const auto run = import_one(
      R"({"shared":{"frames":[{"name":"join","file":"threading.py"},{"name":"join","file":"posixpath.py"}]},
"profiles":[{"type":"sampled","unit":"seconds","samples":[[0],[1]],"weights":[1,1]}]})");
  EXPECT_TRUE(run.timeline->samples[0].is_waiting);
  EXPECT_FALSE(run.timeline->samples[1].is_waiting);
}

TEST(Speedscope, GivesSlicesForEvents) {
  const auto run =
      import_one(R"({"shared":{"frames":[{"name":"a"},{"name":"b"}]},"profiles":[{"type":"evented",
"unit":"microseconds","events":[{"type":"O","frame":0,"at":0},{"type":"O","frame":1,"at":1},
{"type":"C","frame":1,"at":3},{"type":"C","frame":0,"at":4}]}]})");
  EXPECT_THAT(event_lines(run), ElementsAre("range a 0+4000", "range b 1000+2000 < a"));

  const auto same_times =
      import_one(R"({"shared":{"frames":[{"name":"a"},{"name":"b"}]},"profiles":[{"type":"evented",
"unit":"microseconds","events":[{"type":"O","frame":0,"at":0},{"type":"O","frame":1,"at":0},
{"type":"C","frame":1,"at":4},{"type":"C","frame":0,"at":4}]}]})");
  EXPECT_THAT(event_lines(same_times), ElementsAre("range a 0+4000", "range b 0+4000 < a"));
}

TEST(ChromeSamples, FollowTheirFramesEvenInACircle) {
  const std::string trace =
      R"({"traceEvents":[{"ph":"X","name":"a","pid":1,"tid":2,"ts":0,"dur":90}],
"stackFrames":{"1":{"name":"main"},"2":{"name":"f","parent":1},"3":{"name":"loop","parent":"3"}},
"samples":[{"tid":2,"ts":10,"sf":2},{"tid":2,"ts":20,"sf":"1"},{"tid":2,"ts":30,"sf":3},{"tid":2,"ts":80,"sf":1},{"tid":2,"ts":85,"sf":9}]})";
  const auto run = import_one(trace);
  EXPECT_THAT(sample_lines(run), ElementsAre("10000+10000 f;main;", "20000+10000 main;",
                                             "30000+10000 loop;", "80000+10000 main;"));
  EXPECT_EQ(run.timeline->threads.size(), 1U);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 1);
  EXPECT_TRUE(run.metadata.empty());
  expect_sturdy(trace);
}

const std::string kNsightRest = R"(
CREATE TABLE StringIds(id, value);
INSERT INTO StringIds VALUES (1, 'main'), (2, '0x7f'), (3, '/lib/libcuda.so'), (4, 'MPI_Waitall');
CREATE TABLE COMPOSITE_EVENTS(id, start, globalTid, cpuCycles);
INSERT INTO COMPOSITE_EVENTS VALUES (1, 100, 16777217, 1), (2, 200, 16777217, 1), (3, 210, 16777217, 0);
CREATE TABLE SAMPLING_CALLCHAINS(id, symbol, module, unresolved, stackDepth);
INSERT INTO SAMPLING_CALLCHAINS VALUES (1, 2, 3, 1, 0), (1, 2, 3, 1, 1), (1, 1, 3, NULL, 2), (2, 1, 3, NULL, 0);
CREATE TABLE MPI_START_WAIT_EVENTS(start, end, globalTid, textId);
INSERT INTO MPI_START_WAIT_EVENTS VALUES (0, 50, 16777217, 4), (0, 50, 16777217, 4), (60, 70, 16777217, 4);
CREATE TABLE TARGET_INFO_GPU(id, name, cuDevice);
INSERT INTO TARGET_INFO_GPU VALUES (2, 'H100', 0);
CREATE TABLE TARGET_INFO_GPU_METRICS(typeId, metricId, metricName);
INSERT INTO TARGET_INFO_GPU_METRICS VALUES (258, 5, 'SMs Active [Throughput %]');
CREATE TABLE GPU_METRICS(timestamp, typeId, metricId, value);
INSERT INTO GPU_METRICS VALUES (10, 258, 5, 40), (20, 258, 5, 62.5);
CREATE TABLE DIAGNOSTIC_EVENT(text);
INSERT INTO DIAGNOSTIC_EVENT VALUES ('Not all OS runtime libraries events might have been collected.');
CREATE TABLE SCHED_EVENTS(start);
INSERT INTO SCHED_EVENTS VALUES (1))";

TEST(NsightExport, GivesSamplesMetricsAndEachMpiCallOnce) {
  const auto run = import_one(database_bytes(kNsightRest));
  EXPECT_THAT(sample_lines(run), ElementsAre("100+100 [libcuda.so];main;", "200+100 main;"));
  EXPECT_THAT(event_lines(run), ElementsAre("other MPI_Waitall 0+50", "other MPI_Waitall 60+10"));
  const Counter& counter = run.timeline->counters.at(0);
  EXPECT_EQ(counter.name, "SMs Active [Throughput %]");
  EXPECT_THAT(counter.samples, ElementsAre(Counter::Sample{10, 40}, Counter::Sample{20, 62.5}));
  EXPECT_EQ(run.timeline->processes[index_of(counter.process)].device, 0);
  EXPECT_THAT(diagnostics_text(run),
              testing::AllOf(HasSubstr("Not all OS runtime"), HasSubstr("not read: SCHED_EVENTS ("),
                             HasSubstr("left its CPU")));
}

}  // namespace
}  // namespace warpsight::samples_test
