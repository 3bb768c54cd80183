#include "views/common/stack_view.h"

#include "analysis/names/library_frames.h"
#include "analysis/names/short_name.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

// The function comes first, since a narrow panel cuts the end.
QWidget* frame_line(const std::string& text, bool is_users) {
  const std::string shortened = short_name(text, Kind::Python);
  const StackFrame frame = parse_frame(shortened);
  auto* line = new QWidget;
  line->setToolTip(plain_tooltip(qt(text)));
  QHBoxLayout* parts = row_layout(line, {is_users ? 0 : 12, 0, 0, 0}, 8);
  auto* function = new LineLabel(one_line(frame.function), is_users ? "" : "quiet");
  QFont font = function->font();
  font.setBold(is_users);
  function->setFont(font);
  parts->addWidget(function);
  const std::string place = std::string(frame.file) + ":" + std::to_string(frame.line);
  if (!frame.file.empty())
    parts->addWidget(new LineLabel(one_line(place), is_users ? "" : "quiet"));
  parts->addStretch();
  return line;
}

// Its lines are made only while it is open, since most never are.
QWidget* folded_frames(const FrameGroup& group, bool is_open) {
  auto* whole = new QWidget;
  QVBoxLayout* inside = column_layout(nullptr, {}, 3);
  QPushButton* toggle = link({}, 0, [] {});
  toggle->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  column_layout(whole, {}, 3, {toggle, inside});
  const auto set_open = [toggle, inside, summary = one_line(group.summary).replace(u'&', "&&"),
                         frames =
                             std::vector(group.frames.begin(), group.frames.end())](bool open) {
    toggle->setText((open ? "▾ " : "▸ ") + summary);
    clear_layout(inside);
    if (!open) return;
    for (const std::string& frame : frames) inside->addWidget(frame_line(frame, false));
  };
  QObject::connect(toggle, &QPushButton::clicked, whole,
                   [set_open, inside] { set_open(inside->count() == 0); });
  set_open(is_open);
  return whole;
}

}  // namespace

StackView::StackView() : lines_(column_layout(this, {}, 3)) {}

void StackView::set_frames(const std::vector<std::string>& frames) {
  clear_layout(lines_);
  if (!frames.empty()) lines_->addWidget(new LineLabel(tr("PYTHON STACK"), "section"));
  const std::vector<FrameGroup> groups = group_frames(frames);
  for (const FrameGroup& group : groups) {
    if (group.summary.empty()) {
      for (const std::string& frame : group.frames) lines_->addWidget(frame_line(frame, true));
    } else {
      lines_->addWidget(folded_frames(group, groups.size() == 1));
    }
  }
}

QString stack_tooltip(std::string_view stack) {
  constexpr std::size_t kMostUnfolded = 5;
  const std::vector<std::string> frames = frames_in(stack);
  QStringList lines;
  for (const FrameGroup& group : group_frames(frames)) {
    const bool is_users = group.summary.empty();
    if (!is_users && group.frames.size() > kMostUnfolded) {
      lines += "<i>" + one_line(group.summary).toHtmlEscaped() + "</i>";
      continue;
    }
    for (const std::string& frame : group.frames) {
      const QString text = one_line(frame).toHtmlEscaped();
      lines += is_users ? "<b>" + text + "</b>" : text;
    }
  }
  return "<p style='white-space:pre'>" + lines.join("<br>") + "</p>";
}

}  // namespace warpsight
