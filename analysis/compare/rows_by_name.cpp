
#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "analysis/compare/evidence.h"
#include "analysis/compare/sequence.h"
#include "analysis/compare/stages.h"
#include "analysis/index/walks.h"
#include "analysis/names/name_keys.h"
#include "analysis/run/digest.h"
#include "analysis/tables/class_times.h"
#include "base/parallel.h"

namespace warpsight {
namespace {

using RowKey = std::pair<Kind, std::string>;

// Events, and those of a steady step among them.
struct CallCounts {
  double all = 0;
  double in_step = 0;

  void add(const CallCounts& more) {
    all += more.all;
    in_step += more.in_step;
  }
};

struct StepFigures {
  Nanos time = 0;
  CallCounts calls;
};

// A row of one side, over all its runs.
struct Entry {
  std::shared_ptr<const OpRow> row;  // The op table's own, unless it sums several.
  std::vector<MaybeNanos> time;      // By sample. Unknown where a cut list lacks the row.
  std::vector<Nanos> per_step;
  CallCounts calls;
};
using Entries = std::vector<Entry>;

struct SideRows {
  std::map<RowKey, Entries> rows;  // Printed rows can share a name.
  std::size_t samples = 0;
  bool is_cut = false;  // A row that is not here may exist all the same.
  bool has_steps = false;
};

constexpr std::array kSummed = {&OpRow::calls, &OpRow::cpu_self, &OpRow::cpu_total,
                                &OpRow::gpu_self, &OpRow::gpu_total};

std::shared_ptr<const OpRow> sum_of(const OpRow& sum, const OpRow& row) {
  OpRow both{{.name = sum.name, .kind = sum.kind, .shapes = sum.shapes, .stack = sum.stack}};
  both.short_name = sum.short_name;
  for (const auto member : kSummed) {
    if (sum.*member || row.*member)
      both.*member = (sum.*member).value_or(0) + (row.*member).value_or(0);
  }
  // A median of the whole does not follow from those of the parts.
  both.min = sum.min && row.min ? std::min(sum.min, row.min) : std::nullopt;
  both.max = sum.max && row.max ? std::max(sum.max, row.max) : std::nullopt;
  return std::make_shared<const OpRow>(std::move(both));
}

MaybeNanos measured(const OpRow& row, RowMeasure measure) {
  if (measure == RowMeasure::GpuSelf)
    return row.kind == Kind::GpuRange ? std::nullopt : row.gpu_self;
  if (measure == RowMeasure::Median) return row.median;
  return measure == RowMeasure::CpuSelf ? row.cpu_self : row.cpu_total;
}

std::vector<OpRow> measurement_rows(const Run& run) {
  std::vector<OpRow> rows;
  rows.reserve(run.measurements.size());
  for (const Measurement& each : run.measurements)
    rows.push_back({{.name = each.label, .median = each.median}});
  return rows;
}

// The self CPU time of each row in the mean steady step.
std::map<RowKey, StepFigures> self_time_per_step(const SteppedRun& run) {
  const Timeline& timeline = run.timeline();
  const std::vector<Nanos> self = self_times(timeline);
  std::vector<double> by_symbol(timeline.symbols.size());
  std::vector<CallCounts> calls(timeline.symbols.size());
  for (const Track& track : tracks_with(timeline, TrackRole::Host, TrackRole::Overhead)) {
    const std::vector<Step>& steps = run.steps.all;
    std::size_t step = 0;
    for (const EventId event : track.events) {
      while (step < steps.size() && steps[step].span.end <= timeline.start(event)) ++step;
      const bool is_in_step =
          step < steps.size() && steps[step].span.contains(timeline.start(event));
      const double weight = is_in_step ? run.weights[step] : 0;
      const std::size_t symbol = index_of(timeline.events.symbol[event]);
      by_symbol[symbol] += weight * static_cast<double>(self[index_of(event)]);
      calls[symbol].add({1, weight});
    }
  }
  std::map<RowKey, StepFigures> rows;
  for (std::size_t i = 0; i < by_symbol.size(); ++i) {
    const Symbol& symbol = timeline.symbols[i];
    StepFigures& row = rows[{symbol.kind, std::string(row_name(timeline.strings[symbol.name]))}];
    row.time += std::llround(by_symbol[i]);
    row.calls.add(calls[i]);
  }
  for (auto& [key, row] : rows) row.time = std::max<Nanos>(0, row.time);
  return rows;
}

std::map<RowKey, StepFigures> digested_time_per_step(const Run& run, RowMeasure measure) {
  std::map<RowKey, StepFigures> times;
  for (std::size_t i = 0; i < run.summary.rows.size(); ++i) {
    const Digest::StepRow& step = run.digest->step_rows[i];
    times[{run.summary.rows[i].kind, run.summary.rows[i].name}].time =
        measure == RowMeasure::GpuSelf ? step.gpu_self : std::max<Nanos>(0, step.cpu_self);
  }
  return times;
}

// A digest's rows of GPU work, with their time in a step in place of that in the run.
OpTable gpu_table_per_step(const Run& run) {
  OpTable table;
  for (std::size_t i = 0; i < run.summary.rows.size(); ++i) {
    if (!is_gpu_work(run.summary.rows[i].kind)) continue;
    OpRow& row = table.rows.emplace_back(OpRow{run.summary.rows[i]});
    row.gpu_self = row.gpu_total = run.digest->step_rows[i].gpu_self;
  }
  return table;
}

void add_run(const SteppedRun& run, std::size_t sample, RowMeasure measure, bool are_traces,
             const KindTest& is_wanted, SideRows& side) {
  std::map<RowKey, StepFigures> per_step;
  if (side.has_steps)
    per_step =
        run.run().digest ? digested_time_per_step(run.run(), measure) : self_time_per_step(run);
  const std::vector<OpRow> measurements = measurement_rows(run.run());
  std::map<RowKey, std::size_t> seen;
  for (const OpRow& row : measure == RowMeasure::Median ? measurements : run.analysed->table.rows) {
    if (!is_wanted(row.kind)) continue;
    const RowKey key = {!are_traces && may_be_op(row.kind) ? Kind::Op : row.kind,
                        plain_name(row.name, row.kind)};
    Entries& same_name = side.rows[key];
    const std::size_t position = seen[key]++;
    if (position < same_name.size()) {
      same_name[position].row = sum_of(*same_name[position].row, row);
    } else {
      same_name.push_back(
          {measure == RowMeasure::Median ? std::make_shared<const OpRow>(row)
                                         : std::shared_ptr<const OpRow>(run.analysed, &row),
           std::vector<MaybeNanos>(side.samples), std::vector<Nanos>(side.samples)});
    }
    Entry& entry = same_name[position];
    if (const MaybeNanos time = measured(row, measure))
      entry.time[sample] = entry.time[sample].value_or(0) + *time;
    if (!side.has_steps) continue;
    const StepFigures& in_step = per_step[{row.kind, row.name}];
    entry.per_step[sample] += in_step.time;
    entry.calls.add(in_step.calls);
  }
}

void average(Entry& entry, const std::vector<bool>& is_cut, RowMeasure measure) {
  const bool is_measured = std::ranges::count(entry.time, MaybeNanos()) < std::ssize(entry.time);
  std::int64_t known = 0;
  for (std::size_t i = 0; i < is_cut.size(); ++i) {
    if (is_measured && !is_cut[i] && measure != RowMeasure::Median)
      entry.time[i] = entry.time[i].value_or(0);
    known += entry.time[i] || !is_measured ? 1 : 0;
  }
  if (known == 1) return;
  OpRow mean = *entry.row;
  for (const auto member : kSummed) {
    if (mean.*member) mean.*member = (*(mean.*member) + known / 2) / known;
  }
  entry.row = std::make_shared<const OpRow>(std::move(mean));
}

bool has_rows_per_step(const std::vector<Sample>& samples, RowMeasure measure) {
  return (measure == RowMeasure::CpuSelf ||
          (measure == RowMeasure::GpuSelf && samples[0][0].run().digest)) &&
         !values_of(samples, MetricKey::StepTime).empty();
}

SideRows rows_of_side(const std::vector<Sample>& samples, RowMeasure measure, bool are_traces,
                      bool has_steps, const KindTest& is_wanted) {
  SideRows side{.samples = samples.size(), .has_steps = has_steps};
  std::vector<bool> is_cut(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    for (const SteppedRun& run : samples[i]) {
      if (run.run().diagnostics.count(DiagnosticCode::RowsCut) > 0) is_cut[i] = side.is_cut = true;
      add_run(run, i, measure, are_traces, is_wanted, side);
    }
  }
  for (auto& [key, entries] : side.rows) {
    for (Entry& entry : entries) average(entry, is_cut, measure);
  }
  return side;
}

// Files the rows of `other` that begin with a cut name of `cut` under that name.
void gather_under_cut_names(const SideRows& cut, SideRows& other) {
  for (auto entry = cut.rows.rbegin(); entry != cut.rows.rend(); ++entry) {
    const RowKey& key = entry->first;
    const std::string stem(stem_of(key.second));
    if (stem.empty() || other.rows.contains(key)) continue;
    Entries gathered;
    auto it = other.rows.lower_bound({key.first, stem});
    while (it != other.rows.end() && it->first.first == key.first &&
           it->first.second.starts_with(stem)) {
      if (cut.rows.contains(it->first)) {
        ++it;
        continue;
      }
      std::ranges::move(it->second, std::back_inserter(gathered));
      it = other.rows.erase(it);
    }
    if (!gathered.empty()) other.rows[key] = std::move(gathered);
  }
}

class Pairing {
 public:
  Pairing(BothSides<SideRows> sides, const RowLabels& labels)
      : sides_(std::move(sides)), labels_(labels) {}

  RowChanges rows(bool matches_loosely) && {
    gather_under_cut_names(sides_[kBefore], sides_[kAfter]);
    gather_under_cut_names(sides_[kAfter], sides_[kBefore]);
    for (const auto& entry : sides_[kAfter].rows) sides_[kBefore].rows.try_emplace(entry.first);
    for (const auto& [key, entries] : sides_[kBefore].rows)
      pair_namesakes(entries, sides_[kAfter].rows[key]);
    if (matches_loosely) {
      pair_leftovers(spelling_of, Match::Same, "one name in two spellings");
      pair_leftovers(family_of, Match::Variant, "same family");
    }
    for (const Entry* entry : left_[kBefore]) {
      sides_[kAfter].is_cut
          ? add({EntryList{entry}, {}}, Match::Unknown, "not in the cut list after")
          : add({EntryList{entry}, {}}, Match::Removed, "before only");
    }
    for (const Entry* entry : left_[kAfter]) {
      sides_[kBefore].is_cut
          ? add({EntryList{}, {entry}}, Match::Unknown, "not in the cut list before")
          : add({EntryList{}, {entry}}, Match::Added, "after only");
    }
    return std::move(rows_);
  }

 private:
  using EntryList = std::vector<const Entry*>;

  // Pairs rows of one name: first those with equal call counts, then the rest in order.
  void pair_namesakes(const Entries& before, const Entries& after) {
    const auto pair = [&](const Entry& a, const Entry& b) {
      if (before.size() + after.size() > 2)
        return add({EntryList{&a}, {&b}}, Match::Ambiguous, "rows share this name");
      const bool is_cut = stem_of(a.row->name) != stem_of(b.row->name);
      add({EntryList{&a}, {&b}}, Match::Same,
          is_cut ? "same name, as far as it is printed" : kSameName.data());
    };
    std::multimap<std::optional<std::int64_t>, const Entry*> by_calls;
    for (const Entry& entry : after) by_calls.emplace(entry.row->calls, &entry);
    BothSides<EntryList> rest;
    for (const Entry& entry : before) {
      const auto found = by_calls.lower_bound(entry.row->calls);
      if (found == by_calls.end() || found->first != entry.row->calls) {
        rest[kBefore].push_back(&entry);
        continue;
      }
      pair(entry, *found->second);
      by_calls.erase(found);
    }
    for (const auto& [calls, entry] : by_calls) rest[kAfter].push_back(entry);
    std::ranges::sort(rest[kAfter]);
    const std::size_t pairs = std::min(rest[kBefore].size(), rest[kAfter].size());
    for (std::size_t i = 0; i < pairs; ++i) pair(*rest[kBefore][i], *rest[kAfter][i]);
    for (const std::size_t side : kSides) {
      for (const Entry* entry : std::span(rest[side]).subspan(pairs)) left_[side].push_back(entry);
    }
  }

  static std::int64_t calls_of(const EntryList& entries) {
    std::int64_t calls = 0;
    for (const Entry* entry : entries) calls += entry->row->calls.value_or(0);
    return calls;
  }

  void pair_leftovers(std::string (*loose_name)(std::string_view, Kind), Match match,
                      std::string_view reason) {
    std::map<std::string, BothSides<EntryList>> alike;
    for (const std::size_t side : kSides) {
      for (const Entry* entry : std::exchange(left_[side], {})) {
        const OpRow& row = *entry->row;
        const bool has_family = is_gpu_work(row.kind) && stem_of(row.name).empty();
        (has_family ? alike[loose_name(row.name, row.kind)] : left_)[side].push_back(entry);
      }
    }
    // A cut list may lack some of a family, unless the calls add up.
    const bool may_lack_some =
        match == Match::Variant && (sides_[kBefore].is_cut || sides_[kAfter].is_cut);
    for (const auto& [name, entries] : alike) {
      if (!entries[kBefore].empty() && !entries[kAfter].empty() &&
          (!may_lack_some || calls_of(entries[kBefore]) == calls_of(entries[kAfter]))) {
        add(entries, match, reason);
        continue;
      }
      for (const std::size_t side : kSides)
        std::ranges::copy(entries[side], std::back_inserter(left_[side]));
    }
  }

  void add(const BothSides<EntryList>& entries, Match match, std::string_view reason) {
    RowChange& change = rows_.push_back(RowChange{.match = match, .reason = std::string(reason)});
    BothSides<std::vector<Nanos>> times;
    BothSides<std::vector<Nanos>> per_step;
    for (const std::size_t side : kSides) {
      std::shared_ptr<const OpRow>& row = side == kBefore ? change.before : change.after;
      std::vector<MaybeNanos> sums(
          sides_[side].samples,
          entries[side].empty() && match == Match::Unknown ? MaybeNanos() : 0);
      if (sides_[side].has_steps) per_step[side].resize(sums.size());
      CallCounts calls;
      for (const Entry* entry : entries[side]) {
        calls.add(entry->calls);
        row = row ? sum_of(*row, *entry->row) : entry->row;
        change.members[side].push_back({{entry->row, &entry->row->name},
                                        entry->row->kind,
                                        entry->row->calls.value_or(0),
                                        entry->time[0].value_or(0)});
        for (std::size_t i = 0; i < sums.size(); ++i) add_known(sums[i], entry->time[i]);
        for (std::size_t i = 0; i < per_step[side].size(); ++i)
          per_step[side][i] += entry->per_step[i];
      }
      if (calls.all > 0)
        change.calls_share_of_step[side] = static_cast<float>(calls.in_step / calls.all);
      for (const MaybeNanos sum : sums) {
        if (sum) times[side].push_back(*sum);
      }
    }
    change.time = change_between(std::move(times));
    if (change.time.delta()) change.per_step = change_between(std::move(per_step));
    labels_.label(change);
  }

  BothSides<SideRows> sides_;
  const RowLabels& labels_;
  BothSides<EntryList> left_;  // The entries that have no partner yet.
  RowChanges rows_;
};

}  // namespace

RowChanges rows_by_name(const Samples& samples, RowMeasure measure, const RowLabels& labels,
                        const KindTest& is_wanted) {
  const bool are_traces = all_are_traces(samples);
  BothSides<SideRows> sides;
  parallel_for(2, [&](std::size_t side) {
    sides[side] = rows_of_side(samples[side], measure, are_traces,
                               has_rows_per_step(samples[side], measure), is_wanted);
  });
  // Traces have better evidence of what became of a kernel than its name.
  return Pairing(std::move(sides), labels).rows(!are_traces);
}

BothSides<TableRows> table_rows(const Samples& samples, RowMeasure measure) {
  BothSides<TableRows> tables;
  for (const std::size_t side : kSides) {
    const SideRows all =
        rows_of_side(samples[side], measure, true, false, [](Kind) { return true; });
    for (const auto& [key, entries] : all.rows) {
      for (const Entry& entry : entries) tables[side].push_back(entry.row);
    }
    std::ranges::sort(tables[side], {},
                      [](const auto& row) { return std::tie(row->kind, row->name); });
  }
  return tables;
}

RowChanges classes_of_tables(const Samples& samples) {
  const bool are_whole = all_runs(samples, [](const SteppedRun& run) {
    return run.run().diagnostics.count(DiagnosticCode::RowsCut) == 0 &&
           run.totals().of(Kind::Kernel).time > 0;
  });
  if (!are_whole) return {};
  using Times = std::map<std::string_view, BothSides<std::vector<Nanos>>>;
  Times times;
  Times per_step;
  const auto add = [&samples](Times& to, const OpTable& table, std::size_t side, std::size_t i) {
    for (const ClassTime& total : time_by_class(table)) {
      BothSides<std::vector<Nanos>>& of_class = to[total.name];
      for (const std::size_t each : kSides) of_class[each].resize(samples[each].size());
      of_class[side][i] += total.time;
    }
  };
  const bool has_steps = all_have_steady_steps(samples);
  for (const std::size_t side : kSides) {
    for (std::size_t i = 0; i < samples[side].size(); ++i) {
      for (const SteppedRun& run : samples[side][i]) {
        add(times, run.analysed->table, side, i);
        if (has_steps && run.run().digest) add(per_step, gpu_table_per_step(run.run()), side, i);
      }
    }
  }
  RowChanges rows;
  for (auto& [key, of_class] : times) {
    const std::string name(key);
    RowChange& row = rows.push_back(RowChange{
        .name = name, .short_name = name, .kind = Kind::Kernel, .reason = std::string(kSameClass)});
    row.time = change_between(std::move(of_class));
    if (per_step.contains(key)) row.per_step = change_between(std::move(per_step[key]));
    row.before = std::make_shared<const OpRow>(
        OpRow{{.name = name, .kind = Kind::Kernel, .gpu_self = row.time.before}, name});
    row.after = std::make_shared<const OpRow>(
        OpRow{{.name = name, .kind = Kind::Kernel, .gpu_self = row.time.after}, name});
  }
  return rows;
}

}  // namespace warpsight
