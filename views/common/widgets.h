#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <functional>

// Small parts that all panels are built from. `look` names a style in theme.cpp.
namespace warpsight {

void set_look(QWidget* widget, const char* look);

// One line of plain text that ends in "…" when it does not fit, with all of it in its tooltip.
class LineLabel : public QLabel {
 public:
  explicit LineLabel(const QString& text = {}, const char* look = "");

  QSize minimumSizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;
};

// A flat drop-down list that cuts a long choice with "…".
class Choice : public QComboBox {
 public:
  Choice();

 protected:
  void paintEvent(QPaintEvent* event) override;
};

// Plain text that wraps and can be copied.
QLabel* paragraph(const QString& text, const char* look = "");
QPushButton* button(const QString& text, const std::function<void()>& on_click,
                    const char* look = "");
// A button that looks like a link, for text from a profile.
QPushButton* link(const QString& text, int width, const std::function<void()>& on_click);

// Gives `owner` a row or a column. With no owner, the layout is for adding to another.
QHBoxLayout* row_layout(QWidget* owner, QMargins margins = {}, int spacing = 0);
QVBoxLayout* column_layout(QWidget* owner, QMargins margins = {}, int spacing = 0);
// A plain widget that paints the background of its look.
QWidget* surface(const char* look);
// Safe to call from a click on one of the widgets that it removes.
void clear_layout(QLayout* layout);

}  // namespace warpsight
