// What OverviewPage says of all runs together: of a job's ranks, or of a sweep.

#include "report/tables/job_grids.h"
#include "report/tables/overview_grids.h"
#include "views/common/qt_text.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"
#include "views/pages/overview/heat_map_chart.h"
#include "views/pages/overview/overview_page.h"
#include "views/pages/overview/sweep_chart.h"
#include "views/tables/cards.h"

namespace warpsight {

void OverviewPage::add_heat_map(QBoxLayout* card, HeatMap map, QRgb colour) {
  auto* chart =
      new HeatMapChart(std::move(map), colour, [this](std::size_t run) { emit run_chosen(run); });
  connect(this, &OverviewPage::run_shown, chart, &HeatMapChart::mark_run);
  card->addWidget(chart, 0, Qt::AlignTop);
}

void OverviewPage::add_job() {
  shared_->addWidget(paragraph(qt(job_headline(*profile_)), "figure"));
  shared_->addWidget(paragraph(qt(alignment_sentence(*profile_)), "quiet"));
  QBoxLayout* pair = add_pair(shared_);
  HeatMap stragglers = straggler_map(*profile_);
  QVBoxLayout* card = add_card(pair, qt(stragglers.title).toUpper());
  add_heat_map(card, std::move(stragglers), theme().slower);
  add_table(add_card(pair, tr("COLLECTIVES")), "collectives", collective_grid(*profile_),
            [this](std::size_t row) {
              const Job& shown = *profile_->alignment.job;
              const Collective& collective = shown.collectives[row];
              const EventId event = collective.share_of(collective.last)->event;
              emit event_chosen(collective.last, event,
                                {collective.start - shown.offsets[collective.last],
                                 profile_->runs[collective.last].run().timeline->end(event)});
            });
}

void OverviewPage::add_sweep() {
  const Sweep& sweep = *profile_->sweep;
  shared_->addWidget(paragraph(one_line(sweep.headline), "figure"));
  QBoxLayout* pair = add_pair(shared_);
  QVBoxLayout* card = add_card(pair, tr("SWEEP"));
  auto* chart = new SweepChart(sweep, [this](std::size_t run) { emit run_chosen(run); });
  QHBoxLayout* line = row_layout(nullptr, {}, 8);
  const auto add_choice = [&](const char* name, const QStringList& items,
                              void (SweepChart::*choose)(int)) {
    auto* choice = new Choice;
    choice->setObjectName(name);
    choice->addItems(items);
    choice->setFixedWidth(210);
    connect(choice, &QComboBox::currentIndexChanged, chart, choose);
    line->addWidget(choice);
  };
  add_choice("sweep_metric", chart->metric_choices(), &SweepChart::choose_metric);
  line->addWidget(new LineLabel(tr("against"), "quiet"));
  add_choice("sweep_axis", chart->axis_choices(), &SweepChart::choose_axis);
  line->addStretch();
  card->addLayout(line);
  card->addWidget(chart, 1);
  if (!overview().run().measurements.empty())
    card->addWidget(paragraph(
        tr("A measurement times one call, and a profile may hold several: compare how they grow."),
        "quiet"));
  if (!sweep.ops.columns.empty())
    add_heat_map(add_card(pair, qt(sweep.ops.title).toUpper()), sweep.ops, theme().gpu);
}

}  // namespace warpsight
