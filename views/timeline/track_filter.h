#pragma once

#include <QWidget>
#include <functional>
#include <vector>

#include "views/timeline/row.h"

class QLineEdit;

namespace warpsight {

class BackgroundTask;
class LineLabel;

// The field above the tracks' names. While its text is no regular expression it says why.
class TrackFilter : public QWidget {
 public:
  using Delivery = std::function<void(const std::vector<bool>& kept)>;

  TrackFilter(QWidget* parent, const std::function<void()>& on_change);

  // Works out in the background which rows stay. Any earlier delivery is dropped.
  void apply_to(const std::vector<Row>& rows, Delivery deliver);
  bool is_working() const;
  // Empties the field without calling `on_change`.
  void clear();

 private:
  BackgroundTask* task_;
  QLineEdit* field_;
  LineLabel* problem_;
};

}  // namespace warpsight
