#include "analysis/compare/rows.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "analysis/names/short_name.h"

namespace warpsight {
namespace {

// Tables do not tell ops from ranges, and old ones print "mm" for "aten::mm".
using RowKey = std::pair<Kind, std::string>;

RowKey key_of(const OpRow& row) {
  if (row.kind == Kind::Kernel) return {row.kind, demangle(row.name)};
  const Kind kind = row.kind == Kind::Range || row.kind == Kind::Other ? Kind::Op : row.kind;
  return {kind, row.name.substr(row.name.starts_with("aten::") ? 6 : 0)};
}

constexpr std::array kSummed = {&OpRow::calls, &OpRow::cpu_self, &OpRow::cpu_total,
                                &OpRow::gpu_self, &OpRow::gpu_total};

void add_row(OpRow& sum, const OpRow& row) {
  for (const auto member : kSummed) {
    if (row.*member) sum.*member = (sum.*member).value_or(0) + *(row.*member);
  }
  sum.min = sum.min && row.min ? std::min(sum.min, row.min) : std::nullopt;
  sum.max = sum.max && row.max ? std::max(sum.max, row.max) : std::nullopt;
  sum.median.reset();  // The median of the whole does not follow from those of the parts.
  sum.work.insert(sum.work.end(), row.work.begin(), row.work.end());
}

void average(OpRow& row, std::int64_t samples) {
  const auto divide = [samples](std::int64_t& value) { value = (value + samples / 2) / samples; };
  for (const auto member : kSummed) {
    if (row.*member) divide(*(row.*member));
  }
  for (OpRow::Work& work : row.work) divide(work.time);
  std::map<std::string, OpRow::Work> by_name;
  for (const OpRow::Work& work : row.work) {
    OpRow::Work& sum =
        by_name.try_emplace(work.name, OpRow::Work{work.name, work.kind}).first->second;
    sum.calls += work.calls;
    sum.time += work.time;
  }
  row.work.clear();
  for (auto& [name, work] : by_name) {
    divide(work.calls);
    row.work.push_back(std::move(work));
  }
}

struct Side {
  // Printed rows can share a name, so a key has a list.
  std::map<RowKey, std::vector<OpRow>> rows;
  bool is_cut = false;  // A row that is not here may exist all the same.
  double steps = 1;
};

Side side_of(const std::vector<Sample>& samples) {
  Side side;
  for (const Sample& sample : samples) {
    for (const AnalysedRunPtr& run : sample) {
      side.is_cut |= run->run->diagnostics.count(Trouble::RowsCut) > 0;
      std::map<RowKey, std::size_t> seen;
      for (const OpRow& row : run->table.rows) {
        const RowKey key = key_of(row);
        std::vector<OpRow>& same_name = side.rows[key];
        const std::size_t position = seen[key]++;
        position < same_name.size() ? add_row(same_name[position], row) : same_name.push_back(row);
      }
    }
  }
  for (auto& [key, rows] : side.rows) {
    for (OpRow& row : rows) average(row, std::ssize(samples));
  }
  side.steps = static_cast<double>(std::ranges::count(samples[0][0]->steps, false, &Step::partial));
  return side;
}

// What is left of a name that a table cut short, or nothing if it is whole.
std::string_view stem_of(std::string_view name) {
  for (const std::string_view dots : {"...", "…"}) {
    if (name.ends_with(dots)) return name.substr(0, name.size() - dots.size());
  }
  return {};
}

// Files the rows of `other` that begin with a cut name of `cut` under that name.
void gather_under_cut_names(const Side& cut, Side& other) {
  for (auto entry = cut.rows.rbegin(); entry != cut.rows.rend(); ++entry) {
    const RowKey& key = entry->first;
    const std::string stem(stem_of(key.second));
    if (stem.empty() || other.rows.contains(key)) continue;
    std::vector<OpRow> gathered;
    for (auto it = other.rows.lower_bound({key.first, stem}); it != other.rows.end() &&
                                                              it->first.first == key.first &&
                                                              it->first.second.starts_with(stem);) {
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

MaybeNanos measured(const OpRow& row, RowMeasure measure) {
  if (measure == RowMeasure::GpuSelf)
    return row.kind == Kind::GpuRange ? std::nullopt : row.gpu_self;
  return measure == RowMeasure::CpuSelf ? row.cpu_self : row.cpu_total;
}

MetricChange time_of(const RowChange& row, RowMeasure measure) {
  MetricChange time;
  if (row.before) time.before = measured(*row.before, measure);
  if (row.after) time.after = measured(*row.after, measure);
  if (row.match == Match::Added && time.after) time.before = 0;
  if (row.match == Match::Removed && time.before) time.after = 0;
  return time;
}

RowChange change_of(std::optional<OpRow> before, std::optional<OpRow> after, Match match,
                    RowMeasure measure) {
  const OpRow& named = !after || (before && !stem_of(after->name).empty()) ? *before : *after;
  RowChange change{named.name, named.short_name, named.kind, match};
  change.before = std::move(before);
  change.after = std::move(after);
  change.time = time_of(change, measure);
  return change;
}

// Pairs rows that share a name: first those with equal call counts, then the rest in order.
void pair_rows(std::vector<OpRow> before, std::vector<OpRow> after,
               std::pair<Match, Match> unpaired, RowMeasure measure, std::vector<RowChange>& out) {
  const Match match = before.size() > 1 || after.size() > 1 ? Match::Ambiguous : Match::Same;
  std::multimap<std::optional<std::int64_t>, std::size_t> by_calls;
  for (std::size_t i = 0; i < after.size(); ++i) by_calls.emplace(after[i].calls, i);
  std::vector<std::optional<std::size_t>> partner(before.size());
  std::vector<bool> taken(after.size());
  for (std::size_t i = 0; i < before.size(); ++i) {
    const auto found = by_calls.lower_bound(before[i].calls);
    if (found == by_calls.end() || found->first != before[i].calls) continue;
    taken[*(partner[i] = found->second)] = true;
    by_calls.erase(found);
  }
  std::size_t next = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    while (next < after.size() && taken[next]) ++next;
    if (!partner[i] && next < after.size()) taken[*(partner[i] = next)] = true;
    out.push_back(
        partner[i] ? change_of(std::move(before[i]), std::move(after[*partner[i]]), match, measure)
                   : change_of(std::move(before[i]), {}, unpaired.first, measure));
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!taken[i]) out.push_back(change_of({}, std::move(after[i]), unpaired.second, measure));
  }
}

std::vector<RowChange> pair_sides(Side before, Side after, RowMeasure measure) {
  gather_under_cut_names(before, after);
  gather_under_cut_names(after, before);
  for (const auto& entry : after.rows) before.rows.try_emplace(entry.first);
  std::vector<RowChange> rows;
  const std::pair unpaired(after.is_cut ? Match::Unknown : Match::Removed,
                           before.is_cut ? Match::Unknown : Match::Added);
  for (auto& [key, same_name] : before.rows)
    pair_rows(std::move(same_name), std::move(after.rows[key]), unpaired, measure, rows);

  // With unequal step counts, totals would rank every row as changed.
  const double scale = before.steps > 0 && after.steps > 0 ? before.steps / after.steps : 1;
  const auto size_of = [scale](MaybeNanos from, MaybeNanos to) {
    return std::abs(static_cast<double>(to.value_or(0)) * scale -
                    static_cast<double>(from.value_or(0)));
  };
  std::ranges::stable_sort(rows, std::greater(), [&](const RowChange& row) {
    const bool known = row.match != Match::Unknown && row.kind != Kind::Python;
    const double cpu =
        size_of(row.before ? row.before->cpu_self : 0, row.after ? row.after->cpu_self : 0);
    return std::tuple(known, size_of(row.time.before, row.time.after), cpu);
  });
  return rows;
}

Side work_of(const std::optional<OpRow>& op) {
  Side side;
  if (!op) return side;
  for (const OpRow::Work& work : op->work) {
    OpRow row{{.name = work.name,
               .kind = work.kind,
               .calls = work.calls,
               .gpu_self = work.time,
               .gpu_total = work.time}};
    side.rows[key_of(row)].push_back(std::move(row));
  }
  return side;
}

}  // namespace

std::vector<RowChange> compare_rows(const std::vector<Sample>& before,
                                    const std::vector<Sample>& after, RowMeasure measure) {
  std::vector<RowChange> rows = pair_sides(side_of(before), side_of(after), measure);
  // Names that were distinct within each side may not be across both.
  std::vector<NameOfKind> names;
  names.reserve(rows.size());
  for (const RowChange& row : rows) names.push_back({row.name, row.kind});
  std::vector<std::string> shortened = short_names(names);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].short_name = std::move(shortened[i]);
  return rows;
}

std::vector<RowChange> measured_by(std::vector<RowChange> rows, RowMeasure measure) {
  for (RowChange& row : rows) row.time = time_of(row, measure);
  return rows;
}

std::vector<RowChange> compare_work(const RowChange& op, const std::vector<RowChange>& all) {
  std::vector<RowChange> rows =
      pair_sides(work_of(op.before), work_of(op.after), RowMeasure::GpuSelf);
  for (RowChange& row : rows) {
    const auto same = std::ranges::find_if(all, [&](const RowChange& other) {
      return other.kind == row.kind && other.name == row.name;
    });
    row.short_name = same == all.end() ? short_name(row.name, row.kind) : same->short_name;
  }
  return rows;
}

std::string describe_match(const RowChange& row) {
  switch (row.match) {
    case Match::Added:
      return "after only";
    case Match::Removed:
      return "before only";
    case Match::Unknown:
      return row.before ? "not in the cut list after" : "not in the cut list before";
    case Match::Ambiguous:
      return "ambiguous: rows share this name";
    default:
      break;
  }
  const auto& before = row.before->work;
  const auto& after = row.after->work;
  if (before.empty() || after.empty()) return "same name";
  return std::ranges::equal(before, after, {}, &OpRow::Work::name, &OpRow::Work::name)
             ? "same op, same kernels"
             : "same op, other kernels";
}

std::vector<ColumnOf<RowChange>> change_columns(RowMeasure measure) {
  const std::string what = measure == RowMeasure::GpuSelf   ? "GPU"
                           : measure == RowMeasure::CpuSelf ? "Self CPU"
                                                            : "CPU total";
  const auto calls = [](const std::optional<OpRow>& side,
                        Match match) -> std::optional<std::int64_t> {
    if (side) return side->calls;
    return match == Match::Unknown ? std::nullopt : std::optional<std::int64_t>(0);
  };
  return {
      {{"name", "Full name", Unit::Name}, [](const RowChange& row) { return Cell(row.name); }},
      {{"short_name", "What changed", Unit::Name},
       [](const RowChange& row) { return Cell(row.short_name); }},
      {{"kind", "Kind"},
       [](const RowChange& row) { return Cell(std::string(kind_name(row.kind))); }},
      {{"match", "Match"},
       [](const RowChange& row) { return Cell(std::string(match_name(row.match))); }},
      {{"reason", "Match"}, [](const RowChange& row) { return Cell(describe_match(row)); }},
      {{"before_ns", what + " before", Unit::Duration},
       [](const RowChange& row) { return row.before ? to_cell(row.time.before) : Cell(); }},
      {{"after_ns", what + " after", Unit::Duration},
       [](const RowChange& row) { return row.after ? to_cell(row.time.after) : Cell(); }},
      {{"delta_ns", "Change", Unit::Change},
       [](const RowChange& row) { return to_cell(row.time.delta()); }},
      {{"ratio", "Ratio", Unit::Ratio},
       [](const RowChange& row) {
         return row.time.after > 0 ? to_cell(row.time.ratio()) : Cell();
       }},
      {{"calls_before", "Calls before", Unit::Count},
       [calls](const RowChange& row) { return to_cell(calls(row.before, row.match)); }},
      {{"calls_after", "Calls after", Unit::Count},
       [calls](const RowChange& row) { return to_cell(calls(row.after, row.match)); }},
  };
}

}  // namespace warpsight
