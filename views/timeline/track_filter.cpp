#include "views/timeline/track_filter.h"

#include <QLineEdit>

#include "base/name_filter.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/timeline/timeline_state.h"

namespace warpsight {
namespace {

// The rows in whose group's name, own name and note the filter finds something, and their groups.
std::vector<bool> rows_kept_by(const std::vector<Row>& rows, const NameFilter& filter,
                               const std::stop_token& stop) {
  std::vector<bool> kept(rows.size());
  std::string group_name;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    throw_if_stopped(stop);
    const Row& row = rows[i];
    if (row.is_group()) {
      group_name = row.name.toStdString() + ' ';
      continue;
    }
    const std::string name =
        (row.note.isEmpty() ? row.name : row.name + ' ' + row.note).toStdString();
    if (filter.accepts(name) || filter.accepts(group_name + name)) kept[i] = kept[row.group] = true;
  }
  return kept;
}

}  // namespace

TrackFilter::TrackFilter(QWidget* parent, const std::function<void()>& on_change)
    : QWidget(parent),
      task_(new BackgroundTask(this)),
      field_(named("track_filter", new QLineEdit)),
      problem_(named("track_filter_problem", new LineLabel({}, "slower"))) {
  field_->setPlaceholderText(tr("Filter tracks"));
  field_->setAccessibleName(tr("Filter tracks by regular expression"));
  field_->setClearButtonEnabled(true);
  field_->setFixedSize(static_cast<int>(TimelineState::kGutter) - 12,
                       static_cast<int>(TimelineState::kRulerHeight) - 3);
  set_look(field_, "slim");
  problem_->setAutoFillBackground(true);
  problem_->setContentsMargins(10, 0, 10, 0);
  problem_->hide();
  setFocusProxy(field_);
  row_layout(this, {}, 6, {field_, problem_})->setSizeConstraint(QLayout::SetFixedSize);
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
