#include "analysis/index/python_stacks.h"

#include <algorithm>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/names/library_frames.h"
#include "analysis/tables/call_tree.h"
#include "tests/support/files.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;

RunPtr run_with_recorded_stacks() {
  return std::make_shared<const Run>(
      import_one(read_file(source_path("tests/fixtures/made-up-stacks.json"))));
}

// The nodes from the root down to the largest leaf.
std::vector<CallTree::Index> heaviest_nodes(const CallTree& tree) {
  std::vector<CallTree::Index> path;
  for (CallTree::Index node = CallTree::kRoot; tree[node].child_count > 0;)
    path.push_back(node = tree[node].first_child);
  return path;
}

std::vector<std::string_view> heaviest_names(const CallTree& tree) {
  std::vector<std::string_view> names;
  for (const CallTree::Index node : heaviest_nodes(tree))
    names.push_back(tree.names().name(tree[node].name));
  return names;
}

TEST(PythonStacks, SlicesAndRecordedStacksGiveTheSameCallSite) {
  Trace trace;
  trace.slice("cpu_op", "recorded", 10, 5, R"({"Call stack": "a.py(2): f;a.py(1): main;"})");
  trace.on(100, 101).slice("python_function", "a.py(1): main", 10, 50);
  trace.slice("python_function", "a.py(2): f", 20, 20).op("sliced", 25, 9).kernel("k", 26, 40, 5);
  const RunPtr run = trace.run();
  PythonStacks stacks(*run->timeline);
  const CallSiteId site = stacks.of(event_named(*run->timeline, "k"));
  EXPECT_THAT(stacks.table().frames(site), ElementsAre("a.py(2): f", "a.py(1): main"));
  EXPECT_EQ(stacks.of(event_named(*run->timeline, "recorded")), site);
}

RC_GTEST_PROP(PythonStacks, TheOrderOfAskingDoesNotMatter, (std::uint32_t seed)) {
  std::string json = random_trace(seed, 40).json();
  for (std::size_t at = 0; (at = json.find("cpu_op", at)) != std::string::npos;)
    json.replace(at, 6, "python_function");
  const Timeline timeline = *import_one(json).timeline;
  std::vector<EventId> slices;
  for (const EventId event : timeline.all_events()) {
    if (timeline.kind(event) == Kind::Python) slices.push_back(event);
  }
  std::ranges::shuffle(slices, std::mt19937(seed));
  PythonStacks stacks(timeline);
  for (const EventId slice : slices) {
    std::vector<std::string> expected;
    for (EventId up = slice; up != kNoEvent; up = timeline.parent(up))
      expected.emplace_back(timeline.name(up));
    RC_ASSERT(stacks.table().frames(stacks.of(slice)) == expected);
  }
}

TEST(CallTreeStacks, RecordedFramesLieBetweenTheOps) {
  const RunPtr run = run_with_recorded_stacks();
  const CallTree tree(run, {.by_gpu = true});
  EXPECT_THAT(heaviest_names(tree),
              ElementsAre("train.py(40): <module>", "train.py(10): main", "ProfilerStep*",
                          "train.py(12): main", "torch/nn/linear.py(5): forward", "aten::mm",
                          "cudaLaunchKernel", "gemm"));
  EXPECT_THAT(tree.events_of(heaviest_nodes(tree)[3]),
              ElementsAre(event_named(*run->timeline, "aten::mm")));
  EXPECT_THAT(heaviest_names(CallTree(run, {.by_gpu = true, .with_python = false})),
              ElementsAre("ProfilerStep*", "aten::mm", "cudaLaunchKernel", "gemm"));
}

TEST(CallTreeStacks, TheFramesThatOnlyCallAModuleAreLeftOut) {
  Trace trace;
  trace.slice("cpu_op", "op", 1, 5,
              R"({"Call stack": "m.py(2): forward;torch/nn/module.py(9): _call_impl;m.py(1): f"})");
  const RunPtr run = trace.run();
  EXPECT_THAT(heaviest_names(CallTree(run, {})),
              ElementsAre("m.py(1): f", "m.py(2): forward", "op"));
}

TEST(CallTreeStacks, RecordedFramesAddNoTime) {
  const RunPtr run = run_with_recorded_stacks();
  for (const bool bottom_up : {false, true}) {
    EXPECT_EQ(CallTree(run, {.bottom_up = bottom_up}).weight(CallTree::kRoot),
              CallTree(run, {.with_python = false}).weight(CallTree::kRoot));
  }
}

TEST(LibraryFrames, AreToldFromTheUsersOwn) {
  for (const auto& [frame, library] : std::vector<std::pair<std::string_view, std::string_view>>{
           {"train.py(3): main", ""},
           {"/home/me/torch/train.py(3): main", ""},
           {"torch_utils/model.py(3): forward", ""},
           {"nn.Module: Linear_0", ""},
           {"torch/nn/modules/module.py(1): _call_impl", "torch"},
           {"/env/lib/python3.9/site-packages/rare/a.py(1): f", "rare"},
           {"C:\\env\\site-packages\\rare\\a.py(1): f", "rare"},
           {"/usr/lib/python3.12/json/decoder.py(1): decode", "Python"},
           {"<frozen importlib._bootstrap>(1): _load", "Python"},
           {"<built-in function len>", "Python"}}) {
    EXPECT_EQ(library_of(parse_frame(frame)), library) << frame;
  }
}

TEST(LibraryFrames, FoldIntoOneLineForEachStretch) {
  const std::vector<std::string> frames = {
      "<built-in function linear>", "torch/a.py(1): f", "torch/a.py(2): g",
      "m.py(1): forward",           "m.py(2): main",    "runpy.py(1): run"};
  std::vector<std::string> lines;
  for (const FrameGroup& group : group_frames(frames))
    lines.push_back(group.summary.empty() ? group.frames.back() : group.summary);
  EXPECT_THAT(lines,
              ElementsAre("3 frames in Python, torch", "m.py(2): main", "1 frame in Python"));
}

}  // namespace
}  // namespace warpsight::test
