#include <fstream>
#include <string>

#include "base/text.h"
#include "storage/document/document.h"
#include "storage/document/mark_table.h"
#include "storage/document/outline.h"
#include "storage/document/schema.h"
#include "storage/document/timeline_reader.h"
#include "storage/model/saved_tables.h"
#include "storage/sqlite/side_files.h"

namespace warpsight::db {
namespace {

using sqlite::Statement;

std::vector<Attribute> attributes_of(const std::string& json) {
  std::vector<Attribute> attributes;
  for (const JsonMember& member : json_members(json))
    attributes.push_back({member.key, json_unquote(member.json)});
  return attributes;
}

std::vector<Run> read_runs(const sqlite::Database& database) {
  std::vector<Run> runs;
  Statement row = database.prepare(
      "SELECT id, label, source, format, rank, origin_ns, clock_base_ns, wall_ns, "
      "printed_cpu_self_ns, printed_gpu_time_ns FROM run ORDER BY id");
  while (row.step()) {
    require(row.integer(0) == std::ssize(runs), "run");
    Run& run = runs.emplace_back(Run{row.text(1), row.text(2), row.text(3), row.maybe_integer(4)});
    run.summary = {.cpu_self = row.maybe_integer(8), .gpu_time = row.maybe_integer(9)};
    if (row.is_null(7)) continue;
    Timeline& timeline = run.timeline.emplace();
    timeline.origin = row.integer(5);
    timeline.clock_base = row.integer(6);
    timeline.wall = row.integer(7);
    require(timeline.wall >= 0 && timeline.wall <= kMaxTime && is_time(timeline.clock_base) &&
                timeline.origin >= timeline.clock_base - kMaxTime &&
                timeline.origin <= timeline.clock_base + kMaxTime,
            "run");
  }
  require(!runs.empty(), "run");
  return runs;
}

// Calls `take` with each row of `table`, in the order of writing, and the run that it belongs to.
template <class Take>
void each_row(const sqlite::Database& database, std::vector<Run>& runs, const std::string& table,
              const Take& take) {
  Statement row = database.prepare("SELECT * FROM " + table + " ORDER BY rowid");
  while (row.step()) {
    const auto run = static_cast<std::size_t>(row.integer(0));
    require(run < runs.size(), table);
    take(runs[run], row);
  }
}

void read_descriptions(const sqlite::Database& database, std::vector<Run>& runs) {
  each_row(database, runs, "run_metadata", [](Run& run, const Statement& row) {
    run.metadata.push_back({row.text(1), row.text(2)});
  });
  each_row(database, runs, "device", [](Run& run, const Statement& row) {
    run.devices.push_back({row.integer(1), row.text(2), row.text(3)});
  });
  each_row(database, runs, "diagnostic", [](Run& run, const Statement& row) {
    const std::optional<DiagnosticCode> code = diagnostic_code_named(row.bytes(1));
    require(code && row.integer(3) >= 0 && row.integer(3) < std::int64_t{1} << 40, "diagnostic");
    Diagnostic diagnostic{*code, row.text(4), row.integer(3)};
    for (const JsonMember& place : json_members(row.text(5)))
      diagnostic.places.push_back(json_unquote(place.json));
    run.diagnostics.add(diagnostic);
  });
}

void read_summaries(const sqlite::Database& database, std::vector<Run>& runs) {
  each_row(database, runs, "summary_row", [](Run& run, const Statement& row) {
    const std::optional<Kind> kind = kind_named(row.bytes(2));
    require(kind.has_value(), "summary_row");
    SummaryRow& read =
        run.summary.rows.emplace_back(SummaryRow{.name = row.text(1),
                                                 .kind = *kind,
                                                 .shapes = row.text(3),
                                                 .stack = row.text(4),
                                                 .attributes = attributes_of(row.text(5))});
    int column = 6;
    for (const SummaryNumber& number : kSummaryNumbers)
      read.*number.member = row.maybe_integer(column++);
  });
  each_row(database, runs, "measurement", [](Run& run, const Statement& row) {
    run.measurements.push_back(
        {row.text(1), row.integer(2), row.maybe_integer(3), attributes_of(row.text(4))});
  });
  each_row(database, runs, "metric", [](Run& run, const Statement& row) {
    run.metrics.push_back({row.text(1), row.maybe_integer(2), row.text(3), row.text(4), row.text(5),
                           row.text(6), row.is_null(7) ? std::nullopt : std::optional(row.real(7)),
                           row.text(8)});
  });
}

template <class Read>
auto as_damage(const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(as_damaged(error));
  }
}

}  // namespace

std::string as_damaged(const Error& cause) {
  return std::string("this .warpsight file is damaged (") + cause.what() +
         "); import its source again";
}

bool is_document(std::string_view head) {
  constexpr std::size_t kIdOffset = 68;
  static_assert(kApplicationId == ('W' << 24 | 'R' << 16 | 'P' << 8 | 'S'));
  return sqlite::has_sqlite_header(head) && head.size() > kIdOffset &&
         head.substr(kIdOffset, 4) == "WRPS";
}

bool is_document_file(const std::filesystem::path& path) {
  std::string head(100, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return is_document(head);
}

Outline read_outline(const std::filesystem::path& path, Progress& progress, bool with_samples) {
  sqlite::refuse_stray_side_files(path);
  sqlite::Database database = sqlite::Database::open_read_only(path);
  database.cancel_on(progress.stop_token());
  if (database.integer("PRAGMA user_version") != kFormatVersion || !has_own_tables(database))
    throw Error("its tables are not those of this version");
  std::vector<Run> runs = read_runs(database);
  read_descriptions(database, runs);
  read_summaries(database, runs);
  read_marks(database, runs);
  std::vector<RunIds> ids = read_timeline_outlines(database, runs, with_samples);
  return {std::move(database), std::move(runs), std::move(ids)};
}

std::vector<Run> read_document(const std::filesystem::path& path, Progress& progress,
                               const WindowFinder* finder) {
  sqlite::refuse_stray_side_files(path);
  sqlite::Database database = sqlite::Database::open_read_only(path);
  database.cancel_on(progress.stop_token());
  const std::int64_t version = as_damage([&] { return database.integer("PRAGMA user_version"); });
  if (version > kFormatVersion) {
    throw Error("a newer Warpsight saved it (format " + std::to_string(version) +
                "; this one reads up to " + std::to_string(kFormatVersion) +
                "); update Warpsight to open it");
  }
  return as_damage([&] {
    if (version < 1) throw Error("it has no format version");
    std::vector<Run> runs = read_runs(database);
    read_descriptions(database, runs);
    read_summaries(database, runs);
    read_marks(database, runs);
    read_timelines(database, version, runs, finder, progress);
    return runs;
  });
}

}  // namespace warpsight::db
