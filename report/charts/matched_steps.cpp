#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/names/short_name.h"
#include "base/units.h"
#include "report/charts/comparison_charts.h"

namespace warpsight {
namespace {

constexpr double kLaneLeft = 56;
constexpr double kLane = 20;
constexpr double kRibbons = 64;

// One side's work in the window.
struct Lane {
  std::vector<EventId> events;
  Interval span;
};

Lane lane_of(const Matching& matching, std::size_t side, std::optional<Positions> steps) {
  const Sequence& sequence = matching.sequence(side);
  const Timeline& timeline = sequence.timeline();
  Lane lane{.span = matching.span_of(side, steps)};
  for (const Item& item :
       steps ? sequence.items_of((*steps)[side] + 1) : std::span(sequence.items())) {
    if (!timeline.has_flag(item.event, kUntimed) && matching.is_drawn(side, item))
      lane.events.push_back(item.event);
  }
  std::ranges::sort(lane.events, {}, [&](EventId event) { return timeline.start(event); });
  return lane;
}

// Events under a pixel apart become one box, so that the chart's size does not grow with the trace.
template <class Scale>
void draw_lane(const Timeline& timeline, const Lane& lane, const Scale& x_of, Drawing& chart) {
  constexpr double kRoomForName = 60;
  const double y = chart.height;
  chart.boxes.push_back({kLaneLeft, y, x_of(lane.span.end) - kLaneLeft, kLane, Ink::Panel});
  double reached = -1;
  for (const EventId event : lane.events) {
    const double left = std::max(x_of(timeline.start(event)), reached);
    const double length = x_of(timeline.end(event)) - left;
    if (length <= 0) continue;
    reached = left + std::max(length, 1.0);
    const std::string name =
        length < 4 ? "" : short_name(timeline.name(event), timeline.kind(event));
    const Colour fill = event_colour(timeline.kind(event), timeline.name(event));
    chart.boxes.push_back(
        {left, y, length < 4 ? std::max(length, 1.0) : length - 1, kLane, fill, 1,
         name.empty() ? name : name + ": " + format_duration(timeline.duration(event))});
    if (length > kRoomForName)
      chart.labels.push_back(
          {name, left + 3, y + kLane / 2, length - 7, text_colour_on(fill), Align::Left, 10});
  }
}

// One edge of an S-shaped ribbon.
void add_ribbon_edge(Drawing::Path& ribbon, Drawing::Point from, Drawing::Point to) {
  constexpr int kPieces = 12;
  for (int piece = 0; piece <= kPieces; ++piece) {
    const double along = static_cast<double>(piece) / kPieces;
    ribbon.points.push_back(
        {std::lerp(from.x, to.x, along * along * (3 - 2 * along)), std::lerp(from.y, to.y, along)});
  }
}

}  // namespace

Drawing matched_steps_chart(const Matching& matching, double width) {
  constexpr std::size_t kMostRibbons = 200;
  const std::optional<Positions> steps = matching.typical_steps();
  const BothSides<Lane> lanes = {lane_of(matching, kBefore, steps),
                                 lane_of(matching, kAfter, steps)};
  const Nanos longest =
      std::max({lanes[kBefore].span.length(), lanes[kAfter].span.length(), Nanos{1}});
  const auto x_of = [&](std::size_t side, Nanos time) {
    const double share =
        static_cast<double>(time - lanes[side].span.begin) / static_cast<double>(longest);
    return kLaneLeft + (width - kLaneLeft) * std::clamp(share, 0.0, 1.0);
  };
  const bool on_gpu = matching.subject() == Subject::GpuWork;
  Drawing chart = titled_chart(fmt::format("{} of {}, {} across", on_gpu ? "GPU work" : "Ops",
                                           !steps                         ? "the whole runs"
                                           : matching.steps_are_guessed() ? "a typical repeat"
                                                                          : "a typical step",
                                           format_duration(longest)),
                               width);
  const double top = chart.height + kLane;
  for (const std::size_t side : kSides) {
    chart.labels.push_back(
        {side == kBefore ? "Before" : "After", 0, chart.height + kLane / 2, kLaneLeft});
    draw_lane(
        matching.sequence(side).timeline(), lanes[side],
        [&](Nanos time) { return x_of(side, time); }, chart);
    chart.height += side == kBefore ? kLane + kRibbons : kLane + 4;
  }
  std::vector<Matching::Joined> joined = matching.joined(steps);
  std::erase_if(joined, [](const Matching::Joined& each) { return !each.is_drawn; });
  std::ranges::stable_sort(joined, std::greater(), [](const Matching::Joined& each) {
    return each.spans[kBefore].length() + each.spans[kAfter].length();
  });
  joined.resize(std::min(joined.size(), kMostRibbons));
  for (const Matching::Joined& each : joined) {
    const auto [before, after] = each.spans;
    const Nanos change = after.length() - before.length();
    const double upper = x_of(kBefore, before.begin);
    const double lower = x_of(kAfter, after.begin);
    // Single calls vary by a few percent, which is not worth a colour.
    Drawing::Path ribbon{{}, ink_of(std::abs(change) > before.length() / 10 ? change : 0), 0.3};
    add_ribbon_edge(ribbon, {upper, top}, {lower, top + kRibbons});
    add_ribbon_edge(ribbon, {std::max(lower + 0.5, x_of(kAfter, after.end) - 1), top + kRibbons},
                    {std::max(upper + 0.5, x_of(kBefore, before.end) - 1), top});
    chart.paths.push_back(std::move(ribbon));
  }
  return chart;
}

}  // namespace warpsight
