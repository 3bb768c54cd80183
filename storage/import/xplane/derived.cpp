#include "storage/import/xplane/derived.h"

#include <algorithm>

#include "base/merge_runs.h"

namespace warpsight::xplane {
namespace {

SymbolId step_symbol(RunBuilder& builder, std::int64_t number) {
  return builder.symbol_id("ProfilerStep#" + std::to_string(number), "step", Kind::Range);
}

}  // namespace

bool Derived::takes(const EventRecord& event, const Arguments& arguments, const Meaning& meaning,
                    const std::vector<Stat>& stats, const Place& place) {
  if (!has_possible_time(event)) return false;
  if (meaning.hlo_op && event.correlation != 0)
    works_.push_back({event.correlation, *meaning.hlo_op});
  if (meaning.kind == Kind::Api)
    launches_.push_back({event.correlation, event.thread, event.start, event.duration});
  if (meaning.group &&
      (meaning.kind == Kind::Api || (place.device && place.line.name == "Steps"))) {
    auto& groups = place.device ? device_steps_ : launch_groups_;
    groups.try_emplace(stats[*meaning.group].value.integer(), Group{event.thread})
        .first->second.extent.add(event.start, event.start + event.duration);
  }
  if (!meaning.step || meaning.kind != Kind::Range) return false;
  marks_.push_back({event, arguments, stats[*meaning.step].value.integer()});
  return true;
}

void Derived::add_to(RunBuilder& builder) {
  marks_.empty() ? add_grouped_steps(builder) : add_marked_steps(builder);
  add_hlo_ops(builder);
}

// Of "train" and "eval", the one with more time gives the steps, and the other stays a range.
void Derived::add_marked_steps(RunBuilder& builder) {
  std::map<SymbolId, double> times;
  for (const Mark& mark : marks_)
    times[mark.event.symbol] += static_cast<double>(mark.event.duration);
  const SymbolId longest =
      std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
  for (Mark& mark : marks_) {
    if (mark.event.symbol == longest) mark.event.symbol = step_symbol(builder, mark.number);
    builder.add(mark.event, mark.arguments);
  }
}

// TensorFlow numbers the events that belong to one step. A TPU's work has no launches.
void Derived::add_grouped_steps(RunBuilder& builder) const {
  const auto& groups = launch_groups_.empty() ? device_steps_ : launch_groups_;
  if (groups.empty()) return;
  const ThreadId thread = builder.thread_id(builder.process_id("/host:CPU"), "steps");
  builder.thread(thread).name = "Steps";
  for (const auto& [number, group] : groups) {
    builder.add({.thread = launch_groups_.empty() ? thread : groups.begin()->second.thread,
                 .symbol = step_symbol(builder, number),
                 .start = group.extent.first,
                 .duration = group.extent.last - group.extent.first,
                 .flags = kAsync});
  }
}

// Work is charged to the op around its launch, so each launch gets one.
void Derived::add_hlo_ops(RunBuilder& builder) {
  const auto by_id = [](const auto& a, const auto& b) { return a.correlation < b.correlation; };
  sort_by_merging_runs(works_.begin(), works_.end(), by_id);
  sort_by_merging_runs(launches_.begin(), launches_.end(), by_id);
  auto work = works_.begin();
  std::int64_t graphs = 0;
  for (const Launch& launch : launches_) {
    while (work != works_.end() && work->correlation < launch.correlation) ++work;
    const auto first = work;
    bool is_one_op = true;
    for (; work != works_.end() && work->correlation == launch.correlation; ++work)
      is_one_op = is_one_op && work->op == first->op;
    if (!is_one_op) ++graphs;
    if (first == work || !is_one_op) continue;
    builder.add({.thread = launch.thread,
                 .symbol = first->op,
                 .start = launch.start,
                 .duration = launch.duration});
  }
  if (graphs == 0) return;
  builder.run().diagnostics.add(DiagnosticCode::Note,
                                "Graphs launch the kernels of several HLO ops at once; each such "
                                "kernel has its op only as the argument hlo_op",
                                {}, graphs);
}

}  // namespace warpsight::xplane
