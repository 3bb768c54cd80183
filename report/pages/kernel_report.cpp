#include "report/pages/kernel_report.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "analysis/names/indented_name.h"
#include "base/error.h"
#include "base/units.h"
#include "report/charts/duration_charts.h"
#include "report/pages/json_values.h"
#include "report/tables/grid_text.h"
#include "report/tables/kernel_grids.h"
#include "report/tables/op_columns.h"

namespace warpsight {
namespace {

constexpr std::size_t kKernelsForPeople = 3;
constexpr std::size_t kMostVariants = 8;
constexpr std::size_t kMostCallers = 3;
constexpr std::size_t kMostFrames = 12;

void add_facts(Document& page, const std::vector<Attribute>& facts) {
  std::string lines;
  for (const Attribute& fact : facts)
    lines += fmt::format("{:<19}{}\n", printable(fact.name) + " ", printable(fact.text));
  page.code(lines);
}

void add_rest(Document& page, std::size_t count, std::size_t shown, std::string_view noun) {
  if (count <= shown) return;
  page.paragraph(fmt::format("The first {} of {}; --format json has all.", shown,
                             format_count(static_cast<std::int64_t>(count), noun)));
}

void add_histogram(Document& page, Grid grid) {
  std::int64_t tallest = 1;
  for (const auto& row : grid.rows) tallest = std::max(tallest, std::get<std::int64_t>(row[2]));
  grid.headings.push_back({"bar", "Launches by duration"});
  for (std::vector<Cell>& row : grid.rows) {
    std::string bar;
    for (std::int64_t i = 0; i * tallest < std::get<std::int64_t>(row[2]) * 30; ++i) bar += "█";
    row.emplace_back(bar);
  }
  page.table(grid);
}

void add_durations(Document& page, const KernelProfile& profile, const Timeline& timeline) {
  if (!page.options().has_charts()) {
    add_histogram(page, histogram_grid(profile, timeline));
    page.paragraph("Duration over time:");
    return page.table(trend_grid(profile, timeline));
  }
  constexpr double kHeight = 130;
  const Colour colour = class_colour(profile.kernel_class);
  const Trend trend = trend_of(timeline, profile.launches.events);
  page.charts({[&](double width) {
                 return titled("Launches by duration",
                               histogram_chart(profile.histogram, colour, {}, width, kHeight));
               },
               [&](double width) {
                 return titled("Duration over time", trend_chart(trend, colour, width, kHeight));
               }});
}

void add_launches(Document& page, const KernelProfile& profile, const Timeline& timeline) {
  if (profile.launches.events.size() > 1) add_durations(page, profile, timeline);
  Grid variants = to_grid(
      known_variant_columns(profile, {"grid", "block", "input_shapes", "calls", "gpu_time_ns",
                                      "median_ns", "registers", "shared_memory_bytes", "occupancy",
                                      "limited_by", "waves", "flops_per_second"}),
      profile.variants);
  variants.rows.resize(std::min(variants.rows.size(), kMostVariants));
  page.paragraph("By launch shape:");
  page.table(variants, 44);
  add_rest(page, profile.variants.size(), kMostVariants, "shape");
  if (profile.variants.size() > 1) page.paragraph("The first of these:");
  add_facts(page, use_of_gpu(profile.variants[0]));
  for (const KernelCaller& caller :
       std::span(profile.callers).first(std::min(profile.callers.size(), kMostCallers))) {
    page.paragraph(fmt::format("{} in {} from{}", format_duration(caller.time),
                               format_count(std::ssize(caller.events), "call"),
                               caller.ops.empty() ? " launches that the source lacks." : ":"));
    if (caller.ops.empty()) continue;
    std::string lines = printable(fmt::format("{}", fmt::join(caller.ops, " > "))) + "\n";
    for (std::size_t i = 0; i < std::min(caller.python_stack.size(), kMostFrames); ++i)
      lines += "  at " + printable(caller.python_stack[i]) + "\n";
    if (caller.python_stack.size() > kMostFrames) lines += "  …\n";
    page.code(lines);
  }
  add_rest(page, profile.callers.size(), kMostCallers, "caller");
  const auto has_stack = [](const KernelCaller& caller) { return !caller.python_stack.empty(); };
  if (!profile.callers[0].ops.empty() && std::ranges::none_of(profile.callers, has_stack))
    page.paragraph(kNoPythonStack);
}

void add_kernel(Document& page, const KernelDrillDown& kernel, const Run& run) {
  const KernelProfile& profile = kernel.profile;
  page.heading(fmt::format("{} · {} · {}", elide(profile.row.short_name, 120), profile.kernel_class,
                           run.label),
               block::Level::Page);
  page.code(indented_name(printable(demangle(profile.row.name)), 96) + "\n");
  std::vector<Attribute> facts = kernel_facts(profile);
  facts.insert(facts.end(), profile.row.attributes.begin(), profile.row.attributes.end());
  add_facts(page, facts);
  profile.variants.empty() ? page.paragraph(kNoLaunches)
                           : add_launches(page, profile, *run.timeline);
  if (!kernel.metrics.grid.rows.empty()) page.table(metrics_for_people(kernel.metrics.grid));
  page.paragraph(kernel.metrics.note);
  page.paragraph(profile.ncu_command.empty() ? kNoNcu : kNcuAdvice);
  if (!profile.ncu_command.empty()) page.code(profile.ncu_command + "\n");
}

Json json_of_variant(const KernelVariant& variant) {
  Json object = object_of(variant, variant_columns());
  object["grid"] = variant.shape.grid.empty() ? Json() : Json(variant.shape.grid);
  object["block"] = variant.shape.block.empty() ? Json() : Json(variant.shape.block);
  object["why_no_occupancy"] =
      json_of(text_or_unknown(std::string(why_no_occupancy(variant.limits, variant.shape))));
  object["why_no_flops"] = json_of(text_or_unknown(std::string(variant.why_no_flop_rate)));
  return object;
}

Json json_of_kernel(const KernelDrillDown& kernel, const Run& run) {
  const KernelProfile& profile = kernel.profile;
  Json object = object_of(
      profile.row, pick(op_columns({}), {"name", "short_name", "calls", "min_ns", "median_ns",
                                         "p95_ns", "max_ns", "deviation_ns"}));
  object["demangled"] = demangle(profile.row.name);
  object["class"] = profile.kernel_class;
  object["gpu_time_ns"] = json_of(profile.row.gpu_self);
  object["gpu_share"] = json_of(to_cell(profile.gpu_share));
  object["wait"] = {{"median_ns", json_of(profile.wait.median)},
                    {"p95_ns", json_of(profile.wait.p95)},
                    {"max_ns", json_of(profile.wait.max)}};
  const bool has_launches = !profile.variants.empty();
  object["histogram"] = has_launches ? json_of(histogram_grid(profile, *run.timeline)) : Json();
  object["over_time"] = has_launches ? json_of(trend_grid(profile, *run.timeline)) : Json();
  object["shapes"] = Json();
  for (const KernelVariant& variant : profile.variants)
    object["shapes"].push_back(json_of_variant(variant));
  object["callers"] = has_launches ? json_of(to_grid(caller_columns(), profile.callers)) : Json();
  for (std::size_t i = 0; i < profile.callers.size(); ++i) {
    object["callers"][i].erase("inside");
    object["callers"][i]["ops"] = profile.callers[i].ops;
    object["callers"][i]["python_stack"] = profile.callers[i].python_stack;
  }
  object["metrics"] = json_of(kernel.metrics.grid);
  object["metrics_note"] = json_of(text_or_unknown(kernel.metrics.note));
  object["ncu_command"] = json_of(text_or_unknown(profile.ncu_command));
  return object;
}

std::string kernels_as_json(const std::vector<RunKernels>& runs) {
  Json report = new_report();
  for (const RunKernels& run : runs) {
    Json object = {{"index", run.index},
                   {"label", run.run->label},
                   {"source", run.run->source},
                   {"kernels", Json::array()}};
    for (const KernelDrillDown& kernel : run.kernels)
      object["kernels"].push_back(json_of_kernel(kernel, *run.run));
    report["runs"].push_back(std::move(object));
  }
  return print(report);
}

// A line for each launch shape, or for each kernel of a printed table.
std::string kernels_as_csv(const std::vector<RunKernels>& runs) {
  Grid all{{{"run"}, {"label"}, {"name"}, {"short_name"}}};
  const auto columns = variant_columns();
  for (const auto& column : columns) all.headings.push_back(column.heading);
  for (const RunKernels& run : runs) {
    for (const KernelDrillDown& kernel : run.kernels) {
      const OpRow& row = kernel.profile.row;
      Grid lines = to_grid(columns, kernel.profile.variants);
      if (lines.rows.empty()) {
        KernelVariant whole;
        whole.durations = {row.min, row.median, row.p95, row.max};
        whole.ncu_command = kernel.profile.ncu_command;
        std::vector<Cell>& line = lines.rows.emplace_back();
        for (const auto& [heading, value] : columns) {
          line.push_back(heading.key == "calls"         ? to_cell(row.calls)
                         : heading.key == "gpu_time_ns" ? to_cell(row.gpu_self)
                                                        : value(whole));
        }
      }
      for (std::vector<Cell>& line : lines.rows) {
        line.insert(line.begin(), {static_cast<std::int64_t>(run.index), run.run->label, row.name,
                                   row.short_name});
        all.rows.push_back(std::move(line));
      }
    }
  }
  return grid_as_csv(all);
}

}  // namespace

std::vector<RunKernels> find_kernels(const std::vector<RunPtr>& runs, std::size_t first_index,
                                     const NameFilter& filter, const Scope& scope,
                                     std::vector<RunPtr> measured, const ReportOptions& options) {
  const KernelMetrics metrics(std::move(measured));
  std::vector<RunKernels> found;
  std::vector<std::string> others;
  for (const RunPtr& run : runs) {
    const TableSpec spec{.window = window_of(*run, scope)};
    const OpTable table = with_measured_kernels(op_table(*run, spec), *run);
    LazyLaunchIndex index(run);
    RunKernels& kernels = found.emplace_back(RunKernels{first_index + found.size(), run});
    for (const OpRow& row : table.rows) {
      if (row.kind != Kind::Kernel) continue;
      if (!filter.accepts(row.short_name) && !filter.accepts(row.name)) {
        if (others.size() < 5) others.push_back(elide(printable(row.short_name), 100));
      } else if (kernels.matches++ < options.row_limit(kKernelsForPeople)) {
        kernels.kernels.push_back(
            {kernel_profile(row, table.gpu_time, index.get(), spec.window), metrics.of(row.name)});
      }
    }
  }
  if (std::ranges::any_of(found, &RunKernels::matches)) return found;
  if (others.empty()) throw Error(runs[0]->source + ": it holds no kernels");
  throw Error(fmt::format("{}: no kernel matches the pattern. The largest are:\n  {}",
                          runs[0]->source, fmt::join(others, "\n  ")));
}

Document kernel_document(const Run& run, const KernelDrillDown& kernel,
                         const ReportOptions& options) {
  Document page(options);
  add_kernel(page, kernel, run);
  return page;
}

std::string kernel_report(const std::vector<RunKernels>& runs, const ReportOptions& options) {
  if (options.format == OutputFormat::Json) return kernels_as_json(runs);
  if (options.format == OutputFormat::Csv) return kernels_as_csv(runs);
  Document page(options);
  for (const RunKernels& run : runs) {
    for (const KernelDrillDown& kernel : run.kernels) add_kernel(page, kernel, *run.run);
    if (run.kernels.size() < run.matches) {
      page.paragraph(fmt::format("{} of the {} kernels that match in {}; --limit N shows more.",
                                 run.kernels.size(), run.matches, run.run->label));
    }
  }
  return printed(page);
}

}  // namespace warpsight
