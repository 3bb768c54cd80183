#include "app/gui/session.h"

#include <algorithm>

#include "analysis/compare/recorded_side.h"
#include "base/units.h"
#include "views/common/qt_text.h"

namespace warpsight {

bool Side::holds_same_runs(const Side& other) const {
  return std::ranges::equal(runs, other.runs, {}, &OpenRun::analysed, &OpenRun::analysed);
}

Arrival prepare_arrival(const Profile& profile, const std::vector<std::string>& names,
                        Progress& progress) {
  Arrival arrival{.passed_over = profile.passed_over, .is_pair = is_before_and_after(profile.runs)};
  progress.begin("Analysing");
  for (const RunPtr& run : profile.runs) {
    arrival.runs.push_back(prepare_run(run, progress.stop_token()));
    progress.advance(static_cast<double>(arrival.runs.size()) /
                     static_cast<double>(profile.runs.size()));
  }
  auto next = arrival.runs.begin();
  for (std::size_t input = 0; input < names.size(); ++input) {
    const auto count = static_cast<std::ptrdiff_t>(profile.runs_per_input[input]);
    arrival.by_input.push_back(
        {names[input] + ", all " + format_count(count, "run"), {next, next + count}});
    next += count;
  }
  if (have_recorded_sides(profile.runs)) {
    arrival.is_pair = true;
    arrival.by_input = {{std::string(kBeforeSide)}, {std::string(kAfterSide)}};
    for (const OpenRun& run : arrival.runs)
      arrival.by_input[recorded_side(*run.analysed->run) == kBeforeSide ? 0 : 1].runs.push_back(
          run);
    for (Side& side : arrival.by_input)
      side.label += ", all " + format_count(std::ssize(side.runs), "run");
  }
  return arrival;
}

void Session::add(const Arrival& arrival) {
  runs_.insert(runs_.end(), arrival.runs.begin(), arrival.runs.end());
  arrival_of_run_.resize(runs_.size(), arrivals_++);
  for (const Side& side : arrival.by_input) {
    const auto is_this = [&side](const Side& group) { return group.holds_same_runs(side); };
    if (side.runs.size() > 1 && std::ranges::none_of(groups_, is_this)) groups_.push_back(side);
  }
}

void Session::remove(std::size_t index) {
  const AnalysedRunPtr removed = runs_[index].analysed;
  std::erase_if(groups_, [&](const Side& group) {
    return std::ranges::count(group.runs, removed, &OpenRun::analysed) > 0;
  });
  arrival_of_run_.erase(arrival_of_run_.begin() + static_cast<std::ptrdiff_t>(index));
  runs_.erase(runs_.begin() + static_cast<std::ptrdiff_t>(index));
}

std::vector<OpenRun> Session::opened_with(std::size_t index) const {
  std::vector<OpenRun> together;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    if (arrival_of_run_[i] == arrival_of_run_[index]) together.push_back(runs_[i]);
  }
  return together;
}

std::vector<RunPtr> Session::stored_runs() const {
  std::vector<RunPtr> stored;
  stored.reserve(runs_.size());
  for (const OpenRun& run : runs_) stored.push_back(run.analysed->run);
  return stored;
}

std::vector<std::string> Session::short_labels() const {
  std::vector<QStringList> words;
  words.reserve(runs_.size());
  for (const OpenRun& run : runs_) words.push_back(one_line(run.analysed->run->label).split(' '));
  for (const bool at_start : {true, false}) {
    const auto is_shared = [&](const QStringList& label) {
      return label.size() > 1 &&
             (at_start ? label.first() == words[0].first() : label.last() == words[0].last());
    };
    // A bare number, as in "paste 2", would say too little.
    const auto keeps_a_name = [&](const QStringList& label) {
      return label.size() > 2 || label[at_start ? 1 : 0].size() > 3;
    };
    while (words.size() > 1 && std::ranges::all_of(words, is_shared) &&
           std::ranges::all_of(words, keeps_a_name)) {
      for (QStringList& label : words) at_start ? label.removeFirst() : label.removeLast();
    }
  }
  std::vector<std::string> labels;
  labels.reserve(words.size());
  for (const QStringList& label : words) labels.push_back(label.join(' ').toStdString());
  return labels;
}

std::vector<Side> Session::sides() const {
  const std::vector<std::string> labels = short_labels();
  std::vector<Side> sides;
  sides.reserve(runs_.size() + groups_.size());
  for (const OpenRun& run : runs_) sides.push_back({labels[sides.size()], {run}});
  sides.insert(sides.end(), groups_.begin(), groups_.end());
  return sides;
}

}  // namespace warpsight
