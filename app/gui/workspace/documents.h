#pragma once

#include <QObject>
#include <QStringList>
#include <cstdint>
#include <functional>

#include "app/engine/open.h"
#include "views/common/background_task.h"

class QMimeData;

namespace warpsight {

class Workspace;
struct Preview;
struct Opened;

// Opens, saves and closes runs, in the background, and keeps unsaved marks from being lost. It
// needs no window, so that reading can begin while the window is being made.
class Documents : public QObject {
  Q_OBJECT

 public:
  enum class Sample : std::uint8_t { Pair, Gpu };
  using Then = std::function<void(Opened)>;

  explicit Documents(Workspace& workspace);

  // Each adds to the open runs, and turns to `page` as Workspace::show() does. One large input has
  // a preview meanwhile. A huge saved file has only that, unless `page` needs its events.
  void open_files(const QStringList& paths, const QString& page = {}, const Scope& scope = {});
  void open_sample(Sample sample, const QString& page = {});
  void open_data(const QMimeData& content);
  void open_clipboard();
  void ask_to_open();
  void ask_to_open_folder();
  void ask_to_open_on_host();
  // Opens the trace that a digest was made of, unless it is open, and passes it to `then`. It asks
  // before it connects to a host that only the digest names.
  void open_trace_of(const RunPtr& digest, const std::function<void(const RunPtr&)>& then);
  // Leaves it to `then` to call Workspace::show().
  void open_files_then(const QStringList& paths, const Then& then, const Scope& scope = {});

  // `then` is called once the file is written.
  void save_to(const QString& path, const std::function<void()>& then = {});
  void ask_to_save(const std::function<void()>& then = {});
  // Asks first if the runs have unsaved marks.
  void close(const std::vector<RunPtr>& runs);
  bool has_unsaved_marks(const std::vector<RunPtr>& runs) const;
  // False while a save is under way or marks are unsaved. quit_wanted() follows once that is
  // settled.
  bool may_quit();

  // The latest first, from the user's settings. Some may be gone.
  static QStringList recent_files();
  // Whether it is a file here, or is on a host.
  static bool may_exist(const QString& input);
  void forget_recent_files();

  BackgroundTask* task() const { return task_; }

 signals:
  void saved();
  void recent_files_changed();
  void quit_wanted();

 private:
  void start(BackgroundTask::Work work);
  using Read = std::function<Profile(Progress&)>;

  void load(Read read, std::vector<std::string> names, Then then);
  void load_files(const QStringList& paths, const Scope& scope, Read read, const Then& then);
  // It runs in the background, and gives no run for a file that is only browsed.
  Profile read_with_preview(const QString& path, const QString& page, Progress& progress);
  void show_preview(Preview preview, bool is_all_there_is);
  Then showing(const QString& page);
  void remember(const QStringList& paths);
  // Calls `then` at once if `runs` have no unsaved marks, and otherwise as the user decides.
  void once_marks_are_safe(const std::vector<RunPtr>& runs, const std::function<void()>& then);

  Workspace& workspace_;
  BackgroundTask* task_;
  std::vector<BackgroundTask::Work> waiting_;
  QString file_;  // The .warpsight file that was last opened or saved.
  int pastes_ = 0;
  bool has_agreed_to_quit_ = false;
  std::weak_ptr<bool> quits_after_save_;  // It lives as long as a save is under way.
};

}  // namespace warpsight
