#include "storage/db/writer.h"

#include <algorithm>

#include "storage/db/document.h"
#include "storage/db/mark_table.h"
#include "storage/db/schema.h"
#include "storage/model/text.h"

namespace warpsight::db {
namespace {

using sqlite::Statement;

// One statement for many rows costs far less than one for each.
constexpr std::size_t kEventsPerInsert = 64;

std::string json_of(const std::vector<Attribute>& attributes) {
  std::vector<JsonMember> members;
  members.reserve(attributes.size());
  for (const Attribute& attribute : attributes)
    members.push_back({attribute.name, json_quote(attribute.text)});
  return json_object(members);
}

template <class Id>
std::int64_t file_id(std::int64_t first, Id id) {
  return first + static_cast<std::int64_t>(id);
}

class Writer {
 public:
  Writer(const sqlite::Database& database, Progress& progress, std::size_t total_events)
      : database_(database), progress_(progress), total_events_(total_events) {}

  void write(const Run& run) {
    const auto of_timeline = [&](Nanos Timeline::*member) {
      return run.timeline ? MaybeNanos((*run.timeline).*member) : std::nullopt;
    };
    insert("run", 10).run(run_, run.label, run.source, run.format, run.rank,
                          of_timeline(&Timeline::origin), of_timeline(&Timeline::clock_base),
                          of_timeline(&Timeline::wall), run.summary.cpu_self, run.summary.gpu_time);
    write_description(run);
    write_summary(run);
    if (run.timeline) write_timeline(*run.timeline);
    ++run_;
  }

 private:
  Statement insert(std::string_view table, std::size_t columns, std::size_t rows = 1) const {
    std::string row = "(?";
    for (std::size_t i = 1; i < columns; ++i) row += ",?";
    row += ')';
    std::string sql = "INSERT INTO " + std::string(table) + " VALUES " + row;
    for (std::size_t i = 1; i < rows; ++i) sql.append(",").append(row);
    return database_.prepare(sql);
  }

  void write_description(const Run& run) const {
    Statement metadata = insert("run_metadata", 3);
    for (const JsonMember& member : run.metadata) metadata.run(run_, member.key, member.json);
    Statement devices = insert("device", 4);
    for (const Device& device : run.devices)
      devices.run(run_, device.index, device.name, device.properties);
    Statement diagnostics = insert("diagnostic", 6);
    for (const Diagnostic& diagnostic : run.diagnostics.all()) {
      std::string places;
      for (const std::string& place : diagnostic.places)
        places.append(places.empty() ? "" : ",").append(json_quote(place));
      diagnostics.run(run_, trouble_code(diagnostic.trouble),
                      severity_name(severity_of(diagnostic.trouble)), diagnostic.count,
                      diagnostic.message, "[" + places + "]");
    }
  }

  void write_summary(const Run& run) const {
    Statement rows = insert("summary_row", 6 + kSummaryNumbers.size());
    for (const SummaryRow& row : run.summary.rows) {
      rows.bind(run_)
          .bind(row.name)
          .bind(kind_name(row.kind))
          .bind(row.shapes)
          .bind(row.stack)
          .bind(json_of(row.attributes));
      for (const auto member : kSummaryNumbers) rows.bind(row.*member);
      rows.step();
    }
    Statement measurements = insert("measurement", 5);
    for (const Measurement& measurement : run.measurements) {
      measurements.run(run_, measurement.label, measurement.median, measurement.iqr,
                       json_of(measurement.attributes));
    }
    Statement metrics = insert("metric", 9);
    for (const Metric& metric : run.metrics) {
      metrics.run(run_, metric.kernel, metric.launch, metric.device, metric.section, metric.name,
                  metric.text, metric.value, metric.unit);
    }
  }

  void write_timeline(const Timeline& timeline) {
    const FirstIds first = next_;
    Statement processes = insert("process", 7);
    for (const Process& process : timeline.processes) {
      processes.run(next_.process++, run_, process.key, process.name, process.labels,
                    process.sort_index, process.device);
    }
    Statement threads = insert("thread", 6);
    for (const Thread& thread : timeline.threads) {
      threads.run(next_.thread++, run_, file_id(first.process, thread.process), thread.key,
                  thread.name, thread.sort_index);
    }
    Statement symbols = insert("symbol", 5);
    for (const Symbol& symbol : timeline.symbols) {
      symbols.run(next_.symbol++, run_, timeline.strings[symbol.name],
                  timeline.strings[symbol.category], kind_name(symbol.kind));
    }
    Statement sets = insert("arg_set", 3);
    for (const ArgSetId set : IdRange<ArgSetId>{0, timeline.args.set_count()})
      sets.run(next_.arg_set++, run_, timeline.args.pattern(set));
    Statement tracks = insert("track", 5);
    for (const Track& track : timeline.tracks) {
      tracks.run(next_.track++, run_, file_id(first.thread, track.thread), role_name(track.role),
                 file_id(0, track.events.size()));
    }
    write_events(timeline, first);
    Statement flows = insert("flow", 4);
    for (const Flow& flow : timeline.flows) {
      flows.run(run_, timeline.strings[flow.name], file_id(first.event, flow.from),
                file_id(first.event, flow.to));
    }
    Statement counters = insert("counter", 5);
    Statement samples = insert("counter_sample", 3);
    for (const Counter& counter : timeline.counters) {
      for (const Counter::Sample& sample : counter.samples)
        samples.run(next_.counter, sample.time, sample.value);
      counters.run(next_.counter++, run_, file_id(first.process, counter.process), counter.name,
                   counter.series);
    }
  }

  struct FirstIds {
    std::int64_t process = 0;
    std::int64_t thread = 0;
    std::int64_t track = 0;
    std::int64_t symbol = 0;
    std::int64_t arg_set = 0;
    std::int64_t event = 0;
    std::int64_t counter = 0;
  };

  void write_events(const Timeline& timeline, const FirstIds& first) {
    std::size_t track = 0;
    std::array<OwnValues, kEventsPerInsert> own;
    for (std::size_t done = 0; done < timeline.size();) {
      // SQLite is quicker when it numbers the rows, but it would begin with 1.
      const bool is_single = next_.event == 0 || timeline.size() - done < kEventsPerInsert;
      const IdRange<EventId> events{done, done + (is_single ? 1 : kEventsPerInsert)};
      std::size_t values = 0;
      for (const EventId event : events) {
        own[index_of(event) - done] = timeline.args.own_values(timeline.events.args[event]);
        values = std::max(values, own[index_of(event) - done].count);
      }
      Statement& statement = event_insert(is_single, values);
      if (is_single) statement.bind(next_.event);
      for (const EventId event : events) {
        while (!timeline.tracks[track].events.contains(event)) ++track;
        const EventId parent = timeline.parent(event);
        statement.bind(file_id(first.track, track))
            .bind(file_id(first.symbol, timeline.events.symbol[event]));
        statement.bind(timeline.start(event)).bind(timeline.duration(event));
        parent == kNoEvent ? statement.bind_null() : statement.bind(file_id(first.event, parent));
        statement.bind(std::int64_t{timeline.events.flags[event]})
            .bind(file_id(first.arg_set, timeline.args.set_of(timeline.events.args[event])));
        const OwnValues& its = own[index_of(event) - done];
        for (std::size_t i = 0; i < values; ++i)
          i < its.count ? statement.bind(its.values[i]) : statement.bind_null();
      }
      statement.step();
      done = events.last;
      next_.event += static_cast<std::int64_t>(events.size());
      progress_.advance(static_cast<double>(next_.event) / static_cast<double>(total_events_));
    }
  }

  // For one row with its id or for many without, with this many own values in each.
  Statement& event_insert(bool is_single, std::size_t values) {
    std::optional<Statement>& statement = event_inserts_[values][is_single ? 1 : 0];
    if (statement) return *statement;
    std::string columns = is_single ? "id, " : "";
    columns += "track_id, symbol_id, offset_ns, duration_ns, parent_id, flags, arg_set_id";
    for (std::size_t i = 0; i < values; ++i) columns += ", value" + std::to_string(i);
    return statement.emplace(insert("event(" + columns + ")", (is_single ? 8 : 7) + values,
                                    is_single ? 1 : kEventsPerInsert));
  }

  std::array<std::array<std::optional<Statement>, 2>, kMaxOwnValues + 1> event_inserts_;
  const sqlite::Database& database_;
  Progress& progress_;
  std::size_t total_events_;
  std::int64_t run_ = 0;
  FirstIds next_;
};

}  // namespace

void fill_database(const sqlite::Database& database, std::span<const RunPtr> runs,
                   Progress& progress) {
  std::size_t events = 0;
  for (const RunPtr& run : runs) events += run->timeline ? run->timeline->size() : 0;
  // Large pages are quicker, but each table takes at least one.
  database.execute(events > 100'000 ? "PRAGMA page_size = 32768" : "PRAGMA page_size = 4096");
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;");
  database.execute("PRAGMA application_id = " + std::to_string(kApplicationId));
  database.execute("PRAGMA user_version = " + std::to_string(kFormatVersion));
  database.execute(kTables);
  database.execute(kViews);
  Writer writer(database, progress, events);
  for (const RunPtr& run : runs) writer.write(*run);
  write_marks(database, runs);
  database.execute("COMMIT");
}

void write_document(std::span<const RunPtr> runs, const std::filesystem::path& path,
                    Progress& progress) {
  fill_database(sqlite::Database::create(path), runs, progress);
}

}  // namespace warpsight::db
