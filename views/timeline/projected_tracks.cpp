#include "views/timeline/scene.h"

namespace warpsight {
namespace {

// The host's ranges, at the times when each GPU worked for them.
class ProjectedTracks : public TrackKind {
 public:
  ProjectedTracks(const Scene& scene, const std::stop_token& stop)
      : projection_(lacks_gpu_ranges(scene.timeline())
                        ? project_ranges(scene.timeline(), scene.launches())
                        : Projection()),
        events_{projection_.spans, Lanes(projection_.spans, stop), projection_.ranges} {
    projection_.spans.events.parent = {};  // Only the making of lanes reads it.
    for (const ProcessId gpu : projection_.gpus) {
      rows.push_back({.kind = this,
                      .subject = rows.size(),
                      .name = "Ranges",
                      .note = "projected",
                      .process = gpu,
                      .on_gpu = true,
                      .events = &events_});
      rows.back().start_with_lanes(2);
    }
  }

  std::size_t memory_bytes() const override { return events_.memory_bytes(); }

 private:
  Projection projection_;
  RowEvents events_;
};

}  // namespace

std::unique_ptr<TrackKind> projected_tracks(const Scene& scene, const std::stop_token& stop) {
  return std::make_unique<ProjectedTracks>(scene, stop);
}

}  // namespace warpsight
