#include "app/gui/workspace/host_dialog.h"

#include <QDir>
#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QSettings>
#include <QTreeWidget>

#include "app/engine/remote/fetch.h"
#include "base/text.h"
#include "base/units.h"
#include "views/common/background_task.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

constexpr int kPathRole = Qt::UserRole;
constexpr int kIsFolderRole = Qt::UserRole + 1;

// Only offers: ssh itself reads the configuration.
QStringList configured_hosts() {
  QStringList hosts;
  QFile config(QDir::homePath() + "/.ssh/config");
  if (!config.open(QIODevice::ReadOnly)) return hosts;
  for (const QString& line : QString::fromUtf8(config.readAll()).split('\n')) {
    const QStringList words = line.section('#', 0, 0).simplified().split(' ');
    if (words[0].toLower() == "host") hosts += words.mid(1);
  }
  hosts.removeIf([](const QString& host) { return !remote::is_host_name(host.toStdString()); });
  return hosts;
}

void add_entry(QTreeWidget* tree, const QString& folder, const remote::Listing::Entry& entry) {
  auto* item = new QTreeWidgetItem(tree, {one_line(entry.name) + (entry.bytes ? "" : "/"),
                                          entry.bytes ? qt(format_bytes(*entry.bytes)) : ""});
  item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
  item->setData(0, kPathRole, QDir::cleanPath(folder + '/' + qt(entry.name)));
  item->setData(0, kIsFolderRole, !entry.bytes);
}

}  // namespace

QComboBox* host_box(const QString& placeholder) {
  auto* box = new Choice;
  box->setFocusPolicy(Qt::StrongFocus);
  box->setEditable(true);
  box->setInsertPolicy(QComboBox::NoInsert);
  QStringList hosts = QSettings().value("hosts").toStringList() + configured_hosts();
  hosts.removeDuplicates();
  box->addItems(hosts);
  box->clearEditText();
  box->lineEdit()->setPlaceholderText(placeholder);
  return box;
}

void remember_host(const QString& host) {
  constexpr qsizetype kMost = 12;
  QStringList hosts = QStringList(host) + QSettings().value("hosts").toStringList();
  hosts.removeDuplicates();
  QSettings().setValue("hosts", hosts.mid(0, kMost));
}

HostDialog::HostDialog(QWidget* parent, const QString& host, const QString& path)
    : QDialog(parent),
      host_(named("host", host_box(tr("As you give it to ssh, such as me@gpu1")))),
      path_(named("host_path", new QLineEdit(path))),
      step_(named("host_step", new QLineEdit)),
      entries_(named("host_entries", new QTreeWidget)),
      state_(named("host_state", paragraph({}, "quiet"))),
      task_(new BackgroundTask(this)) {
  setWindowTitle(tr("Open on a host"));
  setAttribute(Qt::WA_DeleteOnClose);
  resize(680, 500);
  host_->setEditText(host.isEmpty() ? QSettings().value("hosts").toStringList().value(0) : host);
  if (host.isEmpty()) path_->setText(QSettings().value("host_path").toString());
  path_->setPlaceholderText(
      tr("A file or a folder; from your home folder unless it begins with /"));
  step_->setPlaceholderText(tr("All, or a step's number"));
  entries_->setHeaderLabels({tr("Name"), tr("Size")});
  entries_->setRootIsDecorated(false);
  entries_->setUniformRowHeights(true);
  entries_->header()->setStretchLastSection(false);
  entries_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  state_->setText(tr("Your own ssh connects, and the warpsight there reads the file."));

  QPushButton* browse = button(tr("Browse"), [this] { list(); });
  QPushButton* cancel = button(tr("Cancel"), [this] { reject(); });
  QPushButton* open = button(tr("Open"), "primary", [this] { choose(); });
  for (QPushButton* each : {browse, cancel}) each->setAutoDefault(false);
  auto* form = new QFormLayout;
  form->addRow(tr("Host"), host_);
  form->addRow(tr("Path"), row_layout(nullptr, {}, 6, {{path_, 1}, browse}));
  form->addRow(tr("Only step"), step_);
  column_layout(
      this, {14, 14, 14, 14}, 8,
      {form, {entries_, 1}, state_, row_layout(nullptr, {}, 6, {kStretch, cancel, open})});
  open->setDefault(true);

  connect(task_, &BackgroundTask::failed, state_, &QLabel::setText);
  connect(entries_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
    if (item != nullptr) path_->setText(item->data(0, kPathRole).toString());
  });
  connect(entries_, &QTreeWidget::itemDoubleClicked, this, [this](const QTreeWidgetItem* item) {
    item->data(0, kIsFolderRole).toBool() ? list() : choose();
  });
}

QString HostDialog::host() const {
  return host_->currentText().trimmed();
}

void HostDialog::list() {
  state_->setText(tr("Asking %1…").arg(host()));
  task_->start([this, place = remote::Place{host().toStdString(), path_->text().toStdString()}](
                   Progress& progress) {
    return [this, listing = remote::list_folder(place, progress)] {
      const QString folder = qt(listing.folder);
      entries_->clear();
      if (folder != "/") add_entry(entries_, folder, {".."});
      for (const remote::Listing::Entry& entry : listing.entries)
        add_entry(entries_, folder, entry);
      path_->setText(folder);
      state_->setText(
          tr("Double-click a folder to enter it. Open takes a file, or a whole folder."));
    };
  });
}

void HostDialog::choose() {
  if (path_->text().isEmpty()) return list();
  const std::string step = step_->text().trimmed().toStdString();
  try {
    remote::check_host_name(host().toStdString());
    if (!step.empty() && parse_integer(step) < 0)
      throw Error("'" + step + "' is not a step's number");
  } catch (const Error& error) {
    return state_->setText(qt(error.what()));
  }
  remember_host(host());
  QSettings().setValue("host_path", path_->text());
  emit chosen(host() + ':' + path_->text(), parse_integer(step));
  accept();
}

}  // namespace warpsight
