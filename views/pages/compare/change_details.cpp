#include "views/pages/compare/change_details.h"

#include <QButtonGroup>
#include <QGridLayout>
#include <QScrollArea>
#include <ranges>

#include "analysis/compare/wording.h"
#include "analysis/names/short_name.h"
#include "base/units.h"
#include "report/charts/comparison_charts.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

enum DetailsTab { Waterfall, SelectedRow };

// It takes the width that there is, and never asks for more.
LineLabel* fitted(std::string_view text, const char* look = "") {
  auto* label = new LineLabel(one_line(text), look);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return label;
}

// Kernels may differ in any part of their names, so this cuts nothing. It may break after "_",
// which would spoil a copy.
QLabel* wrapped(std::string_view name, const char* look = "") {
  QLabel* label = paragraph(one_line(name).replace("_", "_\u200B"), look);
  label->setTextInteractionFlags(Qt::NoTextInteraction);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Minimum);
  return label;
}

}  // namespace

ChangeDetails::ChangeDetails() : tabs_(new QButtonGroup(this)) {
  QWidget* bar = surface("panel");
  row_layout(bar, {10, 6, 10, 6}, 6,
             {tab_button(tabs_, tr("Waterfall")), tab_button(tabs_, tr("Selected row")), kStretch});
  connect(tabs_, &QButtonGroup::idClicked, this, &ChangeDetails::refresh);
  auto* page = new QWidget;
  content_ = column_layout(page, {12, 6, 12, 8}, 6);
  column_layout(this, {}, 0, {bar, scroll_vertically(new QScrollArea, page)});
  setMinimumWidth(330);
}

void ChangeDetails::show_comparison(std::shared_ptr<const Comparison> comparison) {
  comparison_ = std::move(comparison);
  row_ = nullptr;
  tabs_->button(Waterfall)->setChecked(true);
  refresh();
}

void ChangeDetails::set_row(const RowChange* row, RowDetail detail) {
  row_ = row;
  detail_ = std::move(detail);
  if (tabs_->checkedId() == SelectedRow) refresh();
}

void ChangeDetails::turn_to_row() {
  if (tabs_->checkedId() == SelectedRow) return;
  tabs_->button(SelectedRow)->setChecked(true);
  refresh();
}

void ChangeDetails::refresh() {
  clear_layout(content_);
  if (!comparison_) return;
  tabs_->checkedId() == Waterfall ? add_waterfalls() : add_row();
  content_->addStretch();
}

void ChangeDetails::add_waterfalls() {
  const auto draw = [comparison = comparison_](double width, double /*height*/) {
    Drawing all{width};
    for (Drawing chart :
         {parts_waterfall(*comparison, width, 5), rows_waterfall(*comparison, width, 7),
          samples_chart(*comparison, width)}) {
      if (!chart.empty()) all.place(std::move(chart), 0, all.empty() ? 0 : all.height + 10);
    }
    return all;
  };
  auto* charts = named("waterfall", new DrawingView(draw));
  content_->addWidget(charts);
  if (charts->drawing().empty())
    content_->addWidget(paragraph(tr("There is no change that can be broken down."), "quiet"));
}

void ChangeDetails::add_row() {
  if (row_ == nullptr)
    return content_->addWidget(paragraph(tr("Choose a row in the table."), "quiet"));
  content_->addWidget(wrapped(row_->short_name, "title"));
  const std::string interval = describe_interval(row_->ranked());
  content_->addWidget(
      fitted(describe_match(*row_) + (interval.empty() ? "" : " · " + interval), "quiet"));
  auto* histograms = new DrawingView(
      [detail = RowDetail{.durations = detail_.durations}](double width, double /*height*/) {
        return overlaid_histograms(detail, width, 140);
      });
  histograms->setObjectName("histograms");
  content_->addWidget(histograms);
  add_launch();
  constexpr std::size_t kMostNames = 12;
  std::vector<NameOfKind> shown;
  for (const std::vector<RowChange::Member>& members : row_->members) {
    for (const RowChange::Member& member : members | std::views::take(kMostNames))
      shown.push_back({*member.name, member.kind});
  }
  const std::vector<std::string> shortened = short_names(shown);
  auto name = shortened.begin();
  for (const std::size_t side : kSides) {
    const std::vector<RowChange::Member>& members = row_->members[side];
    if (!members.empty())
      content_->addWidget(new LineLabel(side == kBefore ? tr("BEFORE") : tr("AFTER"), "section"));
    for (std::size_t i = 0; i < std::min(members.size(), kMostNames); ++i, ++name) {
      const std::string calls = members[i].calls > 0 ? format_count(members[i].calls) + " × " : "";
      auto* time = new LineLabel(qt(format_duration(members[i].time)), "quiet");
      content_->addLayout(row_layout(nullptr, {}, 8, {{wrapped(calls + *name), 1}, time}));
      if (*members[i].name != *name) content_->addWidget(fitted(*members[i].name, "quiet"));
    }
    if (members.size() > kMostNames)
      content_->addWidget(
          new LineLabel(tr("and %1 more").arg(members.size() - kMostNames), "quiet"));
  }
}

void ChangeDetails::add_launch() {
  if (detail_.launch.empty()) return;
  auto* settings = new QWidget;
  auto* grid = new QGridLayout(settings);
  grid->setContentsMargins({});
  grid->setVerticalSpacing(2);
  grid->setColumnStretch(1, 1);
  const bool has_both_sides = row_->before && row_->after;
  for (const RowDetail::Setting& setting : detail_.launch) {
    const auto value = [&](std::size_t side) {
      return setting.values[side].empty() ? std::string(kUnknown) : setting.values[side];
    };
    const int line = grid->rowCount();
    grid->addWidget(new LineLabel(qt(setting.title), "quiet"), line, 0);
    if (has_both_sides && setting.has_changed()) {
      grid->addWidget(fitted(value(kBefore)), line, 1);
      grid->addWidget(fitted("→ " + value(kAfter)), line + 1, 1);
    } else {
      grid->addWidget(fitted(value(row_->before ? kBefore : kAfter), "quiet"), line, 1);
    }
  }
  content_->addWidget(settings);
}

}  // namespace warpsight
