#include <QFileInfo>

#include "app/gui/pages/page_controller.h"
#include "app/gui/workspace/documents.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

// The empty window: every way to get a profile in.
class StartController : public PageController {
 public:
  explicit StartController(const PageContext& context) : PageController(context) {
    QHBoxLayout* middle = row_layout(nullptr, {}, 0, {kStretch, make_card(), kStretch});
    column_layout(page_, {}, 0, {{kStretch, 2}, middle, {kStretch, 3}});
    connect(&documents(), &Documents::recent_files_changed, this, &PageController::show);
  }

  QWidget* widget() const override { return page_; }
  std::vector<RunPtr> runs_on_show() const override { return {}; }

  // Lists the recent files that are still there.
  void show() override {
    QStringList paths = Documents::recent_files();
    paths.removeIf([](const QString& path) { return !Documents::may_exist(path); });
    clear_layout(recent_);
    if (!paths.isEmpty()) recent_->addWidget(new LineLabel(tr("RECENT"), "section"));
    for (const QString& path : paths) {
      QPushButton* name =
          link(QFileInfo(path).fileName(), 320, [this, path] { documents().open_files({path}); });
      auto* folder = new LineLabel(QFileInfo(path).path(), "quiet");
      folder->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
      recent_->addLayout(row_layout(nullptr, {}, 10, {name, {folder, 1}}));
    }
  }

 private:
  QWidget* make_card() {
    auto* icon = new QLabel;
    icon->setPixmap(QIcon(":/warpsight.png").pixmap(QSize(40, 40), page_->devicePixelRatioF()));
    auto* name = new LineLabel("Warpsight", "headline-neutral");
    QLabel* hint = paragraph(tr("Open or drop a PyTorch or Chrome trace, an Nsight Systems or "
                                "nvprof database, or paste a profiler table. "
                                "Open two to see what changed between them."),
                             "quiet");
    QHBoxLayout* buttons = row_layout(
        nullptr, {0, 6, 0, 0}, 8,
        {button(tr("Open files…"), "primary", [this] { documents().ask_to_open(); }),
         button(tr("Open on a host…"), [this] { documents().ask_to_open_on_host(); }),
         button(tr("Paste a table"), [this] { documents().open_clipboard(); }),
         button(tr("Record a program"), [this] { emit workspace().page_wanted("record"); }),
         kStretch});
    const auto sample = [this](const QString& text, Documents::Sample which) {
      return button(text, [this, which] { documents().open_sample(which); });
    };
    QHBoxLayout* samples =
        row_layout(nullptr, {}, 8,
                   {sample(tr("Try a before and after, from a CPU"), Documents::Sample::Pair),
                    sample(tr("Try a run from an H200 GPU"), Documents::Sample::Gpu), kStretch});
    auto* card = new QWidget;
    card->setFixedWidth(560);
    column_layout(
        card, {}, 10,
        {row_layout(nullptr, {}, 12, {icon, {name, 1}}), hint, buttons, samples, recent_});
    return card;
  }

  QWidget* page_ = new QWidget;
  QVBoxLayout* recent_ = column_layout(nullptr, {}, 4);
};

}  // namespace

PageController* make_start_page(const PageContext& context) {
  return new StartController(context);
}

}  // namespace warpsight
