#include "report/charts/duration_charts.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/units.h"
#include "report/charts/axes.h"

namespace warpsight {

Drawing histogram_chart(const Histogram& histogram, Paint paint, std::optional<std::size_t> marked,
                        double width, double height) {
  const std::vector<std::size_t>& counts = histogram.counts;
  if (counts.empty()) return {};
  Drawing chart{.width = width, .height = height - kAxisHeight, .reach = width};
  const auto tallest = static_cast<double>(std::max<std::size_t>(1, std::ranges::max(counts)));
  const auto x_of = [&](std::size_t bin) {
    return std::round(static_cast<double>(bin) * width / static_cast<double>(counts.size()));
  };
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    const double bar =
        std::max(3.0, static_cast<double>(counts[bin]) / tallest * (chart.height - 4));
    const double across = x_of(bin + 1) - x_of(bin);
    chart.boxes.push_back(
        {x_of(bin), chart.height - bar, across - 1, bar, bin == marked ? Ink::Text : paint});
    chart.boxes.push_back(
        {x_of(bin), 0, across - 1, chart.height, paint, 0,
         fmt::format("{} of {} to {}", format_count(static_cast<std::int64_t>(counts[bin]), "call"),
                     format_duration(histogram.edge(bin)),
                     format_duration(histogram.edge(bin + 1))),
         bin});
  }
  const bool is_spread = histogram.longest != histogram.shortest;
  add_bottom_axis(chart, 0, format_duration(histogram.shortest), is_spread ? "log scale" : "",
                  is_spread ? format_duration(histogram.longest) : "");
  return chart;
}

Trend trend_of(const Timeline& timeline, std::span<const EventId> events) {
  constexpr std::size_t kColumns = 240;
  constexpr std::size_t kRows = 48;
  const Histogram rows = duration_histogram(timeline, events, kRows);
  if (events.empty()) return {};
  Trend trend{timeline.interval(events[0]), rows.shortest, rows.longest};
  for (const EventId event : events)
    trend.span = {std::min(trend.span.begin, timeline.start(event)),
                  std::max(trend.span.end, timeline.end(event))};
  const auto across = [&](EventId event) {
    return std::clamp(share_of(timeline.start(event) - trend.span.begin, trend.span.length()), 0.0,
                      0.9999);
  };
  std::vector<EventId> cells(kColumns * kRows, kNoEvent);
  for (const EventId event : events) {
    EventId& kept = cells[static_cast<std::size_t>(across(event) * kColumns) * kRows +
                          rows.bin_of(timeline.duration(event))];
    if (kept == kNoEvent || timeline.duration(event) > timeline.duration(kept)) kept = event;
  }
  for (const EventId event : cells) {
    if (event == kNoEvent) continue;
    const double up =
        rows.shortest == rows.longest ? 0.5 : rows.position_of(timeline.duration(event));
    trend.calls.push_back({{across(event), up}, event, timeline.interval(event)});
  }
  return trend;
}

Drawing trend_chart(const Trend& trend, Paint paint, double width, double height) {
  if (trend.calls.empty()) return {};
  Drawing chart{.width = width, .height = height - kAxisHeight, .reach = width};
  const Plot plot{kAxisWidth + 5, 7, width - 4, chart.height - 7};
  const auto name_level = [&](Nanos time, double share) {
    chart.labels.push_back(
        {format_duration(time), 0, plot.y_of(share), kAxisWidth - 6, Ink::Quiet, Align::Right, 11});
  };
  name_level(trend.longest, trend.shortest == trend.longest ? 0.5 : 1);
  if (trend.shortest != trend.longest) name_level(trend.shortest, 0);
  chart.boxes.push_back({kAxisWidth, 0, 1, chart.height, Ink::Line});
  const Nanos resolution = std::max<Nanos>(1, trend.span.length() / 100);
  add_bottom_axis(chart, kAxisWidth, format_time(trend.span.begin, resolution), "",
                  format_time(trend.span.end, resolution));
  const double size = trend.calls.size() > 500 ? 2 : 4;
  for (std::size_t i = 0; i < trend.calls.size(); ++i) {
    const auto [across, up] = trend.calls[i].place;
    chart.boxes.push_back({std::round(plot.left + across * plot.width()) - size / 2,
                           std::round(plot.y_of(up)) - size / 2,
                           size,
                           size,
                           paint,
                           1,
                           {},
                           i});
  }
  return chart;
}

}  // namespace warpsight
