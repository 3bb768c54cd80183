#include "base/memory.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "storage/model/column.h"

namespace warpsight::test {
namespace {

constexpr std::uint64_t kGigabyte = 1'000'000'000;

TEST(Memory, AColumnKeepsItsValuesAsItGrowsPastTheSizeThatIsMapped) {
  Column<std::size_t, std::uint64_t> column;
  for (std::uint64_t i = 0; i < 2'000'000; ++i) column.push_back(i * i);
  const auto copy = column;
  std::size_t wrong = 0;
  for (std::uint64_t i = 0; i < 2'000'000; ++i) wrong += copy[i] != i * i ? 1 : 0;
  EXPECT_EQ(wrong, 0U);
}

TEST(Memory, AKnownCountIsRefusedOnlyIfItCannotFit) {
  EXPECT_NO_THROW(require_memory_for(100'000'000, 4 * kGigabyte));
  EXPECT_NO_THROW(require_memory_for(4'000'000'000, std::nullopt));
  EXPECT_THAT([] { require_memory_for(100'000'000, 2 * kGigabyte); },
              testing::ThrowsMessage<NotEnoughMemory>(
                  "its 100 million events need about 5.5 GB of memory, and 2.0 GB is left"));
}

TEST(Memory, AForecastRefusesEarlyButLeavesRoomForDoubt) {
  EXPECT_THROW(require_memory_to_finish(1'000'000, 0.01, 2 * kGigabyte), NotEnoughMemory);
  EXPECT_NO_THROW(require_memory_to_finish(1'000'000, 0.01, 4 * kGigabyte));
  EXPECT_NO_THROW(require_memory_to_finish(1'000'000, -1, kGigabyte / 10));
}

}  // namespace
}  // namespace warpsight::test
