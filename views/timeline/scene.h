#pragma once

#include <QColor>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analysis/index/coverage.h"
#include "analysis/index/curves.h"
#include "analysis/index/lanes.h"
#include "analysis/index/projection.h"
#include "analysis/run/analysed_run.h"
#include "views/timeline/mark_book.h"
#include "views/timeline/row.h"

namespace warpsight {

// What a row with lanes draws: the run's events, or spans that stand for some of them.
struct RowEvents {
  const Timeline& times;
  const Lanes& lanes;
  std::span<const EventId> stand_for;

  EventId source_of(EventId drawn) const {
    return stand_for.empty() ? drawn : stand_for[index_of(drawn)];
  }
};

// A run made ready to draw. It is built off the GUI thread, and only its marks ever change.
class Scene {
 public:
  // `run` must have a timeline. A scene needs no analysis of it.
  explicit Scene(RunPtr run, const std::stop_token& stop = {});
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  const RunPtr& shared_run() const { return run_; }
  const Run& run() const { return *run_; }
  const Timeline& timeline() const { return *run_->timeline; }
  const Lanes& lanes() const { return *lanes_; }
  const std::map<ProcessId, Coverage>& busy() const { return busy_; }
  const std::vector<Curve>& curves() const { return curves_; }
  const Projection& projection() const { return projection_; }
  const Lanes& projected_lanes() const { return *projected_lanes_; }
  const std::vector<Row>& rows() const { return rows_; }
  RowEvents events_of(const Row& row) const;
  // Every view of the run shares them. For the GUI thread only.
  MarkBook& marks() const { return marks_; }

  std::string_view label(SymbolId symbol) const { return labels_[index_of(symbol)]; }
  std::string_view label(EventId event) const { return label(timeline().events.symbol[event]); }
  QRgb colour(SymbolId symbol) const { return colours_[index_of(symbol)]; }
  QRgb colour(EventId event) const { return colour(timeline().events.symbol[event]); }
  // From 0 to 1, and only as fine as a picture of the whole run needs: how busy the GPUs are, or
  // with no GPU, the largest track.
  double activity(Interval time) const;

  // The GPU work launched during a host event, on its thread, in the order of launch.
  std::span<const EventId> work_of(EventId event) const { return launches_->during(event); }
  // The source's arrows that start or end at an event, or with none, autograd's. Linear in their
  // number.
  std::vector<Flow> flows_at(EventId event) const;
  // The memory of all that grows with the number of events.
  std::size_t index_bytes() const;

 private:
  void style_symbols();
  void sum_activity();

  RunPtr run_;
  std::optional<Lanes> lanes_;
  std::vector<std::string> labels_;  // By symbol.
  std::vector<QRgb> colours_;        // By symbol.
  std::map<ProcessId, Coverage> busy_;
  std::optional<Launches> launches_;
  std::vector<Curve> curves_;
  Projection projection_;
  std::optional<Lanes> projected_lanes_;
  int activity_shift_ = 0;
  std::vector<double> activity_before_;  // Each multiple of 2^activity_shift_, in nanoseconds.
  std::vector<Row> rows_;
  mutable MarkBook marks_;
};

using ScenePtr = std::shared_ptr<const Scene>;

// A run as the application holds it.
struct OpenRun {
  AnalysedRunPtr analysed;
  ScenePtr scene;  // Null if it has no timeline.
};

OpenRun prepare_run(RunPtr run, const std::stop_token& stop = {});

}  // namespace warpsight
