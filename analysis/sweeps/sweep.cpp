#include "analysis/sweeps/sweep.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"

namespace warpsight {
namespace {

constexpr std::size_t kMostOps = 8;
constexpr std::size_t kMostMeasurements = 8;

// Whether a parameter only numbers the runs, and says nothing of the workload.
bool is_serial_number(const std::string& name) {
  const std::string lower = to_lower(name);
  return lower == "rank" || lower == "run" || lower == "pid" || lower == "trace" ||
         lower == "report" || lower == "table";
}

std::vector<Sweep::Parameter> varying_parameters(const std::vector<AnalysedRunPtr>& runs) {
  std::vector<Sweep::Parameter> parameters;
  for (const auto& first : label_parameters(runs[0]->run->label))
    parameters.push_back({first.first});
  for (const AnalysedRunPtr& run : runs) {
    const auto own = label_parameters(run->run->label);
    for (Sweep::Parameter& parameter : parameters) {
      const auto found =
          std::ranges::find(own, parameter.name, &std::pair<std::string, double>::first);
      if (found != own.end()) parameter.values.push_back(found->second);
    }
  }
  std::erase_if(parameters, [&](const Sweep::Parameter& parameter) {
    return parameter.values.size() < runs.size() || is_serial_number(parameter.name) ||
           std::ranges::min(parameter.values) == std::ranges::max(parameter.values);
  });
  return parameters;
}

std::vector<Sweep::Series> measured_series(const std::vector<AnalysedRunPtr>& runs) {
  std::vector<Sweep::Series> series;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Measurement& measurement : runs[run]->run->measurements) {
      auto found = std::ranges::find(series, measurement.label, &Sweep::Series::name);
      if (found == series.end()) {
        if (series.size() == kMostMeasurements) continue;
        found = series.insert(found, {measurement.label, std::vector<MaybeNanos>(runs.size())});
      }
      found->values[run] = measurement.median;
    }
  }
  return series;
}

Sweep::Series total_series(const std::vector<AnalysedRunPtr>& runs, std::string name,
                           MaybeNanos Totals::*total) {
  Sweep::Series series{.name = std::move(name), .is_gpu_time = total == &Totals::gpu_time};
  for (const AnalysedRunPtr& run : runs) series.values.push_back(run->totals.*total);
  return series;
}

bool is_unknown(const Sweep::Series& series) {
  return std::ranges::count(series.values, MaybeNanos()) == std::ssize(series.values);
}

// Ops where the runs have any, since the kernels behind an op change with the workload.
HeatMap op_heat_map(const std::vector<AnalysedRunPtr>& runs, const Sweep& sweep, bool on_gpu) {
  const auto time = on_gpu ? &SummaryRow::gpu_self : &SummaryRow::cpu_self;
  const bool has_ops = std::ranges::any_of(
      runs[0]->table.rows, [&](const OpRow& row) { return row.kind == Kind::Op && row.*time > 0; });
  std::map<std::string, Sweep::Series> by_name;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const OpRow& row : runs[run]->table.rows) {
      const bool wanted = has_ops ? row.kind == Kind::Op : !on_gpu || is_gpu_work(row.kind);
      if (!wanted || (row.*time).value_or(0) <= 0) continue;
      Sweep::Series& series = by_name[row.short_name];
      series.values.resize(runs.size());
      series.values[run] = series.values[run].value_or(0) + *(row.*time);
    }
  }
  std::vector<std::pair<Nanos, std::string>> order;
  order.reserve(by_name.size());
  for (const auto& [name, series] : by_name)
    order.emplace_back(*std::ranges::max(series.values), name);
  std::ranges::sort(order, std::greater());
  order.resize(std::min(order.size(), kMostOps));

  HeatMap map{on_gpu ? "Self GPU time by run and op" : "Self CPU time by run and op"};
  for (const auto& op : order) map.columns.push_back(op.second);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    HeatMap::Row& row = map.rows.emplace_back(HeatMap::Row{run, sweep.workloads[run]});
    for (const std::string& name : map.columns) row.values.push_back(by_name[name].values[run]);
  }
  std::ranges::stable_sort(map.rows, {}, [&](const HeatMap::Row& row) {
    return on_gpu ? runs[row.run]->totals.gpu_time : runs[row.run]->totals.cpu_self;
  });
  return map;
}

// A time that stays level while the GPU's work grows is set by the host.
std::optional<std::string> level_headline(const Sweep& sweep, const Sweep::Series& measured,
                                          const Sweep::Series& gpu) {
  std::vector<Nanos> known;
  for (const MaybeNanos value : measured.values) {
    if (value) known.push_back(*value);
  }
  const Nanos usual = median_of(known);
  std::vector<Nanos> level_gpu_times;
  std::vector<std::size_t> slower;
  for (std::size_t run = 0; run < measured.values.size(); ++run) {
    if (!measured.values[run] || gpu.values[run].value_or(0) <= 0) continue;
    const Nanos excess = *measured.values[run] - usual;
    if (std::abs(excess) <= usual / 10) level_gpu_times.push_back(*gpu.values[run]);
    if (excess > usual / 10) slower.push_back(run);
  }
  if (level_gpu_times.size() < 3 || level_gpu_times.size() * 3 < known.size() * 2) return {};
  const double growth =
      share_of(std::ranges::max(level_gpu_times), std::ranges::min(level_gpu_times));
  if (growth < 2) return {};
  std::string headline = fmt::format(
      "{} stays near {} in {} of {} runs while their GPU time grows {:.1f}×: the host's launches "
      "bound them, and not the GPU.",
      measured.name, format_duration(usual), level_gpu_times.size(), known.size(), growth);
  if (slower.size() == 1) {
    headline += fmt::format(" Only {} is slower, at {}.", sweep.workloads[slower[0]],
                            format_duration(*measured.values[slower[0]]));
  }
  return headline;
}

std::string range_headline(const Sweep& sweep) {
  const Sweep::Series& series = sweep.metrics.front();
  const auto least = std::ranges::min_element(
      series.values, {}, [](MaybeNanos value) { return value.value_or(kMaxTime); });
  const auto most = std::ranges::max_element(series.values);
  const auto at = [&](auto value) {
    return fmt::format("{} ({})", format_duration(**value),
                       sweep.workloads[static_cast<std::size_t>(value - series.values.begin())]);
  };
  return fmt::format("{} goes from {} to {}.", series.name, at(least), at(most));
}

}  // namespace

std::vector<std::pair<std::string, double>> label_parameters(std::string_view label) {
  static const RE2 pattern(R"(([A-Za-z]+)(?: ?= ?)?(\d+(?:\.\d+)?)(?:[^A-Za-z0-9]|$))");
  std::vector<std::pair<std::string, double>> parameters;
  re2::StringPiece rest(label.data(), label.size());
  std::string name;
  double value = 0;
  while (RE2::FindAndConsume(&rest, pattern, &name, &value)) {
    if (std::ranges::count(parameters, name, &std::pair<std::string, double>::first) == 0)
      parameters.emplace_back(name, value);
  }
  return parameters;
}

std::optional<Sweep> sweep_of(const std::vector<AnalysedRunPtr>& runs) {
  if (runs.size() < 3) return std::nullopt;
  Sweep sweep{.parameters = varying_parameters(runs)};
  if (sweep.parameters.empty()) return std::nullopt;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::vector<std::string> words;
    words.reserve(sweep.parameters.size());
    for (const Sweep::Parameter& parameter : sweep.parameters)
      words.push_back(fmt::format("{}{}", parameter.name, parameter.values[run]));
    sweep.workloads.push_back(fmt::format("{}", fmt::join(words, " ")));
  }
  sweep.metrics = measured_series(runs);
  const Sweep::Series gpu = total_series(runs, "GPU time", &Totals::gpu_time);
  if (!sweep.metrics.empty())
    sweep.headline = level_headline(sweep, sweep.metrics[0], gpu).value_or("");
  sweep.metrics.push_back(gpu);
  sweep.metrics.push_back(total_series(runs, "Wall time", &Totals::wall));
  sweep.metrics.push_back(total_series(runs, "Self CPU time", &Totals::cpu_self));
  std::erase_if(sweep.metrics, is_unknown);
  if (sweep.metrics.empty()) return std::nullopt;
  if (sweep.headline.empty()) sweep.headline = range_headline(sweep);
  sweep.ops = op_heat_map(runs, sweep, !is_unknown(gpu));
  return sweep;
}

}  // namespace warpsight
