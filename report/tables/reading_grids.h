#pragma once

#include "report/tables/columns.h"
#include "storage/model/run.h"

// The measurements and metrics of a run, as tables.
namespace warpsight {

Grid measurement_grid(const Run& run);
Grid metric_grid(const Run& run);
// For people: with short kernel names, the values as printed, and no empty columns.
Grid short_metric_grid(const Run& run);

}  // namespace warpsight
