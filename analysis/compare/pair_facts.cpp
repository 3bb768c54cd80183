#include "analysis/compare/pair_facts.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/json_members.h"
#include "base/statistics.h"
#include "base/text.h"
#include "storage/model/run_facts.h"

namespace warpsight {
namespace {

constexpr std::string_view kPairKey = "warpsight_pair";

using FactList = std::vector<JsonMember>;

FactList facts_under(const Run& run, std::string_view key) {
  const auto found = std::ranges::find(run.metadata, key, &JsonMember::key);
  return found != run.metadata.end() && found->json.starts_with('{') ? json_members(found->json)
                                                                     : FactList();
}

// 0 if it is missing or out of range.
std::int64_t count_under(const FactList& facts, std::string_view key) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 53;
  const std::int64_t number = parse_integer(find_member(facts, key).value_or("")).value_or(0);
  return number > 0 && number < kLargest ? number : 0;
}

std::optional<StepTiming> stored_timing(const Run& run) {
  const FactList facts = facts_under(run, kTimingKey);
  const StepTiming timing{.steps = count_under(facts, "steps"),
                          .timed_steps = count_under(facts, "timed_steps"),
                          .side_by_side = count_under(facts, "side_by_side"),
                          .time = count_under(facts, "time_ns"),
                          .lost = count_under(facts, "lost_ns"),
                          .takes_out_lost = find_member(facts, "takes_out_lost") == "true",
                          .outside = count_under(facts, "outside_ns")};
  const bool makes_sense = timing.timed_steps > 0 && timing.timed_steps <= timing.steps &&
                           timing.lost <= timing.time &&
                           timing.step_time(timing.takes_out_lost) > 0;
  return makes_sense ? std::optional(timing) : std::nullopt;
}

}  // namespace

void add_pair_facts(const PairFacts& facts, Run& run) {
  run.metadata.push_back(
      {std::string(kPairKey),
       fmt::format(
           R"({{"series":{},"number":{},"is_open_ended":{},"why_no_turns":{},)"
           R"("warm_up_steps":{},"recorded_steps":{},"has_set_up":{},"steps_made":{},)"
           R"("min_change_ppm":{}}})",
           json_quote(facts.series), facts.number, facts.is_open_ended,
           json_quote(facts.why_no_turns), facts.warm_up_steps, facts.recorded_steps,
           facts.has_set_up, facts.steps_made,
           facts.min_change ? std::to_string(saturated(*facts.min_change * 1e6)) : "null")});
  if (const std::optional<StepTiming>& timing = facts.timing) {
    run.metadata.push_back(
        {std::string(kTimingKey),
         fmt::format(R"({{"steps":{},"timed_steps":{},"side_by_side":{},"time_ns":{},)"
                     R"("lost_ns":{},"takes_out_lost":{},"outside_ns":{}}})",
                     timing->steps, timing->timed_steps, timing->side_by_side, timing->time,
                     timing->lost, timing->takes_out_lost, timing->outside)});
  }
}

std::optional<PairFacts> pair_facts_of(const Run& run) {
  const FactList facts = facts_under(run, kPairKey);
  if (count_under(facts, "number") == 0) return std::nullopt;
  const std::optional<std::int64_t> ppm =
      parse_integer(find_member(facts, "min_change_ppm").value_or(""));
  return PairFacts{
      .series = find_member(facts, "series").value_or(""),
      .number = count_under(facts, "number"),
      .is_open_ended = find_member(facts, "is_open_ended") == "true",
      .min_change = ppm >= 0 ? std::optional(static_cast<double>(*ppm) / 1e6) : std::nullopt,
      .why_no_turns = find_member(facts, "why_no_turns").value_or(""),
      .warm_up_steps = count_under(facts, "warm_up_steps"),
      .recorded_steps = count_under(facts, "recorded_steps"),
      .has_set_up = find_member(facts, "has_set_up") != "false",
      .steps_made = count_under(facts, "steps_made"),
      .timing = stored_timing(run)};
}

double share_lost_to_others(const Run& run) {
  if (const std::optional<StepTiming> timing = stored_timing(run))
    return share_of(timing->lost, timing->time);
  return std::min(1.0, share_of(count_under(run.metadata, kLostToOthersKey),
                                count_under(run.metadata, kCoresWatchedKey)));
}

}  // namespace warpsight
