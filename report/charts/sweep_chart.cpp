#include "report/charts/sweep_chart.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/units.h"
#include "report/charts/axes.h"

namespace warpsight {
namespace {

// The distinct values on the horizontal axis are evenly spaced, since sweeps mostly double them.
struct SweepSlots {
  std::vector<std::string> names;
  std::vector<std::size_t> of_run;
};

SweepSlots slots_of(const Sweep& sweep, std::optional<std::size_t> parameter) {
  SweepSlots axis{.of_run = std::vector<std::size_t>(sweep.workloads.size())};
  if (!parameter) {
    axis.names.resize(sweep.ops.rows.size());
    for (std::size_t i = 0; i < sweep.ops.rows.size(); ++i) axis.of_run[sweep.ops.rows[i].run] = i;
    return axis;
  }
  const std::vector<double>& values = sweep.parameters[*parameter].values;
  std::vector<double> distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (const double value : distinct) axis.names.push_back(fmt::format("{:.10g}", value));
  for (std::size_t run = 0; run < values.size(); ++run) {
    axis.of_run[run] = static_cast<std::size_t>(std::ranges::lower_bound(distinct, values[run]) -
                                                distinct.begin());
  }
  return axis;
}

std::string tip_of_run(const Sweep& sweep, const SweepPlot& shown, std::size_t run) {
  std::string text = sweep.workloads[run];
  for (const Sweep::Series& series : shown.series) {
    if (const MaybeNanos value = series.values[run])
      text += "\n" + series.name + ": " + format_duration(*value);
  }
  return text;
}

Colour colour_of_series(const Sweep::Series& series) {
  return series.is_gpu_time ? palette_for(true).gpu : palette_for(true).host;
}

}  // namespace

std::vector<SweepPlot> sweep_plots(const Sweep& sweep) {
  std::vector<SweepPlot> plots;
  const auto gpu = std::ranges::find_if(sweep.metrics, &Sweep::Series::is_gpu_time);
  const bool on_gpu = gpu != sweep.metrics.end();
  if (on_gpu && gpu != sweep.metrics.begin())
    plots.push_back({sweep.metrics[0].name + " and " + gpu->name, {sweep.metrics[0], *gpu}});
  for (const Sweep::Series& metric : sweep.metrics) plots.push_back({metric.name, {metric}});
  for (std::size_t column = 0; column < sweep.ops.columns.size(); ++column) {
    Sweep::Series op{(on_gpu ? "Self GPU of " : "Self CPU of ") + sweep.ops.columns[column],
                     std::vector<MaybeNanos>(sweep.workloads.size()), on_gpu};
    for (const HeatMap::Row& row : sweep.ops.rows) op.values[row.run] = row.values[column];
    plots.push_back({op.name, {op}});
  }
  return plots;
}

Colour colour_of_ops(const Sweep& sweep) {
  return colour_of_series(
      {.is_gpu_time = std::ranges::any_of(sweep.metrics, &Sweep::Series::is_gpu_time)});
}

Drawing sweep_chart(const Sweep& sweep, const SweepPlot& shown,
                    std::optional<std::size_t> parameter, double width, double height) {
  Nanos highest = 1;
  std::vector<LegendEntry> entries;
  for (const Sweep::Series& series : shown.series) {
    highest = std::max(highest, std::ranges::max(series.values).value_or(0));
    entries.push_back({series.name, colour_of_series(series)});
  }
  Drawing chart{.width = width, .reach = 10};
  chart.place(legend(entries, width - kAxisWidth), kAxisWidth, 0);
  const Plot plot{kAxisWidth, chart.height + 12, width - 4,
                  height - (parameter ? 2 : 1) * kAxisHeight};
  chart.height = height;
  const SweepSlots axis = slots_of(sweep, parameter);
  add_time_axis(chart, plot, highest);
  if (parameter) add_slot_names(chart, plot, plot.bottom + 12, axis.names);
  chart.labels.push_back({parameter ? sweep.parameters[*parameter].name : std::string(kRunsByWork),
                          plot.left, height - 8, plot.width(), Ink::Quiet, Align::Centre});
  const double pitch = plot.width() / static_cast<double>(axis.names.size());
  for (const Sweep::Series& series : shown.series) {
    Drawing::Path line{.paint = colour_of_series(series), .width = 1.5};
    for (const HeatMap::Row& row : sweep.ops.rows) {
      const MaybeNanos value = series.values[row.run];
      if (!value) continue;
      line.points.push_back({plot.left + (static_cast<double>(axis.of_run[row.run]) + 0.5) * pitch,
                             plot.y_of(share_of(*value, highest))});
      Drawing::Box& dot = chart.boxes.emplace_back(dot_at(line.points.back(), 7, line.paint));
      dot.tip = tip_of_run(sweep, shown, row.run);
      dot.id = row.run;
    }
    if (!parameter) chart.paths.push_back(std::move(line));
  }
  return chart;
}

}  // namespace warpsight
