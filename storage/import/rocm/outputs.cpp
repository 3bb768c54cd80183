#include "storage/import/rocm/outputs.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include <re2/re2.h>

#include "storage/build/run_builder.h"
#include "storage/import/core/importer.h"
#include "storage/model/typed_args.h"

namespace warpsight::rocm {
namespace {

// "out/42_kernel_trace.csv" is the part "kernel_trace" of the run "out/42_".
struct OutputName {
  std::string run;
  std::string part;
};

std::optional<OutputName> output_name(const std::string& source) {
  static const RE2 pattern(
      R"((.*?)(agent_info|counter_collection|results|(?:kernel|memory_copy|memory_allocation|)"
      R"(scratch_memory|domain|[a-z]+_api)_(?:trace|stats))(?:\.\w+)*)");
  OutputName name;
  return RE2::FullMatch(source, pattern, &name.run, &name.part) ? std::optional(name)
                                                                : std::nullopt;
}

constexpr Nanos kMostApart = 1'000'000'000;

bool has_events(const Run& run) {
  return run.timeline && run.timeline->size() > 0;
}

// A file can be left over from an earlier run with the same name. All times count from boot.
bool are_at_one_time(const Run& a, const Run& b, Nanos slack) {
  return a.timeline->origin - slack <= b.timeline->origin + b.timeline->wall &&
         b.timeline->origin - slack <= a.timeline->origin + a.timeline->wall;
}

void add_events_of(const Timeline& part, RunBuilder& builder) {
  std::vector<SymbolId> symbols;
  symbols.reserve(part.symbols.size());
  for (const Symbol& symbol : part.symbols)
    symbols.push_back(
        builder.symbol_id(part.strings[symbol.name], part.strings[symbol.category], symbol.kind));
  std::vector<ArgSetId> sets;
  for (const ArgSetId set : IdRange<ArgSetId>{0, part.args.set_count()})
    sets.push_back(builder.args().intern_set(part.args.pattern(set)));
  ArgsReader<ApiCallArgs> calls(part);
  for (const Track& track : part.tracks) {
    const ProcessId process = builder.process_id(part.process(track).key);
    builder.process(process) = part.process(track);
    const ThreadId thread = builder.thread_id(process, part.thread(track).key);
    builder.thread(thread) = part.thread(track);
    builder.thread(thread).process = process;
    for (const EventId event : track.events) {
      const ArgsId args = part.events.args[event];
      builder.add(
          {.thread = thread,
           .symbol = symbols[index_of(part.events.symbol[event])],
           .start = part.origin + part.start(event),
           .duration = part.duration(event),
           .flags = part.events.flags[event],
           .correlation = static_cast<std::uint64_t>(calls.of(event).correlation.value_or(0))},
          {sets[index_of(part.args.set_of(args))], part.args.own_values(args)});
    }
  }
}

// What a part said about launches, and about being a part, no longer holds.
void add_facts_of(const Run& part, Run& whole) {
  for (const Diagnostic& diagnostic : part.diagnostics.all()) {
    if (diagnostic.code != DiagnosticCode::LaunchWithoutKernel &&
        diagnostic.message != kOnlyAPart && diagnostic.message != kNoEvents &&
        !diagnostic.message.starts_with("GPU work far outlasts"))
      whole.diagnostics.add(diagnostic);
  }
  whole.devices.insert(whole.devices.end(), part.devices.begin(), part.devices.end());
  whole.metrics.insert(whole.metrics.end(), part.metrics.begin(), part.metrics.end());
  whole.summary.rows.insert(whole.summary.rows.end(), part.summary.rows.begin(),
                            part.summary.rows.end());
}

Run joined(const std::vector<Run*>& parts, const std::string& prefix, Progress& progress) {
  RunBuilder builder;
  Run& whole = builder.run();
  for (const Run* part : parts) {
    if (has_events(*part)) add_events_of(*part->timeline, builder);
    add_facts_of(*part, whole);
  }
  whole.format = whole.summary.rows.empty() ? kCsvFormat : kStatsFormat;
  whole.source = prefix + "*.csv";
  std::string_view stem = prefix;
  if (stem.ends_with('_') || stem.ends_with('/')) stem.remove_suffix(1);
  whole.label = stem.empty() || stem.ends_with('.') ? "rocprofv3" : label_from_name(stem);
  if (!builder.is_empty()) return std::move(builder).finish(progress);
  if (whole.summary.rows.empty() && whole.metrics.empty())
    whole.diagnostics.add(DiagnosticCode::Dropped, kNoEvents);
  return std::move(whole);
}

using Parts = std::map<std::string, Run*>;

// Leaves in `parts` those that make one run, and gives the statistics that only repeat them.
std::vector<Run*> settle(Parts& parts) {
  if (const auto calls = parts.find("hip_api_trace");
      calls != parts.end() && has_events(*calls->second)) {
    std::erase_if(parts, [&run = *calls->second](const auto& part) {
      return has_events(*part.second) && !are_at_one_time(run, *part.second, kMostApart);
    });
  }
  std::vector<Run*> repeats;
  if (std::ranges::none_of(parts, [](const auto& part) { return has_events(*part.second); }))
    return repeats;
  for (auto part = parts.begin(); part != parts.end();) {
    const std::string& name = part->first;
    if (!name.ends_with("_stats")) {
      ++part;
      continue;
    }
    if (parts.contains(name.substr(0, name.size() - 5) + "trace")) repeats.push_back(part->second);
    part = parts.erase(part);
  }
  return repeats;
}

void erase_runs(std::vector<Run>& runs, const std::set<const Run*>& unwanted) {
  std::vector<Run> kept;
  for (Run& run : runs) {
    if (!unwanted.contains(&run)) kept.push_back(std::move(run));
  }
  runs = std::move(kept);
}

}  // namespace

void join_csv_files(std::vector<Run>& runs, Progress& progress) {
  std::map<std::string, Parts> groups;
  for (Run& run : runs) {
    const bool is_part =
        std::ranges::count(run.diagnostics.all(), kOnlyAPart, &Diagnostic::message) > 0;
    if (const auto name = is_part ? output_name(run.source) : std::nullopt)
      groups[name->run].emplace(name->part, &run);
  }
  std::set<const Run*> used;
  for (auto& [prefix, parts] : groups) {
    for (const Run* repeat : settle(parts)) used.insert(repeat);
    if (parts.size() < 2) continue;
    std::vector<Run*> members;
    for (const auto& [name, part] : parts) members.push_back(part);
    std::ranges::sort(members);
    used.insert(members.begin() + 1, members.end());
    *members[0] = joined(members, prefix, progress);
  }
  erase_runs(runs, used);
}

void drop_other_outputs(std::vector<Run>& runs) {
  const std::vector<std::string_view> best_first = {kRocpdFormat, kJsonFormat, kCsvFormat,
                                                    "perfetto-trace"};
  const auto worth = [&](const Run* run) {
    return std::pair(std::ranges::find(best_first, run->format), run);
  };
  std::map<std::string, std::vector<const Run*>> groups;
  for (const Run& run : runs) {
    if (worth(&run).first == best_first.end() || !has_events(run)) continue;
    if (run.source.ends_with("*.csv")) {
      groups[run.source.substr(0, run.source.size() - 5)].push_back(&run);
    } else if (const auto name = output_name(run.source)) {
      groups[name->run].push_back(&run);
    }
  }
  std::set<const Run*> repeats;
  for (const auto& [prefix, group] : groups) {
    const Run* best = std::ranges::min(group, {}, worth);
    for (const Run* run : group) {
      if (run->format != best->format && are_at_one_time(*run, *best, 0)) repeats.insert(run);
    }
  }
  erase_runs(runs, repeats);
}

}  // namespace warpsight::rocm
