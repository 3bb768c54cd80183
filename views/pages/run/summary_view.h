#pragma once

#include <QWidget>

#include "analysis/run/analysed_run.h"

namespace warpsight {

// What stands in the timeline's place for a run that has none: the reason, and bar charts.
QWidget* make_summary_view(const AnalysedRun& analysed);

}  // namespace warpsight
