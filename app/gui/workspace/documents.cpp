#include "app/gui/workspace/documents.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>
#include <algorithm>

#include "analysis/run/digest.h"
#include "analysis/run/run_state.h"
#include "app/engine/browsed_file.h"
#include "app/engine/remote/place.h"
#include "app/engine/save.h"
#include "app/gui/workspace/host_dialog.h"
#include "app/gui/workspace/workspace.h"
#include "base/units.h"
#include "views/common/file_dialogs.h"
#include "views/common/qt_text.h"
#include "views/timeline/scene.h"

namespace warpsight {

Documents::Documents(Workspace& workspace)
    : workspace_(workspace), task_(new BackgroundTask(this)) {
  connect(task_, &BackgroundTask::failed, &workspace, &Workspace::failed);
  connect(task_, &BackgroundTask::ended, this, [this] {
    if (workspace_.preview() && !workspace_.preview()->file) workspace_.end_preview();
    for (BackgroundTask::Work& work : std::exchange(waiting_, {})) start(std::move(work));
  });
}

// Work waits its turn, so that opening a file never cancels a save.
void Documents::start(BackgroundTask::Work work) {
  task_->is_running() ? waiting_.push_back(std::move(work)) : task_->start(std::move(work));
}

void Documents::load(Read read, std::vector<std::string> names, Then then) {
  start([this, read = std::move(read), names = std::move(names),
         then = std::move(then)](Progress& progress) {
    return [this, names, then, profile = read(progress)] {
      if (!profile.runs.empty()) then(workspace_.session().add(profile, names));
    };
  });
}

Documents::Then Documents::showing(const QString& page) {
  return [this, page](const Opened& opened) { workspace_.show(opened, page); };
}

void Documents::open_files(const QStringList& paths, const QString& page, const Scope& scope) {
  if (paths.size() != 1 || !scope.is_whole_run() || !scope.captured.empty())
    return open_files_then(paths, showing(page), scope);
  load_files(
      paths, scope,
      [this, paths, page](Progress& progress) {
        return read_with_preview(paths[0], page, progress);
      },
      showing(page));
}

Profile Documents::read_with_preview(const QString& path, const QString& page, Progress& progress) {
  // Fewer load before a picture could be looked at. More take gigabytes.
  constexpr std::int64_t kFewestToPreview = 3'000'000;
  constexpr std::int64_t kMostToLoad = 20'000'000;
  const auto show = [this, stop = progress.stop_token()](const Preview& preview,
                                                         bool is_all_there_is) {
    QMetaObject::invokeMethod(this, [=, this] {
      if (!stop.stop_requested()) show_preview(preview, is_all_there_is);
    });
  };
  if (const auto file = BrowsedFile::open(native_path(path), progress)) {
    const bool only_browses = page == "browse" || (file->events() > kMostToLoad &&
                                                   (page.isEmpty() || page == "timeline"));
    if (only_browses || file->events() >= kFewestToPreview)
      show({path, file, file->rough_sketch(progress)}, only_browses);
    if (only_browses) return {};
  }
  return open_inputs({native_path(path)}, progress, {}, [=](Sketch sketch) {
    show({path, nullptr, std::move(sketch)}, false);
  });
}

// One that soon passes takes the place of nothing that the user may be looking at.
void Documents::show_preview(Preview preview, bool is_all_there_is) {
  const std::shared_ptr<const Preview> last = workspace_.preview();
  if (!is_all_there_is && last && last->file) return;
  if (is_all_there_is) remember({preview.input});
  workspace_.show_preview(std::move(preview));
  if (is_all_there_is || (!last && !workspace_.current())) emit workspace_.page_wanted("browse");
}

void Documents::open_files_then(const QStringList& paths, const Then& then, const Scope& scope) {
  if (paths.isEmpty()) return;
  std::vector<std::string> inputs;
  for (const QString& path : paths) inputs.push_back(native_path(path));
  load_files(
      paths, scope,
      [inputs, scope](Progress& progress) { return open_parts(inputs, progress, scope); }, then);
}

void Documents::load_files(const QStringList& paths, const Scope& scope, Read read,
                           const Then& then) {
  std::vector<std::string> names;
  for (const QString& path : paths)
    names.push_back(QFileInfo(QDir::cleanPath(path)).fileName().toStdString());
  const bool is_whole = paths.size() == 1 && scope.is_whole_run();
  load(std::move(read), std::move(names), [this, paths, then, is_whole](const Opened& opened) {
    remember(paths);
    if (is_whole && paths[0].endsWith(".warpsight") && QFileInfo::exists(paths[0]) &&
        opened.runs == workspace_.session().runs())
      file_ = QFileInfo(paths[0]).absoluteFilePath();
    then(opened);
    if (is_whole && workspace_.preview() && workspace_.preview()->input == paths[0])
      workspace_.end_preview(opened.runs);
  });
}

void Documents::open_sample(Sample sample, const QString& page) {
  const auto names = sample == Sample::Pair ? std::vector<std::string>{"before", "after"}
                                            : std::vector<std::string>{"gpu"};
  const auto read = [names](Progress& progress) {
    Profile profile;
    for (const std::string& each : names) {
      const std::string name = "recorded-" + each + ".json.gz";
      QFile file(qt(":/samples/" + name));
      if (!file.open(QIODevice::ReadOnly)) throw Error(name + ": it is missing from this build");
      profile.runs.push_back(open_bytes(name, file.readAll().toStdString(), progress).runs[0]);
      profile.runs_per_input.push_back(1);
    }
    return profile;
  };
  load(read, names, showing(page));
}

void Documents::open_data(const QMimeData& content) {
  QStringList paths;
  for (const QUrl& url : content.urls()) {
    if (url.isLocalFile()) paths.push_back(url.toLocalFile());
  }
  if (!paths.isEmpty()) return open_files(paths);
  const std::string name = "paste " + std::to_string(++pastes_);
  load([name, text = content.text().toStdString()](
           Progress& progress) { return open_bytes(name, text, progress); },
       {name}, showing({}));
}

void Documents::open_clipboard() {
  if (const QMimeData* content = QApplication::clipboard()->mimeData()) open_data(*content);
}

void Documents::ask_to_open() {
  QStringList recent = recent_files();
  recent.removeIf([](const QString& path) { return !path.startsWith('/'); });
  open_files(QFileDialog::getOpenFileNames(dialog_parent(), tr("Open profiles"),
                                           recent.isEmpty() ? "" : QFileInfo(recent[0]).path()));
}

void Documents::ask_to_open_folder() {
  const QString folder =
      QFileDialog::getExistingDirectory(dialog_parent(), tr("Open a folder of profiles"));
  if (!folder.isEmpty()) open_files({folder});
}

void Documents::ask_to_open_on_host() {
  auto* dialog = new HostDialog(dialog_parent(), {}, {});
  connect(dialog, &HostDialog::chosen, this,
          [this](const QString& input, std::optional<std::int64_t> step) {
            open_files({input}, {}, {.step = step});
          });
  dialog->open();
}

void Documents::open_trace_of(const RunPtr& digest,
                              const std::function<void(const RunPtr&)>& then) {
  const auto its_trace = [digest](const std::vector<RunPtr>& runs) {
    const auto found = std::ranges::find_if(
        runs, [&](const RunPtr& run) { return run->timeline && are_one_recording(*run, *digest); });
    return found == runs.end() ? nullptr : *found;
  };
  if (const RunPtr open = its_trace(workspace_.session().runs())) return then(open);
  const auto open = [=, this](const QString& input, std::optional<std::int64_t> step = {}) {
    const auto show = [=, this](const Opened& opened) {
      workspace_.show(opened, "timeline");
      if (const RunPtr trace = its_trace(opened.runs)) return then(trace);
      if (!step)
        emit workspace_.failed(
            tr("%1 does not hold the very events that the digest was made of.").arg(input));
    };
    open_files_then({input}, show, {.step = step});
  };
  const remote::Place place{digest->digest->host, digest->digest->trace};
  if (digest->source.starts_with(place.host + ":")) return open(qt(place.name()));
  if (place.path.starts_with('/') && QFileInfo::exists(qt(place.path))) return open(qt(place.path));
  auto* dialog = new HostDialog(dialog_parent(), qt(place.host), qt(place.path));
  connect(dialog, &HostDialog::chosen, this, open);
  dialog->open();
}

void Documents::save_to(const QString& path, const std::function<void()>& then) {
  const std::vector<RunPtr> runs = workspace_.session().runs();
  std::vector<ScenePtr> scenes;  // Only a run that has been drawn can have new marks.
  std::vector<std::vector<Mark>> marks;
  for (const RunPtr& run : runs) {
    scenes.push_back(workspace_.session().ready<Scene>(run));
    marks.push_back(scenes.back()   ? scenes.back()->marks().all()
                    : run->timeline ? marks_of(*run)
                                    : std::vector<Mark>());
  }
  const auto quits = std::make_shared<bool>(false);
  quits_after_save_ = quits;
  start([=, this](Progress& progress) {
    save_runs(runs, native_path(path), progress, marks);
    return [=, this] {
      for (std::size_t i = 0; i < scenes.size(); ++i) {
        if (scenes[i]) scenes[i]->marks().note_saved(marks[i]);
      }
      file_ = path;
      remember({path});
      emit saved();
      emit workspace_.said(
          tr("Saved %1 to %2").arg(qt(format_count(std::ssize(runs), "run")), path));
      quits_after_save_.reset();
      if (then) then();
      if (*quits) emit quit_wanted();
    };
  });
}

void Documents::ask_to_save(const std::function<void()>& then) {
  const QString name = file_name_for(workspace_.session().runs().at(0)->label) + ".warpsight";
  const QString path = ask_where_to_save(tr("Save all open runs"), file_.isEmpty() ? name : file_,
                                         {tr("Warpsight files (*.warpsight)")});
  if (!path.isEmpty()) save_to(path, then);
}

void Documents::close(const std::vector<RunPtr>& runs) {
  once_marks_are_safe(runs, [this, runs] {
    file_.clear();  // Saving there would now drop a run from it.
    workspace_.close(runs);
  });
}

bool Documents::has_unsaved_marks(const std::vector<RunPtr>& runs) const {
  return std::ranges::any_of(runs, [this](const RunPtr& run) {
    const ScenePtr scene = workspace_.session().ready<Scene>(run);
    return scene && scene->marks().has_unsaved_changes();
  });
}

void Documents::once_marks_are_safe(const std::vector<RunPtr>& runs,
                                    const std::function<void()>& then) {
  if (!has_unsaved_marks(runs)) return then();
  const auto answer = QMessageBox::question(
      dialog_parent(), tr("Unsaved marks"),
      tr("Save the runs with your marks as a .warpsight file?"),
      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  if (answer == QMessageBox::Save) ask_to_save(then);
  if (answer == QMessageBox::Discard) then();
}

bool Documents::may_quit() {
  if (const std::shared_ptr<bool> quits = quits_after_save_.lock()) {
    *quits = true;
    emit workspace_.said(tr("The window will close once the file is saved"));
    return false;
  }
  const std::vector<RunPtr>& runs = workspace_.session().runs();
  if (std::exchange(has_agreed_to_quit_, false) || !has_unsaved_marks(runs)) return true;
  once_marks_are_safe(runs, [this] {
    has_agreed_to_quit_ = true;
    emit quit_wanted();
  });
  return false;
}

QStringList Documents::recent_files() {
  return QSettings().value("recent").toStringList();
}

bool Documents::may_exist(const QString& input) {
  return QFileInfo::exists(input) || remote::place_named(native_path(input));
}

void Documents::remember(const QStringList& paths) {
  constexpr qsizetype kMost = 8;
  QStringList recent;
  for (const QString& path : paths + recent_files()) {
    const QFileInfo file(path);
    const QString name = file.exists() ? file.absoluteFilePath() : path;
    if (may_exist(path) && recent.size() < kMost && !recent.contains(name)) recent.push_back(name);
  }
  QSettings().setValue("recent", recent);
  emit recent_files_changed();
}

void Documents::forget_recent_files() {
  QSettings().remove("recent");
  emit recent_files_changed();
}

}  // namespace warpsight
