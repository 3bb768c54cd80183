#include "app/engine/session.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/compare/comparison.h"
#include "analysis/compare/recorded_side.h"
#include "analysis/dependencies/graph.h"
#include "analysis/digest/make_digest.h"
#include "analysis/findings/profile_overview.h"
#include "app/engine/open.h"
#include "base/units.h"
#include "report/tables/kernel_metrics.h"

namespace warpsight {
namespace {

template <class T>
std::shared_ptr<const T> shared_result(T result) {
  return std::make_shared<const T>(std::move(result));
}

RunGroup side_of_all(std::string_view name, std::vector<RunPtr> runs) {
  return {fmt::format("{}, all {}", name, format_count(std::ssize(runs), "run")), std::move(runs)};
}

void digest_traces(std::vector<AnalysedRunPtr>& runs, const CompareOptions& options) {
  for (AnalysedRunPtr& run : runs) {
    if (run->run->timeline)
      run = analyse(make_digest(run, {options.step_range}, options.stop), options.stop);
  }
}

}  // namespace

Opened Session::add(const Profile& profile, const std::vector<std::string>& names) {
  Opened opened{profile.runs, {}, profile.passed_over, is_before_and_after(profile.runs)};
  if (have_recorded_sides(profile.runs)) {
    opened.is_pair = true;
    for (const std::string_view side : {kBeforeSide, kAfterSide})
      opened.sides.push_back(side_of_all(side, runs_recorded_as(profile.runs, side)));
  } else {
    auto next = profile.runs.begin();
    for (std::size_t input = 0; input < names.size(); ++input) {
      const auto count = static_cast<std::ptrdiff_t>(profile.runs_per_input[input]);
      // An input that was only the capture of a graph has left no run.
      if (count > 0) opened.sides.push_back(side_of_all(names[input], {next, next + count}));
      next += count;
    }
  }
  runs_.insert(runs_.end(), profile.runs.begin(), profile.runs.end());
  opened_together_.push_back(profile.runs);
  for (const RunGroup& side : opened.sides) add_group(side);
  return opened;
}

void Session::add_group(const RunGroup& group) {
  if (group.runs.size() > 1 && std::ranges::count(groups_, group.runs, &RunGroup::runs) == 0)
    groups_.push_back(group);
}

void Session::close(const Runs& runs) {
  const auto is_closed = [closed = std::set(runs.begin(), runs.end())](const RunPtr& run) {
    return closed.contains(run);
  };
  of_one_run_.forget(runs);
  of_choices_.forget(runs);
  std::erase_if(groups_,
                [&](const RunGroup& group) { return std::ranges::any_of(group.runs, is_closed); });
  for (Runs& together : opened_together_) std::erase_if(together, is_closed);
  std::erase_if(runs_, is_closed);
}

bool Session::holds(const Runs& runs) const {
  return std::ranges::all_of(
      runs, [this](const RunPtr& run) { return std::ranges::count(runs_, run) > 0; });
}

Session::Runs Session::opened_with(const RunPtr& run) const {
  for (const Runs& together : opened_together_) {
    if (std::ranges::count(together, run) > 0) return together;
  }
  return {};
}

std::vector<std::string> Session::short_labels() const {
  using Words = std::deque<std::string_view>;
  std::vector<Words> words(runs_.size());
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    for (const auto word : std::views::split(std::string_view(runs_[i]->label), ' '))
      words[i].emplace_back(word.begin(), word.end());
  }
  for (const bool at_start : {true, false}) {
    const auto is_shared = [&](const Words& label) {
      return label.size() > 1 &&
             (at_start ? label.front() == words[0].front() : label.back() == words[0].back());
    };
    // A bare number, as in "paste 2", would say too little.
    const auto keeps_a_name = [&](const Words& label) {
      return label.size() > 2 || label[at_start ? 1 : 0].size() > 3;
    };
    while (words.size() > 1 && std::ranges::all_of(words, is_shared) &&
           std::ranges::all_of(words, keeps_a_name)) {
      for (Words& label : words) at_start ? label.pop_front() : label.pop_back();
    }
  }
  std::vector<std::string> labels;
  labels.reserve(words.size());
  for (const Words& label : words) labels.push_back(fmt::to_string(fmt::join(label, " ")));
  return labels;
}

std::vector<RunGroup> Session::sides() const {
  const std::vector<std::string> labels = short_labels();
  std::vector<RunGroup> sides;
  sides.reserve(runs_.size() + groups_.size());
  for (const RunPtr& run : runs_) sides.push_back({labels[sides.size()], {run}});
  sides.insert(sides.end(), groups_.begin(), groups_.end());
  return sides;
}

AnalysedRunPtr Session::analysed(const RunPtr& run, Stop stop) {
  return once<AnalysedRun>(run, stop, [&] { return analyse(run, stop); });
}

std::vector<AnalysedRunPtr> Session::analysed(const Runs& runs, Stop stop) {
  std::vector<AnalysedRunPtr> all;
  all.reserve(runs.size());
  for (const RunPtr& run : runs) all.push_back(analysed(run, stop));
  return all;
}

std::shared_ptr<const ProfileOverview> Session::overview(const Runs& runs,
                                                         const std::string& step_range, Stop stop) {
  return of_choices_.get<ProfileOverview>({runs, step_range}, stop, [&] {
    return shared_result(profile_overview(analysed(runs, stop), step_range, stop));
  });
}

std::shared_ptr<const DependencyGraph> Session::graph(const Runs& runs, const RunPtr& run,
                                                      const std::string& step_range, Stop stop) {
  const auto profile = overview(runs, step_range, stop);
  const Overview& own =
      profile->runs[static_cast<std::size_t>(std::ranges::find(runs, run) - runs.begin())];
  if (own.graph) return own.graph;
  // This says why there is none.
  return shared_result(
      graph_of(analysed(profile->alignment.job ? runs : Runs{run}, stop), step_range, stop));
}

std::shared_ptr<const Comparison> Session::comparison(const Runs& before, const Runs& after,
                                                      const CompareOptions& options) {
  ResultCache::Key key{before,
                       fmt::format("{} {} {} {}", before.size(), options.min_change.value_or(-1),
                                   options.assume_related, options.step_range)};
  key.runs.insert(key.runs.end(), after.begin(), after.end());
  return of_choices_.get<Comparison>(key, options.stop, [&] {
    Sides sides{analysed(before, options.stop), analysed(after, options.stop)};
    // A trace and a digest compare only on equal terms.
    if (std::ranges::any_of(key.runs, [](const RunPtr& run) { return run->digest != nullptr; })) {
      digest_traces(sides.before, options);
      digest_traces(sides.after, options);
    }
    return shared_result(compare(sides, options));
  });
}

std::shared_ptr<const KernelMetrics> Session::kernel_metrics(const Runs& measured, Stop stop) {
  return of_choices_.get<KernelMetrics>(
      {measured}, stop, [&] { return std::make_shared<const KernelMetrics>(measured); });
}

}  // namespace warpsight
