#include "views/charts/bar_chart.h"

#include <QPainter>
#include <algorithm>

#include "base/statistics.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/timeline/display_list.h"

namespace warpsight {

BarChart::BarChart(QString title, std::vector<Entry> entries)
    : title_(std::move(title)), entries_(std::move(entries)) {
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setMinimumSize(240, 90);
}

void BarChart::paintEvent(QPaintEvent* /*event*/) {
  constexpr int kTitleHeight = 28;
  constexpr int kBarHeight = 13;
  constexpr int kValueWidth = 70;
  QPainter painter(this);
  painter.setPen(QColor(theme().text));
  painter.setFont(font_for(TextStyle::Bold));
  painter.drawText(QRect(0, 0, width(), kTitleHeight), Qt::AlignVCenter,
                   painter.fontMetrics().elidedText(title_, Qt::ElideRight, width()));

  Nanos longest = 1;
  int names_width = 0;
  const QFontMetrics metrics(font_for(TextStyle::Normal));
  for (const Entry& entry : entries_) {
    longest = std::max(longest, entry.time);
    names_width = std::min(std::max(names_width, metrics.horizontalAdvance(entry.name) + 14),
                           width() * 45 / 100);
  }
  int top = kTitleHeight;
  for (const Entry& entry : entries_) {
    if (top + kBarHeight >= height()) break;
    painter.setFont(font_for(TextStyle::Normal));
    painter.setPen(QColor(theme().text));
    painter.drawText(QRect(0, top - 3, names_width, kBarHeight + 6), Qt::AlignVCenter,
                     metrics.elidedText(entry.name, Qt::ElideRight, names_width - 10));
    painter.setFont(font_for(TextStyle::Small));
    painter.setPen(QColor(theme().quiet));
    const double share = share_of(entry.time, longest);
    const int length =
        share > 0 ? std::max(1, qRound(share * (width() - names_width - kValueWidth))) : 0;
    painter.fillRect(names_width, top, length, kBarHeight, QColor(entry.colour));
    painter.drawText(QRect(names_width + length + 6, top - 1, kValueWidth, kBarHeight + 2),
                     Qt::AlignVCenter, qt(format_duration(entry.time)));
    top += kBarHeight + 10;
  }
}

}  // namespace warpsight
