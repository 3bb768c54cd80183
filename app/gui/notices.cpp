#include "app/gui/notices.h"

#include <QMainWindow>
#include <QStatusBar>
#include <algorithm>

#include "analysis/run/notes.h"
#include "app/gui/notice_bar.h"
#include "app/gui/page_stack.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

// `analysed` is null until the analysis is done.
std::string status_of(const Run& run, const AnalysedRunPtr& analysed) {
  if (!analysed) return run.label + " · analysing…";
  std::string status = run.label + " · " +
                       (run.timeline ? format_count(analysed->totals.events, "event")
                                     : format_count(std::ssize(analysed->table.rows), "row"));
  if (!analysed->steps.all.empty())
    status += " · " + format_count(std::ssize(analysed->steps.all), "step");
  return status + " · " +
         (run.diagnostics.all().empty()
              ? "nothing repaired or lost"
              : format_count(std::ssize(run.diagnostics.all()), "diagnostic"));
}

}  // namespace

Notices::Notices(QMainWindow& window, Workspace& workspace, const PageStack& pages)
    : QObject(&window),
      window_(window),
      workspace_(workspace),
      pages_(pages),
      banner_(new Banner),
      status_(named("status", new LineLabel({}, "quiet"))) {
  status_->setContentsMargins(8, 0, 0, 0);
  window.statusBar()->addWidget(status_, 1);
  window.statusBar()->setSizeGripEnabled(false);
  connect(&pages, &PageStack::changed, this, &Notices::show_status);
  connect(&pages, &PageStack::changed, this, &Notices::show_warnings);
  connect(&workspace, &Workspace::analysed, this, &Notices::show_status);
  connect(&workspace, &Workspace::opened, this, &Notices::note_passed_over);
  connect(&workspace, &Workspace::said, this,
          [this](const QString& message) { window_.statusBar()->showMessage(message, 6000); });
  connect(&workspace, &Workspace::failed, this,
          [this](const QString& message) { banner_->show_message(tr("Error"), message); });
}

void Notices::note_passed_over(const Opened& opened) {
  for (const std::string& message : opened.passed_over)
    passed_over_.push_back(tr("Passed over %1.").arg(one_line(message)));
  if (passed_over_.size() > 3)
    passed_over_ = {passed_over_[0], tr("And %1 more files.").arg(passed_over_.size() - 1)};
}

void Notices::show_status() {
  QStringList labels;
  QStringList statuses;
  for (const RunPtr& run : pages_.current().runs_on_show()) {
    labels.push_back(one_line(run->label));
    Session& session = workspace_.session();
    statuses.push_back(one_line(std::ranges::count(session.runs(), run) == 0
                                    ? run->label + " · not loaded"
                                    : status_of(*run, session.ready<AnalysedRun>(run))));
  }
  // Qt shows "[*]" as a star while there are unsaved marks, and a doubled one as itself.
  window_.setWindowTitle(labels.isEmpty()
                             ? "Warpsight[*]"
                             : labels.join(" → ").replace("[*]", "[*][*]") + "[*] – Warpsight");
  status_->setText(statuses.join("    →    "));
}

// What was dismissed stays away, and an error stays, for as long as the same runs are shown.
void Notices::show_warnings() {
  const std::vector<RunPtr> runs = pages_.current().runs_on_show();
  if (passed_over_.isEmpty() &&
      std::ranges::equal(warned_of_, runs, {}, [](const auto& run) { return run.lock(); }))
    return;
  warned_of_.assign(runs.begin(), runs.end());
  QStringList warnings = std::exchange(passed_over_, {});
  for (const RunPtr& run : runs) {
    for (const Diagnostic& diagnostic : run->diagnostics.all()) {
      if (severity_of(diagnostic.code) == Severity::Warning &&
          !pages_.current().warns_of(diagnostic.code))
        warnings.push_back(one_line(run->label + ": " + describe(diagnostic)) + ".");
    }
  }
  banner_->show_message(tr("Warning"), warnings.join('\n'));
}

}  // namespace warpsight
