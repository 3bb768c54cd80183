#pragma once

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <functional>
#include <initializer_list>
#include <variant>

class QButtonGroup;
class QScrollArea;
class QSplitter;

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
QPushButton* button(const QString& text, const std::function<void()>& on_click);
QPushButton* button(const QString& text, const char* look, const std::function<void()>& on_click);
// A button that looks like a link, for text from a profile.
QPushButton* link(const QString& text, int width, const std::function<void()>& on_click);

// Tests and saved settings know a widget by its name.
template <class Widget>
Widget* named(const char* name, Widget* widget) {
  widget->setObjectName(name);
  return widget;
}

// What a row or a column holds. A plain widget or layout converts to one.
struct LayoutItem {
  struct Stretch {};
  struct Spacing {
    int pixels = 0;
  };

  template <class Part>
  LayoutItem(Part given, int share = 0) : part(given), stretch(share) {}

  std::variant<QWidget*, QLayout*, Stretch, Spacing> part;
  int stretch;
};
using LayoutItems = std::initializer_list<LayoutItem>;
using Spacing = LayoutItem::Spacing;
inline constexpr LayoutItem::Stretch kStretch;

void add_items(QBoxLayout* layout, LayoutItems items);
// Gives `owner` a row or a column. With no owner, the layout is for adding to another.
QHBoxLayout* row_layout(QWidget* owner, QMargins margins = {}, int spacing = 0,
                        LayoutItems items = {});
QVBoxLayout* column_layout(QWidget* owner, QMargins margins = {}, int spacing = 0,
                           LayoutItems items = {});
// A plain widget with `items` one below the other, and no room around them.
QWidget* column_of(LayoutItems items);
// Two panes with a thin divider. They begin with their room in the ratio of `sizes`.
QSplitter* splitter_of(Qt::Orientation orientation, QWidget* first, QWidget* second,
                       const QList<int>& sizes = {});
// Shows `page` at the width of `area`, which then scrolls only up and down.
QScrollArea* scroll_vertically(QScrollArea* area, QWidget* page);
// A button of `group`, whose id is the number of those before it.
QPushButton* tab_button(QButtonGroup* group, const QString& title, const char* look = "");
// A plain widget that paints the background of its look.
QWidget* surface(const char* look);
// Safe to call from a click on one of the widgets that it removes.
void clear_layout(QLayout* layout);

}  // namespace warpsight
