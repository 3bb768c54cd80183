#include "views/timeline/layout.h"

#include <algorithm>
#include <cmath>

#include "views/theme.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;
constexpr double kGutter = TimelineState::kGutter;
constexpr double kMargin = 10;

void write_caption(Layer& layer, QRectF area, const Row& row, TextStyle style) {
  if (row.can_toggle && row.type == Row::Type::Group) {
    layer.write(area, row.is_open ? "▾" : "▸", theme().quiet, style);
    area.setLeft(area.left() + 13);
  }
  area.setLeft(layer.write(area, row.name, theme().text, style) + 7);
  layer.write(area.translated(0, 1), row.note, theme().quiet, TextStyle::Small);
}

void lay_out_name(const TimelineState& state, const Row& row, Layer& layer) {
  const double top = state.y_of(row);
  if (row.type == Row::Type::Group) {
    layer.boxes.push_back(
        {{0, top, state.size.width(), row.height}, with_alpha(theme().raised, 190)});
    write_caption(layer, {kMargin, top, state.size.width() - 2 * kMargin, row.height}, row,
                  TextStyle::Bold);
    return;
  }
  layer.boxes.push_back(
      {{0, top + row.height - 1, state.size.width(), 1}, with_alpha(theme().line, 140)});
  // The name of a tall track stays in view while the track does.
  const double line_height = std::min(row.height, row.type == Row::Type::Busy ? row.height : 24.0);
  const double y = std::min(std::max(top, state.header_height()), top + row.height - line_height);
  QRectF area(kMargin, y, kGutter - kMargin - 6, line_height);
  if (row.type == Row::Type::Ribbons) {
    layer.write(area, row.name, theme().quiet, TextStyle::Small);
    layer.write(area.translated(0, 16), row.note, theme().quiet, TextStyle::Small);
    return;
  }
  if (row.can_toggle) {
    const QString more =
        row.is_open ? QString("▴") : QString("+%1 ▾").arg(row.lanes - row.shown_lanes());
    const double width = text_width(more, TextStyle::Small) + 1;
    layer.write({area.right() - width, y, width, line_height}, more, theme().link,
                TextStyle::Small);
    area.setRight(area.right() - width - 3);
  }
  write_caption(layer, area, row, TextStyle::Normal);
}

// Bars from the bottom of a row. Their edges are fixed in time, so that panning does not flicker.
template <class Level>
void lay_out_bars(const TimelineState& state, const Row& row, QRgb colour, Layer& layer,
                  const Level& level_in) {
  const Pane& pane = state.panes[row.pane];
  const auto bucket = static_cast<Nanos>(
      std::exp2(std::ceil(std::log2(std::max(1.0, state.nanos_per_pixel() * 1.5)))));
  const double bottom = state.y_of(row) + row.height - Row::kPadding;
  const Nanos last = state.time_at(pane, state.size.width());
  for (Nanos time = state.time_at(pane, kGutter) / bucket * bucket; time <= last; time += bucket) {
    const double level = level_in(Interval{time, time + bucket});
    if (level <= 0) continue;
    const double height = std::max(1.0, std::round(level * (row.height - 2 * Row::kPadding - 1)));
    const double left = std::round(state.x_of(pane, time));
    layer.boxes.push_back(
        {{left, bottom - height, std::round(state.x_of(pane, time + bucket)) - left, height},
         colour});
  }
}

void lay_out_busy(const TimelineState& state, const Row& row, Layer& layer) {
  const Coverage& busy = state.panes[row.pane].scene->busy().at(id_at<ProcessId>(row.subject));
  lay_out_bars(state, row, with_alpha(theme().gpu, 165), layer, [&](Interval bucket) {
    return static_cast<double>(busy.within(bucket)) / static_cast<double>(bucket.length());
  });
}

void lay_out_counter(const TimelineState& state, const Row& row, Layer& layer) {
  const auto& samples = state.panes[row.pane].scene->timeline().counters[row.subject].samples;
  const double low = row.value_range.first;
  const double height = row.value_range.second - low;
  lay_out_bars(state, row, with_alpha(theme().host, 165), layer, [&](Interval bucket) {
    const auto next = std::ranges::lower_bound(samples, bucket.end, {}, &Counter::Sample::time);
    return next == samples.begin() || height <= 0 || !std::isfinite(height)
               ? 0
               : ((next - 1)->value - low) / height;
  });
}

}  // namespace

DisplayList lay_out(const TimelineState& state) {
  DisplayList list{theme().canvas};
  if (state.panes.empty()) return list;
  const QRectF tracks = state.tracks_area();
  Layer names{{0, tracks.top(), state.size.width(), tracks.height()}};
  Layer events{tracks};
  Layer overlay{tracks};
  Layer header{{0, 0, state.size.width(), state.header_height()}};

  names.boxes.push_back({{0, tracks.top(), kGutter, tracks.height()}, theme().panel});
  for (const Nanos tick : ruler_ticks(state).times) {
    names.boxes.push_back(
        {{std::round(state.x_of(static_cast<double>(tick))), tracks.top(), 1, tracks.height()},
         with_alpha(theme().line, 70)});
  }
  for (const Row& row : state.visible_rows()) {
    if (row.height == 0) continue;
    lay_out_name(state, row, names);
    if (row.type == Row::Type::Track) lay_out_events(state, row, events);
    if (row.type == Row::Type::Busy) lay_out_busy(state, row, events);
    if (row.type == Row::Type::Counter) lay_out_counter(state, row, events);
  }
  if (state.rows.empty())
    events.write(tracks.adjusted(20, 0, 0, 0), "This trace has no events to draw.", theme().quiet,
                 TextStyle::Normal);
  lay_out_overlay(state, overlay);
  lay_out_header(state, header);
  for (Layer* layer : {&names, &events, &overlay, &header})
    list.layers.push_back(std::move(*layer));
  return list;
}

}  // namespace warpsight
