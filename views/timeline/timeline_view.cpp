#include "views/timeline/timeline_view.h"

#include <QScrollBar>
#include <algorithm>
#include <cmath>

#include "analysis/overview/ranks.h"
#include "views/timeline/layout.h"

namespace warpsight {
namespace {

// More arrows than this hide the events.
constexpr std::size_t kMostArrows = 200;

std::vector<Flow> arrows_at(const Scene& scene, EventId event) {
  const Timeline& timeline = scene.timeline();
  std::vector<Flow> arrows = scene.flows_at(event);
  const EventId parent = timeline.parent(event);
  if (is_gpu_work(timeline.kind(event)) && parent != kNoEvent) arrows.push_back({parent, event});
  const std::span<const EventId> work = scene.work_of(event);
  const std::size_t stride = work.size() / kMostArrows + 1;
  for (std::size_t i = 0; i < work.size(); i += stride)
    arrows.push_back({timeline.parent(work[i]), work[i]});
  arrows.resize(std::min(arrows.size(), kMostArrows));
  return arrows;
}

}  // namespace

TimelineView::TimelineView(Renderer renderer) : scroll_bar_(new QScrollBar(Qt::Vertical, this)) {
  const FrameSource frames = [this] {
    state_.pixel_ratio = devicePixelRatioF();
    return lay_out(state_);
  };
  canvas_ = renderer == Renderer::OpenGl ? make_opengl_canvas(frames) : make_raster_canvas(frames);
  canvas_->setParent(this);
  canvas_->setAttribute(Qt::WA_TransparentForMouseEvents);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(420, 120);
  setAccessibleName(tr("Timeline"));
  scroll_bar_->setSingleStep(static_cast<int>(Row::kLaneHeight));
  connect(scroll_bar_, &QScrollBar::valueChanged, this, [this](int value) {
    state_.scroll = value;
    canvas_->update();
  });
}

void TimelineView::show_run(const ScenePtr& scene) {
  reset({{scene}}, rows_of_run(*scene));
}

void TimelineView::show_pair(const ScenePtr& before, const ScenePtr& after) {
  reset({{before}, {after}}, rows_of_pair(*before, *after));
}

void TimelineView::show_job(const std::vector<ScenePtr>& ranks, const Job& job) {
  std::vector<Pane> panes;
  for (std::size_t run = 0; run < ranks.size(); ++run) {
    Pane& pane = panes.emplace_back(Pane{ranks[run], -job.offsets[run]});
    for (const Collective& collective : job.collectives) {
      const Collective::Share& share = collective.shares[run];
      const Nanos start = pane.scene->timeline().start(share.kernel);
      pane.waits.push_back({{start, start + share.wait}, share.kernel});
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
  state_ = {.panes = std::move(panes), .rows = std::move(rows)};
  drag_ = Drag::None;
  scroll_bar_->setValue(0);
  restack();
  fit_all();
}

void TimelineView::restack() {
  const double hidden = state_.header_height() + stack_rows(state_.rows) - height();
  const int bar_width = hidden > 0 ? scroll_bar_->sizeHint().width() : 0;
  scroll_bar_->setVisible(hidden > 0);
  scroll_bar_->setRange(0, static_cast<int>(std::clamp(hidden, 0.0, 2e9)));
  scroll_bar_->setPageStep(height());
  scroll_bar_->setGeometry(width() - bar_width, 0, bar_width, height());
  canvas_->setGeometry(0, 0, width() - bar_width, height());
  state_.size = canvas_->size();
  canvas_->update();
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) {
  restack();
}

int TimelineView::full_height() const {
  const double rows = state_.rows.empty() ? 0 : state_.rows.back().top + state_.rows.back().height;
  return static_cast<int>(std::min(state_.header_height() + rows, 1e6));
}

void TimelineView::align(Interval before, Interval after) {
  state_.panes[0].offset = before.begin;
  state_.panes[1].offset = after.begin;
  state_.range.reset();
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
  std::vector<std::size_t>& positions = state_.panes[pane].highlighted;
  positions.clear();
  for (const EventId event : events)
    positions.push_back(state_.panes[pane].scene->lanes().position_of(event));
  if (!std::ranges::is_sorted(positions)) std::ranges::sort(positions);
  state_.dims_others =
      std::ranges::any_of(state_.panes, [](const Pane& each) { return !each.highlighted.empty(); });
  canvas_->update();
}

void TimelineView::select(std::optional<Pick> pick) {
  state_.selected = pick;
  state_.marked.reset();
  state_.arrows =
      pick ? arrows_at(*state_.panes[pick->pane].scene, pick->event) : std::vector<Flow>();
  canvas_->update();
  emit selection_changed();
}

void TimelineView::reveal(Pick pick) {
  scroll_to(pick);
  select(pick);
  const Pane& pane = state_.panes[pick.pane];
  const Interval time = pane.scene->timeline().interval(pick.event);
  const double left = state_.x_of(pane, time.begin);
  const double right = state_.x_of(pane, time.end);
  if (right - left < 3 && time.length() > 0)
    return frame({time.begin - pane.offset, time.end - pane.offset}, 0.04);
  if (right <= TimelineState::kGutter || left >= state_.size.width()) {
    show_time(static_cast<double>(time.begin - pane.offset) - state_.span / 3, state_.span);
  }
}

void TimelineView::scroll_to(Pick pick) {
  const auto index = state_.row_of(pick);
  if (!index) return;
  Row& row = state_.rows[*index];
  if (state_.panes[pick.pane].scene->lanes().depth_of(pick.event) >= row.shown_lanes())
    row.is_open = true;
  std::size_t group = *index;
  while (group > 0 && state_.rows[group].type != Row::Type::Group) --group;
  state_.rows[group].is_open = true;
  restack();
  const QRectF rect = state_.rect_of(pick)->adjusted(0, -Row::kPadding - 1, 0, Row::kPadding + 1);
  const double shift =
      std::min(rect.top() - state_.header_height(), std::max(0.0, rect.bottom() - height()));
  scroll_bar_->setValue(scroll_bar_->value() + static_cast<int>(shift));
}

void TimelineView::clear_range() {
  if (!state_.range) return;
  state_.range.reset();
  canvas_->update();
  emit range_changed();
}

void TimelineView::mark_time(std::size_t pane, Interval time) {
  const Nanos offset = state_.panes[pane].offset;
  state_.marked = Interval{time.begin - offset, time.end - offset};
  canvas_->update();
}

void TimelineView::frame_time(std::size_t pane, Interval time) {
  const Nanos offset = state_.panes[pane].offset;
  frame({time.begin - offset, time.end - offset}, 0.7);
}

void TimelineView::show_time(double begin, double span) {
  state_.show_time(begin, span);
  canvas_->update();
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
  const Interval time = pane.scene->timeline().interval(state_.selected->event);
  scroll_to(*state_.selected);
  frame({time.begin - pane.offset, time.end - pane.offset}, 0.6);
}

void TimelineView::select_neighbour(int direction) {
  if (!state_.selected) return;
  const auto [pane, event] = *state_.selected;
  const Scene& scene = *state_.panes[pane].scene;
  if (scene.timeline().has_flag(event, kUntimed)) return;  // It is in no lane.
  const Lanes::Stretch lane =
      scene.lanes().lane(scene.timeline().track_of(event), scene.lanes().depth_of(event));
  const std::size_t position = scene.lanes().position_of(event);
  if (direction < 0 ? position == lane.first : position + 1 == lane.last) return;
  reveal({pane, scene.lanes().at(direction < 0 ? position - 1 : position + 1)});
}

}  // namespace warpsight
