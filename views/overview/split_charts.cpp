#include "views/overview/split_charts.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/statistics.h"
#include "analysis/units.h"
#include "views/qt_text.h"
#include "views/theme.h"

namespace warpsight {
namespace {

struct Part {
  const char* name;
  Nanos time;
  QColor colour;
};

std::array<Part, 4> parts_of(const TimeSplit& split) {
  return {{{"Compute", split.compute, theme().gpu},
           {"Exposed communication", split.exposed_communication,
            event_colour(Kind::Kernel, "ncclKernel")},
           {"Exposed copies", split.exposed_copies, event_colour(Kind::Memcpy, "Memcpy")},
           {"Idle", split.idle, QColor::fromRgba(with_alpha(theme().quiet, 90))}}};
}

}  // namespace

SplitBar::SplitBar(const TimeSplit& split) : split_(split) {
  setFixedHeight(30 + 2 * fontMetrics().height());
  setAccessibleName(tr("Split of GPU time"));
}

void SplitBar::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const int line = fontMetrics().height();

  double x = 0;
  int legend_x = 0;
  for (const Part& part : parts_of(split_)) {
    const double share = share_of(part.time, split_.total());
    painter.fillRect(QRectF(x, 0, share * width(), 22), part.colour);
    x += share * width();
    const QString figures = qt(format_duration(part.time) + " · " + format_share(share));
    const int legend_width = 32 + std::max(fontMetrics().horizontalAdvance(tr(part.name)),
                                           fontMetrics().horizontalAdvance(figures));
    painter.fillRect(legend_x, 24 + line / 2, 9, 9, part.colour);
    const auto write = [&](int top, QRgb colour, const QString& text) {
      painter.setPen(colour);
      const int room = width() - legend_x - 15;
      painter.drawText(QRect(legend_x + 15, top, room, line), Qt::AlignVCenter,
                       fontMetrics().elidedText(text, Qt::ElideRight, room));
    };
    write(28, theme().quiet, tr(part.name));
    write(28 + line, theme().text, figures);
    legend_x += legend_width;
  }
}

StepChart::StepChart(std::vector<StepOverview> steps, std::size_t gpu,
                     std::function<void(std::size_t)> on_click)
    : steps_(std::move(steps)), gpu_(gpu), on_click_(std::move(on_click)) {
  Nanos tallest_steady = 0;
  for (const StepOverview& step : steps_) {
    tallest_ = std::max(tallest_, step.span.length());
    if (!step.warm_up && !step.partial)
      tallest_steady = std::max(tallest_steady, step.span.length());
  }
  if (tallest_steady > 0) tallest_ = std::min(tallest_, tallest_steady * 3 / 2);
  setMinimumSize(240, 130);
  setCursor(Qt::PointingHandCursor);
  setAccessibleName(tr("Time of each step"));
}

QRectF StepChart::plot() const {
  return QRectF(rect()).adjusted(76, 10, 0, -fontMetrics().height() - 4);
}

double StepChart::column_width() const {
  return std::min(90.0, plot().width() / static_cast<double>(steps_.size()));
}

void StepChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRectF area = plot();
  painter.setPen(theme().quiet);
  for (const Nanos time : {Nanos{0}, tallest_ / 2, tallest_}) {
    const double y = area.bottom() - share_of(time, tallest_) * area.height();
    painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme().line);
    painter.drawText(QRectF(0, y - 10, area.left() - 8, 20), Qt::AlignRight | Qt::AlignVCenter,
                     qt(format_duration(time)));
  }
  const double pitch = column_width();
  const auto stride = static_cast<std::size_t>(std::ceil(1 / std::max(pitch, 1e-6)));
  double free_from = 0;
  for (std::size_t i = 0; i < steps_.size(); i += stride) {
    const StepOverview& step = steps_[i];
    const double left = area.left() + static_cast<double>(i) * pitch;
    const double column = std::max(1.0, pitch * 0.8);
    const Nanos length = step.span.length();
    const double tall = std::min(share_of(length, tallest_) * area.height(), area.bottom());
    painter.setOpacity(step.warm_up || step.partial ? 0.45 : 1);
    double y = area.bottom();
    for (const Part& part : parts_of(step.splits[gpu_])) {
      const double size = tall * share_of(part.time, length);
      y -= size;
      painter.fillRect(QRectF(left, y, column, size), part.colour);
    }
    painter.setOpacity(1);
    const QString number = QString::number(step.number);
    const double label = std::max<double>(column, fontMetrics().horizontalAdvance(number));
    if (left < free_from || left + label > width()) continue;
    painter.drawText(QRectF(left, area.bottom() + 3, label, 20), Qt::AlignHCenter, number);
    free_from = left + fontMetrics().horizontalAdvance(number) + 10;
  }
}

void StepChart::mouseReleaseEvent(QMouseEvent* event) {
  const double step = (event->position().x() - plot().left()) / column_width();
  if (step >= 0 && step < static_cast<double>(steps_.size()))
    on_click_(static_cast<std::size_t>(step));
}

}  // namespace warpsight
