#include "analysis/compare/call_factor.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/walks.h"
#include "analysis/names/activities.h"
#include "analysis/names/name_keys.h"
#include "analysis/names/short_name.h"
#include "analysis/run/digest.h"

namespace warpsight {
namespace {

struct Use {
  std::string name;
  Kind kind = Kind::Kernel;
  BothSides<double> calls{};
  BothSides<double> time{};

  bool is_shared() const { return calls[kBefore] > 0 && calls[kAfter] > 0; }
  double log_factor() const { return std::log(calls[kAfter] / calls[kBefore]); }
};
using Uses = std::map<std::string, Use>;

bool counts(std::string_view name, Kind kind, bool of_kernels) {
  if (of_kernels) return kind == Kind::Kernel;
  return may_be_op(kind) && !is_step_mark(name) && !is_wait(name, kind);
}

void add(Uses& uses, std::size_t side, std::string_view name, Kind kind, double calls,
         double time) {
  Use& use = uses.try_emplace(plain_name(std::string(name), kind), Use{std::string(name), kind})
                 .first->second;
  use.calls[side] += calls;
  use.time[side] += time;
}

std::optional<CallFactor> common_factor(const Uses& uses) {
  BothSides<double> all{};
  std::vector<const Use*> shared;
  for (const auto& [name, use] : uses) {
    for (const std::size_t side : kSides) all[side] += use.time[side];
    if (use.is_shared()) shared.push_back(&use);
  }
  if (all[kBefore] <= 0 || all[kAfter] <= 0) return std::nullopt;
  const auto weight = [&all](const Use* use) {
    return (use->time[kBefore] / all[kBefore] + use->time[kAfter] / all[kAfter]) / 2;
  };
  double shared_weight = 0;
  for (const Use* use : shared) shared_weight += weight(use);
  if (shared_weight < 0.5) return std::nullopt;

  std::ranges::stable_sort(shared, {}, &Use::log_factor);
  auto middle = shared.begin();
  for (double below = weight(*middle); below < shared_weight / 2;) below += weight(*++middle);
  const double centre = (*middle)->log_factor();
  const double tolerance = std::clamp(std::abs(centre) / 2, 0.015, 0.08);
  struct Votes {
    double weight = 0;
    double rows = 0;
    double calls = 0;
  };
  Votes agreeing;
  Votes cast;
  for (const Use* use : shared) {
    const double calls = std::max(use->calls[kBefore], use->calls[kAfter]);
    const bool agrees = std::abs(use->log_factor() - centre) <= tolerance;
    // What a program does once, it does once however long it runs.
    if (!agrees && calls <= 2 && use->log_factor() == 0) continue;
    const auto vote = [&](Votes& votes) {
      votes = {votes.weight + weight(use), votes.rows + 1, votes.calls + calls};
    };
    vote(cast);
    if (agrees) vote(agreeing);
  }
  const bool is_common = agreeing.weight >= 0.75 * cast.weight &&
                         (agreeing.rows > cast.rows / 2 || agreeing.calls >= 0.8 * cast.calls);
  if (!is_common || (centre != 0 && std::round(agreeing.calls) < 4)) return std::nullopt;
  const Use& use = **middle;
  return CallFactor{std::exp(centre), use.name, short_name(use.name, use.kind), use.kind,
                    use.calls};
}

void add_digested_steps(const Run& run, bool of_kernels, std::size_t side, double share,
                        Uses& uses) {
  for (std::size_t i = 0; i < run.summary.rows.size(); ++i) {
    const SummaryRow& row = run.summary.rows[i];
    const Digest::StepRow& step = run.digest->step_rows[i];
    const Nanos time = std::max<Nanos>(0, of_kernels ? step.gpu_self : step.cpu_self);
    if (step.calls > 0 && counts(row.name, row.kind, of_kernels))
      add(uses, side, row.name, row.kind, share * step.calls, share * static_cast<double>(time));
  }
}

void add_steps(const SteppedRun& run, bool of_kernels, std::size_t side, double runs, Uses& uses) {
  const double share = 1 / runs;
  if (run.run().digest) return add_digested_steps(run.run(), of_kernels, side, share, uses);
  const Timeline& timeline = run.timeline();
  std::vector<std::pair<double, double>> by_symbol(timeline.symbols.size());
  const Step* step = nullptr;
  for (const EventId event :
       events_on(timeline, of_kernels ? TrackRole::Stream : TrackRole::Host)) {
    const Nanos time = of_kernels ? launch_time(timeline, event) : timeline.start(event);
    if (step == nullptr || !step->launches.contains(time)) step = run.steps.launching_at(time);
    if (step == nullptr || !run.steps.events_of(*step).holds(timeline, event)) continue;
    const double weight = run.weights[static_cast<std::size_t>(step - run.steps.all.data())];
    auto& [calls, sum] = by_symbol[index_of(timeline.events.symbol[event])];
    calls += weight;
    sum += weight * static_cast<double>(timeline.duration(event));
  }
  for (std::size_t i = 0; i < by_symbol.size(); ++i) {
    const std::string_view name = timeline.strings[timeline.symbols[i].name];
    const Kind kind = timeline.symbols[i].kind;
    if (by_symbol[i].first > 0 && counts(name, kind, of_kernels))
      add(uses, side, name, kind, share * by_symbol[i].first, share * by_symbol[i].second);
  }
}

void add_totals(const SteppedRun& run, bool of_kernels, std::size_t side, double runs, Uses& uses) {
  for (const OpRow& row : run.analysed->table.rows) {
    if (!row.calls || !counts(row.name, row.kind, of_kernels)) continue;
    const Nanos time = (of_kernels ? row.gpu_self : row.cpu_self).value_or(0);
    add(uses, side, row.name, row.kind, static_cast<double>(*row.calls) / runs,
        static_cast<double>(std::max<Nanos>(time, 0)) / runs);
  }
}

}  // namespace

std::optional<CallFactor> call_factor(const Samples& samples, CallsIn where) {
  const bool of_kernels = all_runs(
      samples, [](const SteppedRun& run) { return run.totals().of(Kind::Kernel).count > 0; });
  const auto add_uses = where == CallsIn::Step ? add_steps : add_totals;
  Uses uses;
  for (const std::size_t side : kSides) {
    const std::vector<const SteppedRun*> runs = runs_of(samples[side]);
    for (const SteppedRun* run : runs)
      add_uses(*run, of_kernels, side, static_cast<double>(runs.size()), uses);
  }
  return common_factor(uses);
}

}  // namespace warpsight
