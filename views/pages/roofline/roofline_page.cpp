#include "views/pages/roofline/roofline_page.h"

#include <QButtonGroup>
#include <QInputDialog>
#include <QScrollArea>
#include <QSplitter>
#include <utility>

#include "analysis/index/origin.h"
#include "analysis/path/changes.h"
#include "base/error.h"
#include "report/charts/roofline_chart.h"
#include "report/tables/overview_grids.h"
#include "report/tables/roofline_grids.h"
#include "views/common/background_task.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"
#include "views/tables/filter_box.h"
#include "views/tables/table_view.h"

namespace warpsight {
namespace {

QString place_of_call(const Origin& origin) {
  QStringList parts;
  if (!origin.modules.empty()) parts << one_line(origin.label());
  if (const auto& line = origin.model_line ? origin.model_line : origin.line)
    parts << QStringLiteral("%1:%2").arg(one_line(line->file).section(u'/', -1),
                                         QString::number(line->line));
  return parts.isEmpty() ? QString() : QObject::tr("The last call is in %1").arg(parts.join(", "));
}

}  // namespace

RooflinePage::RooflinePage()
    : headline_(named("roofline_headline", paragraph({}, "title"))),
      limits_fault_(named("limits_fault", new LineLabel({}, "warning"))),
      limits_box_(named("gpu_limits", new Choice)),
      window_chip_(button({}, [this] { emit time_window_dismissed(); })),
      chart_(named("roofline_chart", new DrawingView(
                                         [this](double width, double height) {
                                           return sheet_ ? roofline_chart(*sheet_->roofline, width,
                                                                          height)
                                                         : Drawing();
                                         },
                                         false))),
      details_(column_layout(nullptr, {}, 6)),
      tabs_(new QButtonGroup(this)),
      filter_(new FilterBox),
      table_(named("roofline_table", new TableView)),
      body_(
          splitter_of(Qt::Vertical, make_top(), column_of({make_table_bar(), table_}), {300, 270})),
      origin_task_(new BackgroundTask(this)) {
  limits_box_->setFixedWidth(230);
  limits_box_->addItem(tr("Limits of the run's GPU"));
  limits_box_->addItem(tr("Limits of your own…"));
  for (const GpuModel& model : gpu_models())
    limits_box_->addItem(tr("Limits of %1").arg(qt(model.name)), qt(model.name));
  limits_box_->setAccessibleName(tr("Limits of the GPU"));
  limits_fault_->hide();
  window_chip_->setToolTip(tr("Only these calls count. Click to see the whole run."));
  window_chip_->hide();
  QHBoxLayout* head = row_layout(nullptr, {16, 10, 16, 6}, 12, {{headline_, 1}, window_chip_});
  column_layout(this, {}, 0, {head, {body_, 1}, kStretch});
  (new TableMenu(this, [this] { return snapshot(); }))->attach_to(table_);
  table_->set_empty_text(tr("No op matches."));
  setFocusProxy(table_);

  connect(limits_box_, &QComboBox::activated, this, &RooflinePage::take_limits);
  connect(filter_, &FilterBox::changed, this, &RooflinePage::fill_table);
  connect(tabs_, &QButtonGroup::idClicked, this, &RooflinePage::fill_table);
  connect(table_, &TableView::row_chosen, this, [this](const TableModel::RowRef& place) {
    if (tabs_->checkedId() == Ops) choose_row(place.row);
  });
  connect(table_, &TableView::activated, this, [this](const QModelIndex& index) {
    if (!sheet_ || table_->is_replacing() || tabs_->checkedId() == Classes) return;
    const std::size_t row = table_->table().row_at(index).row;
    const Roofline& roofline = *sheet_->roofline;
    emit event_chosen(tabs_->checkedId() == Ops ? roofline.rows[row].example
                                                : roofline.collectives[row].shortest_kernel);
  });
  chart_->on_choice([this](std::size_t row) {
    if (tabs_->checkedId() != Ops) tabs_->button(Ops)->click();
    table_->mark_row(row);
    choose_row(row);
  });
}

QWidget* RooflinePage::make_top() {
  chart_->setAccessibleName(tr("Roofline"));
  chart_->setMinimumSize(320, 200);
  auto* side = named("roofline_details", new QWidget);
  column_layout(side, {8, 0, 8, 6}, 0, {details_, {kStretch, 1}});
  auto* top = new QWidget;
  row_layout(top, {12, 2, 8, 6}, 12, {{chart_, 11}, {scroll_vertically(new QScrollArea, side), 9}});
  return top;
}

QWidget* RooflinePage::make_table_bar() {
  QWidget* bar = surface("panel");
  row_layout(bar, {10, 6, 10, 6}, 6,
             {tab_button(tabs_, tr("Ops and shapes"), "tab"),
              tab_button(tabs_, tr("Classes"), "tab"),
              tab_button(tabs_, tr("Collectives"), "tab"),
              {filter_, 1},
              {limits_fault_, 2},
              limits_box_});
  tabs_->button(Ops)->setChecked(true);
  return bar;
}

void RooflinePage::take_limits(int choice) {
  constexpr int kOwn = 1;
  std::string given = limits_box_->itemData(choice).toString().toStdString();
  bool is_taken = true;
  if (choice == kOwn) {
    given =
        QInputDialog::getText(this, tr("Limits of your own"),
                              tr("Figures in TFLOP/s and GB/s, such as bf16=250 bandwidth=1800"),
                              QLineEdit::Normal, qt(limits_), &is_taken)
            .trimmed()
            .toStdString();
  }
  limits_fault_->hide();
  try {
    if (is_taken) check_gpu_limits(given);
  } catch (const Error& error) {
    limits_fault_->setText(one_line(error.what()));
    limits_fault_->show();
    is_taken = false;
  }
  if (!is_taken) return limits_box_->setCurrentIndex(limits_choice_);
  limits_choice_ = choice;
  if (std::exchange(limits_, given) != given) emit limits_changed();
}

void RooflinePage::set_window_title(const QString& title) {
  window_chip_->setText(title + "  ×");
  window_chip_->setVisible(!title.isEmpty());
}

void RooflinePage::show_message(const QString& text) {
  origin_task_->cancel();
  sheet_.reset();
  headline_->setText(text);
  table_->show_data({}, {});
  clear_layout(details_);
  chart_->redraw();
  body_->hide();
}

void RooflinePage::show_sheet(std::shared_ptr<const RooflineSheet> sheet) {
  sheet_ = std::move(sheet);
  const Roofline& roofline = *sheet_->roofline;
  headline_->setText(one_line(roofline_headline(*sheet_->run, roofline)));
  body_->setVisible(!roofline.rows.empty() || !roofline.collectives.empty());
  chart_->setVisible(!roofline_chart(roofline, 400, 300).empty());
  chart_->redraw();
  tabs_->button(Classes)->setVisible(!roofline.classes.empty());
  tabs_->button(Collectives)->setVisible(!roofline.collectives.empty());
  if (tabs_->checkedButton()->isHidden()) tabs_->button(Ops)->setChecked(true);
  choose_row(0);
  fill_table();
}

void RooflinePage::fill_table() {
  if (!sheet_) return;
  const std::shared_ptr<const Roofline> roofline = sheet_->roofline;
  TableData content;
  if (tabs_->checkedId() == Ops) {
    content = table_data(without_empty(roofline_columns_for_people(), roofline->rows),
                         {roofline, &roofline->rows});
    content.swatch = [roofline](std::size_t row) {
      return class_colour(roofline->rows[row].of_class);
    };
    content.target = [roofline](std::size_t row) { return target_named(roofline->rows[row].name); };
    content.full_name = [roofline](std::size_t row) { return roofline->rows[row].name; };
    content.show_only(
        [&](std::size_t row) { return filter_->filter().accepts(roofline->rows[row].name); });
  } else if (tabs_->checkedId() == Classes) {
    content = table_data(roofline_class_grid(*roofline));
    content.target = [roofline](std::size_t row) {
      return target_of_class(roofline->classes[row].name);
    };
    content.swatch = [roofline](std::size_t row) {
      return class_colour(roofline->classes[row].name);
    };
  } else {
    content = table_data(for_people(bus_bandwidth_grid(*roofline)));
  }
  content.bar_keys = {"headroom_ns"};
  content.narrow_keys = {"input_shapes", "bound", "precision", "note", "group"};
  filter_->setEnabled(tabs_->checkedId() == Ops);
  table_->show_data(std::move(content), {});
  if (tabs_->checkedId() == Ops && !roofline->rows.empty()) table_->mark_row(chosen_);
}

void RooflinePage::choose_row(std::size_t row) {
  chosen_ = row;
  origin_task_->cancel();
  clear_layout(details_);
  if (row < sheet_->roofline->rows.size()) add_row_details(sheet_->roofline->rows[row]);
  add_notes();
  chart_->outline(row);
}

void RooflinePage::add_row_details(const RooflineRow& row) {
  QLabel* title = new LineLabel(one_line(row_title(row)), "section");
  QLabel* place = named("call_place", paragraph({}));
  details_->addWidget(title);
  details_->addWidget(paragraph(one_line(row_explanation(*sheet_->roofline, row))));
  details_->addWidget(place);
  place->hide();
  const EventId work = row.example;
  QHBoxLayout* links = row_layout(
      nullptr, {}, 14,
      {button(tr("Show in timeline"), "link", [this, work] { emit event_chosen(work); })});
  const Timeline& timeline = *sheet_->run->timeline;
  if (!row.kernel.empty() && timeline.kind(work) == Kind::Kernel) {
    links->addWidget(
        link(one_line(row.kernel), 300,
             [this, name = std::string(timeline.name(work))] { emit kernel_chosen(name); }));
  }
  links->addStretch();
  details_->addLayout(links);
  origin_task_->start([place, run = sheet_->run, work](Progress&) {
    return [place, text = place_of_call(OriginFinder(*run->timeline).of(work))] {
      place->setText(text);
      place->setVisible(!text.isEmpty());
    };
  });
}

void RooflinePage::add_notes() {
  const Roofline& roofline = *sheet_->roofline;
  details_->addWidget(new LineLabel(tr("ALL OPS"), "section"));
  if (const std::string warning = above_limit_warning(roofline); !warning.empty())
    details_->addWidget(paragraph(one_line(warning), "warning"));
  if (sheet_->step) details_->addWidget(paragraph(one_line(sheet_->step->sentence())));
  for (const std::string& note : sheet_->notes) details_->addWidget(paragraph(one_line(note)));
  for (const std::string& sentence : limit_sentences(roofline))
    details_->addWidget(paragraph(one_line(sentence), "quiet"));
  if (roofline.total.judged_time > 0) details_->addWidget(paragraph(qt(kFloorCaveat), "quiet"));
  if (!roofline.collectives.empty())
    details_->addWidget(paragraph(qt(kBusBandwidthCaveat), "quiet"));
}

TableSnapshot RooflinePage::snapshot() const {
  return snapshot_of(*table_);
}

DocumentSource RooflinePage::document_source() const {
  if (!sheet_) return {};
  return
      [sheet = sheet_](const ReportOptions& options) { return roofline_document(*sheet, options); };
}

}  // namespace warpsight
