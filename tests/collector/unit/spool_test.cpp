#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "app/engine/record.h"
#include "collector/read/clock.h"
#include "collector/read/tally.h"
#include "collector/record/recorder.h"
#include "storage/document/document.h"
#include "tests/collector/unit/stream_writer.h"
#include "tests/support/spools.h"

namespace warpsight::spool {
namespace {

using testing::ElementsAre;

std::vector<Run> read(const std::string& bytes) {
  Progress progress;
  return read_spool(bytes, progress);
}

std::vector<std::string> events_of(const std::string& bytes) {
  const Timeline timeline = std::move(*read(bytes)[0].timeline);
  std::vector<std::string> events;
  events.reserve(timeline.size());
  for (const EventId event : timeline.all_events()) {
    events.push_back(std::string(timeline.name(event)) + ' ' +
                     std::to_string(timeline.origin + timeline.start(event)) + '+' +
                     std::to_string(timeline.duration(event)));
  }
  std::ranges::sort(events);
  return events;
}

std::string one_of_everything() {
  Writer all(100);
  all.add(Type::Anchor, 0, Anchor{0, 1000}).add(Type::Anchor, 0, Anchor{4'000'000, 2'001'000});
  all.add(Type::CuptiAnchor, 0, Anchor{10, 5000}).add(Type::CuptiStarted, 0);
  all.add(Type::Fact, all.name("key"), Fact{all.name("12"), 1});
  all.add(Type::Warning, all.name("DiagnosticCode"), Count{2});
  all.add(Type::Device, all.name("GPU"), Device{0, all.name("uuid")});
  all.add(Type::Context, 0, Context{1, 0});
  const NameId name = all.name("aten::mm, seq = 3, sizes = [[1]]");
  all.flags = kHasSequence | kHasStack | kHasInputs;
  all.add(Type::Op, name, Edge{10, 2}, Sequence{3, 1, 0}, Stack{name},
          Input{Input::Is::TensorList, 0, 1}, Input{Input::Is::Tensor, 6, 1}, std::int64_t{8});
  all.add(Type::Call, all.name("cudaLaunchKernel_v7000"), Call{5002, 5008, 100, 9, 0});
  all.add(Type::Kernel, all.name("_Z1kv"), Work{5010, 5090, 9, 0, 1, 7}, Kernel{});
  all.add(Type::Copy, 0, Work{5100, 5200, 10, 0, 1, 7}, Transfer{64, 1, 1, 3});
  all.add(Type::Sync, 3, Work{5100, 5200, 11, kNone, 1, kNone});
  all.add(Type::Overhead, 1, Call{5100, 5200}).end(90, 2);
  all.add(Type::Sample, name, Sample{50, 1.5, 5, name});
  all.flags = kHasAttributes;
  all.add(Type::NvtxPush, name, Edge{95, 3}, Attributes{name, name, 1, PayloadType::Real, 7});
  all.add(Type::PythonSample, all.call_site("a.py(1): f", 0), PythonSample{20, 40, 100, name});
  all.add(Type::Collection, 0, Collection{30, 35, 2, 9});
  all.add(Type::Compilation, name, Compilation{40, 50, name, 1, name, name});
  all.add(Type::Pause, 0, Moment{99}).add(Type::Death, name, Moment{500});
  return all.bytes;
}

TEST(Spool, AnAddressThatTwoThreadsHandBackAndForthPairsInOrderOfTime) {
  EXPECT_THAT(events_of(Writer(1).begin("a", 10, 8).end(40, 8).bytes +
                        Writer(2).end(20, 8).begin("b", 30, 8).bytes),
              ElementsAre("a 10+10", "b 30+10"));
}

TEST(Spool, SamplesAndCollectionsDoNotStretchARun) {
  Writer writer(1);
  writer.begin("op", 100, 2).end(200, 2);
  const NameId hidden = writer.call_site("", writer.call_site("a.py(9): main", 0));
  const NameId site = writer.call_site("a.py(2): f", hidden);
  for (const Ticks start : {Ticks{10}, Ticks{80}, Ticks{190}}) {
    writer.add(Type::PythonSample, site, PythonSample{start, start + 50, 1, 0});
    writer.add(Type::Collection, 0, Collection{start, start + 5, 0, 0});
  }
  EXPECT_THAT(events_of(writer.bytes), ElementsAre("Python GC 190+5", "op 100+100"));
  const Timeline timeline = std::move(*read(writer.bytes)[0].timeline);
  ASSERT_EQ(timeline.samples.size(), 2U);
  EXPECT_EQ(std::pair(timeline.samples[0].time, timeline.samples[0].weight),
            std::pair(Nanos{0}, Nanos{30}));
  EXPECT_EQ(std::pair(timeline.samples[1].time, timeline.samples[1].weight),
            std::pair(Nanos{90}, Nanos{10}));
  EXPECT_THAT(timeline.stacks.frames(timeline.samples[0].call_site),
              ElementsAre("a.py(2): f", "a.py(9): main"));
}

TEST(Spool, ACallSiteThatCallsItselfEndsThere) {
  Writer writer(1);
  const NameId next = writer.name("") + 2;
  ASSERT_EQ(writer.call_site("a.py(2): f", next), next);
  writer.add(Type::PythonSample, next, PythonSample{10, 20, 1, 0});
  const Timeline timeline = std::move(*read(writer.bytes)[0].timeline);
  EXPECT_THAT(timeline.stacks.frames(timeline.samples[0].call_site), ElementsAre("a.py(2): f"));
}

TEST(Spool, APythonThatIsOnlySampledMakesNoRankOfItsOwn) {
  Writer script({1, 100, 5, 8}, {});
  script.add(Type::PythonSample, script.call_site("a.py(2): f", 0), PythonSample{10, 20, 100, 0});
  const std::string worker = Writer({2, 200, 0, 8}, {}).begin("op", 5, 2).end(30, 2).bytes;
  const auto runs = read(script.bytes + worker);
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].rank, 0);
  EXPECT_EQ(runs[0].timeline->samples.size(), 1U);
}

TEST(Spool, APauseEndsWhatIsOpenAndAnEndWithoutABeginningIsIgnored) {
  Writer writer(1);
  writer.end(5, 2).begin("cut", 10, 4).add(Type::Pause, 0, Moment{25}).begin("later", 50, 6);
  EXPECT_THAT(events_of(writer.end(60, 6).bytes), ElementsAre("cut 10+15", "later 50+10"));
}

TEST(Spool, WhatAProcessLeftOpenEndsWithItUnlessItIsStillRunning) {
  const std::string parent = Writer(1).begin("parent", 0, 2).end(900, 2).bytes;
  Writer child({2, 200, -1, -1}, {});
  child.begin("open", 10, 2).begin("last", 20, 4).end(30, 4);
  const auto with = [&](const Exit& exit) {
    return events_of(parent + child.bytes + Writer(1).add(Type::Exit, 0, exit).bytes)[1];
  };
  EXPECT_EQ(with({50, 950, 200}), "open 10+40");
  EXPECT_EQ(with({5, 300, 200}), "open 10+20");
  EXPECT_EQ(with({5, 8, 200}), "open 10+890");  // An earlier owner of the pid.
  EXPECT_EQ(with({50, 60, 201}), "open 10+890");
}

TEST(Spool, AnAsynchronousRangeLeavesItsThreadOnlyIfItOutlastsItsParent) {
  Writer writer(1);
  const auto begin_async = [&](const char* text, Ticks time) -> Writer& {
    const NameId name = writer.name(text);
    writer.flags = kMayOutlastParent;
    return writer.add(Type::UserRange, name, Edge{time, 4});
  };
  writer.begin("c10d::allreduce_", 1, 2);
  begin_async("nccl:all_reduce", 2).end(3, 4).end(4, 2).begin("c10d::recv_", 5, 2);
  begin_async("gloo:recv", 6).end(7, 2).begin("aten::mm", 8, 2).end(9, 2).end(10, 4);
  const Timeline timeline = std::move(*read(writer.bytes)[0].timeline);
  for (const EventId event : timeline.all_events())
    EXPECT_EQ(timeline.has_flag(event, kAsync), timeline.name(event) == "gloo:recv");
}

TEST(Spool, AGroupsRankGoesBeforeTheEnvironmentsAndALauncherHasNone) {
  const auto working = [](const Process& process, const Lineage& lineage) {
    return Writer(process, lineage).begin("op", 1, 2).end(2, 2).bytes;
  };
  const auto events_by_rank = [](const std::string& bytes) {
    std::map<std::int64_t, std::size_t> counts;
    for (const warpsight::Run& run : read(bytes)) counts[*run.rank] = run.timeline->size();
    return counts;
  };
  using testing::Pair;
  // The launcher is task 1 of 2. Its second worker has a helper.
  EXPECT_THAT(events_by_rank(working({1, 10, 1, 2}, {}) + working({2, 20, 1, 2}, {0, 2, 4, {10}}) +
                             working({3, 30, 1, 2}, {1, 3, 4, {10}}) +
                             working({3, 30, 1, 2}, {0, 0, 0, {10}}) +
                             working({4, 40, 1, 2}, {0, 0, 0, {35, 30, 10}})),
              ElementsAre(Pair(2, 2), Pair(3, 3)));
  // A rank that starts the other ranks is one too, unless it does nothing else.
  const std::string started = working({2, 20, 1, 2}, {0, 0, 0, {10}});
  EXPECT_THAT(events_by_rank(working({1, 10, 0, 2}, {}) + started),
              ElementsAre(Pair(0, 1), Pair(1, 1)));
  EXPECT_THAT(events_by_rank(Writer({1, 10, 0, 2}, {}).bytes + started), ElementsAre(Pair(1, 1)));
}

TEST(Spool, ANameThatHoldsTheMagicDoesNotSplitItsStream) {
  EXPECT_THAT(events_of(Writer(1).begin(std::string(kMagic), 1, 2).end(3, 2).bytes),
              ElementsAre("\uFFFDWspool1 1+2"));
}

TEST(Spool, AStreamThatIsCutAnywhereKeepsItsWholeRecordsAndSaysSo) {
  const std::string whole = Writer(1).begin("a", 1, 2).end(3, 2).bytes;
  const std::string next = Writer(1).begin("a", 1, 2).end(3, 2).add(Type::End, 0, Edge{}).bytes;
  for (std::size_t size = whole.size() + 1; size < next.size(); ++size) {
    EXPECT_THAT(events_of(next.substr(0, size)), ElementsAre("a 1+2"));
    EXPECT_EQ(read(next.substr(0, size))[0].diagnostics.count(DiagnosticCode::Truncated), 1);
  }
  EXPECT_THROW(read("no spool"), Error);
}

RC_GTEST_PROP(Spool, AnyDamageGivesRunsThatCanBeSavedOrAnError, ()) {
  std::string bytes = one_of_everything();
  for (int edits = *rc::gen::inRange(0, 30); edits > 0; --edits) {
    const std::size_t at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()));
    bytes[at] = *rc::gen::oneOf(rc::gen::arbitrary<char>(), rc::gen::element('\0', '\x7F', '\xFF'));
  }
  std::vector<RunPtr> runs;
  try {
    for (warpsight::Run& run : read(bytes))
      runs.push_back(std::make_shared<const warpsight::Run>(std::move(run)));
  } catch (const Error&) {
    return;
  }
  Progress progress;
  const db::QueryResult invalid = db::QuerySession(runs).run(
      "select args from events where not json_valid(args) union all "
      "select json from metadata where not json_valid(json)",
      progress);
  RC_ASSERT(invalid.rows.empty());
}

RC_GTEST_PROP(Clock, NeverRunsBackwardsWhateverItsAnchors,
              (const std::vector<std::pair<std::uint64_t, std::uint64_t>>& anchors,
               std::vector<std::uint64_t> readings)) {
  Clock clock(Clock::Rate::Unknown);
  for (const auto& [reading, nanos] : anchors) clock.add(reading, nanos);
  clock.settle();
  std::ranges::sort(readings);
  RC_ASSERT(std::ranges::is_sorted(readings, {}, [&](std::uint64_t at) { return clock.at(at); }));
}

TEST(Clock, FollowsDriftBetweenAnchorsAndTheWholeRateBeyondThem) {
  constexpr Nanos kBase = 1'800'000'000'000'000'001;
  Clock clock(Clock::Rate::Unknown);
  clock.add(16'000'000, kBase + 4'000'000);
  clock.add(8'000'000, kBase);
  clock.add(12'000'000, kBase + 1'000'000);
  clock.settle();
  EXPECT_EQ(clock.at(8'000'400), kBase + 100);
  EXPECT_EQ(clock.at(12'000'400), kBase + 1'000'300);
  EXPECT_EQ(clock.at(16'000'400), kBase + 4'000'200);
  EXPECT_EQ(clock.at(7'999'600), kBase - 200);
}

RC_GTEST_PROP(Tally, CountsTheSameHoweverTheBytesArrive, ()) {
  const std::string bytes = one_of_everything();
  Tally tally;
  for (std::size_t at = 0, size = 0; at < bytes.size(); at += size)
    tally.add(0, bytes.substr(at, size = *rc::gen::inRange<std::size_t>(1, 90)));
  const LiveCounts counts = tally.counts(0.5, 1);
  RC_ASSERT(counts.all_events() == 7 && count_events(stream_in_memory(bytes)) == 7);
  RC_ASSERT(counts.top.size() == 1U && counts.top[0].name == "k" && counts.top[0].total == 80);
}

TEST(Tally, AnAbsurdTimeDoesNotOverflow) {
  Tally tally;
  tally.add(0, Writer(1).begin("op", 1, 2).end(UINT64_MAX, 2).bytes);
  EXPECT_EQ(tally.counts(1, 1).top.at(0).total, 4'000'000'000'000'000'000);
}

RC_GTEST_PROP(CommandLine, SplitsIntoTheWordsThatItWasMadeOf, ()) {
  const auto words = *rc::gen::container<std::vector<std::string>>(
      rc::gen::container<std::string>(rc::gen::element('a', ' ', '\'', '"', '\\', '$', '\t')));
  RC_ASSERT(split_words(collector::command_line(words)) == words);
}

TEST(SpoolName, LeadsBackToItsOutput) {
  EXPECT_EQ(collector::output_for("a/b.warpsight.spool-x1Y2z3/"), "a/b.warpsight");
  EXPECT_EQ(collector::output_for("a/b.warpsight"), std::nullopt);
}

}  // namespace
}  // namespace warpsight::spool
