#include "storage/model/stacks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "storage/build/run_builder.h"
#include "storage/build/slice.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string stacks_json() {
  return read_file(source_path("tests/fixtures/made-up-stacks.json"));
}

TEST(Stacks, AFrameIsAFunctionAFileAndALine) {
  const StackFrame frame = parse_frame("/data (old)/train.py(12): Model.forward");
  EXPECT_EQ(frame.function, "Model.forward");
  EXPECT_EQ(frame.file, "/data (old)/train.py");
  EXPECT_EQ(frame.line, 12);
  for (const char* text : {"nn.Module: Linear_0", "<built-in function len>", "(3): f", "a(03): f"})
    EXPECT_EQ(parse_frame(text).function, text);
}

RC_GTEST_PROP(Stacks, AnyFrameKeepsItsText, ()) {
  std::string text;
  for (const char* part : *rc::gen::container<std::vector<const char*>>(
           rc::gen::element<const char*>("a", "(", "): ", "0", "7", "-", "a(7): ")))
    text += part;
  Stacks stacks;
  const FrameId frame = stacks.intern(parse_frame(text));
  RC_ASSERT(stacks.text(frame) == text);
  RC_ASSERT(stacks.intern(stacks[frame]) == frame);
}

TEST(Stacks, EverySpellingOfAStackIsOneCallSite) {
  Stacks stacks;
  const CallSiteId site = stacks.parse("a.py(1): f;a.py(9): main");
  for (const char* text :
       {"a.py(1): f;a.py(9): main;", "a.py(1): f\na.py(9): main", "a.py(1): f;\r\na.py(9): main"})
    EXPECT_EQ(stacks.parse(text), site) << text;
  EXPECT_THAT(stacks.frames(site, 9), ElementsAre("a.py(1): f", "a.py(9): main"));
  const CallSiteId sibling = stacks.parse("a.py(2): f;a.py(9): main");
  EXPECT_EQ(stacks[sibling].parent, stacks[site].parent);
  EXPECT_EQ(stacks.parse(";"), kNoCallSite);
}

TEST(Stacks, AnOpPointsAtItsCallSiteAndKeepsItsArgument) {
  const Timeline timeline = *import_one(stacks_json()).timeline;
  const EventId add = event_named(timeline, "aten::add");
  EXPECT_THAT(timeline.stacks.frames(timeline.recorded_stack(add), 9),
              ElementsAre("100%.py(13): main", "train.py(40): <module>"));
  EXPECT_EQ(find_member(timeline.arguments(add), "Call stack"),
            "100%.py(13): main;train.py(40): <module>");
  EXPECT_EQ(timeline.recorded_stack(event_named(timeline, "load")), kNoCallSite);
  EXPECT_TRUE(random_trace(1, 50).run()->timeline->call_site_of_set.empty());
}

TEST(Lists, AreSortedAndLinkedToTheirEvents) {
  const warpsight::Run run = import_one(stacks_json());
  const Timeline& timeline = *run.timeline;
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 0);
  ASSERT_EQ(timeline.samples.size(), 3U);
  EXPECT_EQ(timeline.samples[0].time, 5'000);
  EXPECT_THAT(timeline.stacks.frames(timeline.samples[1].call_site, 1),
              ElementsAre("<built-in function sleep>"));
  ASSERT_EQ(timeline.allocations.size(), 3U);
  EXPECT_EQ(timeline.allocations[0].allocated, std::nullopt);
  EXPECT_EQ(timeline.allocations[1].op, event_named(timeline, "aten::mm"));
  ASSERT_EQ(timeline.dependencies.size(), 2U);
  EXPECT_EQ(timeline.dependencies[1],
            (Dependency{event_named(timeline, "load"), event_named(timeline, "aten::add"),
                        DependencyKind::Thread, true}));
}

TEST(Lists, ASliceKeepsWhatIsAliveInItsWindow) {
  const warpsight::Run run = import_one(stacks_json());
  const Interval window{100'000, 155'000};
  const Timeline part = *slice_run(run, window, [&](EventId event) {
                           return window.contains(run.timeline->start(event));
                         }).timeline;
  ASSERT_EQ(part.samples.size(), 1U);
  EXPECT_EQ(part.samples[0].time, 50'000);
  ASSERT_EQ(part.allocations.size(), 2U);
  EXPECT_EQ(part.allocations[0].allocated, -78'000);
  EXPECT_EQ(part.allocations[0].op, kNoEvent);
  EXPECT_EQ(part.allocations[1].op, event_named(part, "aten::add"));
  ASSERT_EQ(part.dependencies.size(), 1U);
  EXPECT_EQ(part.dependencies[0].from, event_named(part, "load"));
}

TEST(Lists, SamplesAloneMakeARun) {
  RunBuilder builder;
  const ThreadId thread = builder.thread_id(builder.process_id("1"), "1");
  for (const Nanos time : {Nanos{700}, Nanos{500}, INT64_MAX})
    builder.add_stack_sample({time, 10, thread});
  EXPECT_FALSE(builder.is_empty());
  Progress progress;
  const warpsight::Run run = std::move(builder).finish(progress);
  EXPECT_EQ(run.timeline->origin, 500);
  EXPECT_EQ(run.timeline->wall, 200);
  EXPECT_EQ(run.diagnostics.count(DiagnosticCode::Dropped), 1);
}

TEST(Lists, AnExportedEntryThatMakesNoSenseIsReported) {
  for (const auto& [good, bad] : std::vector<std::pair<std::string, std::string>>{
           {R"("parent": 0)", R"("parent": 1)"},
           {R"("call_site": 1)", R"("call_site": -1)"},
           {R"("weight_ns": 20000)", R"("weight_ns": -1)"},
           {R"("bytes": 64)", R"("bytes": "many")"},
           {R"("device": -1)", R"("device": 4294967296)"},
           {R"("freed_ns": 1120000)", R"("freed_ns": 1)"},
           {R"("kind": "sync")", R"("kind": "other")"},
           {R"("start_ns": 1030000)", R"("start_ns": 1030001)"},
           {R"("from": {"cat": "kernel")", R"("from": 7, "was": {"cat": "kernel")"}}) {
    std::string json = stacks_json();
    ASSERT_THAT(json, HasSubstr(good));
    json.replace(json.find(good), good.size(), bad);
    EXPECT_GT(import_one(json).diagnostics.count(DiagnosticCode::Dropped), 0) << bad;
  }
}

}  // namespace
}  // namespace warpsight::test
