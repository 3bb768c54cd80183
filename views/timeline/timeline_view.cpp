#include "views/timeline/timeline_view.h"

#include <QLineEdit>
#include <QScrollBar>
#include <QTimer>
#include <algorithm>
#include <cmath>

#include "analysis/ranks/job.h"
#include "views/common/milestone.h"
#include "views/common/widgets.h"
#include "views/timeline/arrangement.h"
#include "views/timeline/layout.h"
#include "views/timeline/track_filter.h"

namespace warpsight {

TimelineView::TimelineView(Renderer renderer)
    : scroll_bar_(new QScrollBar(Qt::Vertical, this)),
      track_filter_(new TrackFilter(this, [this] { filter_tracks(); })),
      note_field_(new QLineEdit(this)) {
  const FrameSource frames = [this] {
    state_.pixel_ratio = devicePixelRatioF();
    if (!state_.panes.empty()) QTimer::singleShot(0, this, [] { log_milestone("timeline"); });
    return lay_out(state_);
  };
  canvas_ = renderer == Renderer::OpenGl ? make_opengl_canvas(frames) : make_raster_canvas(frames);
  canvas_->setParent(this);
  canvas_->lower();
  canvas_->setAttribute(Qt::WA_TransparentForMouseEvents);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(420, 120);
  setAccessibleName(tr("Timeline"));
  note_field_->setObjectName("mark_note");
  note_field_->setPlaceholderText(tr("A note, then Enter"));
  note_field_->setAccessibleName(tr("The mark's note"));
  note_field_->installEventFilter(this);
  note_field_->hide();
  set_look(note_field_, "slim");
  scroll_bar_->setCursor(Qt::ArrowCursor);
  scroll_bar_->setSingleStep(static_cast<int>(Row::kLaneHeight));
  connect(scroll_bar_, &QScrollBar::valueChanged, this, [this](int value) {
    state_.scroll = value;
    hover();
    canvas_->update();
  });
}

void TimelineView::show_run(const ScenePtr& scene) {
  reset({{scene}}, scene->rows());
  const auto found =
      std::ranges::find(left_, scene, [](const Left& left) { return left.scene.lock(); });
  if (found == left_.end()) return;
  if (!found->rows.empty()) {
    state_.rows = std::move(found->rows);
    for (Row& row : state_.rows) row.is_filtered_out = false;
    rearrange();
  }
  show_time(found->begin, found->span);
  scroll_bar_->setValue(found->scroll);
  left_.erase(found);
}

void TimelineView::show_pair(const ScenePtr& before, const ScenePtr& after) {
  reset({{before}, {after}}, rows_of_pair(*before, *after));
}

void TimelineView::show_job(const std::vector<ScenePtr>& ranks, const Job& job) {
  std::vector<Pane> panes;
  for (std::size_t run = 0; run < ranks.size(); ++run) {
    Pane& pane = panes.emplace_back(Pane{ranks[run], -job.offsets[run]});
    for (const Collective& collective : job.collectives) {
      const Collective::Share* share = collective.share_of(run);
      if (share == nullptr) continue;
      const Nanos start = pane.scene->timeline().start(share->event);
      pane.waits.push_back({{start, start + share->wait}, share->event});
    }
    std::ranges::sort(pane.waits, {}, &Wait::span);
  }
  std::vector<Row> rows = rows_of_job(panes, job.worst_error);
  reset(std::move(panes), std::move(rows));
}

void TimelineView::clear() {
  reset({}, {});
}

void TimelineView::reset(std::vector<Pane> panes, std::vector<Row> rows) {
  end_note(true);
  if (state_.panes.size() == 1) {
    left_.push_back({state_.panes[0].scene,
                     fits_rows_ ? std::vector<Row>() : std::move(state_.rows), state_.begin,
                     state_.span, scroll_bar_->value()});
  }
  state_ = {.panes = std::move(panes), .rows = std::move(rows)};
  std::erase_if(left_, [](const Left& left) { return left.scene.expired(); });
  history_ = {};
  fits_rows_ = state_.panes.size() == 1;
  squeezed_height_ = 0;
  drag_ = Drag::None;
  current_mark_.reset();
  track_filter_->clear();
  scroll_bar_->setValue(0);
  read_marks();
  fit_all();
  has_moved_ = false;
  emit runs_changed();
}

// Set-up can take most of a recording, and is seldom what the user came to see.
void TimelineView::show_steady_steps() {
  std::optional<Interval> shown;
  for (const Pane& pane : state_.panes) {
    const Steps& steps = pane.steps();
    std::optional<Interval> steady = steps.steady_extent();
    if (!steady) return;
    // The host may have begun the first of them well before the GPU did.
    const Nanos entered = std::ranges::find_if(steps.all, &Step::is_steady)->span.begin;
    if (steady->begin - entered < steady->length() / 2) steady->begin = entered;
    const Interval time = pane.on_ruler(*steady);
    shown = Interval{std::min(time.begin, shown.value_or(time).begin),
                     std::max(time.end, shown.value_or(time).end)};
  }
  if (shown->length() < state_.extent().length() / 10 * 9) frame(*shown, 0.98);
}

void TimelineView::use_steps(const Scene& scene, std::shared_ptr<const Steps> steps) {
  const auto pane = std::ranges::find_if(
      state_.panes, [&](const Pane& each) { return each.scene.get() == &scene; });
  if (pane == state_.panes.end()) return;
  pane->found_steps = std::move(steps);
  if (!has_moved_) show_steady_steps();
  canvas_->update();
}

void TimelineView::set_main_pane(std::size_t pane) {
  if (pane < state_.panes.size()) state_.main_pane = pane;
  canvas_->update();
}

void TimelineView::restack() {
  state_.size = size();
  state_.hovered.reset();
  state_.hovered_name.reset();
  state_.restack();
  if (fits_rows_) {
    squeezed_height_ = squeeze_host_rows(state_.rows, state_.tracks_area().height());
    state_.restack();
  }
  const double hidden = state_.header_height() + state_.stack.height - height();
  const int bar_width = hidden > 0 ? scroll_bar_->sizeHint().width() : 0;
  canvas_->setGeometry(0, 0, width() - bar_width, height());
  state_.size = canvas_->size();
  scroll_bar_->setVisible(hidden > 0);
  scroll_bar_->setRange(0, static_cast<int>(std::clamp(hidden, 0.0, 2e9)));
  scroll_bar_->setPageStep(qRound(state_.area_of(TimelineState::Part::Scrolling).height()));
  scroll_bar_->setGeometry(width() - bar_width, 0, bar_width, height());
  track_filter_->setVisible(state_.strip_height() > 0);
  track_filter_->move(6, qRound(state_.strip_height()) + 1);
  hover();
  canvas_->update();
}

void TimelineView::rearrange() {
  fits_rows_ = false;
  squeezed_height_ = 0;
  restack();
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) {
  restack();
}

// Another view of the run may have changed its marks.
void TimelineView::showEvent(QShowEvent* /*event*/) {
  read_marks();
}

int TimelineView::full_height() const {
  return static_cast<int>(
      std::min(state_.header_height() + state_.stack.height + squeezed_height_, 1e6));
}

void TimelineView::align(Interval before, Interval after) {
  state_.panes[0].offset = before.begin;
  state_.panes[1].offset = after.begin;
  state_.range.reset();
  history_ = {};
  read_marks();
  show_time(0, static_cast<double>(std::max(before.length(), after.length())));
}

void TimelineView::set_ribbons(std::vector<Ribbon> ribbons, const QString& title,
                               const QString& note) {
  state_.ribbons = std::move(ribbons);
  for (Row& row : state_.rows) {
    if (row.type != Row::Type::Ribbons) continue;
    row.name = title;
    row.note = note;
  }
  canvas_->update();
}

void TimelineView::highlight(std::size_t pane, std::span<const EventId> events) {
  if (pane >= state_.panes.size()) return;
  const Scene& scene = *state_.panes[pane].scene;
  Highlights& highlighted = state_.panes[pane].highlighted = {scene.lanes().positions_of(events)};
  if (!events.empty()) highlighted.by_event.resize(scene.timeline().size());
  for (const EventId event : events) highlighted.by_event[index_of(event)] = true;
  state_.dims_others = std::ranges::any_of(
      state_.panes, [](const Pane& each) { return !each.highlighted.positions.empty(); });
  canvas_->update();
}

void TimelineView::show_matches(std::shared_ptr<const Matches> matches) {
  // The latest wish wins over a table's highlight.
  for (std::size_t pane = 0; matches && pane < state_.panes.size(); ++pane) highlight(pane, {});
  state_.matches = std::move(matches);
  canvas_->update();
}

void TimelineView::frame_time(std::size_t pane, Interval time) {
  frame(state_.panes[pane].on_ruler(time), 0.7);
}

void TimelineView::show_time(double begin, double span) {
  state_.show_time(begin, span);
  has_moved_ = true;
  hover();
  note_place();
}

void TimelineView::zoom_at(double x, double factor) {
  const double anchor = state_.time_at(x);
  const double share = (anchor - state_.begin) / state_.span;
  state_.show_time(state_.begin, state_.span / factor);
  show_time(anchor - share * state_.span, state_.span);
}

void TimelineView::zoom(double factor) {
  const bool points_at_time = pointer_ && pointer_->x() >= TimelineState::kGutter;
  zoom_at(points_at_time ? pointer_->x() : state_.tracks_area().center().x(), factor);
}

void TimelineView::pan(double share_of_width) {
  show_time(state_.begin + share_of_width * state_.span, state_.span);
}

void TimelineView::frame(Interval time, double share_of_width) {
  const auto length = static_cast<double>(time.length());
  state_.show_time(0, length > 0 ? length / share_of_width : state_.span);
  show_time(static_cast<double>(time.begin) + (length - state_.span) / 2, state_.span);
}

void TimelineView::fit_all() {
  frame(state_.extent(), 1);
}

void TimelineView::focus_selection() {
  if (state_.range) return frame(*state_.range, 0.9);
  if (state_.marked) return frame(*state_.marked, 0.7);
  if (!state_.selected) return;
  const Pane& pane = state_.panes[state_.selected->pane];
  scroll_to(*state_.selected);
  frame(pane.on_ruler(pane.scene->timeline().interval(state_.selected->event)), 0.6);
}

}  // namespace warpsight
