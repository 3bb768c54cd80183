#include "storage/document/schema.h"

#include <map>

namespace warpsight::db {
namespace {

// Ids count from 0 through the whole file with no gaps, run after run, in the model's order.
constexpr const char* kTables = R"sql(
CREATE TABLE run (id INTEGER PRIMARY KEY, label TEXT NOT NULL, source TEXT NOT NULL,
  format TEXT NOT NULL, rank INTEGER, origin_ns INTEGER, clock_base_ns INTEGER, wall_ns INTEGER,
  printed_cpu_self_ns INTEGER, printed_gpu_time_ns INTEGER);
CREATE TABLE run_metadata (run_id INTEGER NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL);
CREATE TABLE device (run_id INTEGER NOT NULL, device INTEGER NOT NULL, name TEXT NOT NULL,
  properties TEXT NOT NULL);
CREATE TABLE diagnostic (run_id INTEGER NOT NULL, code TEXT NOT NULL, severity TEXT NOT NULL,
  count INTEGER NOT NULL, message TEXT NOT NULL, places TEXT NOT NULL);

CREATE TABLE process (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, key TEXT NOT NULL,
  name TEXT NOT NULL, labels TEXT NOT NULL, sort_index INTEGER NOT NULL, device INTEGER);
CREATE TABLE thread (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, process_id INTEGER NOT NULL,
  key TEXT NOT NULL, name TEXT NOT NULL, sort_index INTEGER NOT NULL);
CREATE TABLE track (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, thread_id INTEGER NOT NULL,
  role TEXT NOT NULL, event_count INTEGER NOT NULL);
CREATE TABLE symbol (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, name TEXT NOT NULL,
  category TEXT NOT NULL, kind TEXT NOT NULL);
CREATE TABLE arg_set (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, pattern TEXT NOT NULL,
  call_site_id INTEGER);
CREATE TABLE event (id INTEGER PRIMARY KEY, track_id INTEGER NOT NULL, symbol_id INTEGER NOT NULL,
  offset_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, parent_id INTEGER,
  flags INTEGER NOT NULL, arg_set_id INTEGER NOT NULL,
  value0 INTEGER, value1 INTEGER, value2 INTEGER, value3 INTEGER, value4 INTEGER, value5 INTEGER);
CREATE TABLE flow (run_id INTEGER NOT NULL, name TEXT NOT NULL, from_id INTEGER NOT NULL,
  to_id INTEGER NOT NULL);
CREATE TABLE counter (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, process_id INTEGER NOT NULL,
  name TEXT NOT NULL, series TEXT NOT NULL);
CREATE TABLE counter_sample (counter_id INTEGER NOT NULL, offset_ns INTEGER NOT NULL,
  value REAL NOT NULL);

CREATE TABLE stack_frame (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, function TEXT NOT NULL,
  file TEXT, line INTEGER);
CREATE TABLE call_site (id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, frame_id INTEGER NOT NULL,
  parent_id INTEGER);
CREATE TABLE stack_sample (run_id INTEGER NOT NULL, thread_id INTEGER NOT NULL,
  offset_ns INTEGER NOT NULL, weight_ns INTEGER NOT NULL, call_site_id INTEGER,
  is_waiting INTEGER NOT NULL);
CREATE TABLE memory_allocation (run_id INTEGER NOT NULL, thread_id INTEGER NOT NULL, device INTEGER,
  address INTEGER NOT NULL, bytes INTEGER NOT NULL, allocated_offset_ns INTEGER,
  freed_offset_ns INTEGER, op_id INTEGER, call_site_id INTEGER, type TEXT NOT NULL);
CREATE TABLE event_dependency (run_id INTEGER NOT NULL, from_id INTEGER NOT NULL,
  to_id INTEGER NOT NULL, kind TEXT NOT NULL, is_inferred INTEGER NOT NULL);

CREATE TABLE summary_row (run_id INTEGER NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL,
  shapes TEXT NOT NULL, stack TEXT NOT NULL, attributes TEXT NOT NULL, calls INTEGER,
  cpu_self_ns INTEGER, cpu_total_ns INTEGER, gpu_self_ns INTEGER, gpu_total_ns INTEGER,
  min_ns INTEGER, median_ns INTEGER, max_ns INTEGER,
  cpu_memory_self_bytes INTEGER, cpu_memory_total_bytes INTEGER,
  gpu_memory_self_bytes INTEGER, gpu_memory_total_bytes INTEGER, flops INTEGER);
CREATE TABLE measurement (run_id INTEGER NOT NULL, label TEXT NOT NULL, median_ns INTEGER NOT NULL,
  iqr_ns INTEGER, attributes TEXT NOT NULL);
CREATE TABLE metric (run_id INTEGER NOT NULL, kernel TEXT NOT NULL, launch INTEGER,
  device TEXT NOT NULL, section TEXT NOT NULL, name TEXT NOT NULL, text TEXT NOT NULL, value REAL,
  unit TEXT NOT NULL);
CREATE TABLE mark (run_id INTEGER NOT NULL, offset_ns INTEGER NOT NULL,
  duration_ns INTEGER NOT NULL, note TEXT NOT NULL);

CREATE TABLE stored_run (run_id INTEGER NOT NULL, rules TEXT NOT NULL, row_count INTEGER NOT NULL,
  cpu_self_ns INTEGER, gpu_time_ns INTEGER, gpu_busy_ns INTEGER, step_count INTEGER NOT NULL,
  step_source INTEGER NOT NULL, step_time_ns INTEGER);
CREATE TABLE stored_kind (run_id INTEGER NOT NULL, kind TEXT NOT NULL, count INTEGER, ns INTEGER);
CREATE TABLE stored_row (run_id INTEGER NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
  short_name TEXT NOT NULL, launched_by TEXT NOT NULL, calls INTEGER, cpu_self_ns INTEGER,
  cpu_total_ns INTEGER, gpu_self_ns INTEGER, gpu_total_ns INTEGER, min_ns INTEGER, median_ns INTEGER,
  p95_ns INTEGER, max_ns INTEGER, deviation_ns INTEGER, bytes INTEGER, flops INTEGER,
  cpu_memory_self_bytes INTEGER, cpu_memory_total_bytes INTEGER, gpu_memory_self_bytes INTEGER,
  gpu_memory_total_bytes INTEGER);
CREATE TABLE stored_overview (run_id INTEGER NOT NULL, json TEXT NOT NULL);
)sql";

// The views are the promise to users: each keeps its columns, whatever becomes of the tables.
constexpr const char* kViews = R"sql(
CREATE VIEW runs AS
  SELECT id AS run, label, source, format, rank, wall_ns IS NOT NULL AS has_timeline,
    origin_ns AS start_ns, wall_ns
  FROM run;
CREATE VIEW tracks AS
  SELECT k.id, k.run_id AS run, k.role, p.key AS pid, p.name AS process, t.key AS tid,
    t.name AS thread, p.device
  FROM track k JOIN thread t ON t.id = k.thread_id JOIN process p ON p.id = t.process_id;
CREATE VIEW events AS
  SELECT e.id, s.run_id AS run, s.name, s.kind, s.category, r.origin_ns + e.offset_ns AS start_ns,
    e.duration_ns, r.origin_ns + e.offset_ns + e.duration_ns AS end_ns, e.offset_ns, e.track_id,
    e.parent_id, e.flags & 1 != 0 AS is_instant, e.flags & 2 != 0 AS is_untimed,
    e.flags & 4 != 0 AS is_unclosed,
    (SELECT printf(pattern, e.value0, e.value1, e.value2, e.value3, e.value4, e.value5)
      FROM arg_set WHERE id = e.arg_set_id) AS args
  FROM event e CROSS JOIN symbol s ON s.id = e.symbol_id CROSS JOIN run r ON r.id = s.run_id;
CREATE VIEW host_events AS
  SELECT e.id, e.run, e.name, e.kind, e.start_ns, e.duration_ns, e.end_ns, e.offset_ns, t.pid, t.tid,
    e.parent_id, e.args
  FROM events e CROSS JOIN tracks t ON t.id = e.track_id
  WHERE t.role IN ('host', 'python', 'overhead', 'async', 'instants');
CREATE VIEW ops AS SELECT * FROM host_events WHERE kind = 'op';
CREATE VIEW ranges AS SELECT * FROM host_events WHERE kind = 'range';
CREATE VIEW api_calls AS SELECT * FROM host_events WHERE kind = 'api';
CREATE VIEW gpu_work AS
  SELECT e.id, e.run, e.name, e.kind, e.start_ns, e.duration_ns, e.end_ns, e.offset_ns, t.device,
    CASE WHEN t.tid = CAST(CAST(t.tid AS INTEGER) AS TEXT) THEN CAST(t.tid AS INTEGER)
      ELSE t.tid END AS stream,
    (WITH RECURSIVE up(id) AS (
        SELECT e.parent_id UNION ALL
        SELECT a.parent_id FROM up JOIN event a ON a.id = up.id WHERE a.flags & 32 != 0)
      SELECT min(id) FROM up) AS launch_id,
    (WITH RECURSIVE up(id) AS (
        SELECT e.parent_id UNION ALL SELECT a.parent_id FROM up JOIN event a ON a.id = up.id)
      SELECT max(a.id) FROM up JOIN event a ON a.id = up.id JOIN symbol s ON s.id = a.symbol_id
      WHERE s.kind IN ('op', 'range')) AS op_id,
    e.args
  FROM events e CROSS JOIN tracks t ON t.id = e.track_id
  WHERE e.kind IN ('kernel', 'memcpy', 'memset');
CREATE VIEW kernels AS
  SELECT *, json_extract(args, '$.grid') AS grid, json_extract(args, '$.block') AS block,
    json_extract(args, '$."registers per thread"') AS registers,
    json_extract(args, '$."shared memory"') AS shared_memory
  FROM gpu_work WHERE kind = 'kernel';
CREATE VIEW copies AS
  SELECT *, json_extract(args, '$.bytes') AS bytes FROM gpu_work WHERE kind = 'memcpy';
CREATE VIEW memsets AS
  SELECT *, json_extract(args, '$.bytes') AS bytes FROM gpu_work WHERE kind = 'memset';
CREATE VIEW flows AS SELECT run_id AS run, name, from_id, to_id FROM flow;
CREATE VIEW counters AS
  SELECT c.run_id AS run, p.key AS pid, c.name, c.series, r.origin_ns + s.offset_ns AS time_ns,
    s.offset_ns, s.value
  FROM counter_sample s JOIN counter c ON c.id = s.counter_id
    JOIN process p ON p.id = c.process_id JOIN run r ON r.id = c.run_id;
CREATE VIEW call_sites AS
  SELECT c.id, c.run_id AS run, f.function, f.file, f.line, c.parent_id
  FROM call_site c JOIN stack_frame f ON f.id = c.frame_id;
CREATE VIEW frames AS
  WITH RECURSIVE up(call_site_id, depth, at) AS (
    SELECT id, 0, id FROM call_site UNION ALL
    SELECT up.call_site_id, up.depth + 1, c.parent_id FROM up JOIN call_site c ON c.id = up.at
    WHERE c.parent_id < c.id)
  SELECT up.call_site_id, c.run_id AS run, up.depth, f.function, f.file, f.line
  FROM up JOIN call_site c ON c.id = up.at JOIN stack_frame f ON f.id = c.frame_id;
CREATE VIEW event_call_sites AS
  SELECT e.id AS event_id, a.run_id AS run, a.call_site_id
  FROM event e CROSS JOIN arg_set a ON a.id = e.arg_set_id WHERE a.call_site_id IS NOT NULL;
CREATE VIEW samples AS
  SELECT s.run_id AS run, p.key AS pid, t.key AS tid, r.origin_ns + s.offset_ns AS time_ns,
    s.offset_ns, s.weight_ns, s.is_waiting, s.call_site_id
  FROM stack_sample s JOIN thread t ON t.id = s.thread_id JOIN process p ON p.id = t.process_id
    JOIN run r ON r.id = s.run_id;
CREATE VIEW allocations AS
  SELECT a.run_id AS run, p.key AS pid, t.key AS tid, a.device, a.address, a.bytes,
    r.origin_ns + a.allocated_offset_ns AS allocated_ns, r.origin_ns + a.freed_offset_ns AS freed_ns,
    a.allocated_offset_ns, a.freed_offset_ns, a.op_id, a.call_site_id
  FROM memory_allocation a JOIN thread t ON t.id = a.thread_id
    JOIN process p ON p.id = t.process_id JOIN run r ON r.id = a.run_id WHERE a.type = 'block';
CREATE VIEW memory_segments AS
  SELECT a.run_id AS run, p.key AS pid, a.device, a.address, a.bytes,
    a.allocated_offset_ns, a.freed_offset_ns
  FROM memory_allocation a JOIN thread t ON t.id = a.thread_id
    JOIN process p ON p.id = t.process_id WHERE a.type = 'segment';
CREATE VIEW failed_allocations AS
  SELECT a.run_id AS run, p.key AS pid, t.key AS tid, a.device, a.bytes,
    f.bytes AS device_free_bytes, a.allocated_offset_ns AS offset_ns, a.op_id, a.call_site_id
  FROM memory_allocation a JOIN thread t ON t.id = a.thread_id
    JOIN process p ON p.id = t.process_id
    LEFT JOIN memory_allocation f ON f.type = 'device_free' AND f.thread_id = a.thread_id
      AND f.device IS a.device AND f.allocated_offset_ns = a.allocated_offset_ns
  WHERE a.type = 'failure';
CREATE VIEW dependencies AS
  SELECT run_id AS run, from_id, to_id, kind, is_inferred FROM event_dependency;
CREATE VIEW devices AS SELECT run_id AS run, device, name, properties FROM device;
CREATE VIEW metadata AS SELECT run_id AS run, key, json FROM run_metadata;
CREATE VIEW diagnostics AS
  SELECT run_id AS run, code, severity, count, message, places FROM diagnostic;
CREATE VIEW summary_rows AS
  SELECT run_id AS run, name, kind, calls, cpu_self_ns, cpu_total_ns, gpu_self_ns, gpu_total_ns,
    min_ns, median_ns, max_ns, cpu_memory_self_bytes, cpu_memory_total_bytes,
    gpu_memory_self_bytes, gpu_memory_total_bytes, flops, shapes, stack, attributes
  FROM summary_row;
CREATE VIEW measurements AS
  SELECT run_id AS run, label, median_ns, iqr_ns, attributes FROM measurement;
CREATE VIEW metrics AS
  SELECT run_id AS run, kernel, launch, device, section, name, text, value, unit FROM metric;
CREATE VIEW marks AS
  SELECT m.run_id AS run, m.note, r.origin_ns + m.offset_ns AS start_ns, m.duration_ns,
    r.origin_ns + m.offset_ns + m.duration_ns AS end_ns, m.offset_ns
  FROM mark m JOIN run r ON r.id = m.run_id;
)sql";

// The statement that makes each table, by its name.
std::map<std::string, std::string> table_definitions() {
  constexpr std::string_view kLead = "CREATE TABLE ";
  std::map<std::string, std::string> definitions;
  const std::string_view all = kTables;
  for (std::size_t at = 0; (at = all.find(kLead, at)) != std::string_view::npos; ++at) {
    const std::string_view named = all.substr(at + kLead.size());
    definitions.emplace(named.substr(0, named.find(' ')), all.substr(at, all.find(';', at) - at));
  }
  return definitions;
}

}  // namespace

void create_temporary_views(const sqlite::Database& database) {
  std::string views = kViews;
  for (std::size_t at = 0; (at = views.find("CREATE VIEW", at)) != std::string::npos;)
    views.insert(at + std::string_view("CREATE").size(), " TEMP");
  database.execute(views);
}

std::vector<std::string> own_tables() {
  std::vector<std::string> names;
  for (const auto& definition : table_definitions()) names.push_back(definition.first);
  return names;
}

bool has_own_tables(const sqlite::Database& database) {
  sqlite::Statement stored = database.prepare(
      "SELECT group_concat(sql) FROM sqlite_master WHERE lower(tbl_name) = ? AND type != "
      "'trigger'");
  for (const auto& [name, definition] : table_definitions()) {
    stored.bind(name).step();
    if (stored.is_null(0) ? !name.starts_with("stored_") : stored.bytes(0) != definition)
      return false;
    stored.step();
  }
  return true;
}

// It had no replayed ops (flag 32) between GPU work and its launch.
std::string as_in_version_1(std::string sql) {
  const std::size_t end = sql.find(" AS launch_id");
  const std::size_t begin = end == std::string::npos ? end : sql.rfind("(WITH RECURSIVE", end);
  if (begin != std::string::npos) sql.replace(begin, end - begin, "e.parent_id");
  return sql;
}

void create_schema(const sqlite::Database& database) {
  database.execute(kTables);
  database.execute(kViews);
}

}  // namespace warpsight::db
