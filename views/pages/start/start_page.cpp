#include "views/pages/start/start_page.h"

#include <QFileInfo>

#include "views/common/widgets.h"

namespace warpsight {

StartPage::StartPage() : recent_(column_layout(nullptr, {}, 4)) {
  auto* card = new QWidget;
  card->setFixedWidth(560);
  QVBoxLayout* layout = column_layout(card, {}, 10);
  auto* icon = new QLabel;
  icon->setPixmap(QIcon(":/warpsight.png").pixmap(QSize(40, 40), devicePixelRatioF()));
  QHBoxLayout* title = row_layout(nullptr, {}, 12);
  title->addWidget(icon);
  title->addWidget(new LineLabel("Warpsight", "headline-neutral"), 1);
  layout->addLayout(title);
  layout->addWidget(paragraph(tr("Open or drop a PyTorch or Chrome trace, an Nsight Systems or "
                                 "nvprof database, or paste a profiler table. "
                                 "Open two to see what changed between them."),
                              "quiet"));
  QHBoxLayout* buttons = row_layout(nullptr, {0, 6, 0, 0}, 8);
  buttons->addWidget(button(
      tr("Open files…"), [this] { emit open_requested(); }, "primary"));
  buttons->addWidget(button(tr("Paste a table"), [this] { emit paste_requested(); }));
  buttons->addWidget(button(tr("Record a program"), [this] { emit record_requested(); }));
  buttons->addStretch();
  layout->addLayout(buttons);
  QHBoxLayout* samples = row_layout(nullptr, {}, 8);
  samples->addWidget(
      button(tr("Try a before and after, from a CPU"), [this] { emit pair_requested(); }));
  samples->addWidget(
      button(tr("Try a run from an H200 GPU"), [this] { emit gpu_run_requested(); }));
  samples->addStretch();
  layout->addLayout(samples);
  layout->addLayout(recent_);
  QVBoxLayout* page = column_layout(this);
  page->addStretch(2);
  QHBoxLayout* middle = row_layout(nullptr);
  middle->addStretch();
  middle->addWidget(card);
  middle->addStretch();
  page->addLayout(middle);
  page->addStretch(3);
}

void StartPage::list_recent_files(const QStringList& paths) {
  QStringList recent = paths;
  recent.removeIf([](const QString& path) { return !QFileInfo::exists(path); });
  clear_layout(recent_);
  if (!recent.isEmpty()) recent_->addWidget(new LineLabel(tr("RECENT"), "section"));
  for (const QString& path : recent) {
    QHBoxLayout* line = row_layout(nullptr, {}, 10);
    line->addWidget(
        link(QFileInfo(path).fileName(), 320, [this, path] { emit file_requested(path); }));
    auto* folder = new LineLabel(QFileInfo(path).path(), "quiet");
    folder->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    line->addWidget(folder, 1);
    recent_->addLayout(line);
  }
}

}  // namespace warpsight
