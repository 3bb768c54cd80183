#include "app/gui/pages/record_form.h"

#include <QCheckBox>
#include <QDir>
#include <QFileDialog>
#include <QFormLayout>
#include <QGridLayout>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QSettings>

#include "app/engine/remote/place.h"
#include "app/gui/workspace/host_dialog.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/model/secrets.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

// In the order of the choices.
enum When : std::uint8_t { WholeRun, SteadySteps, OnDemand };

QString setting(const QString& key) {
  return "record/" + key;
}

// Each line of the environment is one word, whatever blanks it has.
QString masked(const QString& key, const QString& text) {
  if (key != "environment") return qt(mask_secrets(text.toStdString()));
  QStringList lines = text.split('\n');
  for (QString& line : lines) line = qt(mask_secrets_in_words({line.trimmed().toStdString()})[0]);
  return lines.join('\n');
}

void remember_text(const QString& key, const QString& text) {
  const bool is_folder = key == "folder" || key == "output";
  QSettings().setValue(setting(key), is_folder ? text : masked(key, text));
}

// An older version kept secrets, which this takes out of the settings too.
QString remembered_text(const QString& key) {
  if (QSettings().contains(setting(key)))
    remember_text(key, QSettings().value(setting(key)).toString());
  return QSettings().value(setting(key)).toString();
}

}  // namespace

MaybeNanos time_in_field(const std::string& text, const std::string& title) {
  const MaybeNanos time = parse_duration(text);
  if (!time && !text.empty())
    throw Error(title + ": '" + text + "' is not a time with a unit, such as 1.5s or 20ms");
  return time;
}

std::optional<std::int64_t> count_in_field(const std::string& text, const std::string& title) {
  const std::optional<std::int64_t> count = parse_integer(text);
  if (count < 1 && !text.empty())
    throw Error(title + ": '" + text + "' is not a number of 1 or more");
  return count;
}

RecordForm::RecordForm()
    : host_(named("record_host", host_box(tr("This machine, or a host for ssh")))),
      environment_(named("record_environment", new QPlainTextEdit)),
      when_(named("record_when", new Choice)) {
  environment_->setPlaceholderText(tr("NAME=value, one a line"));
  environment_->setPlainText(remembered_text("environment"));
  set_look(environment_, "field");
  environment_->setTabChangesFocus(true);
  environment_->setFixedHeight(fontMetrics().lineSpacing() * 3 + 16);

  auto* form = new QFormLayout(this);
  form->setContentsMargins({});
  form->setSpacing(7);
  form->addRow(new LineLabel(tr("RUN"), "section"));
  form->addRow(tr("Host"), host_);
  form->addRow(tr("Program"), line_with_chooser("program", tr("Such as python3"), false));
  form->addRow(tr("Arguments"), line("arguments", tr("Such as train.py --steps 20")));
  form->addRow(tr("Folder"), line_with_chooser("folder", QDir::currentPath(), true));
  form->addRow(tr("Environment"), environment_);
  form->addRow(tr("Save in"), line_with_chooser("output", tr("The same folder"), true));
  add_parts(form);
  add_schedule(form);
  setFocusProxy(lines_["program"]);
  connect(host_, &QComboBox::editTextChanged, this, &RecordForm::show_place);
  host_->setEditText(QSettings().value(setting("host")).toString());
  for (const auto& [whole, part] :
       {std::pair("cuda", "samples"), std::pair("cuda", "profiler_calls"),
        std::pair("torch", "shapes"), std::pair("torch", "modules"),
        std::pair("torch", "compile")}) {
    boxes_[part]->setEnabled(boxes_[whole]->isChecked());
    connect(boxes_[whole], &QCheckBox::toggled, boxes_[part], &QWidget::setEnabled);
  }
}

void RecordForm::add_parts(QFormLayout* form) {
  form->addRow(new LineLabel(tr("CAPTURE"), "section"));
  const std::array boxes = {box("cuda", tr("CUDA kernels, copies and calls"), true),
                            box("samples", tr("GPU clock, power and memory"), true),
                            box("nvtx", tr("NVTX ranges"), true),
                            box("python", tr("Samples of Python's stacks"), true),
                            box("gc", tr("Garbage collections"), true),
                            box("torch", tr("PyTorch ops"), true),
                            box("modules", tr("The module of each op"), true),
                            box("compile", tr("torch.compile"), true),
                            box("shapes", tr("Input shapes"), false),
                            box("stacks", tr("Python stack of each op"), false),
                            box("memory", tr("Allocations of memory"), false)};
  auto* grid = new QGridLayout;
  constexpr int kRows = (boxes.size() + 1) / 2;
  int place = 0;
  for (QCheckBox* each : boxes) {
    grid->addWidget(each, place % kRows, place / kRows);
    ++place;
  }
  form->addRow(grid);
}

void RecordForm::add_schedule(QFormLayout* form) {
  form->addRow(new LineLabel(tr("WHEN"), "section"));
  when_->addItems({tr("The whole run, or a stretch of it"), tr("Steady steps"), tr("On demand")});
  when_->setCurrentIndex(
      std::clamp<int>(QSettings().value(setting("when")).toInt(), WholeRun, OnDemand));
  form->addRow(tr("Record"), when_);
  // A row shows only with the choices that it belongs to.
  const auto add_row = [this, form](std::vector<int> choices, const QString& title,
                                    QWidget* field) {
    title.isEmpty() ? form->addRow(field) : form->addRow(title, field);
    const auto follow = [=, shown_for = std::move(choices),
                         label = form->labelForField(field)](int when) {
      const bool is_shown = std::ranges::count(shown_for, when) > 0;
      field->setHidden(!is_shown);
      if (label != nullptr) label->setHidden(!is_shown);
    };
    follow(when_->currentIndex());
    connect(when_, &QComboBox::currentIndexChanged, this, follow);
  };
  add_row({WholeRun, SteadySteps}, tr("Delay"), line("delay", tr("None, or such as 30s")));
  add_row({WholeRun}, tr("Duration"), line("duration", tr("To the end, or such as 500ms")));
  add_row({WholeRun}, {},
          box("profiler_calls", tr("Only from cudaProfilerStart to cudaProfilerStop"), false));
  add_row({SteadySteps}, tr("Steps"), line("steps", "5"));
  add_row({SteadySteps}, {}, box("then_stop", tr("Then stop the program"), false));
  add_row({OnDemand}, tr("Keep the last"),
          line("last", tr("Nothing, which is free, or such as 30s")));
}

QLineEdit* RecordForm::line(const QString& key, const QString& example) {
  auto* edit = lines_[key] = new QLineEdit(remembered_text(key));
  edit->setObjectName("record_" + key);
  edit->setPlaceholderText(example);
  connect(edit, &QLineEdit::returnPressed, this, &RecordForm::submitted);
  return edit;
}

QLayout* RecordForm::line_with_chooser(const QString& key, const QString& example, bool is_folder) {
  QLineEdit* edit = line(key, example);
  QHBoxLayout* row = row_layout(nullptr, {}, 4);
  row->addWidget(edit, 1);
  row->addWidget(button("…", [this, edit, is_folder] {
    const QString path =
        is_folder ? QFileDialog::getExistingDirectory(this, tr("Choose a folder"), edit->text())
                  : QFileDialog::getOpenFileName(this, tr("Choose a program"), edit->text(), {},
                                                 nullptr, QFileDialog::DontResolveSymlinks);
    if (!path.isEmpty()) edit->setText(path);
  }));
  return row;
}

QCheckBox* RecordForm::box(const QString& key, const QString& title, bool is_on) {
  auto* made = boxes_[key] = new QCheckBox(title);
  made->setObjectName("record_" + key);
  made->setChecked(QSettings().value(setting(key), is_on).toBool());
  return made;
}

void RecordForm::remember() const {
  QSettings settings;
  for (const auto& [key, edit] : lines_) remember_text(key, edit->text());
  for (const auto& [key, check] : boxes_) settings.setValue(setting(key), check->isChecked());
  settings.setValue(setting("host"), qt(host()));
  if (remote::is_host_name(host())) remember_host(qt(host()));
  settings.setValue(setting("when"), when_->currentIndex());
  remember_text("environment", environment_->toPlainText());
}

std::string RecordForm::text_of(const QString& key) const {
  return lines_.at(key)->text().trimmed().toStdString();
}

std::string RecordForm::host() const {
  return host_->currentText().trimmed().toStdString();
}

// The choosers look at this machine.
void RecordForm::show_place() {
  const bool is_here = host().empty();
  for (QPushButton* chooser : findChildren<QPushButton*>()) chooser->setEnabled(is_here);
  lines_["folder"]->setPlaceholderText(is_here ? QDir::currentPath()
                                               : tr("Your home folder there"));
}

collector::Capture RecordForm::capture() const {
  const auto is_on = [this](const char* key) {
    const QCheckBox* check = boxes_.at(key);
    return check->isChecked() && check->isEnabledTo(this) && check->isVisibleTo(this);
  };
  const auto time_of = [this](const char* key, const char* title) {
    return lines_.at(key)->isVisibleTo(this) ? time_in_field(text_of(key), title) : std::nullopt;
  };
  collector::Capture chosen{.cuda = is_on("cuda"),
                            .nvtx = is_on("nvtx"),
                            .torch = is_on("torch"),
                            .samples = is_on("samples"),
                            .shapes = is_on("shapes"),
                            .stacks = is_on("stacks")};
  chosen.python = is_on("python");
  chosen.memory = is_on("memory");
  chosen.gc = is_on("gc");
  chosen.modules = is_on("modules");
  chosen.compile = is_on("compile");
  chosen.delay = time_of("delay", "Delay").value_or(0);
  chosen.duration = time_of("duration", "Duration");
  chosen.then_stop = is_on("then_stop");
  chosen.between_profiler_calls = is_on("profiler_calls");
  if (when_->currentIndex() == SteadySteps)
    chosen.steps = count_in_field(text_of("steps"), "Steps").value_or(5);
  chosen.on_demand = when_->currentIndex() == OnDemand;
  chosen.last = time_of("last", "Keep the last");
  return chosen;
}

RecordOrder RecordForm::order() const {
  RecordOrder order{.program = text_of("program"),
                    .arguments = text_of("arguments"),
                    .folder = text_of("folder"),
                    .output_folder = text_of("output"),
                    .capture = capture()};
  if (!host().empty() && order.capture.on_demand)
    throw Error(
        "On demand works only on this machine. On a host, use 'warpsight record --on-demand' and "
        "'warpsight capture'");
  if (text_of("program").empty()) throw Error("Name the program to run");
  for (const auto& [key, title, text] :
       {std::tuple("program", "Program", lines_.at("program")->text()),
        std::tuple("arguments", "Arguments", lines_.at("arguments")->text()),
        std::tuple("environment", "Environment", environment_->toPlainText())}) {
    // Stars are a mask only where a secret would be.
    const QString filled = QString(text).replace(qt(kMask), "\x01");
    if (masked(key, filled).count('\x01') < filled.count('\x01'))
      throw Error(std::string(title) +
                  ": secrets are not remembered, so type it again in place of " +
                  std::string(kMask));
  }
  // Python holds back its output when that is not a terminal.
  order.environment = {"PYTHONUNBUFFERED=1"};
  for (const QString& entry : environment_->toPlainText().split('\n')) {
    const std::string text = entry.trimmed().toStdString();
    if (text.empty()) continue;
    if (text.find('=') == 0 || text.find('=') >= text.find(' '))
      throw Error("Environment: '" + mask_secrets(text) + "' is not NAME=value");
    order.environment.push_back(text);
  }
  return order;
}

}  // namespace warpsight
