#include "views/pages/overview/step_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "base/statistics.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/pages/overview/split_bar.h"

namespace warpsight {
namespace {

constexpr double kWidestPitch = 90;
constexpr double kNarrowestPitch = 2;
constexpr double kFlag = 8;

void paint_flag(QPainter& painter, QPointF tip) {
  const std::array<QPointF, 3> corners = {tip, tip + QPointF(-kFlag / 2, -kFlag),
                                          tip + QPointF(kFlag / 2, -kFlag)};
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(theme().slower));
  painter.drawPolygon(corners.data(), 3);
  painter.restore();
}

QString tooltip_of(const Step& step) {
  std::string text = "Step " + std::to_string(step.number) + " · " + format_duration(step.time());
  if (step.load.kind != StepKind::Plain)
    text += " · " + std::string(step_kind_name(step.load.kind));
  if (step.load.batch) text += " · batch " + format_count(*step.load.batch);
  if (!step.is_steady()) text += " · " + std::string(state_name(step.state));
  if (step.is_slow()) text += " · " + format_duration(step.excess) + " more than usual";
  return qt(text);
}

}  // namespace

StepChart::StepChart(std::shared_ptr<const Overview> overview,
                     std::function<void(std::size_t)> on_click)
    : overview_(std::move(overview)), on_click_(std::move(on_click)) {
  Nanos tallest_steady = 0;
  for (const Step& step : steps()) {
    tallest_ = std::max(tallest_, step.time());
    if (step.is_steady()) tallest_steady = std::max(tallest_steady, step.time());
  }
  if (tallest_steady > 0) tallest_ = std::min(tallest_, tallest_steady + tallest_steady / 4);
  setObjectName("step_chart");
  setMinimumWidth(240);
  setFixedHeight(150 + 2 * fontMetrics().height());
  setCursor(Qt::PointingHandCursor);
  setAccessibleName(tr("Time of each step"));
}

QRectF StepChart::plot() const {
  return QRectF(rect()).adjusted(76, kFlag + 6, -kFlag, -2 * fontMetrics().height() - 10);
}

std::size_t StepChart::column_count() const {
  return std::clamp<std::size_t>(
      static_cast<std::size_t>(std::max(0.0, plot().width()) / kNarrowestPitch), 1, steps().size());
}

double StepChart::pitch() const {
  return std::min(kWidestPitch, plot().width() / static_cast<double>(column_count()));
}

std::size_t StepChart::step_in(std::size_t column) const {
  const auto at = [this](std::size_t edge) {
    return steps().begin() + static_cast<std::ptrdiff_t>(edge * steps().size() / column_count());
  };
  const auto slowest = std::ranges::max_element(
      at(column), at(column + 1), {},
      [](const Step& step) { return std::tuple(step.is_slow(), step.is_steady(), step.time()); });
  return static_cast<std::size_t>(slowest - steps().begin());
}

std::optional<std::size_t> StepChart::step_at(double x) const {
  const double column = (x - plot().left()) / pitch();
  if (column < 0 || column >= static_cast<double>(column_count())) return std::nullopt;
  // A flag is wider than a narrow column, and a click on it means its step.
  const auto reach = static_cast<std::size_t>(kFlag / 2 / pitch());
  const auto hit = static_cast<std::size_t>(column);
  for (std::size_t near = hit - std::min(hit, reach); near <= hit + reach && near < column_count();
       ++near) {
    if (!steps()[step_in(hit)].is_slow() && steps()[step_in(near)].is_slow()) return step_in(near);
  }
  return step_in(hit);
}

void StepChart::paint_axis(QPainter& painter) const {
  const QRectF area = plot();
  for (const Nanos time : {Nanos{0}, tallest_ / 2, tallest_}) {
    const double y = area.bottom() - share_of(time, tallest_) * area.height();
    painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme().line);
    painter.drawText(QRectF(0, y - 10, area.left() - 8, 20), Qt::AlignRight | Qt::AlignVCenter,
                     qt(format_duration(time)));
  }
}

void StepChart::paint_column(QPainter& painter, std::size_t step, double left) const {
  const QRectF area = plot();
  const Step& shown = steps()[step];
  const double right = left + (pitch() < 5 ? pitch() : pitch() * 0.8);
  const double tall = std::min(share_of(shown.time(), tallest_) * area.height(), area.bottom());
  painter.setOpacity(shown.is_steady() ? 1 : 0.4);
  double y = area.bottom();
  for (const TimePart& part : overview_->parts_of_step(step, overview_->busiest_gpu)) {
    const double size = tall * share_of(part.time, shown.time());
    y -= size;
    painter.fillRect(QRectF(std::round(left), y, std::round(right) - std::round(left), size),
                     part_colour(part.key));
  }
  painter.setOpacity(1);
  if (shown.is_slow()) paint_flag(painter, {(left + right) / 2, y - 2});
}

void StepChart::paint_legend(QPainter& painter) const {
  const int line = fontMetrics().height();
  double x = plot().left();
  const double top = height() - line;
  const auto write = [&](const QString& text) {
    const double room = fontMetrics().horizontalAdvance(text);
    if (x + room <= width())
      painter.drawText(QRectF(x, top, room + 1, line), Qt::AlignVCenter, text);
    x += room + 16;
  };
  const Overview& overview = *overview_;
  for (const TimePart& part : overview.host
                                  ? overview.parts()
                                  : parts_of(overview.gpus[overview.busiest_gpu].focus.split)) {
    if (part.time == 0) continue;
    painter.fillRect(QRectF(x, top + line / 2.0 - 4, 9, 9), part_colour(part.key));
    x += 14;
    write(qt(part.title));
  }
  if (std::ranges::any_of(steps(), &Step::is_slow)) {
    paint_flag(painter, {x + 4, top + line / 2.0 + 4});
    x += 14;
    write(tr("Slow step"));
  }
  if (overview.steps.steady_count < steps().size()) write(tr("Faded: warm-up or partial"));
  if (column_count() < steps().size()) write(tr("Each column is the slowest of its steps"));
}

void StepChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(theme().quiet);
  paint_axis(painter);
  double free_from = 0;
  for (std::size_t column = 0; column < column_count(); ++column) {
    const double left = plot().left() + static_cast<double>(column) * pitch();
    paint_column(painter, step_in(column), left);
    const QString number =
        QString::number(steps()[column * steps().size() / column_count()].number);
    const double text = fontMetrics().horizontalAdvance(number);
    const double label = std::max(pitch() * 0.8, text + 1);
    if (left < free_from || left + label > width()) continue;
    painter.drawText(QRectF(left, plot().bottom() + 3, label, 20), Qt::AlignHCenter, number);
    free_from = left + text + (pitch() < text + 10 ? 40 : 0);
  }
  paint_legend(painter);
}

bool StepChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const std::optional<std::size_t> step = step_at(help->pos().x());
  QToolTip::showText(help->globalPos(), step ? tooltip_of(steps()[*step]) : QString(), this);
  return true;
}

void StepChart::mouseReleaseEvent(QMouseEvent* event) {
  if (const std::optional<std::size_t> step = step_at(event->position().x())) on_click_(*step);
}

}  // namespace warpsight
