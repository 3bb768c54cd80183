#include <algorithm>
#include <cmath>

#include "views/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;

// An S-curve that leaves and arrives vertically.
QPolygonF curve(QPointF from, QPointF to) {
  constexpr int kSegments = 24;
  QPolygonF points;
  for (int i = 0; i <= kSegments; ++i) {
    const double t = static_cast<double>(i) / kSegments;
    const double across = t * t * (3 - 2 * t);
    const double down = t * (1.5 - 1.5 * t + t * t);
    points << QPointF(from.x() + (to.x() - from.x()) * across,
                      from.y() + (to.y() - from.y()) * down);
  }
  return points;
}

void draw_arrow(const QRectF& from, const QRectF& to, QRgb colour, Layer& layer) {
  const double down = to.center().y() >= from.center().y() ? 1 : -1;
  const QPointF tail(from.left() + std::min(from.width() / 2, 6.0),
                     from.center().y() + down * from.height() / 2);
  const QPointF tip(to.left() + std::min(to.width() / 2, 6.0),
                    to.center().y() - down * to.height() / 2);
  const QPointF neck = tip - QPointF(0, 6 * down);
  layer.lines.push_back({curve(tail, neck), colour, 1.4});
  layer.bands.push_back(
      {QPolygonF({neck - QPointF(3.5, 0), tip}), QPolygonF({neck + QPointF(3.5, 0), tip}), colour});
}

void draw_selection(const TimelineState& state, Layer& layer) {
  const auto rect_of = [&](EventId event) { return state.rect_of({state.selected->pane, event}); };
  const bool is_crowded = state.arrows.size() > 12;
  for (const Flow& arrow : state.arrows) {
    const auto from = rect_of(arrow.from);
    const auto to = rect_of(arrow.to);
    if (from && to) draw_arrow(*from, *to, with_alpha(theme().text, is_crowded ? 110 : 255), layer);
  }
  if (const auto rect = rect_of(state.selected->event))
    layer.lines.push_back({QPolygonF(rect->adjusted(-1, -0.5, 1, 0.5)), theme().text, 2});
}

void draw_ribbons(const TimelineState& state, const Row& row, Layer& layer) {
  constexpr std::size_t kMost = 300;
  const double top = state.y_of(row);
  const double bottom = top + row.height;
  const auto x_of = [&](std::size_t pane, Nanos time) {
    return std::clamp(state.x_of(state.panes[pane], time), -1e5, 1e5);
  };
  const std::size_t stride = state.ribbons.size() / 50'000 + 1;
  double last_left = -1e9;
  for (std::size_t i = 0; i < state.ribbons.size() && layer.bands.size() < kMost; i += stride) {
    const Ribbon& ribbon = state.ribbons[i];
    const double upper_left = x_of(0, ribbon.before.begin);
    const double lower_left = x_of(1, ribbon.after.begin);
    const double upper_right = std::max(upper_left + 1, x_of(0, ribbon.before.end) - 1);
    const double lower_right = std::max(lower_left + 1, x_of(1, ribbon.after.end) - 1);
    const bool is_outside = std::max(upper_right, lower_right) < TimelineState::kGutter ||
                            std::min(upper_left, lower_left) > state.size.width();
    if (is_outside || std::abs(upper_left - last_left) < state.size.width() / kMost) continue;
    last_left = upper_left;
    const QRgb colour =
        ribbon.after.length() > ribbon.before.length() ? theme().slower : theme().faster;
    layer.bands.push_back({curve({upper_left, top}, {lower_left, bottom}),
                           curve({upper_right, top}, {lower_right, bottom}),
                           with_alpha(colour, 80)});
  }
}

// A strip along the bottom of each collective, so that its name stays readable.
void draw_waits(const TimelineState& state, const Row& row, Layer& layer) {
  const Pane& pane = state.panes[row.pane];
  const Track& track = pane.scene->timeline().track(row.track());
  if (track.role != TrackRole::Stream || row.height == 0) return;
  const auto first_from = [&](double x) {
    return std::ranges::partition_point(
        pane.waits,
        [time = state.time_at(pane, x)](const Wait& wait) { return wait.span.begin < time; });
  };
  auto wait = first_from(TimelineState::kGutter);
  if (wait != pane.waits.begin()) --wait;
  for (const auto end = first_from(state.size.width()); wait < end; ++wait) {
    const double left = std::max(0.0, state.x_of(pane, wait->span.begin));
    const double right = std::min(state.size.width(), state.x_of(pane, wait->span.end));
    if (right - left < 0.5 || !track.events.contains(wait->kernel)) continue;
    layer.boxes.push_back(
        {{left, state.y_of(row) + row.height - Row::kPadding - 4, right - left, 5},
         theme().slower});
  }
}

void shade(const TimelineState& state, Interval time, QRgb colour, Layer& layer) {
  const QRectF area = state.tracks_area();
  const auto x_of = [&](Nanos at) {
    return std::round(std::clamp(state.x_of(static_cast<double>(at)), 0.0, area.right() + 1));
  };
  const double left = x_of(time.begin);
  const double right = x_of(time.end);
  layer.boxes.push_back({{left, area.top(), right - left, area.height()}, with_alpha(colour, 36)});
  for (const double x : {left, right})
    layer.boxes.push_back({{x, area.top(), 1, area.height()}, colour});
}

}  // namespace

void lay_out_overlay(const TimelineState& state, Layer& layer) {
  for (const Row& row : state.visible_rows()) {
    if (row.type == Row::Type::Ribbons) draw_ribbons(state, row, layer);
    if (row.type == Row::Type::Track) draw_waits(state, row, layer);
  }
  if (state.range) shade(state, *state.range, theme().link, layer);
  if (state.marked) shade(state, *state.marked, theme().slower, layer);
  if (state.selected) draw_selection(state, layer);
}

}  // namespace warpsight
