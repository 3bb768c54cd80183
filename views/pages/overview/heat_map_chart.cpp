#include "views/pages/overview/heat_map_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "base/statistics.h"
#include "report/tables/columns.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

QString time_text(MaybeNanos time) {
  return qt(format_cell(to_cell(time), Unit::Duration));
}

}  // namespace

HeatMapChart::HeatMapChart(HeatMap map, QRgb colour, std::function<void(std::size_t)> on_click)
    : map_(std::move(map)),
      colour_(colour),

      on_click_(std::move(on_click)),
      row_height_(fontMetrics().height() + (map_.rows.size() > 12 ? 1 : 9)) {
  for (const HeatMap::Row& row : map_.rows) {
    label_width_ =
        std::max(label_width_, fontMetrics().horizontalAdvance(one_line(row.label)) + 14);
    for (const MaybeNanos value : row.values) hottest_ = std::max(hottest_, value.value_or(0));
  }
  label_width_ = std::min(label_width_, 220);
  setFixedHeight(row_height_ * static_cast<int>(std::min<std::size_t>(map_.rows.size() + 1, 1500)));
  setCursor(Qt::PointingHandCursor);
  setAccessibleName(qt(map_.title));
}

void HeatMapChart::mark_run(std::size_t run) {
  current_run_ = run;
  update();
}

QRectF HeatMapChart::cell_rect(std::size_t row, std::size_t column) const {
  const double pitch =
      std::min(160.0, (width() - label_width_) / static_cast<double>(map_.columns.size()));
  return {label_width_ + static_cast<double>(column) * pitch,
          static_cast<double>(row + 1) * row_height_, pitch, static_cast<double>(row_height_)};
}

void HeatMapChart::write(QPainter& painter, const QRectF& area, const QString& text,
                         Qt::Alignment side) const {
  const QRectF inner = area.adjusted(4, 0, -5, 0);
  painter.drawText(inner, static_cast<int>(side | Qt::AlignVCenter),
                   fontMetrics().elidedText(text, Qt::ElideRight, qRound(inner.width())));
}

void HeatMapChart::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  const double pitch = cell_rect(0, 0).width();
  const bool has_room = pitch >= fontMetrics().horizontalAdvance("888.8 ms") + 10;
  painter.setPen(theme().quiet);
  const std::size_t stride =
      pitch > 44 ? 1 : static_cast<std::size_t>(90 / std::max(pitch, 1e-3)) + 1;
  for (std::size_t column = 0; column < map_.columns.size(); column += stride) {
    write(painter,
          {cell_rect(0, column).left(), 0, pitch * static_cast<double>(stride),
           static_cast<double>(row_height_)},
          one_line(map_.columns[column]), stride == 1 ? Qt::AlignRight : Qt::AlignLeft);
  }
  for (std::size_t index = 0; index < map_.rows.size(); ++index) {
    const HeatMap::Row& row = map_.rows[index];
    const QRectF label(0, cell_rect(index, 0).top(), label_width_ - 2, row_height_);
    if (label.bottom() < event->rect().top() || label.top() > event->rect().bottom()) continue;
    if (row.run == current_run_) painter.fillRect(label, theme().selection);
    painter.setPen(theme().text);
    write(painter, label, one_line(row.label), Qt::AlignLeft);
    for (std::size_t column = 0; column < row.values.size(); ++column) {
      const double heat = std::clamp(share_of(row.values[column].value_or(0), hottest_), 0.0, 1.0);
      const QRectF cell = cell_rect(index, column);
      painter.fillRect(cell.adjusted(0, 0, pitch > 4 ? -1 : 0, -1),
                       QColor::fromRgba(with_alpha(colour_, 14 + qRound(heat * 241))));
      painter.setPen(heat > 0.6 ? text_colour_on(colour_) : theme().text);
      if (has_room) write(painter, cell, time_text(row.values[column]), Qt::AlignRight);
    }
  }
}

std::optional<std::size_t> HeatMapChart::row_at(double y) const {
  const double row = y / row_height_ - 1;
  if (row < 0 || row >= static_cast<double>(map_.rows.size())) return std::nullopt;
  return static_cast<std::size_t>(row);
}

void HeatMapChart::mouseReleaseEvent(QMouseEvent* event) {
  if (const auto row = row_at(event->position().y())) on_click_(map_.rows[*row].run);
}

bool HeatMapChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const double across = (help->x() - label_width_) / cell_rect(0, 0).width();
  const auto row = row_at(help->y());
  QStringList lines;
  if (row) lines << one_line(map_.rows[*row].label);
  if (across >= 0 && across < static_cast<double>(map_.columns.size())) {
    const auto column = static_cast<std::size_t>(across);
    lines << one_line(map_.columns[column]);
    if (row) lines << time_text(map_.rows[*row].values[column]);
  }
  if (!lines.isEmpty())
    QToolTip::showText(help->globalPos(), plain_tooltip(lines.join('\n')), this);
  return true;
}

}  // namespace warpsight
