#include "views/tables/table_view.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <algorithm>
#include <cmath>

#include "views/qt_text.h"
#include "views/theme.h"

namespace warpsight {
namespace {

constexpr int kCellPadding = 8;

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
    const auto text_colour = index.data(Qt::ForegroundRole).value<QColor>();
    const QVariant swatch = index.data(TableModel::SwatchRole);
    if (const double bar = std::min(1.0, std::abs(index.data(TableModel::BarRole).toDouble()));
        bar > 0) {
      const bool is_change =
          index.data(TableModel::UnitRole).toInt() == static_cast<int>(Unit::Change);
      const bool is_cpu =
          index.model()->headerData(index.column(), Qt::Horizontal).toString().contains("CPU");
      const int width = std::max(1, qRound(bar * (option.rect.width() - 8)));
      painter->fillRect(option.rect.right() - 2 - width, option.rect.top() + 3, width,
                        option.rect.height() - 6,
                        QColor::fromRgba(with_alpha(is_change ? text_colour.rgb()
                                                    : is_cpu  ? theme().host
                                                              : theme().gpu,
                                                    is_change ? 55 : 85)));
    }
    if (index.column() == 0 && swatch.isValid()) {
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setBrush(swatch.value<QColor>());
      painter->drawRoundedRect(QRectF(area.left(), area.center().y() - 3, 9, 9), 2, 2);
      area.setLeft(area.left() + 16);
    }
    painter->setPen(text_colour);
    painter->drawText(
        area, index.data(Qt::TextAlignmentRole).toInt() | Qt::TextSingleLine,
        option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, area.width()));
    painter->restore();
  }
};

}  // namespace

TableView::TableView() : model_(new TableModel(this)) {
  setModel(model_);
  setItemDelegate(new CellPainter(this));
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setAllColumnsShowFocus(true);
  setIndentation(18);
  header()->setStretchLastSection(false);
  header()->setSectionsClickable(true);
  header()->setSectionsMovable(false);
  connect(header(), &QHeaderView::sectionClicked, this, [this](int column) {
    const Heading& heading = model_->headings()[static_cast<std::size_t>(column)];
    const bool ascends =
        column == sort_column_ ? sort_order_ == Qt::DescendingOrder : heading.is_text();
    user_sort_key_ = heading.key;
    sort_by(column, ascends ? Qt::AscendingOrder : Qt::DescendingOrder);
    scrollToTop();
  });
}

void TableView::show_data(TableData content, const std::string& default_sort_key,
                          const TableModel::Filter& filter) {
  const QScopedValueRollback quietly(is_marking_, true);
  setRootIsDecorated(static_cast<bool>(content.children));
  bar_keys_ = content.bar_keys;
  model_->set_data(std::move(content), filter);
  const std::vector<Heading>& headings = model_->headings();
  auto sorted = std::ranges::find(headings, user_sort_key_, &Heading::key);
  if (sorted == headings.end()) {
    user_sort_key_.clear();
    sorted = std::ranges::find(headings, default_sort_key, &Heading::key);
    sort_order_ = Qt::DescendingOrder;
  }
  sort_by(sorted == headings.end() ? -1 : static_cast<int>(sorted - headings.begin()), sort_order_);
  fit_columns();
}

void TableView::sort_by(int column, Qt::SortOrder order) {
  sort_column_ = column;
  sort_order_ = order;
  model_->sort(column, order);
}

void TableView::mark_row(std::optional<std::size_t> row) {
  const QScopedValueRollback quietly(is_marking_, true);
  const QModelIndex index = row ? model_->index_of_row(*row) : QModelIndex();
  selectionModel()->setCurrentIndex(
      index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  if (index.isValid()) scrollTo(index);
}

void TableView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  if (!is_marking_ && !selected.isEmpty())
    emit row_chosen(model_->row_at(selected.first().topLeft()));
}

void TableView::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  fit_columns();
}

void TableView::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (model_->rowCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(QColor(theme().quiet));
  painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap, empty_text_);
}

void TableView::fit_columns() {
  const std::vector<Heading>& headings = model_->headings();
  const auto width_of = [this](const QString& text) {
    return fontMetrics().horizontalAdvance(text) + 2 * kCellPadding + 2;
  };
  const bool is_wide = viewport()->width() > 1100;
  std::vector<int> widths;
  std::vector<int> shares;  // Of the room that is left.
  for (const Heading& heading : headings) {
    const char* widest = heading.key == "kind"         ? "gpu_range"
                         : heading.unit == Unit::Ratio ? "10.0 % slower"
                         : heading.unit == Unit::Share ? "100.0 %"
                         : heading.unit == Unit::Count || heading.unit == Unit::Number
                             ? "1,000,000"
                             : "−888.8 ms";
    const bool stretches = heading.is_text() && heading.key != "kind";
    const int bar = is_wide && std::ranges::count(bar_keys_, heading.key) > 0
                        ? (heading.unit == Unit::Change ? 130 : 30)
                        : 0;
    widths.push_back(std::max(width_of(qt(heading.title) + " ▾"), width_of(widest)) + bar +
                     (widths.empty() && stretches ? 110 : 0));
    shares.push_back(!stretches ? 0 : shares.empty() ? 5 : 3);
  }
  int spare = viewport()->width();
  int total_share = 0;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    spare -= widths[i];
    total_share += shares[i];
  }
  for (std::size_t i = 0; i < widths.size(); ++i) {
    setColumnWidth(static_cast<int>(i),
                   widths[i] + std::max(0, spare) * shares[i] / std::max(1, total_share));
  }
}

}  // namespace warpsight
