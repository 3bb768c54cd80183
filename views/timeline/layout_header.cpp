#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/timeline/layout.h"
#include "views/timeline/matches.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;

void lay_out_strip_caption(const TimelineState& state, Layer& layer) {
  const Pane& pane = state.panes[state.main_pane];
  const double end = layer.write({10, 0, TimelineState::kGutter - 16, 24}, "Whole run",
                                 theme().text, TextStyle::Normal);
  layer.write({end + 7, 1, TimelineState::kGutter - end - 12, 24},
              qt(format_duration(state.extent().length())), theme().quiet, TextStyle::Small);
  QStringList facts;
  if (const auto rank = pane.scene->run().rank; rank && state.panes.size() > 1)
    facts << QString("rank %1").arg(*rank);
  if (!pane.steps().all.empty())
    facts << qt(format_count(std::ssize(pane.steps().all),
                             pane.has_marked_steps() ? "step" : "inferred step"));
  layer.write({10, 18, TimelineState::kGutter - 16, 22}, facts.join(" · "), theme().quiet,
              TextStyle::Small);
}

void lay_out_steps(const TimelineState& state, Layer& layer) {
  const Pane& pane = state.panes[state.main_pane];
  const auto x_of = [&](const Step& step) {
    return std::round(state.strip_x_of(static_cast<double>(step.window.begin - pane.offset)));
  };
  for (auto step = pane.steps().all.begin(); step != pane.steps().all.end();) {
    const double x = x_of(*step);
    layer.boxes.push_back(
        {{x, 0, 1, 17}, with_alpha(theme().quiet, pane.has_marked_steps() ? 255 : 130)});
    const QString label = QString("step %1").arg(step->number);
    const double end = x + 6 + text_width(label, TextStyle::Small);
    if (end <= state.size.width())
      layer.write({x + 5, 1, end - x, 16}, label, theme().quiet, TextStyle::Small);
    step = std::partition_point(step + 1, pane.steps().all.end(),
                                [&](const Step& later) { return x_of(later) < end + 12; });
  }
}

// Where the range, the marks and the matches of a search are in the whole run.
void lay_out_strip_signs(const TimelineState& state, Layer& layer) {
  const auto sign = [&](Interval time, double top, double height, QRgb colour) {
    const double left = std::round(state.strip_x_of(static_cast<double>(time.begin)));
    const double right = std::round(state.strip_x_of(static_cast<double>(time.end)));
    if (left >= TimelineState::kGutter)
      layer.join({{left, top, std::max(2.0, right - left), height}, colour});
  };
  const Pane& pane = state.panes[state.main_pane];
  const double spot = static_cast<double>(pane.scene->timeline().wall) / Matches::kSpots;
  for (std::size_t i = 0; state.matches && i < Matches::kSpots; ++i) {
    const Nanos time = std::llround(spot * static_cast<double>(i));
    if (state.matches->spots(state.main_pane)[i])
      sign(pane.on_ruler({time, time}), state.strip_height() - 6, 5, match_colour());
  }
  if (state.range) sign(*state.range, 16, 2, theme().link);
  for (const PaneMark& mark : state.marks) sign(state.on_ruler(mark), 0, 3, mark_colour());
}

// The whole run at a glance, with its steps and a box around what is in view.
void lay_out_strip(const TimelineState& state, Layer& layer) {
  constexpr int kBarWidth = 3;
  const Pane& pane = state.panes[state.main_pane];
  const QRectF area(TimelineState::kGutter, 0, state.tracks_area().width(),
                    state.strip_height() - 1);
  const Interval all = state.extent();
  const auto time_at = [&](double x) {
    return pane.offset + all.begin +
           static_cast<Nanos>(x / area.width() * static_cast<double>(all.length()));
  };
  const QRgb colour = with_alpha(pane.scene->busy().empty() ? theme().host : theme().gpu, 165);
  for (int x = 0; x < area.width(); x += kBarWidth) {
    const double height =
        std::ceil(pane.scene->activity({time_at(x), time_at(x + kBarWidth)}) * 22);
    if (height > 0)
      layer.join(
          {{TimelineState::kGutter + x, area.bottom() - height - 1, kBarWidth, height}, colour});
  }
  lay_out_strip_caption(state, layer);
  lay_out_steps(state, layer);
  lay_out_strip_signs(state, layer);
  if (state.span >= static_cast<double>(all.length()) && !state.strip_drag) return;
  const Interval boxed = state.strip_drag.value_or(
      Interval{std::llround(state.begin), std::llround(state.begin + state.span)});
  const double left =
      std::min(std::round(state.strip_x_of(static_cast<double>(boxed.begin))), area.right() - 5);
  const double right = std::round(state.strip_x_of(static_cast<double>(boxed.end)));
  const QRectF view(left, 0.5, std::max(4.0, right - left), area.height() - 1);
  layer.boxes.push_back({view, with_alpha(theme().link, 60)});
  layer.lines.push_back({QPolygonF(view.translated(0.5, 0)), theme().link});
}

void lay_out_marks(const TimelineState& state, Layer& layer) {
  layer.write({10, state.ruler_bottom(), TimelineState::kGutter - 16, TimelineState::kMarksHeight},
              "Marks", theme().quiet, TextStyle::Small);
  for (const TimelineState::Flag& flag : state.flags()) {
    layer.boxes.push_back({flag.rect, mark_colour(), 2});
    layer.write(flag.rect.adjusted(4, 0, -2, 0), one_line(state.marks[flag.mark].mark.note),
                text_colour_on(mark_colour()), TextStyle::Small);
  }
}

void lay_out_ruler(const TimelineState& state, Layer& layer) {
  const double top = state.strip_height();
  QRectF measure;
  if (state.range) {
    const double left =
        std::max(TimelineState::kGutter, state.x_of(static_cast<double>(state.range->begin)));
    const double right =
        std::min(state.size.width(), state.x_of(static_cast<double>(state.range->end)));
    const QString length = qt(format_duration(state.range->length()));
    const double width = text_width(length, TextStyle::Small) + 1;
    const double room = std::max(right - left, width + 10);
    if (right >= left) {
      measure = QRectF(std::min(left, state.size.width() - room), top + 3, room,
                       TimelineState::kRulerHeight - 6);
    }
    layer.write(measure.adjusted(std::max(0.0, measure.width() - width) / 2, 0, 0, 0), length,
                0xffffffff, TextStyle::Small);
  }
  const Ticks ticks = ruler_ticks(state);
  for (const Nanos time : ticks.times) {
    const double x = std::round(state.x_of(static_cast<double>(time)));
    const QString label = qt(format_time(time, ticks.step));
    const QRectF area(x + 5, top, text_width(label, TextStyle::Small) + 1,
                      TimelineState::kRulerHeight);
    layer.boxes.push_back(
        {{x, top + 4, 1, TimelineState::kRulerHeight - 4}, with_alpha(theme().quiet, 130)});
    if (!area.intersects(measure) && area.right() <= state.size.width())
      layer.write(area, label, theme().quiet, TextStyle::Small);
  }
  if (!measure.isNull()) layer.boxes.push_back({measure, theme().accent, 3});
}

}  // namespace

Ticks ruler_ticks(const TimelineState& state) {
  constexpr double kLeastSpacing = 100;
  Ticks ticks;
  // 1, 2, 5, 10, 20, ...
  for (int i = 0; static_cast<double>(ticks.step) < kLeastSpacing * state.nanos_per_pixel() &&
                  ticks.step < kMaxTime / 8;
       ++i) {
    ticks.step = i % 3 == 1 ? ticks.step / 2 * 5 : ticks.step * 2;
  }
  Nanos time =
      static_cast<Nanos>(std::ceil(state.begin / static_cast<double>(ticks.step))) * ticks.step;
  for (; static_cast<double>(time) < state.begin + state.span; time += ticks.step)
    ticks.times.push_back(time);
  return ticks;
}

void lay_out_header(const TimelineState& state, Layer& layer) {
  layer.boxes.push_back({{0, 0, TimelineState::kGutter, state.header_height()}, theme().panel});
  for (const double bottom : {state.strip_height(), state.ruler_bottom(), state.header_height()})
    layer.boxes.push_back({{0, bottom - 1, state.size.width(), 1}, theme().line});
  if (state.strip_height() > 0) lay_out_strip(state, layer);
  lay_out_ruler(state, layer);
  if (!state.marks.empty()) lay_out_marks(state, layer);
}

}  // namespace warpsight
