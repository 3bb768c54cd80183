#include "views/panels/histogram_chart.h"

#include <QPainter>
#include <algorithm>

#include "analysis/units.h"
#include "views/qt_text.h"
#include "views/theme.h"

namespace warpsight {

HistogramChart::HistogramChart(Histogram histogram, Nanos marked, QRgb colour)
    : histogram_(std::move(histogram)), marked_(marked), colour_(colour) {
  setFixedHeight(96);
  setToolTip(
      tr("Calls by duration, on a logarithmic scale. The selected call is in the marked bar."));
}

void HistogramChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const int floor = height() - fontMetrics().height() - 3;
  const std::vector<std::size_t>& counts = histogram_.counts;
  const auto tallest =
      static_cast<double>(std::max<std::size_t>(1, *std::ranges::max_element(counts)));
  const auto left_of = [&](std::size_t bin) {
    return static_cast<int>(bin) * width() / static_cast<int>(counts.size());
  };
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    const int bar = std::max(2, qRound(static_cast<double>(counts[bin]) / tallest * (floor - 4)));
    painter.fillRect(left_of(bin), floor - bar, left_of(bin + 1) - left_of(bin) - 1, bar,
                     QColor(bin == histogram_.bin_of(marked_) ? theme().text : colour_));
  }
  painter.fillRect(0, floor, width(), 1, QColor(theme().line));
  painter.setPen(QColor(theme().quiet));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft,
                   qt(format_duration(histogram_.shortest)));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight,
                   qt(format_duration(histogram_.longest)));
}

}  // namespace warpsight
