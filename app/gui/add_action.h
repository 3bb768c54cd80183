#pragma once

#include <QMenu>
#include <functional>

namespace warpsight {

// `keys` is a list such as "W; +".
inline QAction* add_action(QMenu* menu, const QString& title, const char* keys,
                           const std::function<void()>& act) {
  QAction* action = menu->addAction(title);
  action->setShortcuts(QKeySequence::listFromString(keys));
  QObject::connect(action, &QAction::triggered, menu, [act] { act(); });
  return action;
}

}  // namespace warpsight
