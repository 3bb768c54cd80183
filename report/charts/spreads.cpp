#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/index/histogram.h"
#include "analysis/kernels/event_facts.h"
#include "base/statistics.h"
#include "base/units.h"
#include "report/charts/axes.h"
#include "report/charts/comparison_charts.h"
#include "report/tables/columns.h"

namespace warpsight {

Drawing samples_chart(const Comparison& comparison, double width) {
  constexpr double kLeft = 56;
  constexpr double kDot = 7;
  constexpr std::size_t kMostDots = 300;
  if (!comparison.headline || comparison.evidence == Evidence::Single) return {};
  const MetricChange& change = comparison.metric(*comparison.headline);
  const bool of_runs = comparison.evidence == Evidence::Runs;
  const BothSides<std::vector<Nanos>> values =
      of_runs ? change.samples
              : BothSides<std::vector<Nanos>>{comparison.sides[kBefore].steps,
                                              comparison.sides[kAfter].steps};
  const Nanos lowest =
      std::min(std::ranges::min(values[kBefore]), std::ranges::min(values[kAfter]));
  const Nanos highest =
      std::max(std::ranges::max(values[kBefore]), std::ranges::max(values[kAfter]));
  const auto x_of = [&](Nanos time) {
    return kLeft + (width - kLeft - kDot) * static_cast<double>(time - lowest) /
                       static_cast<double>(std::max<Nanos>(1, highest - lowest));
  };
  Drawing chart = titled_chart(
      of_runs ? fmt::format("{} of each run", metric_title(*comparison.headline)) : "Each step",
      width);
  for (const std::size_t side : kSides) {
    const double y = chart.height;
    const Ink ink = side == kBefore      ? Ink::Quiet
                    : change.is_called() ? ink_of(*change.delta())
                                         : Ink::Host;
    chart.labels.push_back({side == kBefore ? "Before" : "After", 0, y + 9, kLeft});
    for (std::size_t i = 0; i < values[side].size(); i += values[side].size() / kMostDots + 1) {
      chart.boxes.push_back({x_of(values[side][i]),
                             y + 6,
                             kDot,
                             kDot,
                             ink,
                             0.7,
                             format_duration(values[side][i]),
                             {},
                             kDot / 2});
    }
    const Nanos mean = side == kBefore ? *change.before : *change.after;
    chart.boxes.push_back(
        {x_of(mean) + kDot / 2, y, 1, 19, Ink::Text, 1, "Mean: " + format_duration(mean)});
    chart.height += 23;
  }
  add_bottom_axis(chart, kLeft, format_duration(lowest), "lines are means",
                  format_duration(highest));
  return chart;
}

Drawing paired_bars(const std::vector<const RowChange*>& rows, double width) {
  constexpr double kValueWidth = 76;
  if (rows.empty()) return {};
  double names = 0;
  for (const RowChange* row : rows) names = std::max(names, room_for(row->short_name) + 20);
  names = std::min(names, width * 0.4);
  const double wing = (width - names) / 2;
  Nanos longest = 1;
  for (const RowChange* row : rows)
    longest =
        std::max({longest, row->ranked().before.value_or(0), row->ranked().after.value_or(0)});
  Drawing chart{width, kChartTitleHeight};
  chart.labels.push_back({"Before", 0, 11, wing, Ink::Text, Align::Right, 12, Face::Bold});
  chart.labels.push_back({"After", wing + names, 11, wing, Ink::Text, Align::Left, 12, Face::Bold});
  for (const RowChange* row : rows) {
    const double y = chart.height;
    chart.labels.push_back(
        {row->short_name, wing + 8, y + 9, names - 16, Ink::Text, Align::Centre});
    for (const std::size_t side : kSides) {
      const MaybeNanos time = !row->on(side)    ? MaybeNanos()
                              : side == kBefore ? row->ranked().before
                                                : row->ranked().after;
      const std::string value = !time && row->match == Match::Unknown
                                    ? "not listed"
                                    : format_cell(to_cell(time), Unit::Duration);
      const double share = static_cast<double>(time.value_or(0)) / static_cast<double>(longest);
      const double length = share > 0 ? std::max(1.0, share * (wing - kValueWidth)) : 0;
      if (side == kBefore) {
        chart.boxes.push_back({wing - length, y + 2, length, 14, Ink::Quiet, 0.7, value});
        chart.labels.push_back(
            {value, wing - length - kValueWidth, y + 9, kValueWidth - 6, Ink::Quiet, Align::Right});
      } else {
        chart.boxes.push_back(
            {wing + names, y + 2, length, 14, ink_of(row->ranked().delta().value_or(0)), 1, value});
        chart.labels.push_back(
            {value, wing + names + length + 6, y + 9, kValueWidth - 6, Ink::Quiet});
      }
    }
    chart.height += kPairedBarHeight;
  }
  return chart;
}

Drawing overlaid_histograms(const RowDetail& detail, double width, double height) {
  constexpr std::size_t kBins = 40;
  Histogram scale{kMaxTime, 0, std::vector<std::size_t>(kBins)};
  for (const std::vector<Nanos>& durations : detail.durations) {
    if (durations.empty()) continue;
    scale.shortest = std::min(scale.shortest, std::max<Nanos>(0, durations.front()));
    scale.longest = std::max(scale.longest, durations.back());
  }
  if (scale.longest == 0) return {};
  BothSides<std::vector<std::size_t>> counts = {scale.counts, scale.counts};
  BothSides<Nanos> medians{};
  std::size_t tallest = 1;
  for (const std::size_t side : kSides) {
    const std::vector<Nanos>& durations = detail.durations[side];
    for (const Nanos duration : durations)
      tallest = std::max(tallest, ++counts[side][scale.bin_of(std::max<Nanos>(0, duration))]);
    if (!durations.empty()) medians[side] = median_of_sorted(durations);
  }
  Drawing chart{width, height - kAxisHeight};
  const double bin_width = width / kBins;
  std::vector<LegendEntry> entries;
  for (const std::size_t side : kSides) {
    const Ink ink = side == kBefore                      ? Ink::Quiet
                    : medians[kAfter] > medians[kBefore] ? Ink::Slower
                                                         : Ink::Faster;
    const std::string calls = format_count(std::ssize(detail.durations[side]), "call");
    entries.push_back(
        {fmt::format(
             "{}: {}{}", side == kBefore ? "Before" : "After", calls,
             detail.durations[side].empty() ? "" : ", median " + format_duration(medians[side])),
         ink});
    for (std::size_t bin = 0; bin < kBins; ++bin) {
      if (counts[side][bin] == 0) continue;
      const double bar =
          std::max(2.0, (chart.height - 40) * static_cast<double>(counts[side][bin]) /
                            static_cast<double>(tallest));
      chart.boxes.push_back({static_cast<double>(bin) * bin_width, chart.height - bar,
                             bin_width - 1, bar, ink, 0.65,
                             format_count(static_cast<std::int64_t>(counts[side][bin]), "call")});
    }
  }
  chart.place(legend(entries, width), 0, 0);
  add_bottom_axis(chart, 0, format_duration(scale.shortest), "log scale",
                  format_duration(scale.longest));
  return chart;
}

}  // namespace warpsight
