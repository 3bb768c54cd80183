#pragma once

#include <algorithm>
#include <cmath>

#include "analysis/index/curves.h"
#include "views/timeline/display_list.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {

// The cost depends on the pixels to fill, and not on the number of events or tracks.
DisplayList lay_out(const TimelineState& state);

// The parts of a frame, a file each.
void lay_out_name(const TimelineState& state, const Row& row, DisplayList::Layer& layer);
void lay_out_header(const TimelineState& state, DisplayList::Layer& layer);
void lay_out_selection(const TimelineState& state, const Row& row, DisplayList::Layer& layer);
// Ranges, marks and arrows, which lie over all rows.
void lay_out_overlay(const TimelineState& state, DisplayList::Layer& layer);

QRgb mark_colour();
QRgb match_colour();

// The times of the ruler's ticks: round numbers, far enough apart for their labels.
struct Ticks {
  Nanos step = 1;
  std::vector<Nanos> times;
};
Ticks ruler_ticks(const TimelineState& state);

// A graph, for kinds of track. `bar_in` gives the Bounds of a bucket's bar, from 0 at the bottom of
// the row to 1 at its top. The bars' edges are fixed in time, so that panning does not flicker.
template <class Bar>
void lay_out_bars(const TimelineState& state, const Row& row, QRgb colour,
                  DisplayList::Layer& layer, const Bar& bar_in) {
  const Pane& pane = state.panes[row.pane];
  const int shift = state.bucket_shift(1.5);
  const Nanos bucket = Nanos{1} << shift;
  const double bottom = state.y_of(row) + row.height - Row::kPadding;
  const auto y_of = [&](double level) {
    return bottom - std::round(level * (row.height - 2 * Row::kPadding - 1));
  };
  const Nanos last = state.time_at(pane, state.size.width());
  for (Nanos time = state.time_at(pane, TimelineState::kGutter) >> shift << shift; time <= last;
       time += bucket) {
    const Bounds bar = bar_in(Interval{time, time + bucket});
    if (!(bar.high > bar.low)) continue;
    const double foot = y_of(bar.low);
    layer.join({{QPointF(std::round(state.x_of(pane, time)), std::min(foot - 1, y_of(bar.high))),
                 QPointF(std::round(state.x_of(pane, time + bucket)), foot)},
                colour});
  }
}

}  // namespace warpsight
