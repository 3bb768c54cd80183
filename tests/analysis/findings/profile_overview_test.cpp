#include "analysis/findings/profile_overview.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/files.h"
#include "tests/support/stories.h"

namespace warpsight::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

ProfileOverview profile_of(const std::vector<Trace>& traces) {
  std::vector<AnalysedRunPtr> runs;
  runs.reserve(traces.size());
  for (const Trace& trace : traces) runs.push_back(analyse(trace.run()));
  return profile_overview(runs);
}

TEST(Ranks, NameTheStragglerWhateverTheClocks) {
  const ProfileOverview profile =
      profile_of({rank_trace(0, 400, 0), rank_trace(3, 0, 7'000'000), rank_trace(1, 200, 55)});
  ASSERT_TRUE(profile.alignment.job);
  const Job& job = *profile.alignment.job;
  EXPECT_EQ(job.worst_error, 0);
  EXPECT_EQ(profile.rank_of(job.most_often_last), 3);
  EXPECT_EQ(job.collectives[2].shares[0].wait, 400'000);
  EXPECT_EQ(job.collectives[2].shares[0].transfer, 50'000);
  const auto& findings = profile.runs[0].findings;
  const auto late = std::ranges::find(findings, FindingCode::LateRank, &Finding::code);
  ASSERT_NE(late, findings.end());
  EXPECT_EQ(late->at_stake, 1'600'000);
  EXPECT_EQ(std::ranges::count(profile.runs[1].findings, FindingCode::LateRank, &Finding::code), 0);

  const HeatMap map = straggler_map(profile);
  EXPECT_THAT(map.columns, ElementsAre("Step 0", "Step 1", "Step 2", "Step 3"));
  EXPECT_EQ(map.rows[2].label, "Rank 3");
  EXPECT_THAT(map.rows[2].values, Each(300'000));
  EXPECT_THAT(map.rows[0].values, Each(0));
}

RC_GTEST_PROP(Ranks, WaitsSurviveAnyClockAndStart,
              (std::uint32_t clock, std::uint8_t wait, std::uint8_t lead)) {
  const Trace early = rank_trace(1, wait, std::int64_t{clock} + 1000)
                          .op("set up", std::int64_t{clock} + 700 - lead, 5);
  const ProfileOverview profile = profile_of({rank_trace(0, 0, 0), early});
  RC_ASSERT(profile.alignment.job.has_value());
  for (const Collective& collective : profile.alignment.job->collectives) {
    RC_ASSERT(collective.shares[1].wait == Nanos{wait} * 1000);
    RC_ASSERT(collective.shares[1].transfer == 50'000);
  }
}

TEST(Ranks, RefuseWhatIsNotOneJob) {
  const auto refusal = [](const Trace& other) {
    const Alignment alignment = profile_of({rank_trace(0, 100, 0), other}).alignment;
    return alignment.job ? "aligned" : alignment.refusal;
  };
  EXPECT_THAT(refusal(rank_trace(0, 0, 0)), HasSubstr("rank 0 comes more than once"));
  EXPECT_THAT(refusal(starved_of_data()), HasSubstr("does not say which rank"));
  EXPECT_THAT(refusal(rank_trace(1, 0, 0, 1500)), HasSubstr("do not happen together"));
  EXPECT_THAT(refusal(starved_of_data().with(R"("distributedInfo": {"rank": 1, "world_size": 2})")),
              HasSubstr("world sizes"));
  EXPECT_THAT(refusal(starved_of_data().with(R"("distributedInfo": {"rank": 1, "world_size": 4})")),
              HasSubstr("no collectives in common"));
  EXPECT_EQ(profile_of({starved_of_data(), starved_of_data()}).alignment.refusal, "");
}

TEST(Sweep, ReadsParametersFromLabels) {
  EXPECT_THAT(label_parameters("eager | cuda_B1_S128"), ElementsAre(Pair("B", 1), Pair("S", 128)));
  EXPECT_THAT(label_parameters("batch=8, lr = 0.5"),
              ElementsAre(Pair("batch", 8), Pair("lr", 0.5)));
  EXPECT_THAT(label_parameters("conv2d table 3"), ElementsAre());
}

TEST(Sweep, SaysThatTheTimeStaysLevelWhileGpuTimeGrows) {
  std::vector<AnalysedRunPtr> runs;
  for (auto& run : import_all(printed_sweep()))
    runs.push_back(analyse(std::make_shared<const warpsight::Run>(std::move(run))));
  const auto sweep = sweep_of(runs);
  ASSERT_TRUE(sweep);
  EXPECT_THAT(sweep->parameters[1].values, ElementsAre(128, 512, 128, 512));
  EXPECT_THAT(sweep->headline, HasSubstr("in 3 of 4 runs while their GPU time grows 4.0×"));
  EXPECT_THAT(sweep->headline, HasSubstr("Only B2 S512 is slower"));
  EXPECT_THAT(sweep->ops.columns, ElementsAre("aten::mul"));
  EXPECT_THAT(sweep->ops.rows.back().values, ElementsAre(900'000));
  EXPECT_FALSE(sweep_of({runs[0], runs[0], runs[0]}));
}

}  // namespace
}  // namespace warpsight::test
