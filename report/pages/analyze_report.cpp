#include "report/pages/analyze_report.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/units.h"
#include "report/charts/sweep_chart.h"
#include "report/charts/time_charts.h"
#include "report/tables/grid_text.h"
#include "report/tables/job_grids.h"
#include "report/tables/overview_grids.h"

namespace warpsight {
namespace {

// A larger job is shown by its costliest ranks.
constexpr std::size_t kMostRanksInFull = 64;

// Of the busiest GPU, or else of the host.
Drawing split_of_run(const Overview& overview, double width) {
  return split_bar(overview.gpus.empty()
                       ? overview.parts()
                       : parts_of(overview.gpus[overview.busiest_gpu].focus.split),
                   width);
}

// A terminal has no room for a column for each of a hundred steps.
void keep_hottest_columns(HeatMap& map, std::size_t count) {
  if (map.columns.size() <= count) return;
  std::vector<std::pair<Nanos, std::size_t>> kept;
  for (std::size_t column = 0; column < map.columns.size(); ++column) {
    Nanos heat = 0;
    for (const HeatMap::Row& row : map.rows) heat += row.values[column].value_or(0);
    kept.emplace_back(-heat, column);
  }
  std::ranges::sort(kept);
  kept.resize(count);
  std::ranges::sort(kept, {}, &std::pair<Nanos, std::size_t>::second);
  map.title += fmt::format(", in the worst {} of {} steps", count, map.columns.size());
  const auto keep = [&kept](auto& list) {
    const auto all = std::exchange(list, {});
    for (const auto& column : kept) list.push_back(all[column.second]);
  };
  keep(map.columns);
  for (HeatMap::Row& row : map.rows) keep(row.values);
}

void add_count(Document& page, std::size_t shown, std::size_t all) {
  if (shown < all)
    page.paragraph(fmt::format("{} of {} rows. --limit N shows more.", shown, all), Ink::Quiet);
}

void add_section(Document& page, std::string_view title, Grid grid, std::size_t usual_rows,
                 std::string_view sentence = {}, std::vector<Document::Chart> charts = {}) {
  if (grid.rows.empty()) return;
  const std::size_t all = grid.rows.size();
  grid.rows.resize(std::min(all, page.options().row_limit(usual_rows)));
  page.heading(title, page.blocks().empty() ? block::Level::Page : block::Level::Section);
  page.paragraph(sentence);
  page.charts(std::move(charts));
  if (!grid.rows.empty()) page.table(for_people(grid), 110);
  add_count(page, grid.rows.size(), all);
}

// As a chart where the format has them, and else as a table.
void add_heat_map(Document& page, HeatMap map, Colour colour, std::size_t usual_rows,
                  std::size_t most_columns) {
  if (!page.options().has_charts()) {
    keep_hottest_columns(map, most_columns);
    return add_section(page, map.title, heat_map_grid(map), usual_rows);
  }
  const std::size_t all = map.rows.size();
  map.rows.resize(std::min(all, page.options().row_limit(usual_rows)));
  page.heading(map.title);
  page.charts({[&](double width) { return heat_map_chart(map, colour, width); }});
  add_count(page, map.rows.size(), all);
}

void add_best_changes(Document& page, const Overview& overview) {
  if (overview.changes.empty()) return;
  page.heading("Most worth changing, by predicted gain");
  page.table(for_people(change_grid(overview)), 72);
}

void add_job(Document& page, const ProfileOverview& profile) {
  const std::size_t count = profile.runs.size();
  const std::size_t most = page.options().row_limit(count > kMostRanksInFull ? 10 : count);
  const std::vector<std::size_t> shown = runs_to_show(profile, std::max<std::size_t>(most, 1));
  add_section(page, "Ranks", rank_grid(profile, shown), SIZE_MAX,
              job_headline(profile) + " " + alignment_sentence(profile));
  if (shown.size() < count) {
    page.paragraph(fmt::format("{} of {} ranks, the costliest first. --limit N shows more.",
                               shown.size(), format_count(std::ssize(profile.runs))),
                   Ink::Quiet);
  }
  add_best_changes(page, profile.runs[0]);
  if (std::ranges::any_of(profile.runs,
                          [](const Overview& each) { return each.run().digest != nullptr; }))
    page.paragraph(
        "Digests give no predicted gains. For those, open the traces of the costliest rank and a "
        "few others.",
        Ink::Quiet);
  add_section(page, "Collectives", collective_grid(profile), 20);
  add_heat_map(page, straggler_map(profile, shown.size()), kWaitingColour, SIZE_MAX, 10);
}

void add_sweep(Document& page, const Sweep& sweep) {
  add_section(page, "Sweep", sweep_grid(sweep), 50, sweep.headline, {[&sweep](double width) {
                return sweep_chart(sweep, sweep_plots(sweep)[0], {}, width, 260);
              }});
  if (!sweep.ops.columns.empty()) add_heat_map(page, sweep.ops, colour_of_ops(sweep), 50, SIZE_MAX);
}

void add_findings(Document& page, const Overview& overview) {
  int number = 0;
  for (const Finding& finding : overview.findings) {
    if (finding.precedes_steps) {
      page.paragraph(finding.evidence);
      continue;
    }
    page.heading(fmt::format("{}. {}: {}", ++number, finding.title, stake_of(overview, finding)));
    if (const std::string place = place_of(finding); !place.empty())
      page.add({block::Paragraph{{{"Where: "}, {place, Face::Code}}}});
    page.paragraph(finding.evidence + " Try: " + finding.advice);
    page.paragraph(gain_sentence(overview, finding));
  }
  for (const std::string& limit : overview.limits) page.paragraph(limit);
}

// Where there is no room for all steps, the slow ones come before the others.
void add_steps(Document& page, const Overview& overview) {
  constexpr std::size_t kUsualRows = 20;
  const std::vector<Step>& steps = overview.steps.all;
  Grid grid = step_grid(overview, overview.busiest_gpu);
  const std::size_t room = page.options().row_limit(kUsualRows);
  const auto slow = static_cast<std::size_t>(std::ranges::count_if(steps, &Step::is_slow));
  std::size_t others = room - std::min(slow, room * 3 / 4);
  std::vector<std::vector<Cell>> left_out;
  std::vector<std::vector<Cell>> shown;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const bool is_shown = steps[i].is_slow() || others > 0;
    others -= !steps[i].is_slow() && is_shown ? 1U : 0U;
    (is_shown ? shown : left_out).push_back(std::move(grid.rows[i]));
  }
  std::ranges::move(left_out, std::back_inserter(shown));
  grid.rows = std::move(shown);
  const std::optional<StepFlops> flops = step_flops(overview);
  add_section(page, "Steps", std::move(grid), kUsualRows,
              steps_sentence(overview) + (flops ? " " + flops->sentence() : ""),
              {[&overview](double width) { return steps_chart(overview, width); }});
}

void add_time_tables(Document& page, const Overview& overview) {
  const OpTable& table = overview.analysed->table;
  const std::size_t top = page.options().row_limit(5);
  const std::string focus = focus_title(overview);
  const std::string whole = overview.focus.steps > 0 ? ", in the whole run" : "";
  const GpuOverview* gpu = overview.gpus.empty() ? nullptr : &overview.gpus[overview.busiest_gpu];
  add_section(page,
              "Where the time of " + focus + " goes" +
                  (overview.gpus.size() > 1 ? ", on " + gpu->name : ""),
              part_grid(overview), 20, {},
              {[&overview](double width) { return split_of_run(overview, width); }});
  add_section(page, "Steps by kind", step_kind_grid(overview), 3);
  if (!overview.steps.all.empty()) add_steps(page, overview);
  if (gpu != nullptr) {
    add_section(page, "Largest gaps in " + focus, gap_grid(largest_gaps_in_focus(overview, top)),
                top, gaps_sentence(*gpu));
  }
  add_section(page, "GPU time, from the first work to the last", gpu_grid(overview), 16);
  add_section(page, "Kernel classes" + whole, class_grid(overview), 20);
  add_section(page, "Top kernels and copies" + whole, top_row_grid(table, top_kernels(table, top)),
              top);
  add_section(page, "Top ops" + whole, top_row_grid(table, top_ops(table, top)), top);
  add_section(page, "Measurements", benchmark_grid(overview.run()), 50);
  add_section(page, "Devices", device_grid(overview), 16);
}

// CSV holds one table, and the findings are the one to track from build to build.
std::string findings_csv(const ProfileOverview& profile, std::size_t first_index,
                         std::size_t limit) {
  Grid all{finding_grid({}).headings};
  all.headings.insert(all.headings.begin(), {{"run", "Run", Unit::Number}, {"label", "Label"}});
  for (std::size_t i = 0; i < profile.runs.size(); ++i) {
    Grid own = finding_grid(profile.runs[i]);
    own.rows.resize(std::min(own.rows.size(), limit));
    for (std::vector<Cell>& row : own.rows) {
      row.insert(row.begin(),
                 {static_cast<std::int64_t>(first_index + i), profile.runs[i].run().label});
      all.rows.push_back(std::move(row));
    }
  }
  return grid_as_csv(all);
}

}  // namespace

Document overview_document(const ProfileOverview& profile, std::size_t first_index,
                           const ReportOptions& options, std::optional<std::size_t> only_run) {
  Document page(options);
  page.paragraph(profile.alignment.refusal);
  if (profile.alignment.job) add_job(page, profile);
  if (profile.sweep) add_sweep(page, *profile.sweep);
  const bool in_full = only_run || profile.runs.size() <= 2;
  const std::size_t most = profile.runs.size() > kMostRanksInFull ? options.row_limit(3) : SIZE_MAX;
  for (const std::size_t i : only_run ? std::vector{*only_run} : runs_to_show(profile, most)) {
    const Overview& overview = profile.runs[i];
    page.heading(fmt::format("Run {}: {}", first_index + i, overview.run().label),
                 in_full ? block::Level::Page : block::Level::Section);
    page.paragraph(overview.headline);
    if (in_full) {
      if (!profile.alignment.job) add_best_changes(page, overview);
      add_findings(page, overview);
      add_time_tables(page, overview);
      continue;
    }
    page.charts({[&](double width) { return split_of_run(overview, width); }});
    if (!overview.findings.empty()) {
      Grid findings = finding_grid(overview);
      for (Heading& heading : findings.headings) {
        if (heading.is_text() && heading.key != "title" && heading.key != "where")
          heading.title.clear();
      }
      page.table(for_people(std::move(findings)));
    }
  }
  if (!in_full && profile.alignment.job && most < profile.runs.size())
    page.paragraph("These are the costliest ranks, and then a usual one.");
  if (!in_full) page.paragraph("--run INDEX shows one run in full.");
  return page;
}

std::string analyze_report(const ProfileOverview& profile, std::size_t first_index,
                           const ReportOptions& options) {
  if (options.format == OutputFormat::Json) return analyze_json(profile, first_index, options);
  if (options.format == OutputFormat::Csv)
    return findings_csv(profile, first_index, options.row_limit(0));
  return printed(overview_document(profile, first_index, options));
}

}  // namespace warpsight
