#include "report/charts/time_charts.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "base/statistics.h"
#include "base/units.h"
#include "report/charts/axes.h"
#include "report/tables/columns.h"

namespace warpsight {
namespace {

constexpr double kTimeRoom = 66;  // For any format_duration().

Colour part_colour(const TimePart& part) {
  if (part.key == "compute") return palette_for(true).gpu;
  if (part.key == "host") return mixed(palette_for(true).host, 0xff7f8898, 0.6);
  if (part.key == "in_ops" || part.key == "launching") return palette_for(true).host;
  if (part.key.ends_with("communication")) return kCommunicationColour;
  if (part.key == "exposed_copies") return kCopyColour;
  if (part.key == "data_loading") return mixed(kCopyColour, kCommunicationColour, 0.45);
  if (part.key == "compilation" || part.key == "garbage_collection") return kWaitingColour;
  return with_alpha(0x7f8898, part.key == "profiler_overhead" ? 220 : 100);
}

// Of `count` things in `groups` nearly equal groups, the one in a group that ranks highest.
template <class Rank>
std::size_t highest_in_group(std::size_t group, std::size_t groups, std::size_t count,
                             const Rank& rank) {
  std::size_t best = group * count / groups;
  for (std::size_t i = best + 1; i < (group + 1) * count / groups; ++i) {
    if (rank(i) > rank(best)) best = i;
  }
  return best;
}

std::size_t columns_that_fit(std::size_t wanted, double room, double narrowest) {
  return std::min(wanted, static_cast<std::size_t>(std::max(1.0, room / narrowest)));
}

std::string tip_of_step(const Step& step) {
  std::string text = "Step " + std::to_string(step.number) + " · " + format_duration(step.time());
  if (step.load.kind != StepKind::Plain)
    text += " · " + std::string(step_kind_name(step.load.kind));
  if (step.load.batch) text += " · batch " + format_count(*step.load.batch);
  if (!step.is_steady()) text += " · " + std::string(state_name(step.state));
  if (step.is_slow()) text += " · " + format_duration(step.excess) + " more than usual";
  return text;
}

// A long warm-up must not flatten the steady steps.
Nanos top_of_steps(const std::vector<Step>& steps) {
  Nanos tallest = 1;
  Nanos steady = 0;
  for (const Step& step : steps) {
    tallest = std::max(tallest, step.time());
    if (step.is_steady()) steady = std::max(steady, step.time());
  }
  return steady > 0 ? std::min(tallest, steady + steady / 4) : tallest;
}

std::vector<LegendEntry> steps_legend(const Overview& overview, bool columns_are_shared) {
  using Mark = LegendEntry::Mark;
  std::vector<LegendEntry> entries;
  for (const TimePart& part : overview.host
                                  ? overview.parts()
                                  : parts_of(overview.gpus[overview.busiest_gpu].focus.split)) {
    if (part.time != 0) entries.push_back({std::string(part.title), part_colour(part)});
  }
  if (std::ranges::any_of(overview.steps.all, &Step::is_slow))
    entries.push_back({.title = "Slow step", .mark = Mark::Flag});
  if (overview.steps.steady_count < overview.steps.all.size())
    entries.push_back({.title = "Faded: warm-up or partial", .mark = Mark::None});
  if (columns_are_shared)
    entries.push_back({.title = "Each column is the slowest of its steps", .mark = Mark::None});
  return entries;
}

// The row as a whole has an id too, after those of its cells.
std::size_t ids_in_a_row(const HeatMap& map) {
  return map.columns.size() + 1;
}

}  // namespace

Drawing bar_chart(std::string title, const std::vector<NamedTime>& times, double width,
                  double most_height) {
  if (times.empty()) return {};
  Nanos longest = 1;
  double names = 0;
  for (const NamedTime& each : times) {
    longest = std::max(longest, each.time);
    names = std::max(names, room_for(each.name) + 14);
  }
  // Where long names would be left too little room, each stands over its bar.
  const bool is_stacked = names > width * 0.45 && width < 500;
  const double left = is_stacked ? 0 : std::min(names, width * 0.45);
  const double drop = is_stacked ? 16 : 0;
  Drawing chart = titled_chart(std::move(title), width);
  for (const auto& [name, time, paint] : times) {
    const double y = chart.height + drop;
    if (y + 22 > most_height) break;
    const double share = share_of(time, longest);
    const double length = share > 0 ? std::max(1.0, share * (width - left - kTimeRoom - 6)) : 0;
    chart.labels.push_back({name, 0, chart.height + 9, is_stacked ? width : left - 10});
    chart.boxes.push_back({left, y + 3, length, 12, paint});
    chart.labels.push_back(
        {format_duration(time), left + length + 6, y + 9, kTimeRoom, Ink::Quiet});
    chart.height = y + 22;
  }
  return chart;
}

Drawing split_bar(const std::vector<TimePart>& parts, double width) {
  constexpr double kBar = 22;
  Nanos total = 0;
  for (const TimePart& part : parts) total += part.time;
  Drawing chart{width};
  std::vector<LegendEntry> entries;
  double x = 0;
  for (const TimePart& part : parts) {
    if (part.time == 0) continue;
    const double share = share_of(part.time, total);
    const std::string title(part.title);
    const std::string figures = format_duration(part.time) + " · " + format_share(share);
    chart.boxes.push_back(
        {x, 0, share * width, kBar, part_colour(part), 1, fmt::format("{}: {}", title, figures)});
    entries.push_back({.title = title, .paint = part_colour(part), .figures = figures});
    x += share * width;
  }
  chart.place(legend(entries, width), 0, kBar + 6);
  return chart;
}

Drawing steps_chart(const Overview& overview, double width) {
  const std::vector<Step>& steps = overview.steps.all;
  if (steps.size() < 2 || overview.parts().empty()) return {};
  Plot plot{kAxisWidth, kFlagSize + 6, width - kFlagSize, 140};
  const Nanos top = top_of_steps(steps);
  Drawing chart{width};
  add_time_axis(chart, plot, top);
  const std::size_t columns = columns_that_fit(steps.size(), plot.width(), 2);
  const double pitch = std::min(90.0, plot.width() / static_cast<double>(columns));
  const double gap = pitch < 5 ? 0 : pitch / 10;
  plot.right = plot.left + pitch * static_cast<double>(columns);
  std::vector<std::string> numbers;
  // A flag is wider than a narrow column, and a click on it means its step, so these go on top.
  std::vector<Drawing::Box> flagged;
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t index = highest_in_group(column, columns, steps.size(), [&](std::size_t i) {
      return std::tuple(steps[i].is_slow(), steps[i].is_steady(), steps[i].time());
    });
    const Step& step = steps[index];
    const double slot = plot.left + static_cast<double>(column) * pitch;
    const double left = std::round(slot + gap);
    double y = plot.bottom;
    for (const TimePart& part : overview.parts_of_step(index, overview.busiest_gpu)) {
      if (part.time == 0) continue;
      const double size = std::min(y, plot.bottom - plot.y_of(share_of(part.time, top)));
      y -= size;
      chart.boxes.push_back({left, y, std::round(slot + pitch - gap) - left, size,
                             part_colour(part), step.is_steady() ? 1 : 0.4});
    }
    if (step.is_slow()) chart.paths.push_back(flag_at({slot + pitch / 2, y - 2}));
    const double target = step.is_slow() ? std::max(pitch, kFlagSize) : pitch;
    (step.is_slow() ? flagged : chart.boxes)
        .push_back({slot + (pitch - target) / 2, 0, target, plot.bottom + kAxisHeight, Ink::Quiet,
                    0, tip_of_step(step), index});
    numbers.push_back(std::to_string(steps[column * steps.size() / columns].number));
  }
  chart.boxes.insert(chart.boxes.end(), flagged.begin(), flagged.end());
  add_slot_names(chart, plot, plot.bottom + 11, numbers);
  chart.place(legend(steps_legend(overview, columns < steps.size()), width - plot.left), plot.left,
              plot.bottom + kAxisHeight + 4);
  return chart;
}

Drawing heat_map_chart(const HeatMap& map, Colour colour, double width,
                       std::optional<std::size_t> marked_run) {
  constexpr std::size_t kMostRows = 1500;
  if (map.columns.empty()) return {};
  const double line = map.rows.size() > 12 ? 16 : 24;
  Nanos hottest = 1;
  double left = 0;
  for (const HeatMap::Row& row : map.rows) {
    left = std::min({std::max(left, room_for(row.label) + 14), 220.0, width / 2});
    for (const MaybeNanos value : row.values) hottest = std::max(hottest, value.value_or(0));
  }
  const std::size_t columns = columns_that_fit(map.columns.size(), width - left, 4);
  const double pitch = std::min(160.0, (width - left) / static_cast<double>(columns));
  const auto x_of = [&](std::size_t column) { return left + static_cast<double>(column) * pitch; };
  Drawing chart{width, line};
  std::vector<std::string> names;
  for (std::size_t column = 0; column < columns; ++column) {
    names.push_back(map.columns[column * map.columns.size() / columns]);
    if (pitch > 40)
      chart.labels.push_back(
          {names.back(), x_of(column) + 2, line / 2, pitch - 7, Ink::Quiet, Align::Right, 11});
  }
  if (pitch <= 40) add_slot_names(chart, {.left = left, .right = x_of(columns)}, line / 2, names);
  for (std::size_t index = 0; index < std::min(map.rows.size(), kMostRows); ++index) {
    const HeatMap::Row& row = map.rows[index];
    const double y = chart.height;
    const std::size_t first_id = index * ids_in_a_row(map);
    chart.boxes.push_back({0, y, width, line, Ink::Quiet, 0, {}, first_id + map.columns.size()});
    if (row.run == marked_run) chart.boxes.push_back({0, y, left - 2, line - 1, Ink::Selection});
    chart.labels.push_back({row.label, 4, y + line / 2, left - 8});
    for (std::size_t column = 0; column < columns; ++column) {
      const std::size_t shown = highest_in_group(column, columns, map.columns.size(),
                                                 [&row](std::size_t i) { return row.values[i]; });
      const double heat = std::clamp(share_of(row.values[shown].value_or(0), hottest), 0.0, 1.0);
      chart.boxes.push_back({x_of(column),
                             y,
                             pitch > 6 ? pitch - 1 : pitch,
                             line - 1,
                             colour,
                             std::lerp(0.06, 1.0, heat),
                             {},
                             first_id + shown});
      if (pitch < kTimeRoom) continue;
      chart.labels.push_back(
          {format_cell(to_cell(row.values[shown]), Unit::Duration), x_of(column), y + line / 2,
           pitch - 5, heat > 0.6 ? Paint(text_colour_on(colour)) : Ink::Text, Align::Right, 11});
    }
    chart.height += line;
  }
  return chart;
}

std::size_t run_of_cell(const HeatMap& map, std::size_t id) {
  return map.rows[id / ids_in_a_row(map)].run;
}

std::string tip_of_cell(const HeatMap& map, std::size_t id) {
  const HeatMap::Row& row = map.rows[id / ids_in_a_row(map)];
  const std::size_t column = id % ids_in_a_row(map);
  if (column == map.columns.size()) return row.label;
  return row.label + "\n" + map.columns[column] + "\n" +
         format_cell(to_cell(row.values[column]), Unit::Duration);
}

}  // namespace warpsight
