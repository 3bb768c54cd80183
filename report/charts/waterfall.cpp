#include <algorithm>

#include <fmt/core.h>

#include "analysis/compare/wording.h"
#include "base/units.h"
#include "report/charts/comparison_charts.h"

namespace warpsight {
namespace {

struct Move {
  std::string name;
  Nanos delta = 0;
};

// The largest moves, and one for all that is left, so that they always add up.
std::vector<Move> within(std::vector<Move> moves, Nanos total, std::size_t most) {
  std::ranges::stable_sort(moves, std::greater(),
                           [](const Move& move) { return std::abs(move.delta); });
  const Nanos visible = moves.empty() ? 0 : std::abs(moves[0].delta) / 200;
  std::erase_if(moves, [visible](const Move& move) { return std::abs(move.delta) <= visible; });
  if (moves.size() >= most) moves.resize(std::max<std::size_t>(most, 2) - 1);
  for (const Move& move : moves) total -= move.delta;
  if (!moves.empty() && total != 0) moves.push_back({"All the rest", total});
  return moves;
}

Drawing waterfall(std::string title, Nanos before, const std::vector<Move>& moves, double width) {
  constexpr double kRow = 21;
  constexpr double kBar = 13;
  constexpr double kValueWidth = 72;
  if (moves.empty()) return {};
  Nanos level = before;
  Nanos lowest = before;
  Nanos highest = before;
  for (const Move& move : moves) {
    level += move.delta;
    lowest = std::min(lowest, level);
    highest = std::max(highest, level);
  }
  // Small changes to a large total would not show on an axis from zero.
  const bool is_cut = highest - lowest < highest / 4;
  const Nanos origin = is_cut ? lowest - (highest - lowest) / 3 : std::min<Nanos>(0, lowest);
  if (is_cut) title += fmt::format(" (axis from {})", format_duration(origin));
  double left = room_for("Before", 12, Face::Bold) + 12;
  for (const Move& move : moves) left = std::max(left, room_for(move.name) + 12);
  // A narrow chart gives up its bars' length sooner than the name of a cause of idle time.
  left = std::min(left, std::max(width * 0.45, std::min(172.0, width * 0.6)));
  const auto x_of = [&](Nanos time) {
    return left + (width - kValueWidth - left) * static_cast<double>(time - origin) /
                      static_cast<double>(std::max<Nanos>(1, highest - origin));
  };
  Drawing chart = titled_chart(std::move(title), width);
  const auto add = [&](const std::string& name, Nanos from, Nanos to, std::string value, Ink ink) {
    const double y = chart.height;
    const bool is_total = ink == Ink::Quiet;
    double x = x_of(std::min(from, to));
    // Stripes show that the bar begins before the axis does.
    for (int stripe = 0; is_total && is_cut && stripe < 3; ++stripe, x += 5)
      chart.boxes.push_back({x, y + 2, 2, kBar, ink, 0.55});
    chart.boxes.push_back({x, y + 2, std::max(1.0, x_of(std::max(from, to)) - x), kBar, ink,
                           is_total ? 0.55 : 1, name + ": " + value});
    chart.labels.push_back({name, 0, y + 8, left - 8, Ink::Text, Align::Left, 12,
                            is_total ? Face::Bold : Face::Plain});
    chart.labels.push_back({std::move(value), width - kValueWidth, y + 8, kValueWidth,
                            is_total ? Ink::Text : ink, Align::Right});
    chart.height += kRow;
  };
  add("Before", origin, before, format_duration(before), Ink::Quiet);
  level = before;
  for (const Move& move : moves) {
    chart.boxes.push_back({x_of(level), chart.height - 6, 1, 8, Ink::Quiet});
    add(move.name, level, level + move.delta, format_change(move.delta), ink_of(move.delta));
    level += move.delta;
  }
  chart.boxes.push_back({x_of(level), chart.height - 6, 1, 8, Ink::Quiet});
  add("After", origin, level, format_duration(level), Ink::Quiet);
  return chart;
}

}  // namespace

Drawing parts_waterfall(const Comparison& comparison, double width, std::size_t most_steps) {
  if (comparison.explanation.empty() || comparison.metric(*comparison.headline).data_missing)
    return {};
  std::vector<Move> moves;
  for (const Comparison::Part& part : comparison.explanation) {
    if (part.causes.empty()) moves.push_back({std::string(part.title), part.delta});
    for (const Comparison::Part& cause : part.causes)
      moves.push_back({"Idle: " + mid_sentence(cause.title), cause.delta});
  }
  const MetricChange& total = comparison.metric(*comparison.headline);
  return waterfall(std::string(metric_title(*comparison.headline)), *total.before,
                   within(std::move(moves), *total.delta(), most_steps), width);
}

Drawing rows_waterfall(const Comparison& comparison, double width, std::size_t most_steps) {
  const MetricChange total = comparison.main_total();
  const RowChanges& rows = comparison.main_rows();
  if (!total.delta() || rows.empty() || rows[0].ranked().data_missing) return {};
  std::vector<Move> moves;
  for (const RowChange& row : rows) {
    if (moves.size() <= most_steps)
      moves.push_back({row.short_name, row.ranked().delta().value_or(0)});
  }
  return waterfall(measure_title(comparison.main_measure(), comparison.by_step), *total.before,
                   within(std::move(moves), *total.delta(), most_steps), width);
}

}  // namespace warpsight
