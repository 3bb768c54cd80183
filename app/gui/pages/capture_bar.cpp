#include "app/gui/pages/capture_bar.h"

#include <QLineEdit>

#include "app/engine/record.h"
#include "app/gui/pages/record_form.h"
#include "base/units.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

// In the order of the choices.
enum CaptureKind : std::uint8_t { NextSteps, NextSeconds, LastSeconds };

}  // namespace

QStringList saved_lines(const QString& path, const std::vector<std::string>& remarks) {
  QStringList lines(QObject::tr("Saved as %1").arg(path));
  for (const std::string& remark : remarks) lines.push_back(one_line(remark));
  return lines;
}

CaptureBar::CaptureBar()
    : kind_(named("capture_kind", new Choice)),
      amount_(named("capture_amount", new QLineEdit)),
      button_(button({}, "primary", [this] { press(); })),
      state_(named("capture_state", paragraph({}, "quiet"))) {
  kind_->setMinimumWidth(150);
  amount_->setFixedWidth(130);
  column_layout(this, {}, 6,
                {row_layout(nullptr, {}, 6, {kind_, amount_, button_, kStretch}), state_});
  connect(kind_, &QComboBox::currentIndexChanged, this, &CaptureBar::show_kind);
  connect(amount_, &QLineEdit::returnPressed, this, &CaptureBar::press);
  connect(task_, &BackgroundTask::failed, this, [this](const QString& message) {
    capturing_.reset();
    show_state(tr("Not captured: %1").arg(message));
  });
  connect(&poll_, &QTimer::timeout, this, [this] {
    const double fraction = capturing_->fraction();
    state_->setText(qt(capturing_->stage()) +
                    (fraction < 0 ? "…" : QString(": %1 %").arg(qRound(fraction * 100))));
  });
  hide();
}

void CaptureBar::serve(const std::filesystem::path& recording, MaybeNanos last) {
  recording_ = recording;
  last_ = last;
  kind_->clear();
  kind_->addItems({tr("The next steps"), tr("The next seconds")});
  if (last) kind_->addItem(tr("The last seconds"));
  kind_->setCurrentIndex(last ? LastSeconds : NextSteps);
  show_state({});
  show();
}

void CaptureBar::show_kind() {
  amount_->clear();
  const int kind = kind_->currentIndex();
  amount_->setPlaceholderText(kind == NextSteps     ? "5"
                              : kind == NextSeconds ? "2s"
                                                    : qt(format_duration(last_.value_or(0))));
}

collector::CaptureRequest CaptureBar::request() const {
  const std::string text = amount_->text().trimmed().toStdString();
  switch (kind_->currentIndex()) {
    case NextSteps:
      return {.steps = count_in_field(text, "Steps").value_or(5)};
    case NextSeconds:
      return {.duration = time_in_field(text, "Time").value_or(2'000'000'000)};
    default:
      return {.last = text.empty() ? last_ : time_in_field(text, "Time")};
  }
}

void CaptureBar::press() {
  if (capturing_) return capturing_->cancel();
  collector::CaptureRequest asked;
  try {
    asked = request();
  } catch (const Error& error) {
    return show_state(qt(error.what()));
  }
  capturing_ = std::make_shared<Progress>();
  capturing_->begin("Asking");
  show_state({});
  task_->start([this, asked, recording = recording_,
                capturing = capturing_](Progress& page) -> BackgroundTask::Delivery {
    // A window that closes still saves what was captured.
    const std::stop_callback end_early(page.stop_token(), [&] { capturing->cancel(); });
    QStringList remarks;
    const Captured captured = take_capture(
        choose_recorders({.recording = recording}), asked, {},
        [&](const std::string& text) { remarks.push_back(qt("warpsight: " + text)); }, *capturing);
    capturing->begin("Saving");
    Progress saving;
    const SavedSpool file = save_spools(captured.spools, captured.output.path, {}, saving);
    const QString path = qt(std::filesystem::absolute(captured.output.path).string());
    remarks = saved_lines(path, remarks_on(file)) + remarks;
    return [this, path, remarks, has_events = file.event_count() > 0] {
      capturing_.reset();
      show_state(remarks.join('\n'));
      if (has_events) emit saved(path);
    };
  });
}

void CaptureBar::show_state(const QString& text) {
  capturing_ ? poll_.start(100) : poll_.stop();
  state_->setText(text);
  state_->setVisible(capturing_ || !text.isEmpty());
  kind_->setEnabled(!capturing_);
  amount_->setEnabled(!capturing_);
  button_->setText(capturing_ ? tr("End capture") : tr("Capture"));
}

}  // namespace warpsight
