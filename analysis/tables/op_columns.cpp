#include "analysis/tables/op_columns.h"

#include <algorithm>

#include "storage/model/error.h"

namespace warpsight {
namespace {

using OpColumn = ColumnOf<OpRow>;

OpColumn number(Heading heading, std::optional<std::int64_t> SummaryRow::*member) {
  return {std::move(heading), [member](const OpRow& row) { return to_cell(row.*member); }};
}

OpColumn text(Heading heading, std::string OpRow::*member) {
  return {std::move(heading), [member](const OpRow& row) { return text_or_unknown(row.*member); }};
}

OpColumn share(Heading heading, MaybeNanos SummaryRow::*member, MaybeNanos total) {
  return {std::move(heading), [member, total](const OpRow& row) {
            // These are not part of the total, and a share of it could pass 100 %.
            const bool outside = row.kind == Kind::GpuRange || row.kind == Kind::Python;
            if (outside || !(row.*member) || total.value_or(0) == 0) return Cell();
            return Cell(static_cast<double>(*(row.*member)) / static_cast<double>(*total));
          }};
}

}  // namespace

std::vector<OpColumn> op_columns(const OpTable& table) {
  return {
      {{"name", "Full name", Unit::Name}, [](const OpRow& row) { return Cell(row.name); }},
      {{"short_name", "Name", Unit::Name}, [](const OpRow& row) { return Cell(row.short_name); }},
      {{"kind", "Kind"}, [](const OpRow& row) { return Cell(std::string(kind_name(row.kind))); }},
      text({"group", "Group", Unit::Name}, &OpRow::group),
      text({"launched_by", "Launched by", Unit::Name}, &OpRow::launched_by),
      number({"calls", "Calls", Unit::Count}, &OpRow::calls),
      number({"cpu_self_ns", "Self CPU", Unit::Duration}, &OpRow::cpu_self),
      share({"cpu_share", "CPU share", Unit::Share}, &OpRow::cpu_self, table.cpu_self),
      number({"cpu_total_ns", "CPU total", Unit::Duration}, &OpRow::cpu_total),
      number({"gpu_self_ns", "Self GPU", Unit::Duration}, &OpRow::gpu_self),
      share({"gpu_share", "GPU share", Unit::Share}, &OpRow::gpu_self, table.gpu_time),
      number({"gpu_total_ns", "GPU total", Unit::Duration}, &OpRow::gpu_total),
      number({"min_ns", "Min", Unit::Duration}, &OpRow::min),
      number({"median_ns", "Median", Unit::Duration}, &OpRow::median),
      number({"max_ns", "Max", Unit::Duration}, &OpRow::max),
      number({"cpu_memory_self_bytes", "Self CPU memory", Unit::Bytes}, &OpRow::cpu_memory_self),
      number({"cpu_memory_total_bytes", "CPU memory", Unit::Bytes}, &OpRow::cpu_memory_total),
      number({"gpu_memory_self_bytes", "Self GPU memory", Unit::Bytes}, &OpRow::gpu_memory_self),
      number({"gpu_memory_total_bytes", "GPU memory", Unit::Bytes}, &OpRow::gpu_memory_total),
      number({"flops", "FLOPs", Unit::Count}, &OpRow::flops),
      text({"shapes", "Input shapes", Unit::Name}, &OpRow::shapes),
      text({"stack", "Stack", Unit::Name}, &OpRow::stack),
  };
}

bool RowChoice::accepts(const OpRow& row) const {
  if (!kinds.empty() && std::ranges::find(kinds, row.kind) == kinds.end()) return false;
  return filter.accepts(row.short_name) || filter.accepts(row.name);
}

void sort_rows(OpTable& table, std::string_view key) {
  std::string keys;
  for (const OpColumn& column : op_columns(table)) {
    const Heading& heading = column.heading;
    keys += (keys.empty() ? "" : ", ") + heading.key;
    if (heading.key != key && heading.key != std::string(key) + "_ns") continue;
    std::ranges::stable_sort(table.rows, [&](const OpRow& a, const OpRow& b) {
      return sorts_before(column.value(a), column.value(b), !heading.is_text());
    });
    return;
  }
  throw Error("cannot sort by '" + std::string(key) + "'; the keys are " + keys);
}

}  // namespace warpsight
