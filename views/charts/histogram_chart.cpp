#include "views/charts/histogram_chart.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {

HistogramChart::HistogramChart() {
  setFixedHeight(96);
  setCursor(Qt::PointingHandCursor);
  setAccessibleName(tr("Calls by duration"));
}

void HistogramChart::show_histogram(Histogram histogram, QRgb colour) {
  histogram_ = std::move(histogram);
  colour_ = colour;
  mark(std::nullopt);
}

void HistogramChart::mark(std::optional<std::size_t> bin) {
  marked_ = bin;
  update();
}

int HistogramChart::left_of(std::size_t bin) const {
  return static_cast<int>(bin) * width() / static_cast<int>(histogram_.counts.size());
}

QPoint HistogramChart::point_of(std::size_t bin) const {
  return {(left_of(bin) + left_of(bin + 1)) / 2, height() / 2};
}

// The nearest that holds a call, since a lone call is a small target.
std::optional<std::size_t> HistogramChart::bin_near(int x) const {
  std::optional<std::size_t> best;
  const auto distance = [&](std::size_t bin) { return std::abs(point_of(bin).x() - x); };
  for (std::size_t bin = 0; bin < histogram_.counts.size(); ++bin) {
    if (histogram_.counts[bin] > 0 && (!best || distance(bin) < distance(*best))) best = bin;
  }
  return best;
}

void HistogramChart::paintEvent(QPaintEvent* /*event*/) {
  const std::vector<std::size_t>& counts = histogram_.counts;
  if (counts.empty()) return;
  QPainter painter(this);
  const int floor = height() - fontMetrics().height() - 3;
  const auto tallest =
      static_cast<double>(std::max<std::size_t>(1, *std::ranges::max_element(counts)));
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    const int bar = std::max(3, qRound(static_cast<double>(counts[bin]) / tallest * (floor - 4)));
    painter.fillRect(left_of(bin), floor - bar, left_of(bin + 1) - left_of(bin) - 1, bar,
                     QColor(bin == marked_ ? theme().text : colour_));
  }
  painter.fillRect(0, floor, width(), 1, QColor(theme().line));
  painter.setPen(QColor(theme().quiet));
  const auto label = [&](Qt::AlignmentFlag side, Nanos duration) {
    painter.drawText(rect(), static_cast<int>(Qt::AlignBottom | side),
                     qt(format_duration(duration)));
  };
  label(Qt::AlignLeft, histogram_.shortest);
  if (histogram_.longest == histogram_.shortest) return;
  label(Qt::AlignHCenter, histogram_.edge(counts.size() / 2));
  label(Qt::AlignRight, histogram_.longest);
}

void HistogramChart::mousePressEvent(QMouseEvent* event) {
  const std::optional<std::size_t> bin = bin_near(event->pos().x());
  if (bin && event->button() == Qt::LeftButton) emit bin_chosen(*bin);
}

bool HistogramChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  if (const std::optional<std::size_t> bin = bin_near(help->pos().x())) {
    QToolTip::showText(
        help->globalPos(),
        tr("%1 of %2 to %3\nThe scale is logarithmic. Click to go to them.")
            .arg(qt(format_count(static_cast<std::int64_t>(histogram_.counts[*bin]), "call")),
                 qt(format_duration(histogram_.edge(*bin))),
                 qt(format_duration(histogram_.edge(*bin + 1)))),
        this);
  }
  return true;
}

}  // namespace warpsight
