#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "analysis/layers/layer_view.h"
#include "analysis/memory/memory_grouping.h"
#include "analysis/steps/scope.h"
#include "analysis/tables/op_table.h"
#include "app/engine/capture.h"
#include "app/engine/git_sides.h"
#include "app/engine/record.h"
#include "report/pages/reports.h"

namespace warpsight::cli {

// Scripts depend on these.
inline constexpr int kDone = 0;
inline constexpr int kRegression = 1;
inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kCannotJudge = 3;
inline constexpr int kInterrupted = 130;

// Of the commands that run programs.
struct RecordingOptions {
  std::vector<std::string> program;
  collector::Capture capture;
  bool is_quiet = false;

  // capture
  collector::CaptureRequest request;
  RecorderChoice recorder;
  bool lists_recorders = false;

  // ab and overhead
  std::optional<std::size_t> runs;
  std::optional<std::uint64_t> seed;
  std::string timed_after;

  // doctor
  bool is_self_test = false;
  std::string python;
};

struct AbOptions {
  std::string before;
  std::string after;
  GitRequest git;
  std::size_t warm_up_runs = 1;
  MaybeNanos time_limit;
  bool refuses_turns = false;
  bool wants_whole_runs = false;
  bool appends = false;
};

struct WhatIfOptions {
  std::vector<std::string> removed;
  std::vector<std::string> speed_ups;  // TARGET=N
  std::optional<double> gpu_speed;
  bool graphs = false;
  bool overlap = false;
  bool no_stragglers = false;
  bool roofline = false;
};

struct Options {
  std::string command;
  std::vector<std::string> inputs;
  std::string output;
  ReportOptions report;
  std::optional<std::string> run;
  Scope scope;
  std::string classes;  // A file of rules for kernel classes.

  // table
  std::vector<Kind> kinds;
  GroupBy group_by = GroupBy::Name;
  std::string sort;
  std::string filter;

  // kernel, whose pattern is `filter`
  std::vector<std::string> metrics;

  // roofline, layers and what-if
  std::string gpu;  // The user's limits.

  // tree, whose pattern is `filter`
  std::string tree_measure;
  bool bottom_up = false;
  bool only_steady = false;

  // layers
  LayerView layer_view = LayerView::Folded;
  bool steady_only = false;

  // memory
  MemoryGrouping memory_grouping = MemoryGrouping::Line;
  MaybeNanos memory_moment;

  // sql
  std::string query;

  // diff
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::optional<std::string> before_run;
  std::optional<std::string> after_run;
  std::optional<double> min_change;  // As a share.
  std::optional<double> fail_if_slower_percent;
  std::optional<double> fail_if_larger_percent;
  bool assume_related = false;
  std::vector<std::string> report_files;

  RecordingOptions recording;
  AbOptions ab;
  WhatIfOptions what_if;

  // open
  std::vector<std::string> application_arguments;
};

// The options, or the exit status after help or a usage error has been printed.
std::variant<Options, int> parse_options(std::vector<std::string> arguments, std::ostream& out,
                                         std::ostream& err);

}  // namespace warpsight::cli
