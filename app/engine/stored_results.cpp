#include "app/engine/stored_results.h"

#include <algorithm>

#include "analysis/findings/profile_overview.h"
#include "analysis/names/class_rules.h"
#include "analysis/roofline/gpu_choice.h"
#include "app/engine/overview_json.h"
#include "app/engine/saved_file.h"
#include "base/memory.h"
#include "storage/sqlite/seal.h"

namespace warpsight {
namespace {

using sqlite::Statement;

// In the order of the columns of stored_row, after its texts.
constexpr std::array<MaybeNanos OpRow::*, 16> kStoredNumbers = {&OpRow::calls,
                                                                &OpRow::cpu_self,
                                                                &OpRow::cpu_total,
                                                                &OpRow::gpu_self,
                                                                &OpRow::gpu_total,
                                                                &OpRow::min,
                                                                &OpRow::median,
                                                                &OpRow::p95,
                                                                &OpRow::max,
                                                                &OpRow::deviation,
                                                                &OpRow::bytes,
                                                                &OpRow::flops,
                                                                &OpRow::cpu_memory_self,
                                                                &OpRow::cpu_memory_total,
                                                                &OpRow::gpu_memory_self,
                                                                &OpRow::gpu_memory_total};
constexpr std::size_t kStoredCountsAndTimes = 10;  // The others come from the events' arguments.

std::size_t events_of(const Run& run) {
  return run.timeline && !run.timeline->tracks.empty() ? run.timeline->tracks.back().events.last
                                                       : 0;
}

void store(const sqlite::Database& database, std::int64_t run, const AnalysedRun& analysed) {
  const Totals& totals = analysed.totals;
  const Steps& steps = analysed.steps;
  database.prepare("INSERT INTO stored_run VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run(run, std::string_view(kRulesDigest), std::int64_t{std::ssize(analysed.table.rows)},
           totals.cpu_self, totals.gpu_time, totals.gpu_busy, std::int64_t{std::ssize(steps.all)},
           static_cast<std::int64_t>(steps.source), steps.mean);
  Statement of_kind = database.prepare("INSERT INTO stored_kind VALUES (?, ?, ?, ?)");
  for (const Kind kind : kKinds)
    of_kind.run(run, kind_name(kind), totals.of(kind).count, totals.of(kind).time);
  std::string values = "?, ?, ?, ?, ?";
  for (std::size_t i = 0; i < kStoredNumbers.size(); ++i) values += ", ?";
  Statement insert = database.prepare("INSERT INTO stored_row VALUES (" + values + ")");
  for (const OpRow& row : analysed.table.rows) {
    insert.bind(run).bind(kind_name(row.kind)).bind(row.name).bind(row.short_name);
    insert.bind(row.launched_by);
    for (const auto number : kStoredNumbers) insert.bind(row.*number);
    insert.step();
  }
}

void require_valid(bool holds) {
  if (!holds) throw Error("a stored result is invalid");
}

MaybeNanos stored_amount(const Statement& row, int column, std::int64_t most = kMaxTime) {
  if (row.is_null(column)) return std::nullopt;
  require_valid(sqlite3_column_type(row.get(), column) == SQLITE_INTEGER &&
                row.integer(column) >= 0 && row.integer(column) <= most);
  return row.integer(column);
}

Kind stored_kind(const Statement& row, int column) {
  const std::optional<Kind> kind = kind_named(row.bytes(column));
  require_valid(kind.has_value());
  return *kind;
}

void read_stored_kinds(const sqlite::Database& database, std::int64_t run, Totals& totals) {
  std::int64_t events = 0;
  Statement row = database.prepare("SELECT kind, count, ns FROM stored_kind WHERE run_id = ?");
  for (row.bind(run); row.step();) {
    Totals::OfKind& sum = totals.kinds[index_of(stored_kind(row, 0))];
    require_valid(sum.count == 0 && !row.is_null(1));
    sum = {stored_amount(row, 1, totals.events), stored_amount(row, 2)};
    events += *sum.count;
  }
  require_valid(events == totals.events);
}

void read_stored_rows(const sqlite::Database& database, std::int64_t run, OpTable& table) {
  Nanos gpu_time = 0;
  Statement row = database.prepare("SELECT * FROM stored_row WHERE run_id = ? ORDER BY rowid");
  for (row.bind(run); row.step();) {
    OpRow& read = table.rows.emplace_back(OpRow{{row.text(2), stored_kind(row, 1)}, row.text(3)});
    read.launched_by = row.text(4);
    for (std::size_t i = 0; i < kStoredNumbers.size(); ++i) {
      const int column = 5 + static_cast<int>(i);
      read.*kStoredNumbers[i] =
          i < kStoredCountsAndTimes ? stored_amount(row, column) : row.maybe_integer(column);
    }
    if (!is_gpu_work(read.kind)) continue;
    require_valid(read.gpu_self.value_or(0) <= table.gpu_time.value_or(0) - gpu_time);
    gpu_time += read.gpu_self.value_or(0);
  }
  require_valid(gpu_time == table.gpu_time.value_or(0));
}

AnalysedRun read_stored(const sqlite::Database& database, std::int64_t index, Run run) {
  const auto events = static_cast<std::int64_t>(events_of(run));
  Statement row = database.prepare("SELECT * FROM stored_run WHERE run_id = ?");
  require_valid(events > 0 && row.bind(index).step() && row.bytes(1) == kRulesDigest);
  AnalysedRun analysed;
  analysed.table = {.cpu_self = stored_amount(row, 3), .gpu_time = stored_amount(row, 4)};
  analysed.totals = {events, run.timeline->wall, analysed.table.gpu_time, stored_amount(row, 5),
                     analysed.table.cpu_self};
  analysed.steps.all.resize(static_cast<std::size_t>(stored_amount(row, 6, events).value_or(0)));
  analysed.steps.source = static_cast<StepSource>(
      stored_amount(row, 7, static_cast<std::int64_t>(StepSource::Repetition)).value_or(0));
  analysed.steps.mean = stored_amount(row, 8);
  read_stored_kinds(database, index, analysed.totals);
  read_stored_rows(database, index, analysed.table);
  require_valid(row.integer(2) == std::ssize(analysed.table.rows));
  analysed.run = std::make_shared<const Run>(std::move(run));
  return analysed;
}

// What `read` gives, or its empty value if the input has no results that hold.
template <class Read>
std::invoke_result_t<Read, db::Outline&> read_if_valid(const std::vector<std::string>& inputs,
                                                       const Scope& scope, Progress& progress,
                                                       const Read& read) {
  if (inputs.size() != 1 || !scope.step_range.empty() || has_class_rules() ||
      !sqlite::is_sealed(inputs[0]))
    return {};
  std::optional<db::Outline> outline = outline_of(inputs, scope, true, progress);
  if (!outline) return {};
  try {
    auto result = read(*outline);
    // A program that wrote to the file meanwhile has broken the seal.
    require_valid(sqlite::is_sealed(inputs[0]));
    return result;
  } catch (const Error&) {
    return {};
  }
}

// Empty if the system might end the process for its memory, or if it would swell the file.
std::string overview_to_store(const AnalysedRunPtr& run, const std::stop_token& stop) {
  constexpr std::size_t kMemoryOfAnEvent = 64;
  constexpr std::size_t kLeastEventsOfAStep = 50;
  const std::size_t events = events_of(*run->run);
  if (has_gpu_rules() || available_memory().value_or(UINT64_MAX) < events * kMemoryOfAnEvent ||
      run->steps.all.size() > events / kLeastEventsOfAStep)
    return {};
  return overview_as_json(profile_overview({run}, {}, stop).runs[0]);
}

}  // namespace

void store_results(std::span<const RunPtr> runs, const std::filesystem::path& file,
                   const Progress& progress) {
  // More names than this would make a table that is no summary.
  constexpr std::size_t kMostNames = 50'000;
  std::size_t events = 0;
  for (const RunPtr& run : runs) {
    if (events_of(*run) == 0 || run->timeline->symbols.size() > kMostNames ||
        !opens_as_stored(*run, runs.size()))
      return;
    events += events_of(*run);
  }
  if (events < kFewestEventsToStore || has_class_rules()) return;
  std::vector<AnalysedRunPtr> results;
  std::string overview;
  try {
    for (const RunPtr& run : runs) results.push_back(analyse(run, progress.stop_token()));
    if (runs.size() == 1) overview = overview_to_store(results[0], progress.stop_token());
  } catch (const std::bad_alloc&) {
    if (results.size() < runs.size()) return;  // The runs themselves are worth saving.
  }
  {
    const sqlite::Database database = sqlite::Database::create(file);
    database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    for (std::size_t i = 0; i < runs.size(); ++i)
      store(database, static_cast<std::int64_t>(i), *results[i]);
    if (!overview.empty())
      database.prepare("INSERT INTO stored_overview VALUES (0, ?)").run(std::string_view(overview));
    database.execute("COMMIT");
  }
  sqlite::seal(file);
}

std::vector<AnalysedRun> stored_results(const std::vector<std::string>& inputs, const Scope& scope,
                                        Progress& progress) {
  return read_if_valid(inputs, scope, progress, [](db::Outline& outline) {
    std::vector<AnalysedRun> results;
    results.reserve(outline.runs.size());
    for (Run& run : outline.runs)
      results.push_back(read_stored(outline.database, std::ssize(results), std::move(run)));
    return results;
  });
}

std::optional<Overview> stored_overview(const std::vector<std::string>& inputs, const Scope& scope,
                                        Progress& progress) {
  if (has_gpu_rules()) return std::nullopt;
  return read_if_valid(inputs, scope, progress, [](db::Outline& outline) {
    require_valid(outline.runs.size() == 1);
    AnalysedRun analysed = read_stored(outline.database, 0, std::move(outline.runs[0]));
    Statement row = outline.database.prepare("SELECT json FROM stored_overview WHERE run_id = 0");
    require_valid(row.step());
    return std::optional(overview_from_json(row.bytes(0), std::move(analysed)));
  });
}

}  // namespace warpsight
