#include "report/tables/reading_grids.h"

#include "analysis/names/short_name.h"

namespace warpsight {
namespace {

std::vector<ColumnOf<Metric>> metric_columns() {
  const auto text = [](std::string Metric::*member) {
    return [member](const Metric& metric) { return text_or_unknown(metric.*member); };
  };
  return {
      {{"kernel", "Kernel", Unit::Name}, text(&Metric::kernel)},
      {{"launch", "Launch", Unit::Number},
       [](const Metric& metric) { return to_cell(metric.launch); }},
      {{"device", "Device", Unit::Name}, text(&Metric::device)},
      {{"section", "Section", Unit::Name}, text(&Metric::section)},
      {{"name", "Metric", Unit::Name}, text(&Metric::name)},
      {{"text", "Value", Unit::Name}, text(&Metric::text)},
      {{"value", "Number", Unit::Number},
       [](const Metric& metric) { return to_cell(metric.value); }},
      {{"unit", "Unit"}, text(&Metric::unit)},
  };
}

}  // namespace

Grid measurement_grid(const Run& run) {
  Grid grid{{{"label", "Measurement", Unit::Name},
             {"median_ns", "Median", Unit::Duration},
             {"iqr_ns", "IQR", Unit::Duration}}};
  for (const Measurement& measurement : run.measurements)
    grid.rows.push_back({measurement.label, measurement.median, to_cell(measurement.iqr)});
  return grid;
}

Grid metric_grid(const Run& run) {
  return to_grid(metric_columns(), run.metrics);
}

Grid short_metric_grid(const Run& run) {
  std::vector<NameOfKind> kernels;
  kernels.reserve(run.metrics.size());
  for (const Metric& metric : run.metrics) kernels.push_back({metric.kernel, Kind::Kernel});
  const std::vector<std::string> shortened = short_names(kernels);
  std::vector<Metric> metrics = run.metrics;
  for (std::size_t i = 0; i < metrics.size(); ++i) {
    if (!metrics[i].kernel.empty()) metrics[i].kernel = shortened[i];
  }
  return to_grid(without_empty(pick(metric_columns(),
                                    {"kernel", "launch", "device", "section", "name", "text"}),
                               metrics),
                 metrics);
}

}  // namespace warpsight
