#include "app/gui/remembered_layout.h"

#include <QSettings>
#include <QSplitter>

namespace warpsight {
namespace {

// A divider is known by the nearest page or panel around it, and by its direction.
QString key_of(const QSplitter& splitter) {
  const QWidget* owner = splitter.parentWidget();
  const auto class_of = [](const QWidget* widget) {
    return QString(widget->metaObject()->className());
  };
  while (owner->parentWidget() != nullptr && class_of(owner).startsWith('Q'))
    owner = owner->parentWidget();
  return "layout/" + class_of(owner).section("::", -1) + splitter.objectName() +
         (splitter.orientation() == Qt::Horizontal ? "-columns" : "-rows");
}

}  // namespace

void remember_dividers(QWidget& window) {
  for (QSplitter* splitter : window.findChildren<QSplitter*>()) {
    const QString key = key_of(*splitter);
    // A page stops sharing out its room by itself once it hears of a drag.
    if (splitter->restoreState(QSettings().value(key).toByteArray()))
      emit splitter->splitterMoved(0, 1);
    QObject::connect(splitter, &QSplitter::splitterMoved, splitter,
                     [splitter, key] { QSettings().setValue(key, splitter->saveState()); });
  }
}

void save_geometry(const QWidget& window) {
  QSettings().setValue("layout/window", window.saveGeometry());
}

bool restore_geometry(QWidget& window) {
  return window.restoreGeometry(QSettings().value("layout/window").toByteArray());
}

}  // namespace warpsight
