#include "report/pages/memory_json.h"

#include "report/tables/memory_columns.h"

namespace warpsight {
namespace {

Json json_of_line(const std::optional<SourceLine>& line) {
  if (!line) return nullptr;
  return {{"function", line->function},
          {"file", line->file},
          {"line", line->line > 0 ? Json(line->line) : Json()}};
}

template <class Row>
std::span<const Row> first_of(const std::vector<Row>& rows, std::size_t limit) {
  return std::span(rows).first(std::min(limit, rows.size()));
}

Json json_of_alive(const MemoryPool& pool, const MemoryMoment& moment, MemoryGrouping by,
                   std::size_t limit) {
  const auto columns = memory_row_columns(pool, by, moment.allocated);
  const std::vector<MemoryRow> rows = memory_rows(pool, moment, by);
  Json list = Json::array();
  for (const MemoryRow& row : first_of(rows, limit)) {
    Json& object = list.emplace_back(object_of(row, columns));
    if (by == MemoryGrouping::Line)
      object["where"] = json_of_line(pool.sources[row.largest.source].line);
  }
  return list;
}

Json json_of_segments(const MemoryMoment& moment, std::size_t limit) {
  const auto columns = segment_columns();
  Json list = Json::array();
  for (const SegmentUse& segment : first_of(moment.segments, limit))
    list.push_back(object_of(segment, columns));
  return list;
}

Json json_of_pool(const MemoryProfile& profile, const MemoryPool& pool,
                  const MemoryRequest& request, std::size_t limit) {
  const MemoryMoment peak = memory_at(pool, pool.peak_time);
  Json object = object_of(pool, pool_columns());
  object["device"] = pool.is_host() ? Json() : Json(pool.device);
  object["pid"] = pool.timeline->processes[index_of(pool.process)].key;
  object["peak_offset_ns"] = pool.has_history() ? Json(pool.peak_time) : Json();
  object["frees_without_allocation"] = pool.frees_without_allocation;
  object["failures"] = pool.failures.size();
  object["headline"] = memory_headline(profile, pool, peak);
  object["notes"] = memory_notes(profile, pool);
  object["at_peak"] = json_of_alive(pool, peak, request.by, limit);
  object["kinds_at_peak"] = json_of_alive(pool, peak, MemoryGrouping::Kind, SIZE_MAX);
  object["layers_at_peak"] = json_of_alive(pool, peak, MemoryGrouping::Layer, limit);
  object["segments_at_peak"] = json_of_segments(peak, limit);
  object["at"] = nullptr;
  if (request.moment) {
    const MemoryMoment moment = memory_at(pool, *request.moment);
    object["at"] = {{"offset_ns", moment.time},
                    {"allocated_bytes", moment.allocated},
                    {"reserved_bytes", json_of(moment.reserved)},
                    {"rows", json_of_alive(pool, moment, request.by, limit)},
                    {"segments", json_of_segments(moment, limit)}};
  }
  return object;
}

}  // namespace

Json json_of_memory(const MemoryProfile& profile, std::size_t index, const MemoryRequest& request,
                    std::size_t limit) {
  Json run = {{"index", index},
              {"label", profile.run->label},
              {"source", profile.run->source},
              {"devices", Json::array()},
              {"findings", Json::array()}};
  for (const MemoryPool& pool : profile.pools)
    run["devices"].push_back(json_of_pool(profile, pool, request, limit));
  for (const MemoryFinding& finding : profile.findings) {
    run["findings"].push_back(
        {{"code", memory_finding_code(finding.code)},
         {"title", finding.title},
         {"device", profile.pools[finding.pool].name},
         {"where", json_of_line(finding.where)},
         {"layer", json_of(text_or_unknown(finding.layer))},
         {"bytes", finding.bytes},
         {"bytes_per_step", json_of(finding.bytes_per_step)},
         {"would_have_fitted",
          finding.would_have_fitted ? Json(*finding.would_have_fitted) : Json()},
         {"offset_ns", finding.time},
         {"evidence", finding.evidence},
         {"advice", finding.advice}});
  }
  return run;
}

Json json_of_memory_change(const MemoryChange* change, std::size_t limit) {
  if (change == nullptr) return nullptr;
  const auto columns = memory_change_columns("");
  Json object = {{"before_bytes", change->before.peak},
                 {"after_bytes", change->after.peak},
                 {"delta_bytes", change->delta()},
                 {"before_reserved_bytes", json_of(change->before.reserved)},
                 {"after_reserved_bytes", json_of(change->after.reserved)},
                 {"summary", memory_change_sentence(*change)},
                 {"doubt", json_of(text_or_unknown(change->doubt))},
                 {"kinds", json_of(to_grid(columns, change->kinds))},
                 {"lines", Json::array()}};
  for (const MemoryChange::Row& row : first_of(change->lines, limit))
    object["lines"].emplace_back(object_of(row, columns))["where"] = json_of_line(row.where);
  return object;
}

}  // namespace warpsight
