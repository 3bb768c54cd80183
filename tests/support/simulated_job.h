#pragma once

#include <map>
#include <utility>

#include <fmt/core.h>

#include "analysis/findings/profile_overview.h"
#include "tests/support/traces.h"

namespace warpsight::test {

// Plays a job, and knows who waited how long. Times are microseconds.
class SimulatedJob {
 public:
  enum class Detail : std::uint8_t { Names, Groups, Numbers };

  struct Rank {
    std::int64_t clock = 0;  // How far its clock is ahead.
    std::int64_t records_from = 0;
    std::int64_t now = 0;
    std::int64_t step_began = 0;
    Trace trace;
  };
  struct Truth {
    std::size_t id = 0;
    std::size_t members = 0;
    std::int64_t wait = 0;
  };

  explicit SimulatedJob(std::size_t count, Detail detail = Detail::Numbers)
      : ranks(count), detail_(detail) {}

  void work(std::size_t rank, std::int64_t time) { ranks[rank].now += time; }

  void all_reduce(const std::vector<std::size_t>& group) {
    std::string name;
    for (const std::size_t rank : group) name += std::to_string(rank) + "_";
    std::string args = group_argument(name);
    if (detail_ == Detail::Numbers) args += fmt::format(R"(, "Seq": {})", ++numbers_[name]);
    meet(is_on_host ? "gloo:all_reduce" : "ncclDevKernel_AllReduce", group,
         std::vector(group.size(), args));
  }

  void send(std::size_t from, std::size_t to) {
    std::vector args(2, group_argument("pipeline"));
    if (detail_ != Detail::Names) {
      args[0] += fmt::format(R"(, "Collective name": "send", "Dst Rank": {})", to);
      args[1] += fmt::format(R"(, "Collective name": "recv", "Src Rank": {})", from);
    }
    meet("ncclDevKernel_SendRecv", {from, to}, args);
  }

  void mark_step(int number) {
    for (Rank& rank : ranks) {
      rank.trace.on(100, 100).slice("user_annotation", fmt::format("ProfilerStep#{}", number),
                                    rank.step_began + rank.clock, rank.now - rank.step_began);
      rank.step_began = rank.now;
    }
  }

  Trace trace_of(std::size_t rank) const {
    return Trace(ranks[rank].trace)
        .with(fmt::format(R"("distributedInfo": {{"rank": {}, "world_size": {}}})", rank,
                          ranks.size()));
  }

  ProfileOverview profile() const {
    std::vector<AnalysedRunPtr> runs;
    runs.reserve(ranks.size());
    while (runs.size() < ranks.size()) runs.push_back(analyse(trace_of(runs.size()).run()));
    return profile_overview(runs);
  }

  std::vector<Rank> ranks;
  bool is_on_host = false;
  // By rank and the start on its clock.
  std::map<std::pair<std::size_t, std::int64_t>, Truth> truths;
  std::size_t recorded_by_all = 0;

 private:
  std::string group_argument(const std::string& name) const {
    return detail_ == Detail::Names ? "" : fmt::format(R"(, "Process Group Name": "{}")", name);
  }

  void meet(const char* name, const std::vector<std::size_t>& group,
            const std::vector<std::string>& args) {
    std::int64_t last = 0;
    for (const std::size_t rank : group) last = std::max(last, ranks[rank].now);
    const std::size_t id = truths.size();
    for (std::size_t i = 0; i < group.size(); ++i) {
      Rank& rank = ranks[group[i]];
      const std::int64_t start = std::exchange(rank.now, last + 100);
      if (start < rank.records_from) continue;
      truths[{group[i], start + rank.clock}] = {id, group.size(), last - start};
      rank.trace.on(is_on_host ? 100 : 0, 7)
          .slice(is_on_host ? "user_annotation" : "kernel", name, start + rank.clock,
                 rank.now - start,
                 is_on_host ? "{}" : R"({"device": 0, "stream": 7)" + args[i] + "}");
    }
    if (truths.size() == id + group.size()) ++recorded_by_all;
  }

  Detail detail_;
  std::map<std::string, int> numbers_;
};

}  // namespace warpsight::test
