#pragma once

#include <QColor>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/analysed_run.h"
#include "analysis/gpu_activity.h"
#include "storage/model/lanes.h"

namespace warpsight {

// A run made ready to draw. It is built off the GUI thread and never changes.
class Scene {
 public:
  // `analysed` must have a timeline.
  explicit Scene(AnalysedRunPtr analysed);

  const AnalysedRun& analysed() const { return *analysed_; }
  const Run& run() const { return *analysed_->run; }
  const Timeline& timeline() const { return *run().timeline; }
  const Lanes& lanes() const { return lanes_; }
  const std::map<ProcessId, Coverage>& busy() const { return busy_; }

  std::string_view label(EventId event) const {
    return looks_[index_of(timeline().events.symbol[event])].label;
  }
  QRgb colour(EventId event) const {
    return looks_[index_of(timeline().events.symbol[event])].colour;
  }

  // The GPU work launched during a host event, on its thread, in the order of launch.
  std::span<const EventId> work_of(EventId event) const;
  // The arrows that start or end at an event. Linear in the number of arrows.
  std::vector<Flow> flows_at(EventId event) const;

 private:
  struct Look {
    std::string_view label;
    QRgb colour = 0;
  };

  AnalysedRunPtr analysed_;
  Lanes lanes_;
  std::vector<Look> looks_;  // By symbol.
  std::map<ProcessId, Coverage> busy_;
  std::vector<EventId> work_by_launch_;
};

using ScenePtr = std::shared_ptr<const Scene>;

// A run as the application holds it.
struct OpenRun {
  AnalysedRunPtr analysed;
  ScenePtr scene;  // Null if it has no timeline.
};

OpenRun prepare_run(RunPtr run, const std::stop_token& stop = {});

}  // namespace warpsight
