#pragma once

#include "views/timeline/display_list.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {

// The cost depends on the pixels to fill, and not on the number of events or tracks.
DisplayList lay_out(const TimelineState& state);

// The parts of a frame, a file each.
void lay_out_name(const TimelineState& state, const Row& row, DisplayList::Layer& layer);
void lay_out_events(const TimelineState& state, const Row& row, DisplayList::Layer& layer);
void lay_out_graph(const TimelineState& state, const Row& row, DisplayList::Layer& layer);
void lay_out_header(const TimelineState& state, DisplayList::Layer& layer);
// What lies over one row, and what lies over all of them.
void lay_out_overlay(const TimelineState& state, const Row& row, DisplayList::Layer& layer);
void lay_out_overlay(const TimelineState& state, DisplayList::Layer& layer);

// Of marks, and of what a search found.
QRgb mark_colour();
QRgb match_colour();

// The times of the ruler's ticks: round numbers, far enough apart for their labels.
struct Ticks {
  Nanos step = 1;
  std::vector<Nanos> times;
};
Ticks ruler_ticks(const TimelineState& state);

}  // namespace warpsight
