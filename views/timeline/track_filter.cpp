#include "views/timeline/track_filter.h"

#include <QLineEdit>

#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/timeline/arrangement.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {

TrackFilter::TrackFilter(QWidget* parent, const std::function<void()>& on_change)
    : QWidget(parent),
      task_(new BackgroundTask(this)),
      field_(new QLineEdit),
      problem_(new LineLabel({}, "slower")) {
  field_->setObjectName("track_filter");
  field_->setPlaceholderText(tr("Filter tracks"));
  field_->setAccessibleName(tr("Filter tracks by regular expression"));
  field_->setClearButtonEnabled(true);
  field_->setFixedSize(static_cast<int>(TimelineState::kGutter) - 12,
                       static_cast<int>(TimelineState::kRulerHeight) - 3);
  set_look(field_, "slim");
  problem_->setObjectName("track_filter_problem");
  problem_->setAutoFillBackground(true);
  problem_->setContentsMargins(10, 0, 10, 0);
  problem_->hide();
  setFocusProxy(field_);
  QHBoxLayout* layout = row_layout(this, {}, 6);
  layout->setSizeConstraint(QLayout::SetFixedSize);
  layout->addWidget(field_);
  layout->addWidget(problem_);
  connect(field_, &QLineEdit::textChanged, this, [on_change] { on_change(); });
  connect(field_, &QLineEdit::returnPressed, parent, qOverload<>(&QWidget::setFocus));
}

void TrackFilter::apply_to(const std::vector<Row>& rows, Delivery deliver) {
  task_->cancel();
  try {
    task_->start([rows, deliver = std::move(deliver),
                  filter = NameFilter(field_->text().toStdString())](
                     Progress& progress) -> BackgroundTask::Delivery {
      return [deliver, kept = rows_kept_by(rows, filter, progress.stop_token())] { deliver(kept); };
    });
    problem_->hide();
  } catch (const Error& error) {
    problem_->setText(one_line(error.what()));
    problem_->show();
  }
}

bool TrackFilter::is_working() const {
  return task_->is_running();
}

void TrackFilter::clear() {
  task_->cancel();
  if (field_->text().isEmpty()) return;
  const QSignalBlocker quiet(field_);
  field_->clear();
  // Its button to clear it follows a signal, and so would stay.
  field_->setClearButtonEnabled(false);
  field_->setClearButtonEnabled(true);
  problem_->hide();
}

}  // namespace warpsight
