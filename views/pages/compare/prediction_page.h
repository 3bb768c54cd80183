#pragma once

#include <QWidget>

#include "analysis/path/what_if.h"
#include "views/timeline/canvas.h"
#include "views/timeline/scene.h"

class QCheckBox;
class QLabel;
class QSlider;

namespace warpsight {

class TimelineView;

// A change on a slider, with the measured step above the predicted one.
class PredictionPage : public QWidget {
  Q_OBJECT

 public:
  explicit PredictionPage(Renderer renderer);

  // Sets the controls. Only the first speed-up has a slider. `title` is its target's name.
  void ask(const Changes& changes, const QString& title);
  // Offers only the changes that `graph` can answer.
  void offer_changes_for(const DependencyGraph& graph);
  // As the controls stand.
  Changes changes() const;

  void show_prediction(const Prediction& prediction);
  void show_steps(const ScenePtr& measured, const ScenePtr& predicted, const QString& title);
  // Shows a line of text in place of the prediction.
  void show_message(const QString& text);
  TimelineView* timeline() const { return timeline_; }

 signals:
  void changed();
  void dismissed();

 private:
  void show_speeds();

  std::string target_;
  QLabel* headline_;
  QWidget* speed_row_;
  QLabel* subject_;
  QSlider* speed_;
  QLabel* speed_text_;
  QWidget* gpu_row_;
  QSlider* gpu_speed_;
  QLabel* gpu_speed_text_;
  QCheckBox* graphs_;
  QCheckBox* overlap_;
  QCheckBox* no_stragglers_;
  QCheckBox* roofline_;
  TimelineView* timeline_;
  QLabel* assumptions_;
};

}  // namespace warpsight
