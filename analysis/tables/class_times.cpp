#include "analysis/tables/class_times.h"

#include <algorithm>
#include <span>

namespace warpsight {
namespace {

void add_time(std::vector<ClassTime>& classes, const ClassTime& part) {
  auto total = std::ranges::find(classes, part.name, &ClassTime::name);
  if (total == classes.end()) total = classes.insert(total, {part.name, 0, 0});
  total->time += part.time;
  add_known(total->calls, part.calls);
}

std::vector<ClassTime> classes_of(std::span<const OpRow> rows) {
  std::vector<ClassTime> classes;
  for (const OpRow& row : rows) {
    if (!is_gpu_work(row.kind) || !row.gpu_self) continue;
    ClassTime rest{kernel_class(row.short_name, row.name, row.kind), *row.gpu_self, row.calls};
    for (const OpRow::Work& op : row.launchers) {
      if (class_of_op(op.name).empty()) continue;
      add_time(classes,
               {kernel_class(row.short_name, row.name, row.kind, op.name), op.time, op.calls});
      rest.time -= op.time;
      if (rest.calls) *rest.calls -= op.calls;
    }
    if (rest.time > 0 || rest.calls != 0) add_time(classes, rest);
  }
  std::ranges::stable_sort(classes, std::greater(), &ClassTime::time);
  return classes;
}

}  // namespace

std::vector<ClassTime> time_by_class(const OpTable& table) {
  return classes_of(table.rows);
}

std::string_view main_class(const OpRow& row) {
  const std::vector<ClassTime> classes = classes_of({&row, 1});
  return classes.empty() ? kernel_class(row.short_name, row.name, row.kind) : classes[0].name;
}

}  // namespace warpsight
