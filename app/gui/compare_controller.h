#pragma once

#include <QObject>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/compare/comparison.h"
#include "app/gui/session.h"

class QComboBox;

namespace warpsight {

class BackgroundTask;
class ComparePage;

// Chooses the two sides of the Compare page, and compares them in the background.
class CompareController : public QObject {
  Q_OBJECT

 public:
  explicit CompareController(ComparePage* page);

  // Keeps the chosen sides if they are still on offer, and else takes the last two runs.
  void offer(std::vector<Side> sides);
  void choose(const Side& before, const Side& after);
  // Compares the chosen sides, unless the page already shows them.
  void update();
  void swap_sides();
  void copy_as_markdown() const;

  // The runs on show, or none.
  const Sides& shown() const { return shown_; }

 signals:
  void updated();
  void failed(const QString& message);

 private:
  std::optional<int> position_of(const Side& side) const;

  ComparePage* page_;
  QComboBox* before_;
  QComboBox* after_;
  BackgroundTask* task_;
  std::vector<Side> offered_;
  Sides shown_;
  std::shared_ptr<const Comparison> comparison_;
};

}  // namespace warpsight
