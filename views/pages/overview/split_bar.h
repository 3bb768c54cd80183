#pragma once

#include <QWidget>
#include <vector>

#include "analysis/gpu/accounts.h"

namespace warpsight {

// Of a part of GPU or host time, by its key.
QColor part_colour(std::string_view key);

// How some time splits into parts: one bar, with a legend that gives the figures.
class SplitBar : public QWidget {
 public:
  explicit SplitBar(std::vector<TimePart> parts);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::vector<TimePart> parts_;
  Nanos total_ = 0;
};

}  // namespace warpsight
