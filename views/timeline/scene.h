#pragma once

#include <future>
#include <map>
#include <memory>
#include <vector>

#include "analysis/index/coverage.h"
#include "analysis/index/projection.h"
#include "analysis/run/analysed_run.h"
#include "storage/model/sketch.h"
#include "views/timeline/mark_book.h"
#include "views/timeline/track_kind.h"

namespace warpsight {

// A run made ready to draw. It is built off the GUI thread, and only its marks ever change.
class Scene {
 public:
  // `run` must have a timeline. A scene needs no analysis of it.
  explicit Scene(RunPtr run, const std::stop_token& stop = {});
  // It has only the rows of events, since any sum would be wrong.
  explicit Scene(const Sketch& sketch, const std::stop_token& stop = {});
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  const RunPtr& shared_run() const { return run_; }
  const Run& run() const { return *run_; }
  const Timeline& timeline() const { return *run_->timeline; }
  bool is_sketch() const { return grain_.has_value(); }
  // How wide the shortest events are drawn, since they stand for their neighbours.
  Nanos grain() const { return grain_.value_or(0); }
  // Each of these three is built by the first thread to ask for it, so a TrackKind's constructor
  // may use them.
  const RowEvents& events() const { return events_.get(); }
  const std::map<ProcessId, Coverage>& busy() const { return busy_.get(); }
  const Launches& launches() const { return launches_.get(); }

  const Lanes& lanes() const { return events().lanes; }
  const std::vector<Row>& rows() const { return rows_; }
  // Every view of the run shares them. For the GUI thread only.
  MarkBook& marks() const { return marks_; }

  std::string_view label(SymbolId symbol) const { return labels_[index_of(symbol)]; }
  std::string_view label(EventId event) const { return label(timeline().events.symbol[event]); }
  QRgb colour(SymbolId symbol) const { return colours_[index_of(symbol)]; }
  QRgb colour(EventId event) const { return colour(timeline().events.symbol[event]); }
  // A kernel's class, or for any other event its kind.
  std::string_view class_of(EventId event) const;
  // From 0 to 1, and only as fine as a picture of the whole run needs: how busy the GPUs are, or
  // with no GPU, the largest track.
  double activity(Interval time) const;

  std::vector<EventId> work_of(EventId event) const { return launches().during(event); }
  // The source's arrows that start or end at an event, or with none, autograd's. Linear in their
  // number.
  std::vector<Flow> flows_at(EventId event) const;
  // The memory of all that grows with the number of events.
  std::size_t index_bytes() const;

 private:
  Scene(RunPtr run, MaybeNanos grain, const std::stop_token& stop);
  void style_symbols();
  void sum_activity();

  RunPtr run_;
  MaybeNanos grain_;
  std::shared_future<RowEvents> events_;
  std::shared_future<std::map<ProcessId, Coverage>> busy_;
  std::shared_future<Launches> launches_;
  std::array<std::unique_ptr<TrackKind>, kTrackKinds.size()> kinds_;
  std::vector<std::string> labels_;  // By symbol.
  std::vector<QRgb> colours_;        // By symbol.
  int activity_shift_ = 0;
  std::vector<double> activity_before_;  // Each multiple of 2^activity_shift_, in nanoseconds.
  std::vector<Row> rows_;
  mutable MarkBook marks_;
  std::future<void> finding_launches_;  // Last, so that it ends before what it reads is freed.
};

using ScenePtr = std::shared_ptr<const Scene>;

// What the Timeline page shows of a run. Either is null until it is ready.
struct OpenRun {
  AnalysedRunPtr analysed;
  ScenePtr scene;  // Null if it has no timeline.
};

}  // namespace warpsight
