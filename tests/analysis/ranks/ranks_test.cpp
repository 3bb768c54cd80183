#include <map>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "analysis/findings/profile_overview.h"
#include "tests/support/simulated_job.h"

namespace warpsight::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

using Detail = SimulatedJob::Detail;

// Each matched collective is a true and whole one, with the true waits.
void check_against_truth(const SimulatedJob& job, const ProfileOverview& profile) {
  RC_ASSERT(profile.alignment.refusal == "");
  std::int64_t calls = 0;
  for (const Collective& collective : profile.alignment.job->collectives) {
    std::optional<std::size_t> id;
    for (const Collective::Share& share : collective.shares) {
      const Timeline& timeline = *profile.runs[share.run].run().timeline;
      const SimulatedJob::Truth& truth =
          job.truths.at({share.run, (timeline.origin + timeline.start(share.event)) / 1000});
      RC_ASSERT(truth.id == id.value_or(truth.id));
      RC_ASSERT(truth.members == collective.shares.size());
      RC_ASSERT(share.wait == truth.wait * 1000);
      id = truth.id;
      ++calls;
    }
  }
  calls += profile.alignment.job->unmatched();
  RC_ASSERT(calls == std::ssize(job.truths));
  RC_ASSERT(profile.alignment.job->collectives.size() == job.recorded_by_all);
}

std::int64_t below(std::mt19937& random, std::uint32_t bound) {
  return static_cast<std::int64_t>(random() % bound);
}

void skew_and_cut(SimulatedJob& job, std::mt19937& random) {
  for (SimulatedJob::Rank& rank : job.ranks) {
    rank.clock = below(random, 2) * below(random, 90'000'000);
    rank.records_from = below(random, 2) * below(random, 30'000);
  }
}

RC_GTEST_PROP(Matching, FindsEveryPartnerInAnyGroupsWhateverTheClocks,
              (std::uint32_t seed, bool is_numbered)) {
  std::mt19937 random(seed);
  const auto stages = static_cast<std::size_t>(2 + below(random, 3));
  SimulatedJob job(2 * stages, is_numbered ? Detail::Numbers : Detail::Groups);
  skew_and_cut(job, random);
  for (int step = 0; step < 16; ++step) {
    for (std::size_t first = 0; first < job.ranks.size(); first += 2) {
      for (const std::size_t rank : {first, first + 1}) {
        if (first > 0) job.send(rank - 2, rank);
        job.work(rank, 2000 + below(random, 4000));
      }
      job.all_reduce({first, first + 1});
    }
  }
  check_against_truth(job, job.profile());
}

RC_GTEST_PROP(Matching, NeedsOnlyNamesForOneGroup, (std::uint32_t seed, bool is_on_host)) {
  std::mt19937 random(seed);
  SimulatedJob job(3, Detail::Names);
  job.is_on_host = is_on_host;
  skew_and_cut(job, random);
  const auto slow = static_cast<std::size_t>(below(random, 3));
  for (int step = 0; step < 20; ++step) {
    for (std::size_t rank = 0; rank < 3; ++rank)
      job.work(rank, (rank == slow ? 9000 : 2000) + below(random, 2000));
    if (!is_on_host && step % 7 == 6) job.send((slow + 1) % 3, (slow + 2) % 3);
    job.all_reduce({0, 1, 2});
  }
  const ProfileOverview profile = job.profile();
  check_against_truth(job, profile);
  RC_ASSERT(profile.blame.costliest == slow);
}

// Two ranks, of which one is late by each of these times in turn: rank 1 if it is above 0.
SimulatedJob late_by(const std::vector<std::int64_t>& times, bool marks_steps = false) {
  SimulatedJob job(2);
  int step = 0;
  for (const std::int64_t time : times) {
    job.work(0, 10'000 + std::max<std::int64_t>(0, -time));
    job.work(1, 10'000 + std::max<std::int64_t>(0, time));
    job.all_reduce({0, 1});
    if (marks_steps) job.mark_step(step++);
  }
  return job;
}

TEST(Blame, GoesToTheCostliestRankAndNotTheMostOftenLast) {
  const ProfileOverview profile = late_by({-300, -300, 50'000, -300, -300}).profile();
  EXPECT_EQ(profile.alignment.job->most_often_last, 0);
  EXPECT_EQ(profile.blame.costliest, 1);
  EXPECT_THAT(job_headline(profile), HasSubstr("rank 1 costs most: the other waits 50.00 ms"));
  EXPECT_THAT(profile.runs[0].findings,
              Contains(testing::Field(&Finding::title, "Rank 1 keeps the others waiting")));
}

TEST(Blame, GoesToNoRankForTrivialOrEvenWaits) {
  const ProfileOverview trivial = late_by({30, 30, 30, 30}).profile();
  EXPECT_FALSE(trivial.blame.costliest);
  EXPECT_THAT(job_headline(trivial), HasSubstr("none keeps the others waiting"));
  const ProfileOverview even = late_by({4000, -4000, 4000, -4000}).profile();
  EXPECT_FALSE(even.blame.costliest);
  EXPECT_THAT(job_headline(even), HasSubstr("no one alone is late"));
}

TEST(Blame, LeavesOutStartUpWhenThereAreSteadySteps) {
  const ProfileOverview profile = late_by({-900'000, 3000, 3000, 3000, 3000}, true).profile();
  EXPECT_EQ(profile.blame.costliest, 1);
  EXPECT_THAT(job_limits(profile), ElementsAre(HasSubstr("900.0 ms for rank 0")));
}

TEST(Blame, PassesThroughARankThatWasItselfKeptWaiting) {
  SimulatedJob job(4);
  for (int step = 0; step < 5; ++step) {
    for (std::size_t rank = 0; rank < 4; ++rank) job.work(rank, rank == 3 ? 6000 : 1000);
    job.all_reduce({0, 1});
    job.all_reduce({2, 3});
    job.all_reduce({0, 2});
    job.all_reduce({1, 3});
  }
  EXPECT_THAT(job.profile().blame.costs, ElementsAre(0, 0, 0, 25'000'000));
}

TEST(Blame, CountsWaitsThatOverlapOnce) {
  SimulatedJob job(2);
  for (std::int64_t at = 0; at < 40'000; at += 10'000) {
    for (const std::int64_t thread : {1, 2}) {
      const std::int64_t end = at + 5000 + 500 * thread;
      job.ranks[0].trace.on(100, thread).op("gloo:all_reduce", at + thread, end - at - thread);
      job.ranks[1].trace.on(100, thread).op("gloo:all_reduce", end - 100, 100);
    }
  }
  EXPECT_THAT(job.profile().blame.costs, ElementsAre(0, 4 * 5'899'000));
}

// Four stages take eight batches forward and then backward.
SimulatedJob pipeline(Detail detail, std::optional<std::size_t> slow) {
  SimulatedJob job(4, detail);
  for (int pass = 0; pass < 8; ++pass) {
    const auto stage = [pass](std::size_t place) { return pass % 2 == 0 ? place : 3 - place; };
    for (int batch = 0; batch < 8; ++batch) {
      for (std::size_t place = 0; place < 4; ++place) {
        job.work(stage(place), stage(place) == slow ? 5000 : 3000);
        if (place < 3) job.send(stage(place), stage(place + 1));
      }
    }
  }
  return job;
}

TEST(Blame, GoesToASlowStageAndNeverToThePipelinesBubble) {
  for (const Detail detail : {Detail::Names, Detail::Numbers}) {
    EXPECT_EQ(pipeline(detail, 2).profile().blame.costliest, 2);
    EXPECT_FALSE(pipeline(detail, {}).profile().blame.finds_late_ranks());
  }
  EXPECT_EQ(pipeline(Detail::Numbers, {}).profile().blame.verdict, Blame::Verdict::Pipeline);
}

TEST(Blame, IsUnknownWhenTheLateRankWasInACallWithNoMatch) {
  SimulatedJob job(3);
  for (int step = 0; step < 5; ++step) {
    job.work(2, 5000);
    job.all_reduce({1, 2});
    job.all_reduce({0, 1});
  }
  job.ranks.pop_back();
  const ProfileOverview profile = job.profile();
  EXPECT_FALSE(profile.blame.costliest);
  EXPECT_THAT(job_headline(profile), HasSubstr("too much of the communication has no sure match"));
  EXPECT_THAT(alignment_sentence(profile), HasSubstr("summed over the ranks: 5 calls"));
}

TEST(Matching, KeepsGroupsThatShareNothingAndSaysSo) {
  SimulatedJob job(4);
  for (int step = 0; step < 4; ++step) {
    job.work(2, 3000);
    job.all_reduce({0, 1});
    job.all_reduce({2, 3});
  }
  const ProfileOverview profile = job.profile();
  ASSERT_TRUE(profile.alignment.job);
  EXPECT_EQ(profile.alignment.job->unmatched(), 0);
  EXPECT_EQ(profile.blame.costliest, 2);
  EXPECT_THAT(job_limits(profile), Contains(HasSubstr("2 sets that share no collective")));
}

}  // namespace
}  // namespace warpsight::test
