#pragma once

#include <optional>
#include <vector>

#include "analysis/compare/groups.h"
#include "analysis/compare/samples.h"
#include "analysis/compare/step_pairs.h"

namespace warpsight {

// Matches the events of two sides by their structure: run with run, rank with rank and step with
// step. Every event is in exactly one group. The events of the first two runs are kept, to be
// shown.
class Matching {
 public:
  // Events that stand for each other, as the span of time that each side's cover.
  struct Joined {
    BothSides<Interval> spans;
    std::uint32_t group = 0;
    BothSides<const Site*> sites{};  // Of the first events.
    bool is_drawn = true;
  };

  // All runs must have timelines.
  Matching(const Samples& samples, Subject subject, const std::stop_token& stop);

  Subject subject() const { return subject_; }
  const std::vector<Group>& groups() const { return groups_; }

  const AnalysedRunPtr& run(std::size_t side) const { return runs_[side][0]; }
  const Sequence& sequence(std::size_t side) const { return sequences_[side]; }
  // The steps of a side's first run. Both sides have steps, or neither.
  const std::vector<Step>& steps(std::size_t side) const { return sequences_[side].steps(); }
  bool steps_are_guessed() const { return steps_are_guessed_; }
  // The positions among the steps of each pair that was matched, in order.
  std::vector<Positions> paired_steps() const;
  // A step with the work that it launched, or with none given, the whole run.
  Interval span_of(std::size_t side, std::optional<Positions> steps) const;
  // A pair of middling length: of steady steps of equal load, if there is one.
  std::optional<Positions> typical_steps() const;

  // What a row stands for in the first run of a side.
  std::vector<const Item*> items_of(std::size_t side, const RowChange& row) const;
  static bool belongs_to(const Joined& joined, const RowChange& row);
  // The row among `rows` that has an event, or null. Linear.
  const RowChange* row_with(std::size_t side, EventId event, const RowChanges& rows) const;
  // Host calls nest, so a picture of all matches shows only outermost ops and ranges that work.
  bool is_drawn(std::size_t side, const Item& item) const;
  // The matches between any two steps, or with none given, of the whole runs up to a limit.
  std::vector<Joined> joined(std::optional<Positions> steps) const;

 private:
  Subject subject_;
  std::vector<Group> groups_;
  BothSides<std::vector<AnalysedRunPtr>> runs_;  // The names in groups are theirs.
  BothSides<Sequence> sequences_;
  BothSides<std::vector<std::uint32_t>> group_of_item_;
  std::vector<StepPair> step_pairs_;
  bool steps_are_guessed_ = false;
};

}  // namespace warpsight
