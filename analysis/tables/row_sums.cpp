#include "analysis/tables/row_sums.h"

#include <algorithm>
#include <tuple>

#include "analysis/index/arguments.h"
#include "analysis/tables/row_order.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace warpsight {
namespace {

// One part for each row and name, the largest first.
std::vector<WorkPart> summed(std::vector<WorkPart> parts) {
  const auto key = [](const WorkPart& part) { return std::pair(part.row, part.name); };
  std::ranges::sort(parts, {}, key);
  std::vector<WorkPart> sums;
  for (const WorkPart& part : parts) {
    if (sums.empty() || key(sums.back()) != key(part)) sums.push_back({part.row, part.name});
    sums.back().calls += part.calls;
    sums.back().time += part.time;
  }
  std::ranges::stable_sort(sums, std::greater(), &WorkPart::time);
  return sums;
}

class TableBuilder {
 public:
  TableBuilder(RowSums& all, const CallSurvey& survey, const Grouping& grouping)
      : all_(all), survey_(survey), names_(survey.names), grouping_(grouping) {}

  std::vector<OpRow> rows(const std::stop_token& stop) {
    const std::vector<RowIndex> order = largest_first(ranks());
    std::vector<OpRow> rows(order.size());
    in_batches(order.size(), [&](std::size_t place) {
      throw_if_stopped(stop);
      all_.sums[order[place]].place = static_cast<RowIndex>(place);
      finish(rows[place], order[place]);
    });
    list_work(rows);
    return rows;
  }

 private:
  std::vector<RowRank> ranks() {
    std::vector<RowRank> all;
    all.reserve(all_.sums.size());
    for (std::size_t row = 0; row < all_.sums.size(); ++row) {
      Sums& sums = all_.sums[row];
      if (sums.calls == 0) continue;
      // Children that cross each other can add up to more than their parent.
      sums.cpu_self = std::max<Nanos>(0, sums.cpu_self);
      all.emplace_back(row, names_.kind(sums.name),
                       RowRank::Times{sums.gpu_self, sums.cpu_self, sums.gpu_total, sums.cpu_total},
                       names_.name(sums.name), grouping_.text(sums.group));
    }
    return all;
  }

  void finish(OpRow& row, RowIndex index) {
    Sums& sums = all_.sums[index];
    row.name = names_.name(sums.name);
    row.short_name = names_.short_name(sums.name);
    row.kind = names_.kind(sums.name);
    row.group = grouping_.text(sums.group);
    row.calls = sums.calls;
    if (sums.on_cpu) row.cpu_self = sums.cpu_self;
    if (sums.off_gpu) row.cpu_total = sums.cpu_total;
    const bool could_launch = survey_.has_gpu_work && sums.on_cpu && row.kind != Kind::Python;
    if (could_launch || sums.on_stream || sums.gpu_self > 0) row.gpu_self = sums.gpu_self;
    if (could_launch || sums.on_gpu) row.gpu_total = sums.gpu_total;
    const auto timed_calls = static_cast<std::int64_t>(sums.durations.size());
    const Spread spread = std::move(sums.durations).spread();
    std::tie(row.min, row.median, row.p95, row.max, row.deviation) =
        std::tie(spread.min, spread.median, spread.p95, spread.max, spread.deviation);
    const auto found = all_.amounts.find(index);
    add_amounts(row, found == all_.amounts.end() ? Amounts() : found->second, timed_calls);
  }

  void add_amounts(OpRow& row, const Amounts& amounts, std::int64_t timed_calls) const {
    if (timed_calls == 0) return;
    if (amounts.calls_with_bytes == timed_calls) row.bytes = saturated(amounts.bytes);
    if (amounts.calls_with_flops == timed_calls) row.flops = saturated(amounts.flops);
    if (!owns_work(row.kind)) return;
    if (all_.has_memory[0]) {
      row.cpu_memory_self = saturated(amounts.memory[0].self);
      row.cpu_memory_total = saturated(amounts.memory[0].total);
    }
    if (all_.has_memory[1]) {
      row.gpu_memory_self = saturated(amounts.memory[1].self);
      row.gpu_memory_total = saturated(amounts.memory[1].total);
    }
  }

  void list_work(std::vector<OpRow>& rows) const {
    std::vector<WorkPart> work;
    std::vector<WorkPart> launchers;
    for (const auto& [key, part] : all_.launched) {
      if (key.op_row != kNoRow) work.push_back({key.op_row, key.work, part.calls, part.time});
      if (key.work_row == kNoRow) continue;
      if (key.op != kNoName) launchers.push_back({key.work_row, key.op, part.calls, part.time});
      const bool is_class = all_.sums[key.work_row].name != key.work;
      if (is_class) work.push_back({key.work_row, key.work, part.calls, part.time});
    }
    for (const WorkPart& part : summed(std::move(work))) {
      OpRow& row = rows[all_.sums[part.row].place];
      row.work.push_back({std::string(names_.name(part.name)), names_.kind(part.name), part.calls,
                          part.time, names_.short_name(part.name)});
    }
    for (const WorkPart& part : summed(std::move(launchers))) {
      OpRow& row = rows[all_.sums[part.row].place];
      if (row.launched_by.empty()) row.launched_by = names_.name(part.name);
      row.launchers.push_back(
          {std::string(names_.name(part.name)), names_.kind(part.name), part.calls, part.time});
    }
  }

  RowSums& all_;
  const CallSurvey& survey_;
  const RowNames& names_;
  const Grouping& grouping_;
};

}  // namespace

void RowSums::absorb(RowSums& other) {
  for (std::size_t row = 0; row < sums.size(); ++row) sums[row].absorb(other.sums[row]);
  for (const auto& [row, its] : other.amounts) amounts[row].add(its);
  for (const auto& [key, part] : other.launched) {
    launched[key].calls += part.calls;
    launched[key].time += part.time;
  }
  has_memory = {has_memory[0] || other.has_memory[0], has_memory[1] || other.has_memory[1]};
}

std::vector<OpRow> finished_rows(RowSums all, const CallSurvey& survey, const Grouping& grouping,
                                 const std::stop_token& stop) {
  return TableBuilder(all, survey, grouping).rows(stop);
}

}  // namespace warpsight
