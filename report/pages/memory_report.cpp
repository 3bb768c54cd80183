#include "report/pages/memory_report.h"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/memory/memory_wording.h"
#include "base/units.h"
#include "report/charts/memory_chart.h"
#include "report/pages/memory_json.h"
#include "report/tables/grid_text.h"
#include "report/tables/memory_columns.h"

namespace warpsight {
namespace {

template <class Row>
void add_largest(Document& page, const std::vector<ColumnOf<Row>>& columns, std::vector<Row> rows,
                 std::size_t limit) {
  const std::size_t all = rows.size();
  rows.resize(std::min(all, limit));
  if (!rows.empty()) page.table(to_grid(without_empty(columns, rows), rows), 52);
  if (rows.size() < all)
    page.paragraph(fmt::format("{} of {} rows. --limit N shows more.", rows.size(), all),
                   Ink::Quiet);
}

void add_memory_findings(Document& page, const MemoryProfile& profile) {
  for (const MemoryFinding& finding : profile.findings) {
    page.heading(finding.title);
    page.paragraph(finding.evidence);
    if (finding.where)
      page.add({block::Paragraph{{{"Where: "}, {full_text(*finding.where), Face::Code}}}});
    if (finding.code == MemoryFindingCode::OutOfMemory) {
      page.paragraph(fmt::format("When: {}. --at {}ns lists what was alive then.",
                                 describe_moment(profile, finding.time), finding.time));
    }
    page.paragraph("Try: " + finding.advice);
  }
}

void add_segments(Document& page, const MemoryPool& pool, const MemoryMoment& moment,
                  MemoryGrouping by) {
  if (moment.segments.empty()) return;
  page.heading("Segments, by what is unused", block::Level::Caption);
  page.paragraph(describe_segments(moment));
  page.charts(
      {[&](double width) { return segments_chart(MemoryBands(pool, by), moment, width, 128); }});
  std::vector<SegmentUse> segments = moment.segments;
  std::ranges::stable_sort(segments, std::greater(),
                           [](const SegmentUse& each) { return each.bytes - each.used; });
  add_largest(page, segment_columns(), std::move(segments), page.options().row_limit(3));
}

void add_pool(Document& page, const MemoryProfile& profile, const MemoryPool& pool,
              const MemoryRequest& request) {
  const MemoryMoment moment = memory_at(pool, request.moment.value_or(pool.peak_time));
  if (request.moment) {
    page.heading(
        fmt::format("Alive on {} at {}", the_pool(pool), describe_moment(profile, moment.time)));
    page.paragraph(format_bytes(moment.allocated) + " is allocated" +
                   describe_shares(pool, moment) + "." + describe_top_line(pool, moment));
  } else {
    page.heading(
        fmt::format("Alive on {}{}", the_pool(pool), pool.has_history() ? " at the peak" : ""));
  }
  if (pool.has_history()) {
    page.charts({[&](double width) {
      return memory_chart(MemoryBands(pool, request.by), profile.steps, {pool.span, moment.time},
                          width, 320)
          .drawing;
    }});
  }
  const auto add_rows = [&](MemoryGrouping by, std::size_t limit) {
    add_largest(page, memory_row_columns(pool, by, moment.allocated), memory_rows(pool, moment, by),
                limit);
  };
  if (request.by != MemoryGrouping::Kind) add_rows(MemoryGrouping::Kind, kMemoryKindCount);
  add_rows(request.by, page.options().row_limit(10));
  add_segments(page, pool, moment, request.by);
  for (const std::string& note : memory_notes(profile, pool)) page.paragraph(note, Ink::Quiet);
}

void add_memory(Document& page, const MemoryProfile& profile, const MemoryRequest& request,
                const std::string& title) {
  page.heading(title, block::Level::Page);
  if (profile.pools.empty()) return page.paragraph(kNoAllocations);
  const MemoryPool& first = profile.pools[request.pool.value_or(0)];
  page.paragraph(memory_headline(profile, first, memory_at(first, first.peak_time)));
  page.table(to_grid(without_empty(pool_columns(), profile.pools), profile.pools));
  add_memory_findings(page, profile);
  for (std::size_t i = 0; i < profile.pools.size(); ++i) {
    const MemoryPool& pool = profile.pools[i];
    // The host's memory beside a GPU's, and that of workers, seldom matters.
    const bool matters =
        !pool.is_host() || pool.name == "CPU" ? pool.peak >= first.peak / 20 : false;
    const bool has_finding = std::ranges::count(profile.findings, i, &MemoryFinding::pool) > 0;
    if (request.pool ? request.pool == i : matters || has_finding)
      add_pool(page, profile, pool, request);
  }
  page.paragraph(kKindsAreInferred, Ink::Quiet);
}

std::string memory_as_csv(const std::vector<MemoryProfile>& runs, std::size_t index,
                          const MemoryRequest& request, std::size_t limit) {
  const MemoryPool none;
  Grid all = to_grid(memory_row_columns(none, request.by, 0), {});
  all.headings.insert(all.headings.begin(), {{"run"}, {"label"}, {"device"}});
  for (const MemoryProfile& profile : runs) {
    for (const MemoryPool& pool : profile.pools) {
      const MemoryMoment moment = memory_at(pool, request.moment.value_or(pool.peak_time));
      Grid own = to_grid(memory_row_columns(pool, request.by, moment.allocated),
                         memory_rows(pool, moment, request.by));
      own.rows.resize(std::min(own.rows.size(), limit));
      for (std::vector<Cell>& row : own.rows) {
        row.insert(row.begin(), {static_cast<std::int64_t>(index), profile.run->label, pool.name});
        all.rows.push_back(std::move(row));
      }
    }
    ++index;
  }
  return grid_as_csv(all);
}

}  // namespace

Document memory_document(const MemoryProfile& profile, const MemoryRequest& request,
                         const ReportOptions& options) {
  Document page(options);
  add_memory(page, profile, request, "Memory of " + profile.run->label);
  return page;
}

std::string memory_report(const std::vector<MemoryProfile>& runs, std::size_t first_index,
                          const MemoryRequest& request, const ReportOptions& options) {
  if (options.format == OutputFormat::Csv)
    return memory_as_csv(runs, first_index, request, options.row_limit(0));
  if (options.format == OutputFormat::Json) {
    Json report = new_report();
    for (std::size_t i = 0; i < runs.size(); ++i)
      report["runs"].push_back(
          json_of_memory(runs[i], first_index + i, request, options.row_limit(0)));
    return print(report);
  }
  Document page(options);
  for (std::size_t i = 0; i < runs.size(); ++i)
    add_memory(page, runs[i], request,
               fmt::format("Run {}: {}", first_index + i, runs[i].run->label));
  return printed(page);
}

void add_memory_change(Document& page, const MemoryChange& change) {
  page.paragraph(memory_change_sentence(change));
  if (change.delta() == 0 && !change.is_of_snapshots) return;
  const auto add = [&](const std::string& noun, const std::vector<MemoryChange::Row>& rows) {
    if (rows.empty()) return;
    page.heading("Memory at the peak, by " + mid_sentence(noun), block::Level::Caption);
    add_largest(page, memory_change_columns(noun), rows,
                page.options().row_limit(change.is_of_snapshots ? 10 : 5));
  };
  if (change.is_of_snapshots || !change.has_lines()) add("Kind", change.kinds);
  if (change.has_lines()) add("Line", change.lines);
}

}  // namespace warpsight
