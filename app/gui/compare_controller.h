#pragma once

#include <QObject>
#include <QStringList>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/compare/comparison.h"
#include "app/gui/session.h"

class QAction;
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
  // Opens files, and adds their runs to one side as repeats.
  void add_runs(std::size_t side, const QStringList& paths);
  // In the format that the name ends in.
  void save_report(const QString& path);
  // For the window's menu.
  const QList<QAction*>& actions() const { return actions_; }

  // The runs on show, or none.
  const Sides& shown() const { return shown_; }
  bool is_comparing() const;

 signals:
  void updated();
  // `by_input` has the two sides to compare.
  void runs_added(const warpsight::Arrival& arrival);
  void failed(const QString& message);

 private:
  std::optional<int> position_of(const Side& side) const;
  Side chosen(const QComboBox* choice) const;
  void make_actions();
  void ask_for_report();
  void offer_steps(const std::vector<std::string>& ranges);

  ComparePage* page_;
  QComboBox* before_;
  QComboBox* after_;
  QComboBox* steps_;
  QList<QAction*> actions_;
  BackgroundTask* task_;
  BackgroundTask* files_;
  std::vector<Side> offered_;
  Sides shown_;
  CompareOptions options_;  // Of the runs on show.
  std::shared_ptr<const Comparison> comparison_;
};

}  // namespace warpsight
