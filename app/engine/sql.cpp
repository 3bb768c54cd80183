#include "app/engine/sql.h"

#include <algorithm>
#include <array>

namespace warpsight {
namespace {

constexpr std::array<SqlExample, 9> kExamples = {{
    {"Longest launches", R"sql(SELECT id, name, duration_ns, grid, block, stream
FROM kernels
ORDER BY duration_ns DESC
LIMIT 100)sql"},
    {"GPU time by kernel",
     R"sql(SELECT name, count(*) AS calls, sum(duration_ns) AS total_ns, max(duration_ns) AS max_ns, run
FROM kernels
GROUP BY run, name
ORDER BY total_ns DESC)sql"},
    {"GPU time by op and shape",
     R"sql(SELECT o.name, json_extract(o.args, '$."Input Dims"') AS shapes,
  count(*) AS launches, sum(w.duration_ns) AS gpu_ns, w.run
FROM gpu_work w JOIN events o ON o.id = w.op_id
GROUP BY w.run, o.name, shapes
ORDER BY gpu_ns DESC)sql"},
    {"Longest gaps on a stream", R"sql(SELECT id, name AS next_work, device, stream,
  start_ns - lag(end_ns) OVER (PARTITION BY run, device, stream ORDER BY start_ns) AS gap_ns
FROM gpu_work
ORDER BY gap_ns DESC
LIMIT 100)sql"},
    {"Longest waits after a launch",
     R"sql(SELECT k.id, k.name, k.start_ns - c.end_ns AS wait_ns, k.launch_id
FROM kernels k JOIN events c ON c.id = k.launch_id
ORDER BY wait_ns DESC
LIMIT 100)sql"},
    {"Calls that synchronise", R"sql(SELECT c.id, c.name, p.name AS inside, c.duration_ns
FROM api_calls c LEFT JOIN events p ON p.id = c.parent_id
WHERE c.name LIKE '%Synchronize%'
ORDER BY c.duration_ns DESC
LIMIT 100)sql"},
    {"Bandwidth of each copy",
     R"sql(SELECT id, name, bytes, duration_ns, round(1.0 * bytes / duration_ns, 2) AS gb_per_second
FROM copies
ORDER BY duration_ns DESC
LIMIT 100)sql"},
    {"Longest calls on the host", R"sql(SELECT id, name, kind, duration_ns, tid
FROM host_events
ORDER BY duration_ns DESC
LIMIT 100)sql"},
    {"Rows of printed tables", R"sql(SELECT name, kind, calls, cpu_self_ns, gpu_self_ns, run
FROM summary_rows
ORDER BY gpu_self_ns DESC)sql"},
}};

}  // namespace

std::span<const SqlExample> sql_examples() {
  return kExamples;
}

const SqlExample& example_for(const Run& run) {
  const bool has_kernels =
      run.timeline && std::ranges::count(run.timeline->symbols, Kind::Kernel, &Symbol::kind) > 0;
  const std::string_view source = has_kernels    ? "FROM kernels"
                                  : run.timeline ? "FROM host_events"
                                                 : "FROM summary_rows";
  return *std::ranges::find_if(kExamples, [source](const SqlExample& example) {
    return example.query.find(source) != std::string_view::npos;
  });
}

Grid query_grid(db::QueryResult result) {
  Grid grid{.rows = std::move(result.rows)};
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    const bool has_text = std::ranges::any_of(
        grid.rows, [i](const auto& row) { return std::holds_alternative<std::string>(row[i]); });
    grid.headings.push_back(
        {result.columns[i], result.columns[i], has_text ? Unit::Name : Unit::Number});
  }
  return grid;
}

std::optional<SqlLead> lead_of(const db::QuerySession& session, const Grid& result,
                               bool reads_event_ids, std::size_t row, std::size_t column,
                               std::size_t shown_run) {
  const auto cell = [&](std::string_view key) {
    const auto found = std::ranges::find(result.headings, key, &Heading::key);
    return found == result.headings.end()
               ? Cell()
               : result.rows[row][static_cast<std::size_t>(found - result.headings.begin())];
  };
  const auto integer = [&](std::string_view key) {
    const Cell value = cell(key);
    const auto* number = std::get_if<std::int64_t>(&value);
    return number == nullptr ? std::nullopt : std::optional(*number);
  };
  std::vector<std::string_view> ids = {"launch_id", "op_id",   "parent_id", "from_id",
                                       "to_id",     "next_id", "culprit_id"};
  if (reads_event_ids) ids.insert(ids.begin(), "id");
  std::ranges::stable_partition(
      ids, [&](std::string_view key) { return key == result.headings[column].key; });
  for (const std::string_view key : ids) {
    if (const auto place = session.find_event(integer(key).value_or(-1)))
      return SqlLead{place->run, place->event};
  }

  SqlLead lead{
      static_cast<std::size_t>(integer("run").value_or(static_cast<std::int64_t>(shown_run)))};
  if (lead.run >= session.runs().size()) return std::nullopt;
  if (const std::optional<Timeline>& timeline = session.runs()[lead.run]->timeline) {
    MaybeNanos offset = integer("offset_ns");
    const MaybeNanos start = integer("start_ns");
    if (!offset && start >= timeline->origin && start <= timeline->origin + timeline->wall)
      offset = *start - timeline->origin;
    if (offset >= 0 && offset <= timeline->wall) {
      const Nanos length =
          std::clamp<Nanos>(integer("duration_ns").value_or(0), 1, timeline->wall + 1);
      lead.time = {*offset, *offset + length};
      return lead;
    }
  }
  const Cell name = cell("name");
  if (!std::holds_alternative<std::string>(name)) return std::nullopt;
  lead.name = std::get<std::string>(name);
  return lead;
}

}  // namespace warpsight
