#include "views/timeline/find_box.h"

#include <QKeyEvent>
#include <QLineEdit>

#include "base/units.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/timeline/matches.h"
#include "views/timeline/timeline_view.h"

namespace warpsight {
namespace {

// The regular expression that finds just this name, or if it is very long, names that begin so.
QString pattern_for(const QString& name) {
  constexpr qsizetype kLongest = 2000;
  QString pattern = "^";
  for (const QChar c : name.left(kLongest)) {
    if (QStringView(u"\\.^$|?*+()[]{}").contains(c)) pattern += u'\\';
    pattern += c;
  }
  return name.size() > kLongest ? pattern : pattern + u'$';
}

std::vector<std::vector<TrackId>> tracks_with_rows(const TimelineState& state) {
  std::vector<std::vector<TrackId>> tracks(state.panes.size());
  for (const Row& row : state.rows) {
    if (row.is_track) tracks[row.pane].push_back(row.track());
  }
  for (std::vector<TrackId>& of_pane : tracks) std::ranges::sort(of_pane);
  return tracks;
}

}  // namespace

FindBox::FindBox()
    : task_(new BackgroundTask(this)), field_(new QLineEdit), count_(new LineLabel({}, "quiet")) {
  count_->setObjectName("find_count");
  count_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  field_->setObjectName("find_field");
  field_->setPlaceholderText(tr("Find an op or kernel   Ctrl+F"));
  field_->setAccessibleName(tr("Find events by regular expression"));
  field_->setClearButtonEnabled(true);
  field_->setFixedWidth(230);
  field_->installEventFilter(this);
  QHBoxLayout* layout = row_layout(this, {}, 6);
  layout->addWidget(count_, 1);
  for (const int direction : {-1, 1}) {
    QPushButton* arrow = button(direction < 0 ? "‹" : "›", [=, this] { step(direction); });
    arrow->setAccessibleName(direction < 0 ? tr("Previous match") : tr("Next match"));
    arrow->setToolTip(direction < 0 ? tr("Previous match (Shift+Enter)")
                                    : tr("Next match (Enter)"));
    arrows_.push_back(arrow);
    layout->addWidget(arrow);
  }
  layout->addWidget(field_);
  connect(field_, &QLineEdit::textChanged, this, &FindBox::search);
  connect(task_, &BackgroundTask::failed, this, [this](const QString& why) { say(why, true); });
  say({});
  hide();
}

void FindBox::serve(TimelineView* timeline) {
  timeline->installEventFilter(this);
  connect(timeline, &TimelineView::runs_changed, this, [=, this] {
    if (timeline == timeline_) search();
  });
  connect(timeline, &TimelineView::selection_changed, this, &FindBox::show_count);
  connect(timeline, &TimelineView::find_requested, this,
          [this](const QString& name) { field_->setText(pattern_for(name)); });
}

bool FindBox::eventFilter(QObject* watched, QEvent* event) {
  if (watched == field_) {
    if (event->type() != QEvent::KeyPress) return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    if (key->key() != Qt::Key_Return && key->key() != Qt::Key_Enter) return false;
    step(key->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    return true;
  }
  if (event->spontaneous()) return false;
  if (event->type() == QEvent::Hide && watched == timeline_) hide();
  if (event->type() == QEvent::Show) {
    show();
    if (std::exchange(timeline_, qobject_cast<TimelineView*>(watched)) != watched) search();
  }
  return false;
}

void FindBox::begin() {
  field_->setFocus();
  field_->selectAll();
}

void FindBox::clear() {
  field_->clear();
}

void FindBox::search() {
  waiting_step_ = 0;
  task_->cancel();
  if (timeline_ == nullptr) return;
  NameFilter filter;
  try {
    filter = NameFilter(field_->text().toStdString());
  } catch (const Error& error) {
    timeline_->show_matches(nullptr);
    return say(one_line(error.what()), true);
  }
  if (field_->text().isEmpty()) {
    timeline_->show_matches(nullptr);
    return say({});
  }
  std::vector<ScenePtr> scenes;
  for (const Pane& pane : timeline_->state().panes) scenes.push_back(pane.scene);
  task_->start([this, scenes, filter, tracks = tracks_with_rows(timeline_->state())](
                   Progress& progress) -> BackgroundTask::Delivery {
    auto matches = std::make_shared<const Matches>(scenes, tracks, filter, progress.stop_token());
    return [this, matches] {
      timeline_->show_matches(matches);
      show_count();
      if (waiting_step_ != 0) step(std::exchange(waiting_step_, 0));
    };
  });
}

void FindBox::step(int direction) {
  if (task_->is_running()) {
    waiting_step_ = direction;
    return;
  }
  if (timeline_ == nullptr || !timeline_->state().matches) return;
  if (const auto pick = timeline_->state().matches->next(timeline_->state(), direction))
    timeline_->selection().reveal(*pick);
}

void FindBox::show_count() {
  if (timeline_ == nullptr || !timeline_->state().matches) return;
  const Matches& matches = *timeline_->state().matches;
  if (matches.size() == 0) return say(tr("No match"), true);
  const QString all = qt(format_count(static_cast<std::int64_t>(matches.size())));
  const std::optional<std::size_t> number = matches.number_of_selected(timeline_->state());
  say(number ? tr("%1 of %2").arg(qt(format_count(static_cast<std::int64_t>(*number))), all)
             : tr("%1 found").arg(all));
}

void FindBox::say(const QString& text, bool is_problem) {
  count_->setText(text);
  set_look(count_, is_problem ? "slower" : "quiet");
  for (QWidget* arrow : arrows_) arrow->setVisible(!text.isEmpty() && !is_problem);
}

}  // namespace warpsight
