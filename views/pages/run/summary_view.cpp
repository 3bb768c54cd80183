#include "views/pages/run/summary_view.h"

#include <algorithm>

#include "analysis/run/notes.h"
#include "report/charts/time_charts.h"
#include "views/common/drawing_view.h"
#include "views/common/qt_text.h"
#include "views/common/widgets.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostBars = 30;

void add_chart(QBoxLayout* layout, const QString& title, std::vector<NamedTime> entries) {
  if (entries.empty()) return;
  entries.resize(std::min(entries.size(), kMostBars));
  auto* chart = new DrawingView(
      [title, entries](double width, double height) {
        return bar_chart(title.toStdString(), entries, width, height);
      },
      false);
  chart->setMinimumSize(240, 90);
  layout->addWidget(chart, 1);
}

template <class Wanted>
std::vector<NamedTime> largest_rows(const OpTable& table, MaybeNanos SummaryRow::*time,
                                    const Wanted& wanted) {
  std::vector<NamedTime> entries;
  for (const OpRow& row : table.rows) {
    if (row.*time > 0 && wanted(row.kind))
      entries.push_back({row.short_name, *(row.*time), event_colour(row.kind, row.name)});
  }
  std::ranges::stable_sort(entries, std::greater(), &NamedTime::time);
  return entries;
}

}  // namespace

QWidget* make_summary_view(const AnalysedRun& analysed) {
  auto* view = new QWidget;
  QVBoxLayout* layout = column_layout(view, {14, 10, 14, 6}, 4);
  QString notes = QObject::tr(
      "This is a summary. It holds totals and not the time of each event, so it has no "
      "timeline.");
  for (const std::string& note : printed_table_notes(*analysed.run)) notes += " " + qt(note);
  layout->addWidget(paragraph(notes, "quiet"));
  QHBoxLayout* charts = row_layout(nullptr, {}, 24);
  layout->addLayout(charts, 1);

  const OpTable& table = analysed.table;
  const auto any_kind = [](Kind /*kind*/) { return true; };
  auto gpu = largest_rows(table, &SummaryRow::gpu_self, is_gpu_work);
  if (gpu.empty())
    gpu = largest_rows(table, &SummaryRow::gpu_self,
                       [](Kind kind) { return kind != Kind::GpuRange; });
  add_chart(charts, QObject::tr("GPU time"), std::move(gpu));
  auto cpu = largest_rows(table, &SummaryRow::cpu_self, any_kind);
  const bool has_self = !cpu.empty();
  add_chart(charts, has_self ? QObject::tr("Self CPU time") : QObject::tr("CPU time"),
            has_self ? std::move(cpu) : largest_rows(table, &SummaryRow::cpu_total, any_kind));
  if (charts->isEmpty()) {
    std::vector<NamedTime> medians;
    for (const Measurement& measurement : analysed.run->measurements)
      medians.push_back({measurement.label, measurement.median});
    add_chart(charts, QObject::tr("Median time"), std::move(medians));
  }
  if (charts->isEmpty()) layout->addStretch(1);
  return view;
}

}  // namespace warpsight
