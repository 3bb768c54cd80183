#include "views/pages/compare/prediction_page.h"

#include <QCheckBox>
#include <QSlider>
#include <algorithm>
#include <array>

#include "analysis/index/gpu_activity.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

constexpr std::array kSliderSpeeds = {0.25, 0.5, 0.75, 0.9,  1.0,  1.05,    1.1, 1.2,
                                      1.3,  1.4, 1.5,  1.75, 2.0,  2.5,     3.0, 4.0,
                                      5.0,  7.0, 10.0, 20.0, 50.0, kRemoved};

QSlider* speed_slider(const char* name, const QString& spoken, bool can_remove) {
  auto* slider = named(name, new QSlider(Qt::Horizontal));
  slider->setRange(0, static_cast<int>(kSliderSpeeds.size()) - (can_remove ? 1 : 2));
  slider->setPageStep(2);
  slider->setAccessibleName(spoken);
  return slider;
}

double speed_at(const QSlider* slider) {
  return kSliderSpeeds[static_cast<std::size_t>(slider->value())];
}

void move_to_speed(QSlider* slider, double speed) {
  slider->setValue(
      static_cast<int>(std::ranges::lower_bound(kSliderSpeeds, speed) - kSliderSpeeds.begin()));
}

QWidget* slider_row(QLabel* title, QSlider* slider, QLabel* value) {
  auto* row = new QWidget;
  title->setFixedWidth(320);
  value->setFixedWidth(110);
  row_layout(row, {}, 12, {title, {slider, 1}, value});
  return row;
}

}  // namespace

PredictionPage::PredictionPage(Renderer renderer)
    : headline_(named("prediction_headline", paragraph({}, "figure"))),
      subject_(named("prediction_subject", new LineLabel)),
      speed_(speed_slider("speed", tr("Speed"), true)),
      speed_text_(new LineLabel),
      gpu_speed_(speed_slider("gpu_speed", tr("Speed of the GPU"), false)),
      gpu_speed_text_(new LineLabel),
      graphs_(named("graphs", new QCheckBox(tr("CUDA graphs")))),
      overlap_(named("overlap", new QCheckBox(tr("Overlapped communication")))),
      no_stragglers_(named("no_stragglers", new QCheckBox(tr("No stragglers")))),
      roofline_(named("at_roofline", new QCheckBox(tr("Every op at its roofline")))),
      timeline_(named("prediction_timeline", new TimelineView(renderer))),
      assumptions_(named("assumptions", paragraph({}, "quiet"))) {
  speed_row_ = slider_row(subject_, speed_, speed_text_);
  gpu_row_ = slider_row(new LineLabel(tr("Every kernel")), gpu_speed_, gpu_speed_text_);
  QWidget* banner = surface("banner");
  row_layout(
      banner, {14, 4, 14, 4}, 10,
      {new LineLabel(tr("A prediction, not a measurement"), "warning"),
       {new LineLabel(
            tr("It replays the recording with the change. Record the changed program to be sure.")),
        1},
       button(tr("Close"), [this] { emit dismissed(); })});
  QWidget* controls = surface("card");
  column_layout(
      controls, {14, 8, 14, 8}, 6,
      {speed_row_, gpu_row_,
       row_layout(nullptr, {}, 18, {graphs_, overlap_, no_stragglers_, roofline_, kStretch})});
  // The controls come first, so that a headline of two lines does not move a slider that is held.
  column_layout(this, {}, 0,
                {banner,
                 column_layout(nullptr, {14, 8, 14, 8}, 8, {controls, headline_}),
                 {timeline_, 1000},
                 {kStretch, 1},
                 column_layout(nullptr, {14, 6, 14, 8}, 0, {assumptions_})});
  setFocusProxy(speed_);
  for (const QSlider* slider : {speed_, gpu_speed_})
    connect(slider, &QSlider::valueChanged, this, &PredictionPage::changed);
  for (const QCheckBox* box : {graphs_, overlap_, no_stragglers_, roofline_})
    connect(box, &QCheckBox::toggled, this, &PredictionPage::changed);
  connect(this, &PredictionPage::changed, this, &PredictionPage::show_speeds);
}

void PredictionPage::ask(const Changes& changes, const QString& title) {
  const QSignalBlocker quiet(this);
  target_ = changes.speed_ups.empty() ? "" : changes.speed_ups[0].target;
  subject_->setText(title);
  speed_row_->setVisible(!target_.empty());
  move_to_speed(speed_, target_.empty() ? 1 : changes.speed_ups[0].times);
  move_to_speed(gpu_speed_, changes.gpu_speed.value_or(1));
  graphs_->setChecked(changes.graphs);
  overlap_->setChecked(changes.overlap);
  no_stragglers_->setChecked(changes.no_stragglers);
  roofline_->setChecked(changes.roofline);
  show_speeds();
}

void PredictionPage::offer_changes_for(const DependencyGraph& graph) {
  const GraphRun& run = graph.measured();
  gpu_row_->setVisible(run.has_gpu_work);
  roofline_->setVisible(run.has_gpu_work);
  graphs_->setVisible(run.has_launches);
  no_stragglers_->setVisible(graph.ranks() != nullptr);
  overlap_->setVisible(communicates(run));
}

Changes PredictionPage::changes() const {
  Changes changes{.graphs = graphs_->isChecked(),
                  .overlap = overlap_->isChecked(),
                  .no_stragglers = no_stragglers_->isChecked(),
                  .roofline = roofline_->isChecked()};
  if (!target_.empty()) changes.speed_ups.push_back({target_, speed_at(speed_)});
  if (speed_at(gpu_speed_) != 1) changes.gpu_speed = speed_at(gpu_speed_);
  return changes;
}

void PredictionPage::show_speeds() {
  for (const auto& [slider, label] :
       {std::pair(speed_, speed_text_), std::pair(gpu_speed_, gpu_speed_text_)}) {
    const double speed = speed_at(slider);
    label->setText(speed == kRemoved ? tr("removed")
                   : speed == 1      ? tr("as it is")
                                     : tr("%1× as fast").arg(speed));
  }
}

void PredictionPage::show_prediction(const Prediction& prediction) {
  headline_->setText(one_line(prediction_headline(prediction)));
  QStringList sentences;
  for (const std::string& assumption : prediction.assumptions) sentences << one_line(assumption);
  assumptions_->setText(tr("Assumptions: %1").arg(sentences.join(' ')));
}

void PredictionPage::show_steps(const ScenePtr& measured, const ScenePtr& predicted,
                                const QString& title) {
  timeline_->show_prediction(measured, predicted, title);
  timeline_->show();
}

void PredictionPage::show_message(const QString& text) {
  headline_->setText(text);
  assumptions_->clear();
  timeline_->clear();
  timeline_->hide();
}

}  // namespace warpsight
