#pragma once

#include <QObject>
#include <QTimer>
#include <memory>

#include "app/engine/sql.h"

namespace warpsight {

class BackgroundTask;
class SqlPage;

// Runs the SQL page's queries in the background, on all open runs.
class SqlController : public QObject {
  Q_OBJECT

 public:
  explicit SqlController(QObject* parent);

  SqlPage* page() const { return page_; }
  // A change of runs drops the result, whose ids would mean other events.
  void use_runs(std::vector<RunPtr> runs, std::size_t shown);

 signals:
  void lead_chosen(const warpsight::SqlLead& lead);

 private:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void run(const std::string& query);
  void follow(std::size_t row, std::size_t column);

  SqlPage* page_;
  BackgroundTask* task_;
  QTimer poll_;
  std::shared_ptr<db::QuerySession> session_;
  std::size_t shown_run_ = 0;
  std::shared_ptr<const Grid> result_;
  bool reads_event_ids_ = false;
};

}  // namespace warpsight
