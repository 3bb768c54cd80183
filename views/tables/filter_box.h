#pragma once

#include <QWidget>

#include "base/name_filter.h"

class QLineEdit;

namespace warpsight {

// A field for a regular expression. While the text is not one, it says why and keeps the last
// filter.
class FilterBox : public QWidget {
  Q_OBJECT

 public:
  FilterBox();

  const NameFilter& filter() const { return filter_; }
  void clear();

 signals:
  void changed();

 private:
  QLineEdit* field_;
  NameFilter filter_;
};

}  // namespace warpsight
