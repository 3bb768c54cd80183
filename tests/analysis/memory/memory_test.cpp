#include <map>
#include <random>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/memory/memory_bands.h"
#include "analysis/memory/memory_moment.h"
#include "storage/build/allocation_log.h"
#include "storage/build/run_builder.h"

namespace warpsight::test {
namespace {

struct RandomHeap {
  warpsight::Run run;
  std::map<Nanos, std::int64_t> totals;  // After each call that the log was given.
};

// The log misses the first calls. With `misses_some`, it misses later allocations too.
RandomHeap random_heap(std::uint32_t seed, bool misses_some) {
  std::mt19937 random(seed);
  RunBuilder builder;
  const ThreadId thread = builder.thread_id(builder.process_id("1"), "1");
  AllocationLog log(0, thread, [&](const Allocation& made) { builder.add_allocation(made); });
  RandomHeap heap;
  std::map<std::uint64_t, std::int64_t> alive;
  std::int64_t total = 0;
  constexpr Nanos kFirst = 100;
  for (Nanos time = 0; time < 900; ++time) {
    const std::uint64_t address = 1 + random() % 60;
    const auto [block, is_new] = alive.try_emplace(address, 1 + random() % 1000);
    const CallSiteId site =
        builder.stacks().parse("a.py(" + std::to_string(random() % 14) + "): f");
    const AllocationLog::Request request{time * 10, thread, address, block->second, site};
    total += is_new ? request.bytes : -request.bytes;
    if (!is_new) alive.erase(block);
    if (time < kFirst || (time > kFirst && is_new && misses_some && random() % 9 == 0)) continue;
    is_new ? log.allocate(request, {total}) : log.release(request, {total});
    heap.totals[(time - kFirst) * 10] = total;
  }
  log.finish(builder.run().diagnostics);
  for (const Nanos time : {kFirst * 10, Nanos{9000}})
    builder.add({thread, builder.symbol_id("mark", "", Kind::Other), time, 0, kNoArgs, kInstant});
  Progress progress;
  heap.run = std::move(builder).finish(progress);
  return heap;
}

TEST(MemoryPools, OfAPartEndWhereThatPartDoes) {
  const RandomHeap heap = random_heap(1, false);
  warpsight::Run part = heap.run;
  part.timeline->allocations.shorten_to(static_cast<std::size_t>(std::ranges::count_if(
      part.timeline->allocations, [](const Allocation& each) { return each.allocated <= 4000; })));
  part.metadata.push_back({"window_ns", "4000"});
  EXPECT_EQ(memory_pools(part).at(0).at_end, heap.totals.at(4000));
}

RC_GTEST_PROP(MemoryPools, HoldTheAllocatorsTotalAfterEachCall, (std::uint32_t seed, bool misses)) {
  const RandomHeap heap = random_heap(seed, misses);
  const MemoryPool pool = memory_pools(heap.run).at(0);
  for (const auto& [time, total] : heap.totals) {
    if (time % 70 == 0) RC_ASSERT(memory_at(pool, time).allocated == total);
    RC_ASSERT(total <= pool.peak);
  }
  RC_ASSERT(memory_at(pool, pool.peak_time).allocated == pool.peak);
  RC_ASSERT(pool.at_end == heap.totals.rbegin()->second);
}

RC_GTEST_PROP(MemoryBands, AgreeWithAScan, (std::uint32_t seed)) {
  const RandomHeap heap = random_heap(seed, false);
  const MemoryPool pool = memory_pools(heap.run).at(0);
  const MemoryBands bands(pool, MemoryGrouping::Line);
  RC_ASSERT(bands.bands().size() == MemoryBands::kMostBands);
  std::mt19937 random(seed);
  for (int i = 0; i < 20; ++i) {
    const auto begin = static_cast<Nanos>(random() % 799 * 10);
    const Interval time{begin, begin + 1 + static_cast<Nanos>(random() % (i % 2 == 0 ? 90 : 8000))};
    const auto highest =
        std::max_element(heap.totals.find(time.begin), heap.totals.lower_bound(time.end),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    const MemoryBands::State state = bands.highest_in(time);
    RC_ASSERT(state.time == highest->first);
    RC_ASSERT(state.total == highest->second);
    MemoryBands::Sizes sizes{};
    for (const MemoryPool::Block block : memory_at(pool, state.time).blocks)
      sizes[bands.band_of_source(block.source)] += pool[block].bytes;
    RC_ASSERT(state.bytes == sizes);
  }
}

}  // namespace
}  // namespace warpsight::test
