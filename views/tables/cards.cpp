#include "views/tables/cards.h"

#include <QHeaderView>
#include <algorithm>

#include "report/tables/overview_grids.h"
#include "views/common/widgets.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

class Pair : public QWidget {
 public:
  Pair() : layout_(new QBoxLayout(QBoxLayout::LeftToRight, this)) {
    layout_->setContentsMargins({});
    layout_->setSpacing(10);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  }

  QBoxLayout* box() const { return layout_; }

 protected:
  void resizeEvent(QResizeEvent* /*event*/) override {
    layout_->setDirection(width() < 1150 ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
  }

 private:
  QBoxLayout* layout_;
};

// As tall as its rows, with its columns as narrow as their content, so that it fits half a page.
class CardTable : public TableView {
 public:
  QSize sizeHint() const override {
    const int rows = std::min(table().rowCount(), 12);
    return {100, header()->sizeHint().height() + rows * sizeHintForRow(0) + 2};
  }
  QSize minimumSizeHint() const override { return sizeHint(); }

 protected:
  void resizeEvent(QResizeEvent* event) override {
    TableView::resizeEvent(event);
    std::vector<int> names;
    int spare = viewport()->width();
    for (int column = 0; column < table().columnCount(); ++column) {
      const Heading& heading = table().headings()[static_cast<std::size_t>(column)];
      int width = fontMetrics().horizontalAdvance(QString::fromStdString(heading.title));
      for (int row = 0; row < std::min(table().rowCount(), 500); ++row)
        width = std::max(
            width, fontMetrics().horizontalAdvance(table().index(row, column).data().toString()));
      setColumnWidth(column, width + 20);
      if (heading.unit == Unit::Name) {
        names.push_back(column);
      } else {
        spare -= width + 20;
      }
    }
    for (const int column : names)
      setColumnWidth(column, std::max(60, spare / static_cast<int>(names.size())));
    for (int column = 0; names.empty() && spare > 0 && column < table().columnCount(); ++column)
      setColumnWidth(column, columnWidth(column) + spare / table().columnCount());
  }
};

}  // namespace

QVBoxLayout* add_card(QBoxLayout* parent, const QString& title) {
  QWidget* card = surface("card");
  QVBoxLayout* outer = column_layout(card, {14, 0, 14, 12}, 4);
  QVBoxLayout* content = column_layout(nullptr, {}, 6);
  outer->addWidget(new LineLabel(title, "section"));
  outer->addLayout(content, 1);
  outer->addStretch();
  parent->addWidget(card, 1);
  return content;
}

QBoxLayout* add_pair(QBoxLayout* parent) {
  auto* pair = new Pair;
  parent->addWidget(pair);
  return pair->box();
}

void add_table(QBoxLayout* parent, const char* name, Grid grid,
               const std::function<void(std::size_t)>& on_row, std::vector<std::string> bar_keys,
               std::function<QRgb(std::size_t)> swatch) {
  auto* view = new CardTable;
  view->setObjectName(name);
  view->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  view->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  TableData rows = table_data(for_people(std::move(grid)));
  rows.bar_keys = std::move(bar_keys);
  rows.swatch = std::move(swatch);
  view->show_data(std::move(rows), {});
  parent->addWidget(view, 1, Qt::AlignTop);
  if (!on_row) return;
  view->viewport()->setCursor(Qt::PointingHandCursor);
  for (const auto signal : {&TableView::clicked, &TableView::activated}) {
    QObject::connect(view, signal, view, [view, on_row](const QModelIndex& index) {
      on_row(view->table().row_at(index).row);
    });
  }
}

}  // namespace warpsight
