#include "analysis/python/python_profile.h"

#include <map>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/index/walks.h"
#include "analysis/names/library_frames.h"
#include "analysis/python/culprit.h"
#include "analysis/python/sampled_calls.h"
#include "analysis/python/stretch_facts.h"
#include "analysis/tables/call_tree.h"
#include "tests/support/sampled.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

RunPtr run_doing(std::vector<Doing> python) {
  SampledProgram program{.python = std::move(python)};
  program.trace.op("op", 0, 1);
  return program.sampled();
}

ThreadId first_sampled(const RunPtr& run) {
  return run->timeline->samples[0].thread;
}

RC_GTEST_PROP(PythonProfile, SlicesGiveEachMomentToTheInnermost, (std::uint32_t seed)) {
  std::string json = random_trace(seed, 30).json();
  for (std::size_t at = 0; (at = json.find("cpu_op", at)) != std::string::npos;)
    json.replace(at, 6, "python_function");
  const Timeline timeline = *import_one(json).timeline;
  const PythonIndex index(timeline);
  const Track& track = tracks_with(timeline, TrackRole::Python)[0];
  const Nanos begin = *rc::gen::inRange<Nanos>(0, timeline.wall / 1000) * 1000;
  const Nanos end = std::min(begin + 500'000, timeline.wall);
  std::map<std::string_view, double> expected;
  for (Nanos time = begin; time < end; time += 1000) {
    std::map<std::string_view, double> once;
    for (EventId up = timeline.innermost_around(track, {time, time + 1}); up != kNoEvent;
         up = timeline.parent(up))
      once[timeline.name(up)] = 1000;
    for (const auto& [name, length] : once) expected[name] += length;
  }
  PythonProfile profile(index);
  profile.add(track.thread, {begin, end});
  std::map<std::string_view, double> found;
  for (const auto& [key, time] : profile.code_times()) {
    if (key.line == CodeKey::kAnyLine) found[key.function] = time.time;
  }
  RC_ASSERT(found == expected);
}

RC_GTEST_PROP(PythonProfile, PartsOfATimeAddUpToTheWhole, ()) {
  Run run = *run_doing({{0, 5000, "a.py(1): f"}});
  Timeline& timeline = *run.timeline;
  const StackSample first = timeline.samples[0];
  timeline.samples.push_back({5'000'000, 40'000'000, first.thread, first.call_site, true});
  const PythonIndex index(timeline);
  const Nanos cut = *rc::gen::inRange<Nanos>(0, 45'000'000);
  PythonProfile profile(index);
  profile.add(first.thread, {0, cut});
  profile.add(first.thread, {cut, 45'000'000});
  RC_ASSERT(profile.samples() == 45);
  RC_ASSERT(profile.total().time == 45e6);
  RC_ASSERT(profile.total().waiting == 40e6);
}

TEST(PythonProfile, AShortGapDoesNotGetTheStackOfTheOpBeforeIt) {
  const RunPtr run = run_doing({{0, 5000, "a.py(1): f"}});
  const PythonIndex index(*run->timeline);
  PythonProfile profile(index);
  profile.add(first_sampled(run), {1'200'000, 1'300'000});
  EXPECT_EQ(profile.total().time, 0);
  EXPECT_THAT(facts_of_stretch(index, first_sampled(run), {1'200'000, 1'300'000}).text,
              HasSubstr("between two samples"));
}

TEST(PythonProfile, NativeFramesAreNotCalledPython) {
  for (const bool is_python : {false, true}) {
    const RunPtr run = run_doing({{0, 50'000, is_python ? "memcpy;a.py(1): f" : "memcpy;main"}});
    const PythonIndex index(*run->timeline);
    for (const Nanos end : {1'300'000, 3'000'000, 50'000'000}) {
      const StretchFacts facts = facts_of_stretch(index, first_sampled(run), {1'200'000, end});
      EXPECT_EQ(facts.is_python, is_python);
      EXPECT_EQ(facts.text.find("Python") != std::string::npos, is_python) << facts.text;
    }
  }
}

TEST(Culprit, IsTheInnermostOwnFunctionThatHoldsMost) {
  const RunPtr run = run_doing(
      {{0, 40'000, "site-packages/numpy/a.py(1): sum;t.py(5): left;t.py(20): both;t.py(30): main"},
       {40'000, 35'000, "t.py(9): right;t.py(21): both;t.py(30): main"},
       {75'000, 25'000, "t.py(31): main"}});
  const PythonIndex index(*run->timeline);
  const auto where_in = [&](Interval span) {
    PythonProfile profile(index);
    profile.add(first_sampled(run), span);
    return chain_text(culprit_of(profile));
  };
  EXPECT_EQ(where_in({0, 100'000'000}), "both (t.py:20)");
  EXPECT_EQ(where_in({0, 50'000'000}), "left (t.py:5) › sum (numpy/a.py:1)");
  EXPECT_EQ(where_in({0, 5'000'000}), "") << "five samples are too few";
  EXPECT_EQ(where_in({0, 900'000'000}), "") << "most of that time has no samples";
}

TEST(Culprit, RecursionCountsOnce) {
  const RunPtr run = run_doing({{0, 20'000, "t.py(2): walk;t.py(3): walk;t.py(3): walk"},
                                {20'000, 30'000, "t.py(9): other"}});
  const PythonIndex index(*run->timeline);
  PythonProfile profile(index);
  profile.add(first_sampled(run), {0, 50'000'000});
  EXPECT_EQ(profile.code_times().at({"t.py", "walk"}).time, 20e6);
  EXPECT_EQ(chain_text(culprit_of(profile)), "other (t.py:9)");
}

TEST(Culprit, AComprehensionIsALineOfItsFunction) {
  const RunPtr run = run_doing({{0, 20'000, "t.py(2): <listcomp>;t.py(2): remember"}});
  const PythonIndex index(*run->timeline);
  PythonProfile profile(index);
  profile.add(first_sampled(run), {0, 20'000'000});
  EXPECT_EQ(chain_text(culprit_of(profile)), "remember (t.py:2)");
}

TEST(FrameOwners, GeneratedCodeIsNotTheUsers) {
  for (const char* frame :
       {"<string>(2): __init__", "<eval_with_key>.3(5): forward", "nn.Module: Net",
        "/tmp/torchinductor_me/ab/c.py(9): call", "dataclasses.py(1): fields",
        "/usr/lib/warpsight/python/_warpsight_compile.py(1): f"})
    EXPECT_EQ(owner_of(parse_frame(frame)), FrameOwner::Library) << frame;
  EXPECT_EQ(owner_of(parse_frame("<stdin>(1): f")), FrameOwner::User);
  EXPECT_EQ(owner_of(parse_frame("site-packages/transformers/trainer.py(1): train")),
            FrameOwner::Framework);
}

TEST(SampledCalls, JoinNeighboursAndFoldLibraries) {
  const std::string trainer =
      "site-packages/transformers/t.py(2): loop;site-packages/transformers/t.py(1): train;t.py(9): "
      "main";
  const RunPtr run = run_doing(
      {{0, 3000,
        "site-packages/torch/s.py(1): save;site-packages/transformers/t.py(7): store;" + trainer},
       {3000, 2000, "t.py(4): hook;" + trainer, true},
       {9000, 1000, "t.py(10): main"}});
  const PythonIndex index(*run->timeline);
  const auto spans_of = [&](bool is_folded) {
    const SampledCalls calls = sampled_calls(index, {first_sampled(run)}, is_folded);
    std::vector<std::string> spans;
    for (const EventId span : calls.spans.tracks[0].events)
      spans.push_back(calls.label(span).text + " " +
                      std::to_string(calls.spans.duration(span) / 1'000'000));
    return spans;
  };
  EXPECT_THAT(spans_of(true), ElementsAre("main (t.py) 5", "train (transformers/t.py) 5",
                                          "store (transformers/t.py) 3", "hook (t.py) 2",
                                          "waiting 2", "main (t.py) 1"));
  EXPECT_EQ(spans_of(false).size(), 8U);
}

TEST(SampledCalls, LeaveOutWhatAWorkerHasFromItsParent) {
  const RunPtr run = run_doing(
      {{0, 3000,
        "t.py(3): collate;/lib/python3/multiprocessing/process.py(1): _bootstrap;t.py(9): main"}});
  const SampledCalls calls = sampled_calls(PythonIndex(*run->timeline), {first_sampled(run)}, true);
  EXPECT_EQ(calls.label(EventId{0}).text, "_bootstrap (process.py)");
  EXPECT_EQ(CallTree(run, {.by_samples = true}).size(), 4U) << "the root, two frames and the op";
}

TEST(SampledCallTree, HasOpsBelowFramesAndLeavesIdleThreadsOut) {
  SampledProgram program = sampled_loop({kPolling});
  program.python.push_back(
      {0, 480'000, "/usr/lib/python3.11/threading.py(1): wait", true, 100, 101});
  const CallTree tree(program.sampled(), {.by_samples = true});
  std::map<std::string_view, std::pair<Nanos, Nanos>> times;
  for (CallTree::Index node = 1; node < tree.size(); ++node) {
    times[tree.names().name(tree[node].name)] = {tree[node].total.cpu / 1'000'000,
                                                 tree[node].total.waiting / 1'000'000};
    if (tree.names().name(tree[node].name) != "aten::mm") continue;
    EXPECT_EQ(tree.names().name(tree[tree[node].parent].name), "train.py(30): forward");
    EXPECT_EQ(tree.events_of(node).size(), 12U);
  }
  EXPECT_EQ(tree.weight(CallTree::kRoot), 480'000'000);
  EXPECT_EQ(times["train.py(47): poll_server"], std::pair(Nanos{360}, Nanos{360}));
  EXPECT_EQ(times["aten::mm"], std::pair(Nanos{48}, Nanos{0}));
  const CallTree part(program.sampled(),
                      {.window = TimeWindow{{500'000, 2'000'000}}, .by_samples = true});
  EXPECT_EQ(part.weight(CallTree::kRoot), 1'500'000);
}

}  // namespace
}  // namespace warpsight::test
