#include "views/tables/table_view.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <algorithm>

#include "views/common/large_work.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/tables/cell_painter.h"

namespace warpsight {

TableView::TableView() : model_(new TableModel(this)), task_(new BackgroundTask(this)) {
  setModel(model_);
  use_table_look(this);
  header()->setSectionsClickable(true);
  connect(header(), &QHeaderView::sectionClicked, this, &TableView::sort_by);
}

void TableView::show_data(TableData content, const std::string& default_sort_key) {
  const std::vector<Heading>& headings = content.headings;
  auto sorted = std::ranges::find(headings, user_sort_key_, &Heading::key);
  if (user_sort_key_.empty() || sorted == headings.end()) {
    user_sort_key_.clear();
    sorted = std::ranges::find(headings, default_sort_key, &Heading::key);
    sort_.order = Qt::DescendingOrder;
  }
  sort_.column = sorted == headings.end() ? -1 : static_cast<int>(sorted - headings.begin());
  is_replacing_ = true;
  marked_.reset();
  const bool is_quick = content.size <= kFewRows;
  start_unless_quick(
      task_, is_quick, [this, content = std::move(content), key = sort_](Progress& progress) {
        auto order = std::make_shared<RowOrder>(order_rows(content, key, progress.stop_token()));
        return [this, content, order] {
          const QScopedValueRollback quietly(is_marking_, true);
          is_replacing_ = false;
          setRootIsDecorated(static_cast<bool>(content.children));
          model_->set_data(content, std::move(*order));
          fit_columns();
          if (marked_) mark_row(marked_);
        };
      });
}

void TableView::expect_data() {
  task_->cancel();
  is_replacing_ = true;
}

void TableView::sort_by(int column) {
  if (is_replacing_) return;
  const Heading& heading = model_->headings()[static_cast<std::size_t>(column)];
  const bool ascends =
      column == sort_.column ? sort_.order == Qt::DescendingOrder : heading.is_text();
  user_sort_key_ = heading.key;
  sort_ = {column, ascends ? Qt::AscendingOrder : Qt::DescendingOrder};
  start_unless_quick(
      task_, model_->content().size <= kFewRows,
      [this, content = model_->content(), key = sort_](Progress& progress) {
        auto order = std::make_shared<RowOrder>(order_rows(content, key, progress.stop_token()));
        return [this, order] {
          model_->set_order(std::move(*order));
          scrollToTop();
        };
      });
}

void TableView::mark_row(std::optional<std::size_t> row) {
  marked_ = row;
  if (is_replacing_) return;
  const QScopedValueRollback quietly(is_marking_, true);
  const QModelIndex index = row ? model_->index_of_row(*row) : QModelIndex();
  selectionModel()->setCurrentIndex(
      index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  if (index.isValid()) scrollTo(index);
}

void TableView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  // While new data is being sorted, a row on show is none of its rows.
  if (!is_marking_ && !is_replacing_ && !selected.isEmpty())
    emit row_chosen(model_->row_at(selected.first().topLeft()));
}

void TableView::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  fit_columns();
}

void TableView::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (model_->rowCount() > 0 || is_replacing_) return;
  QPainter painter(viewport());
  painter.setPen(QColor(theme().quiet));
  painter.drawText(viewport()->rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap,
                   empty_text_);
}

// The width of the widest cell among the first rows.
int TableView::content_width(int column) const {
  constexpr qsizetype kLongest = 40;
  QString widest;
  for (int row = 0; row < std::min(model_->rowCount(), 50); ++row) {
    const QString text = model_->index(row, column).data().toString().left(kLongest);
    if (text.size() > widest.size()) widest = text;
  }
  return fontMetrics().horizontalAdvance(widest) + 2 * kCellPadding + 6;
}

void TableView::fit_columns() {
  const TableData& content = model_->content();
  const auto width_of = [this](const QString& text) {
    return fontMetrics().horizontalAdvance(text) + 2 * kCellPadding + 2;
  };
  const bool is_wide = viewport()->width() > 1100;
  std::vector<int> widths;
  std::vector<int> bars;    // More room for a bar, if there is any to spare.
  std::vector<int> shares;  // Of the room that is left.
  for (const Heading& heading : content.headings) {
    const bool stretches = heading.is_text() && heading.key != "kind" &&
                           std::ranges::count(content.narrow_keys, heading.key) == 0;
    const bool is_first = std::ranges::count(shares, 0) == std::ssize(shares);
    const int bar = is_wide && std::ranges::count(content.bar_keys, heading.key) > 0
                        ? (heading.unit == Unit::Change ? 130 : 30)
                        : 0;
    const int needed =
        !stretches ? content_width(static_cast<int>(widths.size()))
        : widths.empty()
            ? std::clamp(content_width(0) + 40, 190, std::max(190, viewport()->width() * 3 / 10))
            : std::clamp(content_width(static_cast<int>(widths.size())), 90, 150);
    widths.push_back(std::max(width_of(one_line(heading.title).left(40) + " ▾"), needed));
    bars.push_back(bar);
    shares.push_back(!stretches ? 0 : is_first ? 6 : heading.key == "launched_by" ? 2 : 4);
  }
  if (most_rows_ > 0 && std::ranges::count(shares, 0) == std::ssize(shares))
    std::ranges::fill(shares, 1);
  int spare = viewport()->width();
  int total_share = 0;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    spare -= widths[i];
    total_share += shares[i];
  }
  for (std::size_t i = 0; i < widths.size() && spare > 0; ++i) {
    widths[i] += std::min(bars[i], spare);
    spare -= std::min(bars[i], spare);
  }
  // Half a column at the edge would show wrong numbers, so the names take its room.
  int unused = viewport()->width();
  for (std::size_t i = 0; spare < 0 && widths[i] <= unused; ++i) unused -= widths[i];
  if (spare < 0 && shares[0] > 0 && unused < viewport()->width()) widths[0] += unused;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    setColumnWidth(static_cast<int>(i),
                   widths[i] + std::max(0, spare) * shares[i] / std::max(1, total_share));
  }
  if (most_rows_ == 0) return;
  const int rows = std::min(model_->rowCount(), most_rows_);
  setFixedHeight(header()->sizeHint().height() + rows * sizeHintForRow(0) + (spare < 0 ? 14 : 2));
}

}  // namespace warpsight
