#include <algorithm>
#include <cmath>

#include "views/common/theme.h"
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

void draw_arrow(const QRectF& from, const QRectF& to, bool is_crowded, Layer& layer) {
  const QRgb colour = with_alpha(theme().text, is_crowded ? 110 : 255);
  const double down = to.center().y() >= from.center().y() ? 1 : -1;
  const QPointF tail(from.left() + std::min(from.width() / 2, 6.0),
                     from.center().y() + down * from.height() / 2);
  const QPointF tip(to.left() + std::min(to.width() / 2, 6.0),
                    to.center().y() - down * to.height() / 2);
  const QPointF neck = tip - QPointF(0, 6 * down);
  if (!QRectF(tail, tip).normalized().adjusted(-4, -4, 4, 4).intersects(layer.clip)) return;
  // A line of one pixel is many times quicker to paint than a wider one.
  layer.lines.push_back({curve(tail, neck), colour, is_crowded ? 1 : 1.4});
  layer.bands.push_back(
      {QPolygonF({neck - QPointF(3.5, 0), tip}), QPolygonF({neck + QPointF(3.5, 0), tip}), colour});
}

void draw_arrows(const TimelineState& state, Layer& layer) {
  for (const Flow& arrow : state.arrows) {
    const auto from = state.rect_of({state.selected->pane, arrow.from});
    const auto to = state.rect_of({state.selected->pane, arrow.to});
    if (from && to) draw_arrow(*from, *to, state.arrows.size() > 12, layer);
  }
}

// Four boxes, which are quicker to paint than a wide line.
void outline(const QRectF& rect, double width, Layer& layer) {
  const QRectF outer(QPointF(std::round(rect.left()) - width, rect.top() - 1),
                     QPointF(std::round(rect.right()) + width - 1, rect.bottom() + 1));
  for (const QRectF& side : {QRectF(outer.left(), outer.top(), outer.width(), width),
                             QRectF(outer.left(), outer.bottom() - width, outer.width(), width),
                             QRectF(outer.left(), outer.top(), width, outer.height()),
                             QRectF(outer.right() - width, outer.top(), width, outer.height())})
    layer.boxes.push_back({side, theme().text});
}

// Joins what ran in the first pane to what it became in the second.
class RibbonTrack : public TrackKind {
 public:
  void draw(const TimelineState& state, const Row& row, Layer& layer) const override {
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
      if (is_outside || std::abs(upper_right - last_left) < state.size.width() / kMost) continue;
      last_left = upper_left;
      const QRgb colour =
          ribbon.after.length() > ribbon.before.length() ? theme().slower : theme().faster;
      layer.bands.push_back({curve({upper_left, top}, {lower_left, bottom}),
                             curve({upper_right, top}, {lower_right, bottom}),
                             with_alpha(colour, 80)});
    }
  }
};

// A line along the top of the rows that the path runs on, which drops from one row to the next.
// Where legs share a pixel, only the first is drawn.
void draw_path(const TimelineState& state, Layer& layer) {
  constexpr double kThickness = 3;
  const auto x_of = [&](Nanos at) {
    return std::round(std::clamp(state.x_of(static_cast<double>(at)), 0.0, state.size.width() + 1));
  };
  std::optional<QPointF> last;
  auto leg = state.path->begin();
  for (double x = TimelineState::kGutter; x <= state.size.width();) {
    const double time = state.time_at(x);
    leg = std::partition_point(leg, state.path->end(), [time](const PathLeg& each) {
      return static_cast<double>(each.span.end) <= time;
    });
    if (leg == state.path->end()) break;
    const double left = x_of(leg->span.begin);
    x = std::max({x + 1, left + 1, x_of(leg->span.end)});
    const std::optional<std::size_t> index = state.row_of(leg->pane, leg->track);
    if (!index) continue;
    const Row& own = state.rows[*index];
    const Row& row = own.height > 0 ? own : state.rows[own.group];
    const QRectF area = state.area_of(state.part_of(row));
    const double y =
        std::clamp(state.y_of(row), area.top() - kThickness, std::max(area.top(), area.bottom()));
    if (area.top() <= y && y < area.bottom())
      layer.join({{left, y, x - left, kThickness}, match_colour()});
    if (last && last->y() != y && left - last->x() < 2)
      layer.boxes.push_back({{left, std::min(y, last->y()), 1, std::abs(y - last->y())},
                             with_alpha(match_colour(), 150)});
    last = {x, y};
  }
}

void shade(const TimelineState& state, Interval time, QRgb colour, int alpha, Layer& layer) {
  const QRectF area = state.tracks_area();
  const auto x_of = [&](Nanos at) {
    return std::round(std::clamp(state.x_of(static_cast<double>(at)), 0.0, area.right() + 1));
  };
  const double left = x_of(time.begin);
  const double right = x_of(time.end);
  if (alpha > 0)
    layer.boxes.push_back(
        {{left, area.top(), right - left, area.height()}, with_alpha(colour, alpha)});
  for (const double x : {left, right})
    layer.boxes.push_back({{x, area.top(), 1, area.height()}, colour});
}

}  // namespace

const TrackKind& ribbon_track() {
  static const RibbonTrack kind;
  return kind;
}

void lay_out_selection(const TimelineState& state, const Row& row, Layer& layer) {
  if (!state.selected || state.selected->pane != row.pane || row.events == nullptr) return;
  const RowEvents& shown = row.shown_events();
  for (const auto& [events, drawn] : state.outlined) {
    if (events == &shown && shown.times.track(row.track()).events.contains(drawn))
      outline(state.rect_in(row, drawn), 2, layer);
  }
}

void lay_out_overlay(const TimelineState& state, Layer& layer) {
  for (const TimelineState::Flag& flag : state.flags())
    shade(state, state.on_ruler(state.marks[flag.mark]), with_alpha(mark_colour(), 170), 0, layer);
  if (state.range) shade(state, *state.range, theme().link, 36, layer);
  if (state.marked) shade(state, *state.marked, theme().slower, 36, layer);
  if (state.hovered) layer.boxes.push_back({state.hovered->rect, with_alpha(theme().text, 45), 2});
  if (state.path) draw_path(state, layer);
  if (state.selected) draw_arrows(state, layer);
}

}  // namespace warpsight
