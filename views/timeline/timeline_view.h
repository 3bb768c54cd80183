#pragma once

#include <QWidget>
#include <span>

#include "views/timeline/canvas.h"
#include "views/timeline/mark_editor.h"

namespace warpsight {

struct Job;

// A timeline of one run, of two on one scale, or of a job's ranks. Its parts change its state, and
// layout and a canvas turn the state into pixels.
class TimelineView : public QWidget {
  Q_OBJECT

 public:
  explicit TimelineView(Renderer renderer);

  void show_run(const ScenePtr& scene);
  // Another sketch of the run on show. The view stays at its time, with its rows as arranged.
  void show_next_sketch(const ScenePtr& scene);
  void show_pair(const ScenePtr& before, const ScenePtr& after);
  // A pair whose second is not measured, and says so. Both begin at the ruler's zero.
  void show_prediction(const ScenePtr& measured, const ScenePtr& predicted, const QString& note);
  // `job` is that of the runs of `ranks`, in their order.
  void show_job(const std::vector<ScenePtr>& ranks, const Job& job);
  void clear() { reset({}, {}); }
  // Steps come after the first picture. The view goes to the steady ones, unless it has been moved.
  void use_steps(const Scene& scene, std::shared_ptr<const Steps> steps);
  // Chooses the rank that the strip shows, and that gets new marks.
  void set_main_pane(std::size_t pane);
  // Puts the starts of two spans at the ruler's zero, and fits the longer.
  void align(Interval before, Interval after);
  void set_ribbons(std::vector<Ribbon> ribbons, const QString& title, const QString& note);
  // Fades all other events. An empty list ends that.
  void highlight(std::size_t pane, std::span<const EventId> events);
  void show_path(std::shared_ptr<const std::vector<PathLeg>> legs);
  // Fades what a search did not find. Null ends that.
  void show_matches(std::shared_ptr<const Matches> matches);

  Viewport& viewport() { return viewport_; }
  RowArrangement& rows() { return rows_; }
  Selection& selection() { return selection_; }
  MarkEditor& marks() { return marks_; }
  const TimelineState& state() const { return state_; }
  // The height at which all rows show.
  int full_height() const;
  void redraw();

 signals:
  void runs_changed();
  void selection_changed();
  void range_changed();
  void marks_changed();
  void find_requested(const QString& name);
  void what_if_requested(const warpsight::RunPtr& run, const std::string& target,
                         const QString& name);
  // A click on a row that hit no event. `time` is the run's own.
  void gap_clicked(const warpsight::Row& row, warpsight::Nanos time);
  void samples_clicked(const warpsight::SampledCall& call);

 protected:
  void showEvent(QShowEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { restack(); }

 private:
  // How a run was last seen, for when it is shown again.
  struct SavedView {
    std::weak_ptr<const Scene> scene;
    std::vector<Row> rows;  // Empty unless the user arranged them.
    double begin = 0;
    double span = 1;
    double scroll = 0;
  };

  void reset(std::vector<Pane> panes, std::vector<Row> rows);
  void restack();

  TimelineState state_;
  Viewport viewport_{state_, this};
  RowArrangement rows_{state_, this};
  Selection selection_{state_, viewport_, rows_};
  MarkEditor marks_{state_, viewport_, selection_, this};
  std::unique_ptr<QObject> input_;
  QWidget* canvas_;
  std::vector<SavedView> saved_views_;
};

}  // namespace warpsight
