#pragma once

#include <QObject>
#include <optional>
#include <vector>

#include "app/gui/workspace/workspace.h"
#include "report/document/document.h"
#include "views/tables/table_menu.h"
#include "views/timeline/canvas.h"

namespace warpsight {

class Documents;
class Exports;
class TimelineView;

// What a page is made with.
struct PageContext {
  Workspace& workspace;
  Documents& documents;
  Exports& exports;
  Renderer renderer;
};

// Feeds one page of the window from the session, and tells the window's menus what the page has.
// A new page derives from this in a file of its own, and takes a line in registry.cpp.
class PageController : public QObject {
  Q_OBJECT

 public:
  explicit PageController(const PageContext& context);

  virtual QWidget* widget() const = 0;
  // Called when the page comes into view, and while it is in view, when another run is chosen.
  // A page asks for nothing before that, and for anything slow through a new_task().
  virtual void show() = 0;
  // Called before a run is closed, in view or not: drop every run, and cancel all work on them.
  virtual void let_go() {}
  // For the page's own menu in the menu bar.
  virtual void add_actions(QMenu* /*menu*/) {}

  // Those that the title, the status line and the warnings are about.
  virtual std::vector<RunPtr> runs_on_show() const { return {workspace().current()}; }
  // Whether the page itself says so, so that the banner need not.
  virtual bool warns_of(DiagnosticCode /*code*/) const { return false; }
  // In place of the registry's title, unless it is empty.
  virtual QString title() const { return {}; }
  virtual std::optional<TableSnapshot> table() const { return std::nullopt; }
  // What "Save this page" writes: by default its table. Empty while the page has nothing to show.
  virtual DocumentSource document() const;
  virtual TimelineView* timeline() const { return nullptr; }
  virtual QWidget* filter_box() const { return nullptr; }
  virtual void clear_selection() {}
  virtual void close_run();

 signals:
  void runs_on_show_changed();

 protected:
  Workspace& workspace() const { return context_.workspace; }
  Session& session() const { return context_.workspace.session(); }
  Documents& documents() const { return context_.documents; }
  Exports& exports() const { return context_.exports; }
  // Its failures show in the window's banner.
  BackgroundTask* new_task();

 private:
  PageContext context_;
};

}  // namespace warpsight
