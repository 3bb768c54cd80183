#pragma once

#include <QWidget>
#include <optional>
#include <string>
#include <vector>

#include "views/tables/table_menu.h"
#include "views/tables/table_model.h"

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace warpsight {

// The views and their columns, an editor with examples, and the result. Its owner runs the queries.
class SqlPage : public QWidget {
  Q_OBJECT

 public:
  struct View {
    std::string name;
    std::vector<std::string> columns;
  };

  SqlPage();

  void add_example(const QString& title, const QString& query);
  // Puts it in the editor, unless the user has changed what is there.
  void suggest(const QString& query);
  void show_schema(std::vector<View> views);
  void show_progress(const QString& stage);
  void show_result(TableData rows, const QString& status);
  // The last result goes. `offset` is in the UTF-8 of the query that was asked for.
  void show_error(const QString& message, std::optional<std::size_t> offset = {});
  void show_note(const QString& note);
  // Asks for the query that is in the editor.
  void run();
  TableSnapshot snapshot() const;

 signals:
  void query_wanted(const std::string& query);
  void cancel_wanted();
  void cell_activated(std::size_t row, std::size_t column);

 private:
  QWidget* make_editor();
  void set_status(const QString& text, const char* look, bool is_running);

  QString asked_;
  TableView* schema_;
  QPlainTextEdit* editor_;
  QComboBox* examples_;
  QPushButton* cancel_;
  QLabel* status_;
  TableView* result_;
  TableMenu* menu_;
  QString suggested_;
};

}  // namespace warpsight
