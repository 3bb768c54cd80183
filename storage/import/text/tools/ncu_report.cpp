#include "storage/import/text/tools/ncu_report.h"

#include <algorithm>
#include <map>

#include "base/statistics.h"
#include "storage/import/text/values/units.h"
#include "storage/import/text/values/words.h"

namespace warpsight::text {
namespace {

// `durations` has one for each launch, or the average of each summary of launches.
void set_times(SummaryRow& row, std::vector<Nanos> durations, double total) {
  if (total > static_cast<double>(kMaxTime)) return;
  row.gpu_self = row.gpu_total = static_cast<Nanos>(total);
  if (static_cast<std::int64_t>(durations.size()) != row.calls) return;
  std::ranges::sort(durations);
  row.min = durations.front();
  row.max = durations.back();
  row.median = median_of_sorted(durations);
}

}  // namespace

void NcuReport::begin_launch(Launch launch) {
  launches_.push_back(std::move(launch));
}

void NcuReport::add(std::string_view section, std::string_view name, std::string_view unit,
                    std::string_view value, Place place) {
  if (launches_.empty()) begin_launch({.kernel = "(unnamed kernel)", .id = 0});
  if (const auto quantity = split_quantity(value)) style_.learn(quantity->number);
  printed_.push_back({launches_.size() - 1, std::string(section), std::string(name),
                      std::string(unit), std::string(value), place});
}

void NcuReport::continue_value(std::string_view text) {
  printed_.back().value += " " + std::string(text);
}

void NcuReport::finish() {
  std::vector<MaybeNanos> durations(launches_.size());
  for (const Printed& printed : printed_) {
    const Launch& launch = launches_[printed.launch];
    Metric metric{.kernel = launch.kernel,
                  .launch = launch.id,
                  .device = launch.device,
                  .section = printed.section,
                  .name = printed.name};
    const std::string key = title_key(metric.name);
    try {
      set_reading(metric, printed.value, printed.unit, SizeBase::Decimal, style_);
      if (metric.value >= 0 && is_one_of(key, "duration|gputimedurationsum|gputimedurationavg")) {
        durations[printed.launch] = read_time(printed.value, printed.unit, style_);
      }
    } catch (const BadValue& bad) {
      report_bad_value(draft_.run.diagnostics, bad, printed.place);
      continue;
    }
    if (const auto index = parse_scaled(launch.device, 0)) {
      add_device(draft_.run, *index, key == "deviceattributedisplayname" ? metric.text : "");
    }
    draft_.run.metrics.push_back(std::move(metric));
  }
  if (!draft_.run.metrics.empty()) add_kernel_rows(durations);
}

void NcuReport::add_kernel_rows(const std::vector<MaybeNanos>& durations) {
  std::vector<std::string_view> order;
  std::map<std::string_view, std::vector<std::size_t>> launches_of;
  for (std::size_t i = 0; i < launches_.size(); ++i) {
    std::vector<std::size_t>& same = launches_of[launches_[i].kernel];
    if (same.empty()) order.emplace_back(launches_[i].kernel);
    same.push_back(i);
  }
  for (const std::string_view kernel : order) {
    SummaryRow row{.name = std::string(kernel), .kind = Kind::Kernel, .calls = 0};
    std::vector<Nanos> timed;
    double total = 0;
    for (const std::size_t launch : launches_of[kernel]) {
      *row.calls += launches_[launch].invocations;
      if (!durations[launch]) continue;
      timed.push_back(*durations[launch]);
      total +=
          static_cast<double>(timed.back()) * static_cast<double>(launches_[launch].invocations);
    }
    // A total that leaves launches out would read as a speed-up.
    if (timed.size() == launches_of[kernel].size()) set_times(row, std::move(timed), total);
    draft_.run.summary.rows.push_back(std::move(row));
  }
}

}  // namespace warpsight::text
