#include "app/engine/session.h"

#include <atomic>
#include <latch>
#include <thread>

#include <gmock/gmock.h>

#include "analysis/compare/matching.h"
#include "analysis/findings/profile_overview.h"
#include "app/engine/open.h"
#include "tests/support/traces.h"

namespace warpsight::test {
namespace {

using testing::ElementsAre;

RunPtr run_labelled(const std::string& label, std::int64_t duration = 100) {
  warpsight::Run run = *Trace().op("aten::mm", 0, duration).run();
  run.label = label;
  return std::make_shared<const warpsight::Run>(std::move(run));
}

TEST(Session, ComputesAResultOnceHoweverManyThreadsAsk) {
  Session session;
  const RunPtr run = run_labelled("a");
  std::atomic<int> computed = 0;
  std::vector<std::shared_ptr<const int>> answers(8);
  std::latch all_asking(std::ssize(answers));
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (std::shared_ptr<const int>& answer : answers) {
      threads.emplace_back([&] {
        all_asking.count_down();
        answer = session.once<int>(run, {}, [&] {
          all_asking.wait();
          return std::make_shared<const int>(++computed);
        });
      });
    }
  }
  EXPECT_EQ(computed, 1);
  EXPECT_THAT(answers, testing::Each(session.ready<int>(run)));
}

TEST(Session, EveryResultStartsFromTheOneAnalysisOfARun) {
  Session session;
  const RunPtr before = run_labelled("before");
  const RunPtr after = run_labelled("after", 50);
  EXPECT_EQ(session.ready<AnalysedRun>(before), nullptr);
  const auto overview = session.overview({before}, "", {});
  const auto comparison = session.comparison({before}, {after}, {});
  EXPECT_EQ(overview->runs[0].analysed, session.ready<AnalysedRun>(before));
  EXPECT_EQ(comparison->matching->run(kBefore), overview->runs[0].analysed);

  EXPECT_EQ(session.overview({before}, "", {}), overview);
  EXPECT_EQ(session.comparison({before}, {after}, {}), comparison);
  EXPECT_EQ(comparison->verdict, Verdict::Faster);
  EXPECT_EQ(session.comparison({after}, {before}, {})->verdict, Verdict::Slower);
  EXPECT_NE(session.comparison({before}, {after}, {.min_change = 0.9})->verdict, Verdict::Faster);
}

TEST(Session, AWaiterCanBeCancelledAndAnotherTakesOverFromAMakerThatIs) {
  Session session;
  const RunPtr run = run_labelled("a");
  std::latch has_begun(1);
  std::latch may_end(1);
  const auto never_done = [&]() -> std::shared_ptr<const int> {
    has_begun.count_down();
    may_end.wait();
    throw Cancelled();
  };
  const auto seven = [] { return std::make_shared<const int>(7); };
  const std::jthread maker(
      [&] { EXPECT_THROW(session.once<int>(run, {}, never_done), Cancelled); });
  has_begun.wait();
  std::jthread second([&](const std::stop_token& stop) {
    EXPECT_THROW(session.once<int>(run, stop, seven), Cancelled);
  });
  second.request_stop();
  second.join();
  const std::jthread heir([&] { EXPECT_EQ(*session.once<int>(run, {}, seven), 7); });
  may_end.count_down();
}

TEST(Session, ClosingARunFreesItAndDropsItsGroups) {
  Session session;
  session.add({{run_labelled("net lr 1 train"), run_labelled("net lr 2 train")}, {2}}, {"sweep"});
  EXPECT_THAT(session.short_labels(), ElementsAre("1 train", "2 train"));
  EXPECT_EQ(session.sides().back().label, "sweep, all 2 runs");
  const std::weak_ptr<const warpsight::Run> first = session.runs()[0];
  const RunPtr second = session.runs()[1];
  session.overview(session.runs(), "", {});
  session.comparison({first.lock()}, {second}, {});

  session.close({first.lock()});
  EXPECT_TRUE(first.expired());
  EXPECT_EQ(session.sides().size(), 1);
  EXPECT_THAT(session.opened_with(second), ElementsAre(second));
  EXPECT_NE(session.ready<AnalysedRun>(second), nullptr);
}

TEST(ResultCache, DropsWhatWasAskedForLongestAgo) {
  ResultCache cache(2);
  for (const char* key : {"a", "b", "a", "c"})
    cache.get<int>({{}, key}, {}, [] { return std::make_shared<const int>(); });
  EXPECT_NE(cache.ready<int>({{}, "a"}), nullptr);
  EXPECT_EQ(cache.ready<int>({{}, "b"}), nullptr);
}

}  // namespace
}  // namespace warpsight::test
