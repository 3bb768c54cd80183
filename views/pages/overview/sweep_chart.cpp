#include "views/pages/overview/sweep_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "base/statistics.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

QRgb colour_of(const Sweep::Series& series) {
  return series.name == "GPU time" || series.name.starts_with("Self GPU") ? theme().gpu
                                                                          : theme().host;
}

}  // namespace

SweepChart::SweepChart(Sweep sweep, std::function<void(std::size_t)> on_click)
    : sweep_(std::move(sweep)),
      on_click_(std::move(on_click)),
      slot_of_run_(sweep_.workloads.size()) {
  const auto gpu = std::ranges::find(sweep_.metrics, "GPU time", &Sweep::Series::name);
  if (gpu != sweep_.metrics.end() && gpu != sweep_.metrics.begin())
    metric_choices_.push_back({sweep_.metrics.front(), *gpu});
  for (const Sweep::Series& metric : sweep_.metrics) metric_choices_.push_back({metric});
  for (std::size_t column = 0; column < sweep_.ops.columns.size(); ++column) {
    Sweep::Series op{(gpu == sweep_.metrics.end() ? "Self CPU of " : "Self GPU of ") +
                         sweep_.ops.columns[column],
                     std::vector<MaybeNanos>(slot_of_run_.size())};
    for (const HeatMap::Row& row : sweep_.ops.rows) op.values[row.run] = row.values[column];
    metric_choices_.push_back({op});
  }
  choose_metric(0);
  choose_axis(0);
  setMinimumSize(300, 260);
  setAccessibleName(tr("Sweep"));
}

QStringList SweepChart::metric_choices() const {
  QStringList choices;
  for (const std::vector<Sweep::Series>& series : metric_choices_)
    choices << one_line(series[0].name + (series.size() > 1 ? " and " + series[1].name : ""));
  return choices;
}

QStringList SweepChart::axis_choices() const {
  QStringList choices = {tr("Runs, least work first")};
  for (const Sweep::Parameter& parameter : sweep_.parameters) choices << one_line(parameter.name);
  return choices;
}

void SweepChart::choose_metric(int index) {
  shown_ = metric_choices_[static_cast<std::size_t>(index)];
  highest_ = 1;
  for (const Sweep::Series& series : shown_)
    highest_ = std::max(highest_, std::ranges::max(series.values).value_or(0));
  update();
}

void SweepChart::choose_axis(int index) {
  axis_title_ = axis_choices()[index];
  is_by_run_ = index == 0;
  slot_labels_.clear();
  update();
  if (is_by_run_) {
    for (const HeatMap::Row& row : sweep_.ops.rows) {
      slot_of_run_[row.run] = static_cast<std::size_t>(slot_labels_.size());
      slot_labels_ << QString();
    }
    return;
  }
  const std::vector<double>& values = sweep_.parameters[static_cast<std::size_t>(index - 1)].values;
  std::vector<double> distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (const double value : distinct) slot_labels_ << QString::number(value, 'g', 10);
  for (std::size_t run = 0; run < values.size(); ++run) {
    slot_of_run_[run] = static_cast<std::size_t>(std::ranges::lower_bound(distinct, values[run]) -
                                                 distinct.begin());
  }
}

QRectF SweepChart::plot() const {
  const int line = fontMetrics().height();
  return QRectF(rect()).adjusted(76, line + 16, -4, -(is_by_run_ ? 1 : 2) * line - 6);
}

double SweepChart::x_of(std::size_t slot) const {
  return plot().left() + (static_cast<double>(slot) + 0.5) * plot().width() /
                             static_cast<double>(slot_labels_.size());
}

std::optional<QPointF> SweepChart::dot_of(std::size_t run, std::size_t series) const {
  const MaybeNanos value = shown_[series].values[run];
  if (!value) return std::nullopt;
  return QPointF(x_of(slot_of_run_[run]),
                 plot().bottom() - share_of(*value, highest_) * plot().height());
}

void SweepChart::paint_axes(QPainter& painter) const {
  const QRectF area = plot();
  const int line = fontMetrics().height();
  painter.setPen(theme().quiet);
  Nanos step = 1;  // 1, 2, 5, 10, ...
  for (int i = 0; step <= highest_ / 6; ++i) step = i % 3 == 1 ? step / 2 * 5 : step * 2;
  for (Nanos time = 0; time <= highest_; time += step) {
    const double y = area.bottom() - share_of(time, highest_) * area.height();
    painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme().line);
    painter.drawText(QRectF(0, y - 10, area.left() - 8, 20), Qt::AlignRight | Qt::AlignVCenter,
                     qt(format_duration(time)));
  }
  double free_from = 0;
  for (qsizetype slot = 0; slot < slot_labels_.size(); ++slot) {
    const double label = fontMetrics().horizontalAdvance(slot_labels_[slot]) + 8;
    const double left = x_of(static_cast<std::size_t>(slot)) - label / 2;
    if (left < free_from) continue;
    painter.drawText(QRectF(left, area.bottom() + 4, label, line), Qt::AlignCenter,
                     slot_labels_[slot]);
    free_from = left + label;
  }
  painter.drawText(QRectF(area.left(), height() - line, area.width(), line), Qt::AlignCenter,
                   axis_title_);
}

void SweepChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  paint_axes(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  const int line = fontMetrics().height();
  double legend_x = plot().left();
  for (std::size_t series = 0; series < shown_.size(); ++series) {
    const QColor colour = colour_of(shown_[series]);
    QPolygonF dots;
    for (const HeatMap::Row& row : sweep_.ops.rows) {
      if (const auto dot = dot_of(row.run, series)) dots << *dot;
    }
    painter.setPen(QPen(colour, 1.5));
    painter.setBrush(colour);
    if (is_by_run_) painter.drawPolyline(dots);
    for (const QPointF dot : dots) painter.drawEllipse(dot, 2.8, 2.8);
    painter.drawEllipse(QPointF(legend_x + 4, line / 2.0 + 2), 3, 3);
    const QString name =
        fontMetrics().elidedText(one_line(shown_[series].name), Qt::ElideRight, width() / 2 - 60);
    painter.setPen(theme().text);
    painter.drawText(QRectF(legend_x + 14, 2, width(), line), Qt::AlignVCenter, name);
    legend_x += fontMetrics().horizontalAdvance(name) + 36;
  }
}

std::optional<std::size_t> SweepChart::run_near(QPointF point) const {
  std::optional<std::size_t> nearest;
  double least = 14;
  for (std::size_t series = 0; series < shown_.size(); ++series) {
    for (std::size_t run = 0; run < slot_of_run_.size(); ++run) {
      const auto dot = dot_of(run, series);
      if (!dot || (*dot - point).manhattanLength() >= least) continue;
      least = (*dot - point).manhattanLength();
      nearest = run;
    }
  }
  return nearest;
}

void SweepChart::mouseReleaseEvent(QMouseEvent* event) {
  if (const auto run = run_near(event->position())) on_click_(*run);
}

bool SweepChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  if (const auto run = run_near(help->pos())) {
    QString text = one_line(sweep_.workloads[*run]);
    for (const Sweep::Series& series : shown_) {
      if (const MaybeNanos value = series.values[*run])
        text += "\n" + one_line(series.name + ": " + format_duration(*value));
    }
    QToolTip::showText(help->globalPos(), plain_tooltip(text), this);
  }
  return true;
}

}  // namespace warpsight
