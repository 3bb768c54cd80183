#pragma once

#include "analysis/findings/citations.h"
#include "analysis/findings/profile_overview.h"
#include "report/tables/columns.h"

// An overview as tables, for the application and for every printed format. A column with no title
// is only for programs.
namespace warpsight {

// A column of durations, whose key ends in _ns.
Heading time_column(std::string key, std::string title = {});

Grid finding_grid(const Overview& overview);
// The changes most worth making.
Grid change_grid(const Overview& overview);
Grid gpu_grid(const Overview& overview);
Grid device_grid(const Overview& overview);
// The splits are those of one GPU.
Grid step_grid(const Overview& overview, std::size_t gpu);
// Prefill, decode and mixed steps apart. Empty for steps of no such kind.
Grid step_kind_grid(const Overview& overview);
// Where the time of the focus goes.
Grid part_grid(const Overview& overview);
Grid idle_cause_grid(const GpuOverview& gpu);
Grid gap_grid(const std::vector<CitedGap>& gaps);
Grid class_grid(const Overview& overview);
// Medians with their IQR, and the ratio of profiler on to off.
Grid benchmark_grid(const Run& run);

std::vector<const OpRow*> top_kernels(const OpTable& table, std::size_t count);
std::vector<const OpRow*> top_ops(const OpTable& table, std::size_t count);
Grid top_row_grid(const OpTable& table, const std::vector<const OpRow*>& rows);

// In the order of the sweep's heat map.
Grid sweep_grid(const Sweep& sweep);
Grid heat_map_grid(const HeatMap& map);

// Leaves out the columns that have no title or no value.
Grid for_people(Grid grid);

// "12 steps, marked by the profiler. The 11 steady ones take ..."
std::string steps_sentence(const Overview& overview);
// Why gaps of one cause are summed under another. Empty if none is.
std::string gaps_sentence(const GpuOverview& gpu);
// "1.20 ms a step · 62.0 %"
std::string stake_of(const Overview& overview, const Finding& finding);
// "1.20 ms a step (40.0 %)". The overview must have a graph.
std::string gain_text(const Overview& overview, Nanos gain);
// "Predicted gain: 1.20 ms a step (40.0 %), if you remove the blocking calls." Empty if unknown.
std::string gain_sentence(const Overview& overview, const Finding& finding);
// "the steady steps", or "the run".
std::string focus_title(const Overview& overview);

}  // namespace warpsight
