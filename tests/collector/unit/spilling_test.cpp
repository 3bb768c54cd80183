#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include "analysis/steps/scope.h"
#include "app/engine/closing_table.h"
#include "base/temporary_folder.h"
#include "collector/read/read_spool.h"
#include "storage/build/spilled_sort.h"
#include "storage/build/spilling_builder.h"
#include "storage/document/document.h"
#include "storage/document/spilled_document.h"
#include "tests/collector/unit/stream_writer.h"

namespace warpsight::spool {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

constexpr Scratch::Limits kOnePiece{1 << 12, 1 << 24};

Scratch::Limits tiny_limits() {
  return {*rc::gen::inRange<std::size_t>(1, 40), *rc::gen::inRange<std::size_t>(1, 2000)};
}

// All of a timeline that does not depend on how its lists are numbered.
Lines lines_of(const Timeline& timeline) {
  Lines lines = {fmt::format("{}+{}", timeline.origin, timeline.wall)};
  for (const Track& track : timeline.tracks) {
    lines.push_back(fmt::format("{} {} {}", timeline.process(track).key, timeline.thread(track).key,
                                role_name(track.role)));
    for (const EventId event : track.events) {
      lines.push_back(fmt::format("{} {}+{} in {} flags {} {}", timeline.name(event),
                                  timeline.start(event), timeline.duration(event),
                                  index_of(timeline.parent(event)), timeline.events.flags[event],
                                  timeline.args.json(timeline.events.args[event])));
    }
  }
  for (const Flow& flow : timeline.flows)
    lines.push_back(fmt::format("{} -> {}", index_of(flow.from), index_of(flow.to)));
  for (const Counter& counter : timeline.counters) {
    for (const Counter::Sample& sample : counter.samples)
      lines.push_back(fmt::format("{} {} {}", counter.name, sample.time, sample.value));
  }
  const auto stack = [&timeline](CallSiteId site) {
    return testing::PrintToString(timeline.stacks.frames(site, 9));
  };
  for (const EventId event : timeline.all_events())
    lines.push_back(stack(timeline.recorded_stack(event)));
  for (const StackSample& sample : timeline.samples)
    lines.push_back(fmt::format("{} {} {}", sample.time, sample.weight, stack(sample.call_site)));
  for (const Allocation& each : timeline.allocations) {
    lines.push_back(fmt::format("{} {}-{} by {} {}", each.address, each.allocated.value_or(-1),
                                each.freed.value_or(-1), index_of(each.op), stack(each.call_site)));
  }
  for (const Dependency& each : timeline.dependencies)
    lines.push_back(fmt::format("{} waits for {}", index_of(each.to), index_of(each.from)));
  return lines;
}

void add_event(RunBuilder& builder, EventRecord event, ArgsWriter& args) {
  event.args = args.store(builder.args());
  builder.add(event);
}

void add_event(SpillingBuilder& builder, const EventRecord& event, ArgsWriter& args) {
  builder.add(event, builder.arguments(args));
}

// Times and ids come from few values, so that there are many ties.
template <class Builder>
void add_anything(Builder& builder, std::uint32_t seed, std::uint32_t count) {
  constexpr auto kSymbols =
      std::to_array<std::pair<std::string_view, Kind>>({{"op", Kind::Op},
                                                        {"range", Kind::Range},
                                                        {"cudaLaunchKernel", Kind::Api},
                                                        {"cudaGraphLaunch", Kind::Api},
                                                        {"cudaStreamBeginCapture", Kind::Api},
                                                        {"kernel", Kind::Kernel},
                                                        {"other kernel", Kind::Kernel},
                                                        {"copy", Kind::Memcpy},
                                                        {"wait", Kind::Sync},
                                                        {"flush", Kind::Overhead}});
  constexpr auto kFlags = std::to_array({kInstant, kUntimed, kUnclosed, kAsync});
  std::mt19937 random(seed);
  const auto below = [&random](std::size_t end) {
    return static_cast<std::uint32_t>(random() % end);
  };
  const auto any_thread = [&] {
    const ProcessId process = builder.process_id(std::to_string(static_cast<int>(below(3)) - 1));
    builder.process(process).device = 0;
    return builder.thread_id(process, std::to_string(below(2)));
  };
  std::optional<DependencyRecord::End> earlier;
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto& [name, kind] = kSymbols[below(kSymbols.size())];
    const EventRecord event{.thread = any_thread(),
                            .symbol = builder.symbol_id(name, "", kind),
                            .start = below(count / 4 + 1),
                            .duration = Nanos{below(below(20) == 0 ? 100'000 : 8)} - 1,
                            .flags = below(8) == 0 ? kFlags[below(4)] : std::uint8_t{0},
                            .correlation = below(count / 8 + 1),
                            .scope = below(2)};
    ArgsWriter args;
    for (std::uint32_t ids = below(4); ids > 0; --ids) args.id(std::to_string(ids), i + ids);
    const std::string stack = fmt::format("a.py({}): f;a.py({}): main;", below(3), below(3));
    if (below(4) == 0) args.text("Call stack", stack);
    add_event(builder, event, args);
    const CallSiteId site = builder.stacks().parse(stack);
    if (below(4) == 0) builder.add_stack_sample({below(count), i, event.thread, site});
    if (below(4) == 0)
      builder.add_allocation({0, event.thread, i, 8, event.start, below(count), kNoEvent, site});
    const DependencyRecord::End end{event.thread, event.symbol, event.start, event.duration};
    if (below(4) == 0) builder.add_dependency({earlier.value_or(end), end});
    earlier = end;
    if (below(4) == 0)
      builder.add_flow(
          {{event.thread, event.start}, {any_thread(), below(count)}, false, event.symbol});
    if (below(4) == 0) builder.add_sample(ProcessId{0}, name, "", {below(9), i * 0.5});
  }
}

bool builders_agree(std::uint32_t seed, std::uint32_t count, Scratch::Limits limits) {
  const TemporaryFolder folder;
  Scratch scratch(folder.path(), limits);
  RunBuilder in_memory;
  SpillingBuilder spilling(scratch);
  add_anything(in_memory, seed, count);
  add_anything(spilling, seed, count);
  Progress progress;
  const warpsight::Run expected = std::move(in_memory).finish(progress);
  std::vector<SpilledRun> spilled;
  spilled.push_back(std::move(spilling).finish(progress));
  db::write_document(spilled, folder.path() / "file", progress);
  const auto agrees = [&expected](const warpsight::Run& run) {
    return lines_of(*run.timeline) == lines_of(*expected.timeline) &&
           run.diagnostics == expected.diagnostics;
  };
  return agrees(load_run(spilled[0])) &&
         agrees(db::read_document(folder.path() / "file", progress)[0]);
}

RC_GTEST_PROP(Spilling, TinyPiecesGiveTheRunThatIsBuiltInMemory, ()) {
  RC_ASSERT(builders_agree(*rc::gen::arbitrary<std::uint32_t>(),
                           *rc::gen::inRange<std::uint32_t>(0, 400), tiny_limits()));
}

TEST(Spilling, SoDoColumnsOfManyPages) {
  EXPECT_TRUE(builders_agree(1, 20'000, {60, 100'000}));
}

TEST(Spilling, AFolderThatCannotBeWrittenIsNamedButOnlyIfItIsNeeded) {
  Scratch scratch("/no/such/folder", {2, 100});
  SpilledList<std::int64_t> list(scratch, 2 * Scratch::kPageSize / 8, 7);
  try {
    list.push_back(8);
    FAIL();
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), HasSubstr("/no/such/folder: No such file"));
  }
}

// Steps of 100 ns on two threads of each of two ranks, in one range that never ends.
std::vector<std::string> training(std::uint32_t steps) {
  std::vector<std::string> streams;
  for (const std::uint32_t serial : {1U, 2U}) {
    const Process process{serial, 100 + serial, static_cast<std::int32_t>(serial - 1), 2};
    Writer forward(1, process);
    Writer backward(2, process);
    forward.add(Type::Device, forward.name("GPU"), Device{0, forward.name("uuid")});
    forward.add(Type::NvtxPush, forward.name("all"), Edge{1000, 1});
    for (std::uint32_t step = 1; step <= steps; ++step) {
      const Ticks at = 1000 + 100 * step;
      forward.flags = kHasSequence | kHasInputs;
      forward.add(Type::Op, forward.name("mm"), Edge{at, 2}, Sequence{step, 1, 0},
                  Input{Input::Is::Tensor, 6, 1}, std::int64_t{step % 3});
      forward.end(at + 30, 2);
      forward.add(Type::Call, forward.name("cudaLaunchKernel"), Call{at + 5, at + 9, 1, step, 0});
      forward.add(Type::Kernel, forward.name("k"), Work{at + 250, at + 260, step, 0, 1, 7},
                  Kernel{});
      forward.add(Type::Sample, forward.name("power"),
                  Sample{at, 1.5 * step, forward.name("uuid")});
      const std::string name = fmt::format("add, seq = {}, op_id = {}", step, 2 * step);
      forward.add(Type::NvtxPush, forward.name(name), Edge{at + 40, 2}).end(at + 50, 2);
      backward.flags = kHasSequence;
      backward.add(Type::Op, backward.name("MmBackward"), Edge{at + 160, 3}, Sequence{step, 1, 1});
      backward.end(at + 170, 3);
    }
    streams.push_back(forward.bytes);
    streams.push_back(backward.bytes);
  }
  return streams;
}

std::vector<SpilledRun> read(const std::vector<std::string>& streams, const Part& part,
                             Scratch& scratch) {
  std::vector<StreamBytes> bytes;
  bytes.reserve(streams.size());
  for (const std::string& stream : streams) bytes.push_back(stream_in_memory(stream));
  Progress progress;
  return read_streams(bytes, part, scratch, progress);
}

RC_GTEST_PROP(Spilling, APartInTinyPiecesIsThatPartOfTheRunInOnePiece, ()) {
  const std::uint32_t steps = *rc::gen::inRange<std::uint32_t>(1, 30);
  const std::vector<std::string> streams = training(steps);
  Part part;
  if (*rc::gen::arbitrary<bool>()) part.from = *rc::gen::inRange<Nanos>(0, 100 * steps);
  if (*rc::gen::arbitrary<bool>()) part.to = part.from.value_or(0) + *rc::gen::inRange(101, 900);
  const TemporaryFolder folder;
  Scratch large(folder.path(), kOnePiece);
  Scratch tiny(folder.path(), tiny_limits());
  const auto whole = load_runs(read(streams, {}, large));
  const auto parts = load_runs(read(streams, part, tiny));
  RC_ASSERT(parts.size() == 2U && whole[1].timeline->flows.size() == steps);
  for (std::size_t rank = 0; rank < 2; ++rank) {
    const warpsight::Run expected = restrict_to(whole[rank], {part.from, part.to});
    RC_ASSERT(lines_of(*parts[rank].timeline) == lines_of(*expected.timeline));
    // A later part lacks the range that never ends, and so the warning about it.
    if (part.from <= 0) RC_ASSERT(parts[rank].diagnostics == expected.diagnostics);
    RC_ASSERT(json_object(parts[rank].metadata) == json_object(expected.metadata));
  }
}

TEST(Spilling, TheTableOfARunThatIsNotLoadedHasItsTotals) {
  const TemporaryFolder folder;
  Scratch scratch(folder.path(), kOnePiece);
  const std::vector<SpilledRun> runs = read(training(500), {}, scratch);
  EXPECT_THAT(closing_table(runs[0]), HasSubstr("Self CPU"));
  const std::string totals = closing_table(runs[0], 0);
  EXPECT_THAT(totals, testing::Not(HasSubstr("Self CPU")));
  EXPECT_THAT(totals, ContainsRegex("k +kernel +500 +5\\.0"));
  EXPECT_THAT(totals, ContainsRegex("mm +op +500 [^0-9]+15\\.0"));
}

}  // namespace
}  // namespace warpsight::spool
