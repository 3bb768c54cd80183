#include "views/tables/cell_painter.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTreeView>
#include <algorithm>
#include <cmath>

#include "views/common/shortened.h"
#include "views/common/theme.h"
#include "views/tables/table_model.h"

namespace warpsight {
namespace {

class CellPainter final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {60, option.fontMetrics.height() + 9};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    painter->save();
    painter->setPen(Qt::NoPen);
    if (option.state.testFlag(QStyle::State_Selected))
      painter->fillRect(option.rect, QColor(theme().selection));
    QRect area = option.rect.adjusted(kCellPadding, 0, -kCellPadding, 0);
    const QVariant swatch = index.data(TableModel::SwatchRole);
    if (const double bar = std::min(1.0, std::abs(index.data(TableModel::BarRole).toDouble()));
        bar * area.width() >= 2) {  // A shorter one would look like a comma.
      // Under the digits, so that it never runs through them.
      const int width = qRound(bar * area.width());
      painter->fillRect(area.right() + 1 - width, area.bottom() - 2, width, 3,
                        index.data(TableModel::BarColourRole).value<QColor>());
    }
    if (index.column() == 0 && swatch.isValid()) {
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setBrush(swatch.value<QColor>());
      painter->drawRoundedRect(QRectF(area.left(), area.center().y() - 3, 9, 9), 2, 2);
      area.setLeft(area.left() + 16);
    }
    painter->setPen(index.data(Qt::ForegroundRole).value<QColor>());
    painter->drawText(area, index.data(Qt::TextAlignmentRole).toInt() | Qt::TextSingleLine,
                      shortened(index.data().toString(), area.width(), option.fontMetrics));
    painter->restore();
  }
};

}  // namespace

void use_table_look(QTreeView* view) {
  view->setItemDelegate(new CellPainter(view));
  view->setUniformRowHeights(true);
  view->setAlternatingRowColors(true);
  view->setAllColumnsShowFocus(true);
  view->setIndentation(18);
  view->header()->setStretchLastSection(false);
  view->header()->setSectionsMovable(false);
  view->header()->setTextElideMode(Qt::ElideRight);
}

}  // namespace warpsight
