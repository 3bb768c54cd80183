#include "views/tables/table_tabs.h"

#include <algorithm>
#include <array>

#include "analysis/names/kernel_classes.h"
#include "analysis/path/changes.h"
#include "analysis/tables/call_tree.h"
#include "base/progress.h"
#include "report/tables/op_columns.h"
#include "report/tables/reading_grids.h"
#include "views/common/theme.h"

namespace warpsight {
namespace {

// `row` is an OpRow or its Work, and `op` launched it.
QRgb swatch_of(const auto& row, std::string_view op) {
  if (row.kind != Kind::Kernel) return event_colour(row.kind, row.name);
  return kernel_colour(kernel_class(row.short_name, row.name, row.kind, op), row.name);
}

std::string tooltip_of(const auto& row, std::string_view op) {
  if (row.kind != Kind::Kernel) return row.name;
  return std::string(kernel_class(row.short_name, row.name, row.kind, op)) + ": " + row.name;
}

using Tab = TableTabs::Tab;

TableData work_rows(const std::shared_ptr<const OpTable>& table, std::size_t parent,
                    const std::vector<ColumnOf<OpRow>>& columns) {
  const auto work = [table, parent](std::size_t row) -> const OpRow::Work& {
    return table->rows[parent].work[row];
  };
  TableData children{.size = table->rows[parent].work.size()};
  children.cell = [work, columns](std::size_t row, std::size_t column) {
    const OpRow::Work& each = work(row);
    const std::string& key = columns[column].heading.key;
    const Cell cell = columns[column].value(
        {{each.name, each.kind, each.calls, {}, {}, each.time, each.time}, each.short_name});
    // A blank, since what else a row has is not unknown but is in the kernel's own row.
    return cell == Cell() && key != "gpu_share" ? Cell("") : cell;
  };
  const std::string_view op = table->rows[parent].name;
  children.swatch = [work, op](std::size_t row) { return swatch_of(work(row), op); };
  children.target = [work](std::size_t row) { return target_named(work(row).name); };
  children.full_name = [work, op](std::size_t row) { return tooltip_of(work(row), op); };
  return children;
}

}  // namespace

const char* tab_title(Tab tab) {
  constexpr std::array<const char*, TableTabs::kTabCount> kTitles = {
      "Ops",    "Kernels", "Copies",    "CUDA calls",   "Ranges",
      "Python", "All",     "Call tree", "Measurements", "Metrics"};
  return kTitles[static_cast<std::size_t>(tab)];
}

Tab tab_of(Kind kind) {
  if (kind == Kind::Op || kind == Kind::Range) return Tab::Ops;
  if (kind == Kind::Kernel) return Tab::Kernels;
  if (kind == Kind::Memcpy || kind == Kind::Memset) return Tab::Copies;
  if (kind == Kind::GpuRange) return Tab::Ranges;
  return kind == Kind::Api ? Tab::Calls : kind == Kind::Python ? Tab::Python : Tab::All;
}

bool tab_lists(Tab tab, Kind kind) {
  return tab == Tab::All || tab == tab_of(kind) || (tab == Tab::Ranges && kind == Kind::Range);
}

bool has_rows(const AnalysedRun& run, Tab tab) {
  if (tab == Tab::Measurements) return !run.run->measurements.empty();
  if (tab == Tab::Metrics) return !run.run->metrics.empty();
  if (tab == Tab::Tree) return has_call_tree(*run.run) && !run.table.rows.empty();
  if (tab == Tab::All) return !run.table.rows.empty();
  // A printed row may have no count, which leaves that of its kind unknown.
  const auto has = [&](Kind kind) {
    return tab_lists(tab, kind) && run.totals.of(kind).count != 0;
  };
  return std::ranges::any_of(kKinds, has);
}

std::vector<std::string> usual_columns(Tab tab) {
  std::vector<std::string> keys = {"short_name", "group"};
  const auto add = [&](std::initializer_list<const char*> more) {
    keys.insert(keys.end(), more.begin(), more.end());
  };
  if (tab == Tab::Kernels) {
    add({"launched_by", "gpu_self_ns", "gpu_share", "calls", "median_ns", "p95_ns", "max_ns"});
  } else if (tab == Tab::Copies) {
    add({"launched_by", "gpu_self_ns", "gpu_share", "calls", "bytes", "bytes_per_second",
         "median_ns", "max_ns"});
  } else if (tab == Tab::Calls || tab == Tab::Python) {
    add({"cpu_self_ns", "cpu_share", "cpu_total_ns", "calls", "min_ns", "median_ns", "p95_ns",
         "max_ns"});
  } else if (tab == Tab::Ranges) {
    add({"kind", "cpu_total_ns", "gpu_total_ns", "calls", "min_ns", "median_ns", "p95_ns",
         "max_ns"});
  } else {
    if (tab == Tab::All) add({"kind"});
    add({"gpu_self_ns", "gpu_share", "gpu_total_ns", "cpu_self_ns", "cpu_total_ns", "calls",
         "median_ns", "cpu_memory_self_bytes", "gpu_memory_self_bytes", "flops_per_second",
         "shapes", "stack"});
  }
  return keys;
}

std::string column_title(const Heading& heading, Tab tab) {
  const std::string& key = heading.key;
  if (tab == Tab::Kernels || tab == Tab::Copies)
    return key == "gpu_self_ns" ? "GPU time" : key == "gpu_share" ? "Share" : heading.title;
  // Beside GPU columns, these would be taken for GPU times.
  const bool is_per_call = key == "min_ns" || key == "median_ns" || key == "p95_ns" ||
                           key == "max_ns" || key == "deviation_ns";
  return is_per_call && tab == Tab::Ops ? heading.title + " CPU" : heading.title;
}

TableData op_rows(const std::shared_ptr<const OpTable>& table, const TabRequest& request,
                  const std::stop_token& stop) {
  const std::shared_ptr<const std::vector<OpRow>> rows(table, &table->rows);
  const auto in_tab = [&](const OpRow& row) { return tab_lists(request.tab, row.kind); };
  std::vector<ColumnOf<OpRow>> columns = pick(op_columns(*table), request.columns);
  const bool is_usual = request.columns == usual_columns(request.tab);
  std::erase_if(columns, [&](const ColumnOf<OpRow>& column) {
    throw_if_stopped(stop);
    // With profile_memory, one of the two memories is often untouched.
    const bool hides_zeros = is_usual && column.heading.unit == Unit::Bytes;
    const auto is_known = [&](const OpRow& row) {
      const Cell cell = in_tab(row) ? column.value(row) : Cell();
      return cell != Cell() && !(hides_zeros && cell == Cell(std::int64_t{0}));
    };
    return column.heading.key != "short_name" && std::ranges::none_of(*rows, is_known);
  });
  for (ColumnOf<OpRow>& column : columns)
    column.heading.title = column_title(column.heading, request.tab);

  const RowChoice choice{{}, request.filter};
  TableData content = table_data(columns, rows);
  bool any_expands = false;
  content.show_only([&](std::size_t row) {
    throw_if_stopped(stop);
    const bool is_shown = in_tab((*rows)[row]) && choice.accepts((*rows)[row]);
    any_expands |= is_shown && !(*rows)[row].work.empty();
    return is_shown;
  });
  content.swatch = [rows](std::size_t row) {
    const OpRow& each = (*rows)[row];
    const bool is_class = each.kind == Kind::Kernel && !each.work.empty();
    return is_class ? class_colour(each.name) : swatch_of(each, each.launched_by);
  };
  content.full_name = [rows](std::size_t row) {
    const OpRow& each = (*rows)[row];
    return each.work.empty() ? tooltip_of(each, each.launched_by) : each.name;
  };
  content.target = [rows](std::size_t row) {
    const OpRow& each = (*rows)[row];
    return each.kind == Kind::Kernel && !each.work.empty() ? target_of_class(each.name)
                                                           : target_named(each.name, each.kind);
  };
  content.bar_keys = {"gpu_self_ns", "cpu_self_ns"};
  if (request.tab == Tab::Ranges) content.bar_keys = {"gpu_total_ns", "cpu_total_ns"};
  if (!any_expands) return content;
  content.has_children = [rows](std::size_t row) { return !(*rows)[row].work.empty(); };
  content.children = [table, columns](std::size_t row) { return work_rows(table, row, columns); };
  return content;
}

TableData reading_rows(const Run& run, const TabRequest& request) {
  TableData content =
      table_data(request.tab == Tab::Measurements ? measurement_grid(run) : short_metric_grid(run));
  content.bar_keys = {"median_ns"};
  content.show_only([&](std::size_t row) {
    for (std::size_t column = 0; column < content.headings.size(); ++column) {
      if (request.filter.accepts(format_cell(content.cell(row, column), Unit::Text))) return true;
    }
    return false;
  });
  return content;
}

}  // namespace warpsight
