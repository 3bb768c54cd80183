#pragma once

#include <QMainWindow>
#include <cstdint>
#include <functional>

#include "app/gui/head_start.h"
#include "app/gui/session.h"
#include "views/timeline/canvas.h"

class QAbstractButton;
class QButtonGroup;
class QMenu;
class QMimeData;
class QStackedWidget;

namespace warpsight {

class BackgroundTask;
class Banner;
class CompareController;
class ComparePage;
class FindBox;
class DrillPages;
class LineLabel;
class OverviewController;
class OverviewPage;
class ProgressStrip;
class RecordPage;
class RunPage;
class StartPage;
class TableExport;
class TableView;
class TimelineView;

// Holds the open runs and the pages that show them. Opening and saving run in the background.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  // Where to go once something is open. Automatic is Compare for a before and an after, and
  // Overview for anything else.
  enum class View : std::uint8_t { Automatic, Overview, Timeline, Kernels, Compare, Sql };

  explicit MainWindow(Renderer renderer);

  // Each adds to the runs that are open.
  void open_files(const QStringList& paths, View view = View::Automatic);
  // The same, with another way to read them.
  void open_files(const QStringList& paths, View view, Reader reader);
  void open_clipboard();
  // `kind` is "simulated", or "recorded" for a real one without a GPU.
  void open_sample(View view = View::Automatic, const std::string& kind = "simulated");
  // `then` is called once the file is written.
  void save_to(const QString& path, const std::function<void()>& then = {});

  // Whether any work is under way in the background.
  bool is_busy() const;
  const Session& session() const { return session_; }

 signals:
  void failed(const QString& message);

 protected:
  bool event(QEvent* event) override;
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QWidget* make_tool_bar();
  void connect_tables();
  void make_menus();
  void make_file_menu();
  void make_view_menu();
  void ask_to_open();
  void ask_to_save(const std::function<void()>& then = {});
  void list_recent_files(QMenu* menu);
  // Calls `then` at once if `runs` have no unsaved marks, and otherwise as the user decides.
  void once_marks_are_safe(const std::vector<OpenRun>& runs, const std::function<void()>& then);
  void show_whether_saved();

  void make_timeline_menu();
  QMenu* make_select_menu();
  void make_marks_menu();
  void add_timeline_action(QMenu* menu, const QString& title, const char* keys,
                           const std::function<void(TimelineView&)>& act);
  void ask_to_export(const TimelineView& view);

  void make_record_menu();
  void show_record_page();
  void open_recording(const QString& path, const QString& before);

  void load(std::function<Profile(Progress&)> read, std::vector<std::string> names, View view,
            QStringList paths = {}, bool reads_all = true);
  void open_data(const QMimeData& content);
  void start(std::function<std::function<void()>(Progress&)> work);
  void receive(const Arrival& arrival, View view);
  void close_run();
  void refresh_runs(std::size_t current);
  void show_run(std::size_t index);
  void choose_run(const AnalysedRunPtr& run);
  void show_page(QWidget* page);
  void show_compare();
  void describe_runs(const std::vector<AnalysedRunPtr>& runs);
  void report_failure(const QString& message);
  bool is_comparing() const;
  bool shows_overview() const;
  TimelineView* timeline() const;

  Session session_;
  std::size_t current_run_ = 0;
  QStringList passed_over_;
  int pastes_ = 0;
  BackgroundTask* task_;
  std::vector<std::function<std::function<void()>(Progress&)>> waiting_;
  StartPage* start_page_;
  RunPage* run_page_;
  OverviewPage* overview_page_;
  OverviewController* overviewer_;
  DrillPages* drill_pages_;
  QStackedWidget* run_views_;  // The overview, the run page, the kernels and SQL.
  ComparePage* compare_page_;
  CompareController* comparer_;
  TableView* run_list_;
  QStackedWidget* pages_;
  QButtonGroup* page_buttons_;
  Banner* banner_;
  ProgressStrip* progress_;
  LineLabel* status_;
  TableExport* table_export_ = nullptr;
  QWidget* save_button_ = nullptr;
  RecordPage* record_page_ = nullptr;
  QAbstractButton* record_button_ = nullptr;
  std::vector<std::weak_ptr<const AnalysedRun>> described_;  // By the banner.
  std::pair<QString, Side> last_recording_;                  // Its file, and its runs.
  FindBox* find_box_ = nullptr;
  QString document_;  // The .warpsight file that was last opened or saved.
  double key_strength_ = 1;
  bool may_close_ = false;
  std::weak_ptr<bool> closes_after_save_;  // It lives as long as a save is under way.
};

}  // namespace warpsight
