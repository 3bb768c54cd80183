#include <algorithm>
#include <cmath>

#include "views/common/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

using Layer = DisplayList::Layer;

// `bar_in` gives the foot and the head of a bucket's bar, from 0 at the bottom of the row to 1 at
// its top. The bars' edges are fixed in time, so that panning does not flicker.
template <class Bar>
void lay_out_bars(const TimelineState& state, const Row& row, QRgb colour, Layer& layer,
                  const Bar& bar_in) {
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

void lay_out_busy(const TimelineState& state, const Row& row, Layer& layer) {
  const Coverage& busy = state.panes[row.pane].scene->busy().at(id_at<ProcessId>(row.subject));
  std::optional<Nanos> before;  // Buckets come in order, so each needs one search and not two.
  lay_out_bars(state, row, with_alpha(theme().gpu, 165), layer, [&](Interval bucket) {
    const Nanos at_begin = before ? *before : busy.up_to(bucket.begin);
    before = busy.up_to(bucket.end);
    return Bounds{0,
                  static_cast<double>(*before - at_begin) / static_cast<double>(bucket.length())};
  });
}

// A bar runs from zero to the furthest that the value goes in its bucket.
void lay_out_curve(const TimelineState& state, const Row& row, Layer& layer) {
  const Scene& scene = *state.panes[row.pane].scene;
  const Curve& curve = scene.curves()[row.subject];
  Bounds scale{0, 0};
  scale.add(curve.values.overall());
  scale.add(curve.reserved.overall());
  const double range = scale.high - scale.low;
  if (range == 0 || !std::isfinite(range)) return;
  const bool is_on_gpu = scene.timeline().processes[index_of(curve.process)].device.has_value();
  for (const Series* series : {&curve.reserved, &curve.values}) {
    if (series->empty()) continue;
    const QRgb colour =
        with_alpha(is_on_gpu ? theme().gpu : theme().host, series == &curve.values ? 165 : 45);
    lay_out_bars(state, row, colour, layer, [&](Interval bucket) {
      Bounds bar = series->within(bucket);
      bar.add({0, 0});
      return Bounds{(bar.low - scale.low) / range, (bar.high - scale.low) / range};
    });
  }
}

}  // namespace

void lay_out_graph(const TimelineState& state, const Row& row, Layer& layer) {
  row.type == Row::Type::Busy ? lay_out_busy(state, row, layer) : lay_out_curve(state, row, layer);
}

}  // namespace warpsight
