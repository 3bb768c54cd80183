#include "analysis/path/row_sums.h"

#include <algorithm>
#include <cmath>

#include "analysis/index/arguments.h"
#include "analysis/python/culprit.h"
#include "base/statistics.h"
#include "storage/model/replay.h"

namespace warpsight {

void PathSums::Sum::take_example(EventId event, std::pair<bool, Nanos> rank) {
  if (event == kNoEvent || rank <= example_rank) return;
  example = event;
  example_rank = rank;
}

void PathSums::Sum::add(const Sum& other) {
  on_path += other.on_path;
  on_gpu += other.on_gpu;
  total += other.total;
  slack += other.slack;
  take_example(other.example, other.example_rank);
}

PathSums::PathSums(const GraphRun& run, std::size_t index, bool wants_layers)
    : timeline_(run.timeline()),
      index_(index),
      shown_(run),
      is_step_mark_(timeline_, is_step_range),
      python_(timeline_),
      between_ops_(python_),
      main_(main_thread(*run.analysed, run.steps)),
      rows_(timeline_.symbols.size() + 1),
      ops_(rows_),
      any_rows_(rows_),
      any_ops_(rows_) {
  if (wants_layers && !places_.emplace(timeline_).marks().has_modules()) places_.reset();
}

std::size_t PathSums::row_of(EventId event) const {
  return event == kNoEvent || is_step_mark_[event] ? timeline_.symbols.size()
                                                   : index_of(timeline_.events.symbol[event]);
}

// Work that no op launched stands for itself.
std::size_t PathSums::op_of(EventId event) const {
  const EventId op = op_around(timeline_, event);
  return row_of(op == kNoEvent || is_step_mark_[op] ? event : op);
}

void PathSums::add_on_path(PathPart part, Interval span, EventId event,
                           std::optional<ThreadId> thread) {
  const Sum piece{.on_path = span.length(),
                  .example = event,
                  .example_rank = {true, span.length()},
                  .on_gpu = thread ? 0 : span.length()};
  if (places_) layers_[event == kNoEvent ? kNoModule : places_->of(event).module].add(piece);
  if (thread && main_ && part != PathPart::DataLoading &&
      (event == kNoEvent || is_step_mark_[event]))
    between_ops_.add(python_.answering_for(*thread, *main_), span);
  rows_[row_of(event)].add(piece);
  ops_[op_of(event)].add(piece);
}

void PathSums::add_any(Nanos time, EventId event, Nanos slack) {
  const Sum piece{
      0, time, static_cast<double>(slack) * static_cast<double>(time), event, {false, time}};
  any_rows_[row_of(event)].add(piece);
  any_ops_[op_of(event)].add(piece);
}

void PathSums::add_lag(PathPart part, Nanos time, EventId work) {
  const Sum piece{.on_path = time, .total = time, .example = work, .example_rank = {true, time}};
  lags_[part].add(piece);
  if (places_) layers_[work == kNoEvent ? kNoModule : places_->of(work).module].add(piece);
}

PathRow PathSums::row_from(const Sum& sum, PathRow row) const {
  row.run = index_;
  row.time = sum.on_path;
  row.on_gpu = sum.on_gpu;
  row.total = std::max(sum.total, sum.on_path);
  if (sum.total - sum.on_path > sum.total / 100)
    row.slack = saturated(sum.slack / static_cast<double>(sum.total - sum.on_path));
  row.example = sum.example;
  if (row.short_name.empty()) row.short_name = row.name;
  return row;
}

void PathSums::add_named_rows(const std::vector<Sum>& sums, std::vector<PathRow>& rows) const {
  std::map<std::pair<std::string_view, Kind>, Sum> by_name;
  for (std::size_t i = 0; i < timeline_.symbols.size(); ++i) {
    if (sums[i].total > 0 || sums[i].on_path > 0)
      by_name[{timeline_.strings[timeline_.symbols[i].name], timeline_.symbols[i].kind}].add(
          sums[i]);
  }
  for (const auto& [key, sum] : by_name) {
    rows.push_back(row_from(sum, {.name = std::string(key.first),
                                  .short_name = shown_.of(key.first, key.second),
                                  .kind = key.second,
                                  .target = target_named(key.first)}));
  }
  if (sums.back().total > 0 || sums.back().on_path > 0) {
    rows.push_back(row_from(sums.back(), {std::string(kBetweenOps)}));
    rows.back().example = kNoEvent;
  }
  for (const auto& [part, sum] : lags_) {
    const char* name = part == PathPart::Launching  ? "(from launch to start)"
                       : part == PathPart::Queued   ? "(gaps before launched work)"
                       : part == PathPart::LongWait ? "(waits with no known cause)"
                       : part == PathPart::Copies   ? "(staging pageable copies)"
                                                    : "(unknown)";
    rows.push_back(row_from(sum, {name}));
  }
}

// Samples give shares of the time between ops, whose sum is known exactly.
std::vector<PathRow> PathSums::python_rows() {
  const double known = between_ops_.total().time;
  const double length = between_ops_.length();
  const double scale = known > 0.8 * length ? length / known : 1;
  std::map<OwnFrames, PythonTime> functions;
  for (const auto& [lines, time] : between_ops_.own_times()) {
    OwnFrames frames = lines;
    frames.own.line = frames.framework.line = CodeKey::kAnyLine;
    functions[frames].add(time);
  }
  std::vector<PathRow> rows;
  for (const auto& [frames, time] : functions) {
    const std::string name = chain_text(frames);
    if (name.empty() || !time.is_sure()) continue;
    const Nanos own = std::min(saturated(std::floor(scale * time.time)), rows_.back().on_path);
    const CodeKey& innermost = frames.framework.function.empty() ? frames.own : frames.framework;
    rows.push_back(
        row_from({own, own},
                 {.name = name, .kind = Kind::Python, .target = target_named(innermost.function)}));
    for (Sum* sum : {&rows_.back(), &ops_.back()}) sum->add({-own, -own});
  }
  return rows;
}

// A layer's row has its own time, and repeated blocks are one.
void PathSums::add_layer_rows(std::vector<PathRow>& rows) {
  const ModuleTree& tree = places_->modules();
  std::map<std::pair<std::string, std::string>, Sum> by_path;
  for (const auto& [module, sum] : layers_)
    by_path[{folded_path(tree, module), tree.name(module).class_name}].add(sum);
  for (const auto& [key, sum] : by_path) {
    const std::string label = key.second.empty() ? key.first : module_label(key.first, key.second);
    const std::string& known_by = key.first.empty() ? key.second : key.first;
    rows.push_back({.name = label.empty() ? "(in no layer)" : label,
                    .short_name = label.empty() ? "(in no layer)" : label,
                    .run = index_,
                    .time = sum.on_path,
                    .target = known_by.empty() ? "" : target_of_layer(known_by),
                    .example = label.empty() ? kNoEvent : sum.example});
  }
}

void PathSums::finish(CriticalPath& path) && {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    rows_[i].add(any_rows_[i]);
    ops_[i].add(any_ops_[i]);
  }
  const std::vector<PathRow> functions = python_rows();
  add_named_rows(rows_, path.rows);
  add_named_rows(ops_, path.ops);
  for (std::vector<PathRow>* rows : {&path.rows, &path.ops})
    rows->insert(rows->end(), functions.begin(), functions.end());
  if (places_) add_layer_rows(path.layers);
}

}  // namespace warpsight
