#include "storage/model/typed_args.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;

template <class... Args>
EventId add_event_with(Timeline& timeline, const Args&... args) {
  ArgsWriter writer;
  append_args(writer, args...);
  timeline.events.args.push_back(writer.store(timeline.args));
  return id_at<EventId>(timeline.events.args.size() - 1);
}

TEST(TypedArgs, AreWrittenUnderPyTorchsKeysWithoutWhatIsUnknown) {
  Timeline timeline;
  const EventId kernel =
      add_event_with(timeline, StreamArgs{.device = 0, .stream = 7, .correlation = 9},
                     LaunchArgs{.grid = {4, 2, 1}, .occupancy = 50}, GraphNodeArgs{});
  EXPECT_EQ(timeline.args.json(timeline.events.args[kernel]),
            R"({"device":0,"stream":7,"correlation":9,"grid":[4, 2, 1],)"
            R"("est. achieved occupancy %":50})");
  EXPECT_EQ(arg_key(&LaunchArgs::block), "block");
}

TEST(TypedArgs, ReadAnOpsInputs) {
  const auto inputs = parse_args<InputArgs>(
      R"({"Input dims": [[2, 3], [[1], [2]], [], [-1]], "Input type": ["float", "TensorList"],)"
      R"( "Input Strides": [[3, 1]], "Concrete Inputs": ["", "", "[1, 1]"]})");
  EXPECT_THAT(inputs.shape(0), ElementsAre(2, 3));
  for (const std::size_t no_tensor : {1U, 2U, 3U, 4U})
    EXPECT_THAT(inputs.shape(no_tensor), ElementsAre());
  EXPECT_EQ(inputs.types.item(1), "TensorList");
  EXPECT_EQ(inputs.strides.item(0), "[3, 1]");
  EXPECT_EQ(inputs.values.item(2), "[1, 1]");
}

TEST(TypedArgs, AValueOfAnotherTypeIsUnknown) {
  const auto launch = parse_args<LaunchArgs>(
      R"({"grid": "[4, 2", "block": [32.0, "2"], "cluster": [1.5], "shared memory": null,)"
      R"( "registers per thread": "16", "green context SMs": {"green context SMs": 4}})");
  EXPECT_THAT(launch.grid, ElementsAre());
  EXPECT_THAT(launch.block, ElementsAre(32, 2));
  EXPECT_THAT(launch.cluster, ElementsAre());
  EXPECT_EQ(launch.shared_memory, std::nullopt);
  EXPECT_EQ(launch.registers, 16);
  EXPECT_EQ(launch.sms, std::nullopt);
}

TEST(TypedArgs, EventsOfOneSetKeepTheirOwnIds) {
  Trace trace;
  for (const int id : {1, 2}) {
    trace.slice("cuda_sync", "Stream Wait Event", id, 1,
                R"({"note": "100%d", "External id": 5, "wait_on_stream": 7,)"
                R"( "wait_on_cuda_event_record_corr_id": )" +
                    std::to_string(100 + id) + R"(, "wait_on_cuda_event_id": -1})");
  }
  const RunPtr run = trace.run();
  ASSERT_EQ(run->timeline->args.set_count(), 2);
  ArgsReader<EventWaitArgs> waits(*run->timeline);
  EXPECT_EQ(waits.of(EventId{0}).record_correlation, 101);
  EXPECT_EQ(waits.of(EventId{1}).record_correlation, 102);
  EXPECT_EQ(waits.of(EventId{1}).stream, 7);
  EXPECT_EQ(waits.of(EventId{1}).event, -1);
}

// With all its members, an event has more ids than it can hold as its own.
RC_GTEST_PROP(TypedArgs, AReaderGivesWhatWasWritten, ()) {
  const auto number = [] {
    const auto value = *rc::gen::element<std::int64_t>(-1, 0, 1, 7, INT64_MAX, INT64_MIN);
    return value == 1 ? MaybeInteger() : value;
  };
  Timeline timeline;
  std::vector<std::pair<CollectiveArgs, MemoryArgs>> written(20);
  for (auto& [collective, memory] : written) {
    collective = {.group = *rc::gen::element<std::string>("", "%d", "\"0\" 5%"),
                  .sequence = number()};
    memory = {.device = number(), .bytes = number(), .total_reserved = number()};
    add_event_with(timeline, EventWaitArgs{1, number(), 2}, GraphNodeArgs{3, 4}, AutogradArgs{5},
                   collective, memory);
  }
  ArgsReader<CollectiveArgs> collectives(timeline);
  ArgsReader<MemoryArgs> allocations(timeline);
  for (const EventId event : IdRange<EventId>{0, written.size()}) {
    const auto& [collective, memory] = written[index_of(event)];
    RC_ASSERT(collectives.of(event).group == collective.group);
    const MemoryArgs& read = allocations.of(event);
    RC_ASSERT((collectives.of(event).sequence == collective.sequence &&
               read.device == memory.device && read.bytes == memory.bytes &&
               read.total_reserved == memory.total_reserved && !read.total_allocated));
  }
}

}  // namespace
}  // namespace warpsight::test
