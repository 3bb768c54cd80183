#include "views/timeline/layout.h"

#include <cmath>

#include "views/common/theme.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;
using Part = TimelineState::Part;

void lay_out_rows(const TimelineState& state, Part part, DisplayList& list) {
  const QRectF area = state.area_of(part);
  if (area.isEmpty()) return;
  Layer names{{0, area.top(), state.size.width(), area.height()}};
  Layer events{area};
  names.boxes.push_back({{0, area.top(), TimelineState::kGutter, area.height()}, theme().panel});
  for (const Nanos tick : ruler_ticks(state).times) {
    names.boxes.push_back(
        {{std::round(state.x_of(static_cast<double>(tick))), area.top(), 1, area.height()},
         with_alpha(theme().line, 70)});
  }
  for (const std::size_t index : state.visible_rows(part)) {
    const Row& row = state.rows[index];
    lay_out_name(state, row, names);
    if (!row.is_group()) row.kind->draw(state, row, events);
    lay_out_selection(state, row, events);
  }
  if (part != Part::Scrolling) {
    const double edge = part == Part::Pinned ? area.bottom() - 1 : area.top();
    names.boxes.push_back({{0, edge, state.size.width(), 1}, theme().quiet});
  }
  if (state.drop_line)
    names.boxes.push_back({{0, *state.drop_line - 1, state.size.width(), 2}, theme().link});
  if (state.stack.shown.empty()) {
    events.write(
        area.adjusted(20, 0, 0, 0),
        state.rows.empty() ? "This trace has no events to draw." : "No track matches the filter.",
        theme().quiet, TextStyle::Normal);
  }
  list.layers.push_back(std::move(names));
  list.layers.push_back(std::move(events));
}

}  // namespace

QRgb mark_colour() {
  return theme().is_dark ? 0xffee8fb8 : 0xffb8336f;
}

QRgb match_colour() {
  return theme().is_dark ? 0xfff2dc5d : 0xffb08900;
}

DisplayList lay_out(const TimelineState& state) {
  DisplayList list{theme().canvas};
  if (state.panes.empty()) return list;
  for (const Part part : TimelineState::kParts) lay_out_rows(state, part, list);
  lay_out_overlay(state, list.layers.emplace_back(Layer{state.tracks_area()}));
  lay_out_header(
      state, list.layers.emplace_back(Layer{{0, 0, state.size.width(), state.header_height()}}));
  return list;
}

}  // namespace warpsight
