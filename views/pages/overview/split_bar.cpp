#include "views/pages/overview/split_bar.h"

#include <QPainter>
#include <algorithm>

#include "base/statistics.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"

namespace warpsight {

QColor part_colour(std::string_view key) {
  if (key == "compute") return theme().gpu;
  if (key == "in_ops") return theme().host;
  if (key.ends_with("communication")) return event_colour(Kind::Kernel, "ncclKernel");
  if (key == "exposed_copies" || key == "data_loading") return event_colour(Kind::Memcpy, "Memcpy");
  if (key == "compilation") return theme().slower;
  return QColor::fromRgba(with_alpha(theme().quiet, key == "profiler_overhead" ? 200 : 90));
}

SplitBar::SplitBar(std::vector<TimePart> parts) : parts_(std::move(parts)) {
  std::erase_if(parts_, [](const TimePart& part) { return part.time == 0; });
  for (const TimePart& part : parts_) total_ += part.time;
  setFixedHeight(30 + 2 * fontMetrics().height());
  setAccessibleName(tr("Split of the time"));
}

void SplitBar::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const int line = fontMetrics().height();

  double x = 0;
  int legend_x = 0;
  for (const TimePart& part : parts_) {
    const double share = share_of(part.time, total_);
    painter.fillRect(QRectF(x, 0, share * width(), 22), part_colour(part.key));
    x += share * width();
    const QString figures = qt(format_duration(part.time) + " · " + format_share(share));
    const int legend_width = 32 + std::max(fontMetrics().horizontalAdvance(qt(part.title)),
                                           fontMetrics().horizontalAdvance(figures));
    painter.fillRect(legend_x, 24 + line / 2, 9, 9, part_colour(part.key));
    const auto write = [&](int top, QRgb colour, const QString& text) {
      painter.setPen(colour);
      const int room = width() - legend_x - 15;
      painter.drawText(QRect(legend_x + 15, top, room, line), Qt::AlignVCenter,
                       fontMetrics().elidedText(text, Qt::ElideRight, room));
    };
    write(28, theme().quiet, qt(part.title));
    write(28 + line, theme().text, figures);
    legend_x += legend_width;
  }
}

}  // namespace warpsight
