#include "views/common/widgets.h"

#include <QButtonGroup>
#include <QHelpEvent>
#include <QPainter>
#include <QScrollArea>
#include <QSplitter>
#include <QStyle>
#include <QStylePainter>
#include <QToolTip>

#include "views/common/shortened.h"

namespace warpsight {
namespace {

template <class Layout>
Layout* make_layout(QWidget* owner, QMargins margins, int spacing, LayoutItems items) {
  auto* layout = new Layout(owner);
  layout->setContentsMargins(margins);
  layout->setSpacing(spacing);
  add_items(layout, items);
  return layout;
}

}  // namespace

void set_look(QWidget* widget, const char* look) {
  widget->setProperty("look", QString::fromLatin1(look));
  if (!widget->testAttribute(Qt::WA_WState_Polished)) return;
  widget->style()->unpolish(widget);
  widget->style()->polish(widget);
}

LineLabel::LineLabel(const QString& text, const char* look) {
  setTextFormat(Qt::PlainText);
  setText(text);
  setIndent(0);
  set_look(this, look);
}

QSize LineLabel::minimumSizeHint() const {
  return {std::min(24, sizeHint().width()), sizeHint().height()};
}

void LineLabel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(palette().color(foregroundRole()));
  const QRect area = contentsRect();
  painter.drawText(area, static_cast<int>(alignment()) | Qt::TextSingleLine,
                   shortened(text(), area.width() + 1, fontMetrics()));
}

bool LineLabel::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || sizeHint().width() <= width())
    return QLabel::event(event);
  QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plain_tooltip(text()), this);
  return true;
}

Choice::Choice() {
  setFocusPolicy(Qt::TabFocus);
  setMaxVisibleItems(24);
}

void Choice::paintEvent(QPaintEvent* /*event*/) {
  QStylePainter painter(this);
  QStyleOptionComboBox option;
  initStyleOption(&option);
  painter.drawComplexControl(QStyle::CC_ComboBox, option);
  const QRect area = rect().adjusted(9, 0, -8, 0);
  painter.setPen(palette().color(QPalette::Text));
  if (!isEditable())
    painter.drawText(area, Qt::AlignVCenter,
                     shortened(currentText(), area.width() - 11, fontMetrics()));
  painter.drawText(area, Qt::AlignVCenter | Qt::AlignRight, "▾");
}

QLabel* paragraph(const QString& text, const char* look) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setMinimumWidth(40);  // Or one long word would widen the window.
  set_look(label, look);
  return label;
}

QPushButton* button(const QString& text, const std::function<void()>& on_click) {
  return button(text, "", on_click);
}

QPushButton* button(const QString& text, const char* look, const std::function<void()>& on_click) {
  auto* made = new QPushButton(text);
  made->setFocusPolicy(Qt::TabFocus);
  set_look(made, look);
  QObject::connect(made, &QPushButton::clicked, made, [on_click] { on_click(); });
  return made;
}

QPushButton* link(const QString& text, int width, const std::function<void()>& on_click) {
  QPushButton* made = button({}, "link", on_click);
  QString shown = shortened(text, width, made->fontMetrics());
  if (shown != text) made->setToolTip(plain_tooltip(text));
  made->setText(shown.replace(u'&', QLatin1String("&&")));
  made->setCursor(Qt::PointingHandCursor);
  return made;
}

void add_items(QBoxLayout* layout, LayoutItems items) {
  for (const auto& [part, stretch] : items) {
    if (const auto* widget = std::get_if<QWidget*>(&part)) layout->addWidget(*widget, stretch);
    if (const auto* inner = std::get_if<QLayout*>(&part)) layout->addLayout(*inner, stretch);
    if (const auto* spacing = std::get_if<Spacing>(&part)) layout->addSpacing(spacing->pixels);
    if (std::holds_alternative<LayoutItem::Stretch>(part)) layout->addStretch(stretch);
  }
}

QHBoxLayout* row_layout(QWidget* owner, QMargins margins, int spacing, LayoutItems items) {
  return make_layout<QHBoxLayout>(owner, margins, spacing, items);
}

QVBoxLayout* column_layout(QWidget* owner, QMargins margins, int spacing, LayoutItems items) {
  return make_layout<QVBoxLayout>(owner, margins, spacing, items);
}

QWidget* column_of(LayoutItems items) {
  return column_layout(new QWidget, {}, 0, items)->parentWidget();
}

QSplitter* splitter_of(Qt::Orientation orientation, QWidget* first, QWidget* second,
                       const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setHandleWidth(1);
  if (!sizes.isEmpty()) splitter->setSizes(sizes);
  return splitter;
}

QScrollArea* scroll_vertically(QScrollArea* area, QWidget* page) {
  area->setWidget(page);
  area->setWidgetResizable(true);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  return area;
}

QPushButton* tab_button(QButtonGroup* group, const QString& title, const char* look) {
  QPushButton* tab = button(title, look, [] {});
  tab->setCheckable(true);
  group->addButton(tab, static_cast<int>(group->buttons().size()));
  return tab;
}

QWidget* surface(const char* look) {
  auto* widget = new QWidget;
  widget->setAttribute(Qt::WA_StyledBackground);
  set_look(widget, look);
  return widget;
}

void clear_layout(QLayout* layout) {
  while (QLayoutItem* item = layout->takeAt(0)) {
    if (item->layout() != nullptr) clear_layout(item->layout());
    if (QWidget* widget = item->widget()) {
      widget->hide();
      widget->deleteLater();
    }
    delete item;
  }
}

}  // namespace warpsight
