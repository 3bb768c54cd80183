#pragma once

#include <functional>
#include <vector>

#include "analysis/compare/row_labels.h"
#include "analysis/compare/samples.h"

namespace warpsight {

// The stages of compare(), in the order in which it calls them. Each has a file of its own.

// Which figures of two sides are of equal work. Less work is no speed-up.
struct WorkCheck {
  bool ranks_compare = true;
  bool totals_compare = true;
  bool walls_compare = true;  // Windows of fixed length can hold equal work, and still do not.
  bool steps_compare = true;
  bool steps_are_units = true;  // False if the sides cut the same work into different steps.
  // The after side's calls in a step over the before side's, if nearly all rows agree on that.
  double factor = 1;
  // A slow-down still holds: the sides were run as one job, and the after side makes more calls.
  bool more_work_is_slower = false;
  double call_error = 0;  // The share of the calls in a window that its two ends may have cut.
  bool has_failed = false;
  bool is_window = false;
  bool knows_prompts = true;    // Whether the marks of prefill steps give their tokens.
  double uncompared_share = 0;  // Of steady time, in steps whose load the other side lacks.
  // What one slow step more or less does to step time, if the numbers of steps differ.
  Nanos step_error = 0;
  std::vector<Comparison::Warning> warnings;
};

// Compares how much work the sides did. It also gives the runs their `calls`, if they are windows
// to be compared per call.
WorkCheck check_work(Samples& samples);

// Whether two sides look like different programs: they share few of their names, and those hold
// little of one side's time. A change to one program keeps either its names or its main costs.
bool are_unrelated(const Samples& samples);

// The reasons to doubt that two sides can be compared, the gravest first.
std::vector<Comparison::Warning> comparability_warnings(const Sides& sides, const Samples& samples,
                                                        const WorkCheck& work, bool is_unrelated);

// Fills in the metrics of `result`, chooses the headline, and gives the verdict.
void judge_metrics(const Samples& samples, const WorkCheck& work, Comparison& result);

// Warns of a busy machine, and takes back a verdict that other programs or the cost of recording
// could have caused.
void weigh_disturbances(const Samples& samples, Comparison& result);

// The figures of equal work that are called slower, and that the headline of `result` does not
// account for. Largest share first.
std::vector<Comparison::Loss> other_losses(const Samples& samples, const WorkCheck& work,
                                           const Comparison& result);

// Sets the explanation and the late rank. It splits a change in step time or wall time by what the
// GPUs were doing, or with none the host, largest part first. It is empty unless every run has a
// timeline, and all or none have GPU work.
void explain_change(const Samples& samples, Comparison& result);

using KindTest = std::function<bool(Kind)>;

// Pairs the rows of two sides by their names alone, which is all that a table offers. A side's rows
// are summed over ranks and averaged over samples. Only self CPU time gets a value per step.
RowChanges rows_by_name(const Samples& samples, RowMeasure measure, const RowLabels& labels,
                        const KindTest& is_wanted);

// The op table of one side, summed over ranks and averaged over samples, by kind and then name.
using TableRows = std::vector<std::shared_ptr<const OpRow>>;
BothSides<TableRows> table_rows(const Samples& samples, RowMeasure measure);

// GPU time by class, where not all runs have timelines. Empty if a table was cut short or lists no
// kernels, since its classes would be incomplete.
RowChanges classes_of_tables(const Samples& samples);

// The groups of a Matching as lists. Each holds all of the time once.
struct MatchedRows {
  RowChanges by_op;     // With what each op runs as its children. Empty unless both sides have ops.
  RowChanges by_name;   // Kernels or host calls, whichever op they belong to.
  RowChanges by_class;  // Of GPU work, with the kernels as children.
};

// Sums the groups into rows. `tables` have the figures that groups lack.
MatchedRows matched_rows(const Matching& matching, const Samples& samples,
                         const BothSides<TableRows>& tables, const RowLabels& labels);

// Sets the layers and the changed layer, once the measure is known. All runs must have timelines.
void compare_layers(const Samples& samples, const std::stop_token& stop, Comparison& result);

// Adds to the lists of host rows the time in which nothing that has a row was running, so that they
// add up to the headline. It takes the place of the marks of steps, and is divided among Python's
// functions where those are known. All runs must be traces, or all digests.
void add_time_outside_ops(const Samples& samples, Comparison& result);

}  // namespace warpsight
