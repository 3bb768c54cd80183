#include "report/tables/op_columns.h"

#include <algorithm>

#include "analysis/names/activities.h"
#include "base/error.h"

namespace warpsight {
namespace {

using OpColumn = ColumnOf<OpRow>;

OpColumn number(Heading heading, std::optional<std::int64_t> OpRow::*member) {
  return {std::move(heading), [member](const OpRow& row) { return to_cell(row.*member); }};
}

OpColumn text(Heading heading, std::string OpRow::*member) {
  return {std::move(heading), [member](const OpRow& row) { return text_or_unknown(row.*member); }};
}

OpColumn share(Heading heading, MaybeNanos OpRow::*member, MaybeNanos whole,
               MaybeNanos launched = {}) {
  return {std::move(heading), [member, whole, launched](const OpRow& row) {
            const MaybeNanos total = is_gpu_work(row.kind) ? whole : std::max(whole, launched);
            // These are not part of the total, and a share of it could pass 100 %.
            const bool outside = row.kind == Kind::GpuRange || row.kind == Kind::Python ||
                                 (member != &OpRow::gpu_self && is_wait(row.name, row.kind));
            if (outside || !(row.*member) || total.value_or(0) == 0) return Cell();
            return Cell(static_cast<double>(*(row.*member)) / static_cast<double>(*total));
          }};
}

OpColumn mean(Heading heading, MaybeNanos OpRow::*member) {
  return {std::move(heading), [member](const OpRow& row) {
            return row.*member && row.calls > 0
                       ? Cell((*(row.*member) + *row.calls / 2) / *row.calls)
                       : Cell();
          }};
}

// Over the GPU's time. An op's own time on the host says nothing about its kernels.
OpColumn rate(Heading heading, std::optional<std::int64_t> OpRow::*member) {
  return {std::move(heading), [member](const OpRow& row) {
            const Nanos time = row.gpu_total.value_or(0);
            return row.*member && time > 0
                       ? Cell(static_cast<double>(*(row.*member)) * 1e9 / static_cast<double>(time))
                       : Cell();
          }};
}

const OpColumn& column_named(const std::vector<OpColumn>& columns, std::string_view key,
                             std::string_view purpose) {
  std::string keys;
  for (const OpColumn& column : columns) {
    if (column.heading.key == key || column.heading.key == std::string(key) + "_ns") return column;
    keys += (keys.empty() ? "" : ", ") + column.heading.key;
  }
  throw Error("cannot " + std::string(purpose) + " '" + std::string(key) + "'; the keys are " +
              keys);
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
      share({"gpu_share", "GPU share", Unit::Share}, &OpRow::gpu_self, table.gpu_time,
            table.launched_time),
      number({"gpu_total_ns", "GPU total", Unit::Duration}, &OpRow::gpu_total),
      number({"min_ns", "Min", Unit::Duration}, &OpRow::min),
      number({"median_ns", "Median", Unit::Duration}, &OpRow::median),
      number({"max_ns", "Max", Unit::Duration}, &OpRow::max),
      number({"cpu_memory_self_bytes", "Self CPU memory", Unit::Bytes}, &OpRow::cpu_memory_self),
      number({"cpu_memory_total_bytes", "CPU memory", Unit::Bytes}, &OpRow::cpu_memory_total),
      number({"gpu_memory_self_bytes", "Self GPU memory", Unit::Bytes}, &OpRow::gpu_memory_self),
      number({"gpu_memory_total_bytes", "GPU memory", Unit::Bytes}, &OpRow::gpu_memory_total),
      number({"flops", "FLOPs", Unit::Flops}, &OpRow::flops),
      text({"shapes", "Input shapes", Unit::Name}, &OpRow::shapes),
      text({"stack", "Stack", Unit::Name}, &OpRow::stack),
      share({"cpu_total_share", "CPU total share", Unit::Share}, &OpRow::cpu_total, table.cpu_self),
      mean({"cpu_mean_ns", "CPU mean", Unit::Duration}, &OpRow::cpu_total),
      mean({"gpu_mean_ns", "GPU mean", Unit::Duration}, &OpRow::gpu_total),
      number({"p95_ns", "P95", Unit::Duration}, &OpRow::p95),
      number({"deviation_ns", "Deviation", Unit::Duration}, &OpRow::deviation),
      number({"bytes", "Size", Unit::Bytes}, &OpRow::bytes),
      rate({"bytes_per_second", "Bandwidth", Unit::ByteRate}, &OpRow::bytes),
      rate({"flops_per_second", "FLOP/s", Unit::FlopRate}, &OpRow::flops),
  };
}

bool RowChoice::accepts(const OpRow& row) const {
  if (!kinds.empty() && std::ranges::find(kinds, row.kind) == kinds.end()) return false;
  return filter.accepts(row.short_name) || filter.accepts(row.name);
}

void sort_rows(OpTable& table, std::string_view key) {
  const std::vector<OpColumn> columns = op_columns(table);
  const OpColumn& column = column_named(columns, key, "sort by");
  std::ranges::stable_sort(table.rows, [&](const OpRow& a, const OpRow& b) {
    return sorts_before(column.value(a), column.value(b), !column.heading.is_text());
  });
}

std::vector<std::string> column_keys(const std::vector<std::string>& written) {
  const std::vector<OpColumn> columns = op_columns({});
  std::vector<std::string> keys;
  keys.reserve(written.size());
  for (const std::string& key : written)
    keys.push_back(column_named(columns, key, "show").heading.key);
  return keys;
}

}  // namespace warpsight
