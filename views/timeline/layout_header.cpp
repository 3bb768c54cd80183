#include <algorithm>
#include <cmath>

#include "analysis/units.h"
#include "views/qt_text.h"
#include "views/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;
constexpr double kGutter = TimelineState::kGutter;

// How busy the GPUs are in a stretch of time, or with no GPU, the largest track.
class Activity {
 public:
  explicit Activity(const Scene& scene) : scene_(scene) {
    const std::vector<Track>& tracks = scene.timeline().tracks;
    const auto largest = std::ranges::max_element(
        tracks, {}, [](const Track& track) { return track.events.size(); });
    const auto track = id_at<TrackId>(static_cast<std::size_t>(largest - tracks.begin()));
    if (largest != tracks.end() && scene.lanes().lane_count(track) > 0)
      lane_ = scene.lanes().lane(track, 0);
  }

  double share_of(Interval time) const {
    Nanos busy = scene_.busy().empty() ? scene_.lanes().busy(lane_, time) : 0;
    for (const auto& gpu : scene_.busy())
      busy += gpu.second.within(time) / std::ssize(scene_.busy());
    return static_cast<double>(busy) / static_cast<double>(std::max<Nanos>(1, time.length()));
  }

 private:
  const Scene& scene_;
  Lanes::Stretch lane_;
};

// The whole run at a glance, with its steps and a box around what is in view.
void lay_out_strip(const TimelineState& state, Layer& layer) {
  const Scene& scene = *state.panes[0].scene;
  const QRectF area(kGutter, 0, state.tracks_area().width(), state.strip_height() - 1);
  const auto wall = static_cast<double>(state.extent().length());
  const auto x_of = [&](double time) { return std::round(kGutter + time / wall * area.width()); };
  const auto time_at = [&](double x) { return static_cast<Nanos>(x / area.width() * wall); };

  const double end =
      layer.write({10, 0, kGutter - 16, 24}, "Whole run", theme().text, TextStyle::Normal);
  layer.write({end + 7, 1, kGutter - end - 12, 24}, qt(format_duration(scene.timeline().wall)),
              theme().quiet, TextStyle::Small);
  const Activity activity(scene);
  constexpr int kBarWidth = 3;
  for (int x = 0; x < area.width(); x += kBarWidth) {
    const double height = std::ceil(activity.share_of({time_at(x), time_at(x + kBarWidth)}) * 22);
    if (height > 0)
      layer.boxes.push_back({{kGutter + x, area.bottom() - height - 1, kBarWidth, height},
                             with_alpha(scene.busy().empty() ? theme().host : theme().gpu, 165)});
  }
  double free_from = 0;
  for (const Step& step : scene.analysed().steps) {
    const double x = x_of(static_cast<double>(step.span.begin));
    if (x < free_from) continue;
    layer.boxes.push_back({{x, 0, 1, 17}, theme().quiet});
    free_from = layer.write({x + 5, 1, state.size.width() - x - 5, 16},
                            QString("step %1").arg(step.number), theme().quiet, TextStyle::Small) +
                24;
  }
  if (state.span >= wall) return;
  const double left = std::min(x_of(state.begin), area.right() - 5);
  const QRectF view(left, 0.5, std::max(4.0, x_of(state.begin + state.span) - left),
                    area.height() - 1);
  layer.boxes.push_back({view, with_alpha(theme().link, 60)});
  layer.lines.push_back({QPolygonF(view.translated(0.5, 0)), theme().link});
}

void lay_out_ruler(const TimelineState& state, Layer& layer) {
  const double top = state.strip_height();
  QRectF measure;
  if (state.range) {
    const double left = std::max(kGutter, state.x_of(static_cast<double>(state.range->begin)));
    const double right =
        std::min(state.size.width(), state.x_of(static_cast<double>(state.range->end)));
    const QString length = qt(format_duration(state.range->length()));
    const double width = text_width(length, TextStyle::Small) + 1;
    if (right > left)
      measure = QRectF(left, top + 3, std::max(right - left, width + 10),
                       TimelineState::kRulerHeight - 6);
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
  layer.boxes.push_back({{0, 0, kGutter, state.header_height()}, theme().panel});
  for (const double bottom : {state.strip_height(), state.header_height()})
    layer.boxes.push_back({{0, bottom - 1, state.size.width(), 1}, theme().line});
  if (state.strip_height() > 0) lay_out_strip(state, layer);
  lay_out_ruler(state, layer);
}

}  // namespace warpsight
