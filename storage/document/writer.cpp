#include "base/text.h"
#include "storage/build/any_timeline.h"
#include "storage/document/document.h"
#include "storage/document/mark_table.h"
#include "storage/document/schema.h"
#include "storage/document/spilled_document.h"
#include "storage/sqlite/page_writer.h"

namespace warpsight::db {
namespace {

using sqlite::Statement;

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
    insert("run", 10).run(run_, run.label, run.source, run.format, run.rank,
                          of_timeline(&AnyTimeline::origin), of_timeline(&AnyTimeline::clock_base),
                          of_timeline(&AnyTimeline::wall), run.summary.cpu_self,
                          run.summary.gpu_time);
    write_description(run);
    write_summary(run);
    if (timeline) write_timeline(*timeline, first);
    ++run_;
    return first;
  }

 private:
  Statement insert(std::string_view table, std::size_t columns) const {
    std::string sql = "INSERT INTO " + std::string(table) + " VALUES (?";
    for (std::size_t i = 1; i < columns; ++i) sql += ",?";
    return database_.prepare(sql + ')');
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
      diagnostics.run(run_, code_name(diagnostic.code), severity_name(severity_of(diagnostic.code)),
                      diagnostic.count, diagnostic.message, "[" + places + "]");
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

  template <class AnyTimeline>
  void write_timeline(const AnyTimeline& timeline, const FirstIds& first) {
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
    Statement sets = insert("arg_set", 4);
    for (const ArgSetId set : IdRange<ArgSetId>{0, timeline.args.set_count()})
      sets.run(next_.arg_set++, run_, timeline.args.pattern(set),
               file_id_unless(kNoCallSite, first.call_site, timeline.call_site(set)));
    Statement tracks = insert("track", 5);
    for (const Track& track : timeline.tracks) {
      tracks.run(next_.track++, run_, file_id(first.thread, track.thread), role_name(track.role),
                 file_id(0, track.events.size()));
    }
    next_.event += static_cast<std::int64_t>(timeline.size());
    Statement flows = insert("flow", 4);
    for (const Flow& flow : timeline.flows) {
      flows.run(run_, timeline.strings[flow.name], file_id(first.event, flow.from),
                file_id(first.event, flow.to));
    }
    Statement counters = insert("counter", 5);
    Statement samples = insert("counter_sample", 3);
    for (const auto& counter : timeline.counters) {
      for (const Counter::Sample& sample : counter.samples)
        samples.run(next_.counter, sample.time, sample.value);
      counters.run(next_.counter++, run_, file_id(first.process, counter.process), counter.name,
                   counter.series);
    }
    write_stacks(timeline.stacks, first);
    write_lists(timeline, first);
  }

  void write_stacks(const Stacks& stacks, const FirstIds& first) {
    Statement frames = insert("stack_frame", 5);
    for (const FrameId id : stacks.all_frames()) {
      const StackFrame frame = stacks[id];
      frames.bind(next_.frame++).bind(run_).bind(frame.function);
      frame.file.empty() ? frames.bind_null().bind_null()
                         : frames.bind(frame.file).bind(frame.line);
      frames.step();
    }
    Statement sites = insert("call_site", 4);
    for (const CallSiteId site : stacks.all_call_sites()) {
      sites.run(next_.call_site++, run_, file_id(first.frame, stacks[site].frame),
                file_id_unless(kNoCallSite, first.call_site, stacks[site].parent));
    }
  }

  template <class AnyTimeline>
  void write_lists(const AnyTimeline& timeline, const FirstIds& first) const {
    Statement samples = insert("stack_sample", 6);
    for (const StackSample& sample : timeline.samples) {
      samples.run(run_, file_id(first.thread, sample.thread), sample.time, sample.weight,
                  file_id_unless(kNoCallSite, first.call_site, sample.call_site),
                  std::int64_t{sample.is_waiting});
    }
    Statement allocations = insert("memory_allocation", 9);
    for (const Allocation& allocation : timeline.allocations) {
      allocations.run(run_, file_id(first.thread, allocation.thread),
                      file_id_unless(Allocation::kHost, 0, allocation.device),
                      static_cast<std::int64_t>(allocation.address), allocation.bytes,
                      allocation.allocated, allocation.freed,
                      file_id_unless(kNoEvent, first.event, allocation.op),
                      file_id_unless(kNoCallSite, first.call_site, allocation.call_site));
    }
    Statement dependencies = insert("event_dependency", 5);
    for (const Dependency& dependency : timeline.dependencies) {
      dependencies.run(
          run_, file_id(first.event, dependency.from), file_id(first.event, dependency.to),
          kDependencyNames[index_of(dependency.kind)], std::int64_t{dependency.is_inferred});
    }
  }

  const sqlite::Database& database_;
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
  database.execute(kTables);
  database.execute(kViews);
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
