#include "views/pages/sql/sql_page.h"

#include <QPlainTextEdit>
#include <QSplitter>

#include "views/common/code_box.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

TableData list_of(const char* title, const std::vector<std::string>& names) {
  Grid grid{{{"name", title}}};
  for (const std::string& name : names) grid.rows.push_back({name});
  return table_data(std::move(grid));
}

}  // namespace

SqlPage::SqlPage()
    : schema_(named("sql_schema", new TableView)),
      editor_(new QPlainTextEdit),
      examples_(named("sql_examples", new Choice)),
      cancel_(button(tr("Cancel"), [this] { emit cancel_wanted(); })),
      status_(paragraph({}, "quiet")),
      result_(named("sql_result", new TableView)),
      menu_(new TableMenu(this, [this] { return snapshot(); })) {
  schema_->setExpandsOnDoubleClick(false);
  schema_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  menu_->attach_to(result_);
  QSplitter* rows = splitter_of(Qt::Vertical, make_editor(), result_, {220, 480});
  QSplitter* columns = splitter_of(Qt::Horizontal, schema_, rows, {220, 1000});
  for (QSplitter* splitter : {rows, columns}) splitter->setStretchFactor(1, 1);
  column_layout(this)->addWidget(columns);
  setFocusProxy(editor_);
  set_status(
      tr("SQLite, read-only, on all open runs. Double-click a view or a column to insert it."),
      "quiet", false);

  connect(schema_, &TableView::activated, this, [this](const QModelIndex& index) {
    editor_->insertPlainText(index.data().toString());
    editor_->setFocus();
  });
  connect(result_, &TableView::activated, this, [this](const QModelIndex& index) {
    if (!result_->is_replacing())
      emit cell_activated(result_->table().row_at(index).row,
                          static_cast<std::size_t>(index.column()));
  });
  connect(editor_, &QPlainTextEdit::textChanged, this, [this] { editor_->setExtraSelections({}); });
}

void SqlPage::suggest(const QString& query) {
  if (editor_->toPlainText() == suggested_ && query != suggested_)
    editor_->setPlainText(suggested_ = query);
}

void SqlPage::add_example(const QString& title, const QString& query) {
  examples_->addItem(title, query);
}

QWidget* SqlPage::make_editor() {
  editor_->setObjectName("sql_editor");
  editor_->setAccessibleName(tr("SQL query"));
  editor_->setFont(code_font());
  editor_->setFrameShape(QFrame::NoFrame);
  editor_->setTabChangesFocus(true);
  editor_->document()->setDocumentMargin(10);

  examples_->addItem(tr("Examples"));
  connect(examples_, &QComboBox::activated, this, [this](int index) {
    if (index == 0) return;
    // As an edit, so that Undo brings the user's query back.
    editor_->selectAll();
    editor_->insertPlainText(examples_->itemData(index).toString());
    examples_->setCurrentIndex(0);
    run();
  });
  status_->setObjectName("sql_status");
  QWidget* bar = surface("panel");
  QPushButton* start = button(tr("Run   Ctrl+Enter"), "primary", [this] { run(); });
  row_layout(bar, {10, 6, 10, 6}, 6,
             {start, cancel_, examples_, Spacing{6}, {status_, 1}, menu_->make_button()});
  return column_of({{editor_, 1}, bar});
}

void SqlPage::show_schema(std::vector<View> views) {
  std::vector<std::string> names;
  names.reserve(views.size());
  for (const View& view : views) names.push_back(view.name);
  TableData content = list_of("Views", names);
  content.has_children = [](std::size_t /*row*/) { return true; };
  content.children = [views = std::move(views)](std::size_t row) {
    return list_of("", views[row].columns);
  };
  schema_->show_data(std::move(content), {});
}

void SqlPage::run() {
  asked_ = editor_->toPlainText();
  editor_->setExtraSelections({});
  emit query_wanted(asked_.toStdString());
}

void SqlPage::set_status(const QString& text, const char* look, bool is_running) {
  status_->setText(text.left(500));
  set_look(status_, look);
  cancel_->setEnabled(is_running);
}

void SqlPage::show_progress(const QString& stage) {
  set_status(stage, "quiet", true);
}

void SqlPage::show_note(const QString& note) {
  set_status(note, "quiet", false);
}

void SqlPage::show_result(TableData rows, const QString& status) {
  result_->set_empty_text(rows.headings.empty() ? "" : tr("The query gave no rows."));
  result_->forget_sort();
  result_->show_data(std::move(rows), {});
  show_note(status);
}

void SqlPage::show_error(const QString& message, std::optional<std::size_t> offset) {
  show_result({}, {});
  set_status(message, "slower", false);
  if (!offset || editor_->toPlainText() != asked_) return;
  QTextEdit::ExtraSelection mistake{editor_->textCursor()};
  mistake.cursor.setPosition(static_cast<int>(
      QString::fromUtf8(asked_.toUtf8().left(static_cast<qsizetype>(*offset))).size()));
  editor_->setTextCursor(mistake.cursor);
  if (!mistake.cursor.movePosition(QTextCursor::EndOfWord, QTextCursor::KeepAnchor))
    mistake.cursor.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
  mistake.format.setBackground(QColor::fromRgba(with_alpha(theme().slower, 110)));
  editor_->setExtraSelections({mistake});
}

TableSnapshot SqlPage::snapshot() const {
  return snapshot_of(*result_);
}

}  // namespace warpsight
