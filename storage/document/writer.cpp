#include <tuple>

#include "base/text.h"
#include "storage/build/any_timeline.h"
#include "storage/document/document.h"
#include "storage/document/mark_table.h"
#include "storage/document/schema.h"
#include "storage/document/spilled_document.h"
#include "storage/model/saved_diagnostics.h"
#include "storage/model/saved_tables.h"
#include "storage/sqlite/page_writer.h"

namespace warpsight::db {
namespace {

// One writer takes a RunPtr or a SpilledRun through these. A run may have no timeline.
const Run& description_of(const RunPtr& run) {
  return *run;
}
const Run& description_of(const SpilledRun& spilled) {
  return spilled.run;
}
const Timeline* timeline_of(const RunPtr& run) {
  return run->timeline ? &*run->timeline : nullptr;
}
const SpilledTimeline* timeline_of(const SpilledRun& spilled) {
  return &spilled.timeline;
}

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

// NULL in place of the value that stands for no id.
template <class Id>
std::optional<std::int64_t> file_id_unless(Id none, std::int64_t first, Id id) {
  return id == none ? std::nullopt : std::optional(file_id(first, id));
}

// The file's ids of a run's first rows.
struct FirstIds {
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::int64_t track = 0;
  std::int64_t symbol = 0;
  std::int64_t arg_set = 0;
  std::int64_t event = 0;
  std::int64_t counter = 0;
  std::int64_t frame = 0;
  std::int64_t call_site = 0;

  auto call_site_id(CallSiteId site) const { return file_id_unless(kNoCallSite, call_site, site); }
};

// Writes every table but `event` and `mark`.
class Writer {
 public:
  explicit Writer(const sqlite::Database& database) : database_(database) {}

  template <class AnyTimeline>
  FirstIds write(const Run& run, const AnyTimeline* timeline) {
    const FirstIds first = next_;
    const auto of_timeline = [&](Nanos AnyTimeline::*member) {
      return timeline ? MaybeNanos(timeline->*member) : std::nullopt;
    };
    insert("run", run_, run.label, run.source, run.format, run.rank,
           of_timeline(&AnyTimeline::origin), of_timeline(&AnyTimeline::clock_base),
           of_timeline(&AnyTimeline::wall), run.summary.cpu_self, run.summary.gpu_time);
    write_description(run);
    write_summary(run);
    if (timeline) write_timeline(*timeline, first);
    ++run_;
    return first;
  }

 private:
  // Adds a row with a value for each column. Going on to another table costs a new statement.
  template <class... Values>
  void insert(std::string_view table, const Values&... values) {
    if (std::exchange(table_, table) != table) {
      std::string sql = "INSERT INTO " + std::string(table) + " VALUES (?";
      for (std::size_t i = 1; i < sizeof...(values); ++i) sql += ",?";
      statement_ = database_.prepare(sql + ')');
    }
    statement_->run(values...);
  }

  void write_description(const Run& run) {
    for (const JsonMember& member : run.metadata)
      insert("run_metadata", run_, member.key, member.json);
    for (const Device& device : run.devices)
      insert("device", run_, device.index, device.name, device.properties);
    for (const Diagnostic& diagnostic : run.diagnostics.all()) {
      insert("diagnostic", run_, code_name(diagnostic.code),
             severity_name(severity_of(diagnostic.code)), diagnostic.count, diagnostic.message,
             places_json(diagnostic));
    }
  }

  void write_summary(const Run& run) {
    for (const SummaryRow& row : run.summary.rows) {
      const auto insert_with = [&](const auto&... numbers) {
        insert("summary_row", run_, row.name, kind_name(row.kind), row.shapes, row.stack,
               json_of(row.attributes), (row.*numbers.member)...);
      };
      std::apply(insert_with, kSummaryNumbers);
    }
    for (const Measurement& measurement : run.measurements) {
      insert("measurement", run_, measurement.label, measurement.median, measurement.iqr,
             json_of(measurement.attributes));
    }
    for (const Metric& metric : run.metrics) {
      insert("metric", run_, metric.kernel, metric.launch, metric.device, metric.section,
             metric.name, metric.text, metric.value, metric.unit);
    }
  }

  template <class AnyTimeline>
  void write_timeline(const AnyTimeline& timeline, const FirstIds& first) {
    for (const Process& process : timeline.processes) {
      insert("process", next_.process++, run_, process.key, process.name, process.labels,
             process.sort_index, process.device);
    }
    for (const Thread& thread : timeline.threads) {
      insert("thread", next_.thread++, run_, file_id(first.process, thread.process), thread.key,
             thread.name, thread.sort_index);
    }
    for (const Symbol& symbol : timeline.symbols) {
      insert("symbol", next_.symbol++, run_, timeline.strings[symbol.name],
             timeline.strings[symbol.category], kind_name(symbol.kind));
    }
    for (const ArgSetId set : IdRange<ArgSetId>{0, timeline.args.set_count()}) {
      insert("arg_set", next_.arg_set++, run_, timeline.args.pattern(set),
             first.call_site_id(timeline.call_site(set)));
    }
    for (const Track& track : timeline.tracks) {
      insert("track", next_.track++, run_, file_id(first.thread, track.thread),
             role_name(track.role), file_id(0, track.events.size()));
    }
    next_.event += static_cast<std::int64_t>(timeline.size());
    for (const Flow& flow : timeline.flows) {
      insert("flow", run_, timeline.strings[flow.name], file_id(first.event, flow.from),
             file_id(first.event, flow.to));
    }
    for (const auto& counter : timeline.counters) {
      insert("counter", next_.counter++, run_, file_id(first.process, counter.process),
             counter.name, counter.series);
    }
    for (std::size_t i = 0; i < timeline.counters.size(); ++i) {
      for (const Counter::Sample& sample : timeline.counters[i].samples)
        insert("counter_sample", file_id(first.counter, i), sample.time, sample.value);
    }
    write_stacks(timeline.stacks, first);
    write_lists(timeline, first);
  }

  void write_stacks(const Stacks& stacks, const FirstIds& first) {
    for (const FrameId id : stacks.all_frames()) {
      const auto [function, file, line] = stacks[id];
      insert("stack_frame", next_.frame++, run_, function,
             file.empty() ? std::nullopt : std::optional(file),
             file.empty() ? std::nullopt : std::optional(line));
    }
    for (const CallSiteId site : stacks.all_call_sites()) {
      insert("call_site", next_.call_site++, run_, file_id(first.frame, stacks[site].frame),
             first.call_site_id(stacks[site].parent));
    }
  }

  template <class AnyTimeline>
  void write_lists(const AnyTimeline& timeline, const FirstIds& first) {
    for (const StackSample& sample : timeline.samples) {
      insert("stack_sample", run_, file_id(first.thread, sample.thread), sample.time, sample.weight,
             first.call_site_id(sample.call_site), std::int64_t{sample.is_waiting});
    }
    for (const Allocation& allocation : timeline.allocations) {
      insert("memory_allocation", run_, file_id(first.thread, allocation.thread),
             file_id_unless(Allocation::kHost, 0, allocation.device),
             static_cast<std::int64_t>(allocation.address), allocation.bytes, allocation.allocated,
             allocation.freed, file_id_unless(kNoEvent, first.event, allocation.op),
             first.call_site_id(allocation.call_site),
             kAllocationTypeNames[index_of(allocation.type)]);
    }
    for (const Dependency& dependency : timeline.dependencies) {
      insert("event_dependency", run_, file_id(first.event, dependency.from),
             file_id(first.event, dependency.to), kDependencyNames[index_of(dependency.kind)],
             std::int64_t{dependency.is_inferred});
    }
  }

  const sqlite::Database& database_;
  std::string_view table_;  // The one that `statement_` inserts into.
  std::optional<sqlite::Statement> statement_;
  std::int64_t run_ = 0;
  FirstIds next_;
};

template <class AnyTimeline>
void write_events(const AnyTimeline& timeline, const FirstIds& first, sqlite::PageWriter& pages,
                  std::size_t events_in_file, Progress& progress) {
  std::int64_t track_id = first.track;
  for (const Track& track : timeline.tracks) {
    for (const EventId event : track.events) {
      const std::int64_t id = file_id(first.event, event);
      if (id % 4096 == 0)
        progress.advance(static_cast<double>(id) / static_cast<double>(events_in_file));
      const EventId parent = timeline.parent(event);
      const auto [set, own] = set_and_values(timeline, event);
      sqlite::IntegerRow row;
      row.push_back(id);
      row.push_back(track_id);
      row.push_back(file_id(first.symbol, timeline.events.symbol[event]));
      row.push_back(timeline.start(event));
      row.push_back(timeline.duration(event));
      parent == kNoEvent ? row.push_null() : row.push_back(file_id(first.event, parent));
      row.push_back(timeline.events.flags[event]);
      row.push_back(file_id(first.arg_set, set));
      for (const std::int64_t value : own.span()) row.push_back(value);
      pages.add(row);
    }
    ++track_id;
  }
}

template <class AnyRun>
void write_file(std::span<const AnyRun> runs, std::span<const RunPtr> marked,
                const std::filesystem::path& path, Progress& progress) {
  std::size_t events = 0;
  for (const AnyRun& run : runs) events += timeline_of(run) ? timeline_of(run)->size() : 0;
  const sqlite::Database database = sqlite::Database::create(path);
  // Large pages are quicker, but each table takes at least one.
  database.execute(events > 100'000 ? "PRAGMA page_size = 32768" : "PRAGMA page_size = 4096");
  database.execute(
      "PRAGMA auto_vacuum = NONE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;");
  database.execute("PRAGMA application_id = " + std::to_string(kApplicationId));
  database.execute("PRAGMA user_version = " + std::to_string(kFormatVersion));
  create_schema(database);
  Writer writer(database);
  std::vector<FirstIds> first_ids;
  first_ids.reserve(runs.size());
  for (const AnyRun& run : runs) {
    progress.check();
    first_ids.push_back(writer.write(description_of(run), timeline_of(run)));
  }
  write_marks(database, marked);
  database.execute("COMMIT");

  sqlite::PageWriter pages(database, "event");
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (const auto* timeline = timeline_of(runs[i]))
      write_events(*timeline, first_ids[i], pages, events, progress);
  }
  pages.finish();
}

}  // namespace

void write_document(std::span<const RunPtr> runs, const std::filesystem::path& path,
                    Progress& progress) {
  write_file(runs, runs, path, progress);
}

void write_document(std::span<const SpilledRun> runs, const std::filesystem::path& path,
                    Progress& progress) {
  write_file(runs, {}, path, progress);
}

}  // namespace warpsight::db
