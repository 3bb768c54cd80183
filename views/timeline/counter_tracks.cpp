#include <cmath>

#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

QString curve_value(const Curve& curve, double value) {
  if (curve.is_bytes && std::abs(value) < 9e18) return qt(format_bytes(std::llround(value)));
  const bool is_whole = value == std::floor(value) && std::abs(value) < 1e15;
  return is_whole ? qt(format_count(std::llround(value))) : QString::number(value, 'g', 4);
}

Bounds scale_of(const Curve& curve) {
  Bounds scale{0, 0};
  scale.add(curve.values.overall());
  scale.add(curve.reserved.overall());
  return scale;
}

// The trace's counters, and the memory in use on each device.
class CounterTracks : public TrackKind {
 public:
  explicit CounterTracks(const Timeline& timeline) : curves_(curves_of(timeline)) {
    for (std::size_t i = 0; i < curves_.size(); ++i) {
      const Curve& curve = curves_[i];
      rows.push_back({.kind = this,
                      .subject = i,
                      .name = one_line(curve.name),
                      .note = one_line(curve.meaning),
                      .process = curve.process,
                      .on_gpu = timeline.processes[index_of(curve.process)].device.has_value()});
      // With nothing to draw, it takes no more height than its name.
      if (scale_of(curve) == Bounds{0, 0}) {
        rows.back().note = curve.values.empty() ? "no sample" : "always 0";
      } else {
        rows.back().second_line = "peak " + curve_value(curve, curve.values.overall().high);
        rows.back().least_height = 40;
      }
    }
  }

  // A bar runs from zero to the furthest that the value goes in its bucket.
  void draw(const TimelineState& state, const Row& row, DisplayList::Layer& layer) const override {
    const Curve& curve = curves_[row.subject];
    const Bounds scale = scale_of(curve);
    const double range = scale.high - scale.low;
    if (range == 0 || !std::isfinite(range)) return;
    for (const Series* series : {&curve.reserved, &curve.values}) {
      if (series->empty()) continue;
      const QRgb colour =
          with_alpha(row.on_gpu ? theme().gpu : theme().host, series == &curve.values ? 165 : 45);
      lay_out_bars(state, row, colour, layer, [&](Interval bucket) {
        Bounds bar = series->within(bucket);
        bar.add({0, 0});
        return Bounds{(bar.low - scale.low) / range, (bar.high - scale.low) / range};
      });
    }
  }

  QString tooltip(const Row& row, Interval pixel) const override {
    const Curve& curve = curves_[row.subject];
    const std::optional<double> value = curve.values.at(pixel.begin);
    if (!value) return row.name + "\nUnknown before its first sample";
    QString text = row.name + "\n" + curve_value(curve, *value) + " " + one_line(curve.meaning);
    if (const double peak = curve.values.within(pixel).high; peak > *value)
      text += "\n" + curve_value(curve, peak) + " at the peak in this pixel";
    if (const std::optional<double> reserved = curve.reserved.at(pixel.begin))
      text += "\n" + curve_value(curve, *reserved) + " reserved";
    return text;
  }

  std::size_t memory_bytes() const override {
    std::size_t bytes = 0;
    for (const Curve& curve : curves_)
      bytes += curve.values.memory_bytes() + curve.reserved.memory_bytes();
    return bytes;
  }

 private:
  std::vector<Curve> curves_;
};

}  // namespace

std::unique_ptr<TrackKind> counter_tracks(const Scene& scene, const std::stop_token& /*stop*/) {
  return std::make_unique<CounterTracks>(scene.timeline());
}

}  // namespace warpsight
