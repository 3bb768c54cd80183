#include "views/common/theme.h"

#include <QApplication>
#include <QPalette>
#include <QStyleFactory>
#include <QStyleHints>

namespace warpsight {
namespace {

bool theme_is_dark = true;

// A widget chooses its look with the property "look".
constexpr const char* kStyleSheet = R"css(
QToolTip { color: @text; background: @raised; border: 1px solid @line; padding: 4px; }
QMenuBar, QStatusBar, *[look="panel"] { background: @panel; }
QMenuBar::item { padding: 3px 10px; background: transparent; }
QMenuBar::item:selected { background: @raised; }
QStatusBar::item { border: none; }
QSplitter::handle { background: @line; }
QPushButton { background: @raised; border: 1px solid transparent; border-radius: 6px; padding: 4px 12px; }
QPushButton:hover, QPushButton:focus { border-color: @quiet; outline: none; }
QPushButton:checked, QPushButton[look="primary"] { background: @accent; color: white; }
QPushButton:disabled, QPushButton[look="primary"]:disabled { color: @quiet; background: transparent; border-color: @line; }
QPushButton[look="tab"] { padding: 4px 7px; }
QPushButton[look="link"] { background: transparent; color: @link; padding: 1px 0; text-align: left; border-radius: 2px; }
QPushButton[look="link"]:hover { border-color: transparent; text-decoration: underline; }
QComboBox { background: @raised; border: 1px solid transparent; border-radius: 6px; padding: 3px 8px; combobox-popup: 0; }
QComboBox:editable { background: @canvas; border-color: @line; padding: 4px 8px; }
QComboBox:hover, QComboBox:focus { border-color: @quiet; }
QComboBox::drop-down { border: none; width: 18px; }
QComboBox#window_choice { padding: 0 6px; border-radius: 4px; }
QLineEdit { background: @canvas; border: 1px solid @line; border-radius: 6px; padding: 4px 8px; }
QLineEdit[look="slim"] { padding: 0 3px; border-radius: 4px; font-size: 11px; }
QMenu { background: @panel; border: 1px solid @line; padding: 4px 0; }
QMenu::item { padding: 4px 18px; }
QMenu::item:selected { background: @raised; }
QMenu::item:disabled { color: @quiet; }
QMenu::separator { height: 1px; background: @line; margin: 4px 0; }
QPlainTextEdit[look="field"] { background: @canvas; border: 1px solid @line; border-radius: 6px; padding: 0 4px; }
QCheckBox::indicator:unchecked { background: @canvas; border: 1px solid @quiet; border-radius: 2px; width: 12px; height: 12px; }
QSlider::groove:horizontal { background: @line; height: 4px; border-radius: 2px; }
QSlider::handle:horizontal { background: @accent; width: 16px; margin: -6px 0; border-radius: 8px; }
QSlider::handle:horizontal:focus { border: 1px solid @text; }
QLineEdit:focus { border-color: @accent; }
QTreeView, QScrollArea { border: none; outline: none; }
QAbstractScrollArea::corner { background: @canvas; border: none; }
QHeaderView::section { background: @canvas; color: @quiet; border: none; border-bottom: 1px solid @line; padding: 4px 8px; }
QScrollBar { background: @canvas; border: none; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: @raised; border-radius: 3px; margin: 2px; min-height: 28px; min-width: 7px; }
QScrollBar::handle:hover { background: @quiet; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QProgressBar { background: @raised; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: @accent; border-radius: 3px; }
*[look="card"] { background: @panel; border-radius: 8px; }
*[look="warning-card"] { background: @warning; border-radius: 8px; }
*[look="banner"] { background: @warning; }
QLabel[look="quiet"] { color: @quiet; }
QLabel[look="section"] { color: @quiet; font-weight: bold; font-size: 11px; padding-top: 12px; padding-bottom: 2px; }
QLabel[look="title"] { font-weight: bold; font-size: 15px; }
QLabel[look="figure"] { font-size: 17px; }
QLabel[look^="headline"] { font-size: 21px; }
QLabel[look="headline-faster"], QLabel[look="headline-slower"], QLabel[look="headline-neutral"] { font-weight: bold; }
QLabel[look$="faster"] { color: @faster; }
QLabel[look$="slower"] { color: @slower; }
QLabel[look="warning"] { color: @slower; font-weight: bold; }
)css";

QPalette palette_of(const Theme& colours) {
  QPalette palette(QColor(colours.raised), QColor(colours.canvas));
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                          QPalette::HighlightedText, QPalette::ToolTipText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.quiet);
  }
  palette.setColor(QPalette::Base, colours.canvas);
  palette.setColor(QPalette::AlternateBase,
                   colours.is_dark ? QColor(0xff1f2229) : QColor(0xfff8f9fb));
  palette.setColor(QPalette::Highlight, colours.selection);
  palette.setColor(QPalette::PlaceholderText, colours.quiet);
  return palette;
}

}  // namespace

const Theme& theme() {
  return palette_for(theme_is_dark);
}

void apply_theme(bool dark) {
  apply_colours(dark);
  apply_style_sheet();
}

void apply_colours(bool dark) {
  theme_is_dark = dark;
  if (qApp->styleSheet().isEmpty()) QApplication::setStyle(QStyleFactory::create("Fusion"));
  QApplication::setPalette(palette_of(theme()));
}

void apply_style_sheet() {
  QString sheet = QString::fromLatin1(kStyleSheet);
  const std::initializer_list<std::pair<const char*, QRgb>> colours = {
      {"@canvas", theme().canvas}, {"@panel", theme().panel},         {"@raised", theme().raised},
      {"@link", theme().link},     {"@line", theme().line},           {"@text", theme().text},
      {"@quiet", theme().quiet},   {"@accent", theme().accent},       {"@faster", theme().faster},
      {"@slower", theme().slower}, {"@warning", theme().warning_fill}};
  for (const auto& [name, colour] : colours)
    sheet.replace(QLatin1String(name), QColor(colour).name());
  qApp->setStyleSheet(sheet);
}

bool desktop_prefers_dark() {
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
  const Qt::ColorScheme scheme = QApplication::styleHints()->colorScheme();
  if (scheme != Qt::ColorScheme::Unknown) return scheme == Qt::ColorScheme::Dark;
#endif
  // Asked once, before apply_theme() has replaced the desktop's palette.
  static const bool was_dark = qEnvironmentVariableIsEmpty("XDG_CURRENT_DESKTOP") ||
                               QApplication::palette().window().color().lightness() < 128;
  return was_dark;
}

}  // namespace warpsight
