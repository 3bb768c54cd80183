#pragma once

#include <QMenu>
#include <functional>

namespace warpsight {

// `keys` is a list such as "W; +". While `applies` is false the action does nothing, and is grey.
inline QAction* add_action(
    QMenu* menu, const QString& title, const char* keys, const std::function<void()>& act,
    const std::function<bool()>& applies = [] { return true; }) {
  QAction* action = menu->addAction(title);
  action->setShortcuts(QKeySequence::listFromString(keys));
  QObject::connect(action, &QAction::triggered, menu, [act, applies] {
    if (applies()) act();
  });
  // Only while the menu is open, since a disabled action would miss its keys.
  QObject::connect(menu, &QMenu::aboutToShow, action, [=] { action->setEnabled(applies()); });
  QObject::connect(menu, &QMenu::aboutToHide, action, [action] { action->setEnabled(true); });
  return action;
}

}  // namespace warpsight
