#include "base/text.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/error.h"
#include "base/merge_runs.h"
#include "storage/model/args.h"

namespace warpsight {
namespace {

TEST(ParseScaled, KeepsEveryNanosecondAtEpochScale) {
  EXPECT_EQ(parse_scaled("1700000000000000.123", 3), 1700000000000000123);
}

TEST(ParseScaled, RoundsToNearest) {
  EXPECT_EQ(parse_scaled("32.85949", 3), 32859);
  EXPECT_EQ(parse_scaled("32.8595", 3), 32860);
  EXPECT_EQ(parse_scaled("-0.0005", 3), -1);
  EXPECT_EQ(parse_scaled("1.5e-3", 3), 2);
  EXPECT_EQ(parse_scaled("1E+3", 3), 1000000);
  EXPECT_EQ(parse_scaled("1e-300", 3), 0);
}

TEST(ParseScaled, RefusesWhatIsNoNumberOrDoesNotFit) {
  for (const char* text : {"", "-", ".", "1e", "12us", "nan", "1e30", "9223372036854775.808"}) {
    EXPECT_EQ(parse_scaled(text, 3), std::nullopt) << text;
  }
}

TEST(Json, UnquotesSurrogatePairsAndReplacesHalves) {
  EXPECT_EQ(json_unquote(R"("\ud83d\ude00 \ud83d\n")"), "😀 \uFFFD\n");
}

RC_GTEST_PROP(Json, QuotingRoundTrips, (const std::string& text)) {
  RC_ASSERT(json_unquote(json_quote(text)) == valid_utf8(text));
}

TEST(Args, ShareASetAndKeepTheirOwnIds) {
  ArgsStore store;
  ArgsWriter writer;
  const ArgsId first = writer.id("correlation", 7).text("use %d", "100%").store(store);
  const ArgsId second = writer.id("correlation", -9).text("use %d", "100%").store(store);
  EXPECT_EQ(store.set_of(first), store.set_of(second));
  EXPECT_EQ(store.json(second), R"({"correlation":-9,"use %d":"100%"})");
  EXPECT_EQ(find_member(store.members(first), "Correlation"), "7");
}

RC_GTEST_PROP(MergeRuns, EqualsStableSort, ()) {
  auto values = *rc::gen::scale(8, rc::gen::arbitrary<std::vector<std::pair<bool, char>>>());
  auto expected = values;
  const auto by_second = [](const auto& a, const auto& b) { return a.second < b.second; };
  std::stable_sort(expected.begin(), expected.end(), by_second);
  sort_by_merging_runs(values.begin(), values.end(), by_second);
  RC_ASSERT(values == expected);
}

TEST(Error, ANulFromAProfileDoesNotCutItsMessage) {
  EXPECT_STREQ(Error(std::string(1, '\0') + "a: it holds no kernels").what(),
               "?a: it holds no kernels");
}

}  // namespace
}  // namespace warpsight
