#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

// The share of the time in which each GPU works.
class BusyTracks : public TrackKind {
 public:
  explicit BusyTracks(const Scene& scene) : busy_(scene.busy()) {
    for (const auto& gpu : busy_) {
      rows.push_back(
          {.kind = this, .name = "Busy", .process = gpu.first, .on_gpu = true, .least_height = 30});
    }
  }

  void draw(const TimelineState& state, const Row& row, DisplayList::Layer& layer) const override {
    const Coverage& busy = busy_.at(row.process);
    std::optional<Nanos> before;  // Buckets come in order, so each needs one search and not two.
    lay_out_bars(state, row, with_alpha(theme().gpu, 165), layer, [&](Interval bucket) {
      const Nanos at_begin = before ? *before : busy.up_to(bucket.begin);
      before = busy.up_to(bucket.end);
      return Bounds{0,
                    static_cast<double>(*before - at_begin) / static_cast<double>(bucket.length())};
    });
  }

  QString tooltip(const Row& row, Interval pixel) const override {
    const auto busy = static_cast<double>(busy_.at(row.process).within(pixel));
    return busy == 0 ? "Idle"
                     : "Busy " + qt(format_share(busy / static_cast<double>(pixel.length())));
  }

 private:
  const std::map<ProcessId, Coverage>& busy_;
};

}  // namespace

std::unique_ptr<TrackKind> busy_tracks(const Scene& scene, const std::stop_token& /*stop*/) {
  return std::make_unique<BusyTracks>(scene);
}

}  // namespace warpsight
