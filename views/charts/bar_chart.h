#pragma once

#include <QWidget>
#include <vector>

#include "storage/model/ids.h"

namespace warpsight {

// Named times as horizontal bars on one scale. It shows as many of the first entries as fit.
class BarChart : public QWidget {
 public:
  struct Entry {
    QString name;
    Nanos time = 0;
    QRgb colour = 0;
  };

  BarChart(QString title, std::vector<Entry> entries);

  QSize sizeHint() const override { return {400, 280}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString title_;
  std::vector<Entry> entries_;
};

}  // namespace warpsight
