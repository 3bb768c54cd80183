// Compares the sides module by module.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "analysis/compare/evidence.h"
#include "analysis/compare/stages.h"
#include "analysis/index/place_marks.h"
#include "analysis/layers/folding.h"
#include "analysis/layers/layer_sums.h"
#include "base/parallel.h"
#include "base/statistics.h"
#include "storage/model/replay.h"

namespace warpsight {
namespace {

// A layer's time in each sample of each side.
struct LayerSamples {
  BothSides<std::vector<double>> time;
  BothSides<std::vector<double>> in_step;
  BothSides<std::int64_t> calls{};
  BothSides<bool> is_on{};

  explicit LayerSamples(const Samples& samples) {
    for (const std::size_t side : kSides)
      time[side] = in_step[side] = std::vector(samples[side].size(), 0.0);
  }
  void add(std::size_t side, std::size_t sample, const LayerTimes& times, Measure measure) {
    time[side][sample] += static_cast<double>(times.of(measure));
    in_step[side][sample] += times.in_step(measure);
    is_on[side] = true;
  }
  void add(const LayerSamples& other) {
    for (const std::size_t side : kSides) {
      for (std::size_t i = 0; i < time[side].size(); ++i) {
        time[side][i] += other.time[side][i];
        in_step[side][i] += other.in_step[side][i];
      }
      calls[side] += other.calls[side];
      is_on[side] = is_on[side] || other.is_on[side];
    }
  }
};

MetricChange change_of_samples(const BothSides<std::vector<double>>& values) {
  BothSides<std::vector<Nanos>> rounded;
  for (const std::size_t side : kSides) {
    for (const double value : values[side]) rounded[side].push_back(saturated(value));
  }
  return change_between(std::move(rounded));
}

LayerSums layers_of_run(const SteppedRun& run, const std::stop_token& stop) {
  const Timeline& timeline = run.timeline();
  LayerSpec spec{.finds_blocks = false};
  if (run.weights.empty()) return sum_layers(timeline, spec, stop);
  spec.step_weight = [&](EventId event) {
    const EventId launch = is_gpu_work(timeline.kind(event)) ? launch_of(timeline, event) : event;
    if (launch == kNoEvent && timeline.start(event) < run.steps.earlier_work_end) return 0.0;
    const Step* step = run.steps.launching_at(timeline.start(launch == kNoEvent ? event : launch));
    return step == nullptr ? 0 : run.weights[static_cast<std::size_t>(step - run.steps.all.data())];
  };
  return sum_layers(timeline, spec, stop);
}

// A side that was compiled or captured has lost its modules, which did not get faster by that.
bool is_mostly_in_modules(const LayerTree& tree, Measure measure) {
  Nanos balance = 0;
  for (const LayerTree::Index child : tree[LayerTree::kRoot].children) {
    if (tree[child].name != kUnlaunched)
      balance += tree[child].type == Layer::kModule ? 3 * tree.weight(child, measure)
                                                    : -tree.weight(child, measure);
  }
  return balance > 0;
}

// The end of a long path says most.
std::string end_of_path(std::string_view path) {
  constexpr std::size_t kLongest = 50;
  const std::size_t dot =
      path.size() > kLongest ? path.find('.', path.size() - kLongest) : std::string_view::npos;
  return dot == std::string_view::npos ? std::string(path)
                                       : "…" + std::string(path.substr(dot + 1));
}

// The layers of all runs in one tree.
class LayerUnion {
 public:
  using Index = LayerTree::Index;

  LayerUnion(const Samples& samples, const Comparison& result, Measure measure)
      : samples_(samples),
        measure_(measure),
        by_step_(result.by_step),
        has_steps_(all_have_weights(samples)),
        own_(1, LayerSamples(samples)) {}

  void add(const LayerTree& tree, std::size_t side, std::size_t sample) {
    std::vector<Index> place(tree.size(), LayerTree::kRoot);
    std::map<std::pair<Index, std::string>, std::size_t> seen;
    for (Index i = 1; i < tree.size(); ++i) {
      const Layer& layer = tree[i];
      const Index parent = place[i] = place[layer.parent];
      if (is_wrapper(layer)) {
        if (layer.own.of(measure_) > 0)
          add_own(child_of(parent, layer, layer.class_name), layer, side, sample);
        continue;
      }
      // PyTorch numbers instances through the whole model, so one more shifts all that follow.
      const std::string key =
          is_numbered_instance(layer)
              ? fmt::format("{}#{}", layer.class_name, ++seen[{parent, layer.class_name}])
          : layer.type == Layer::kModule ? layer.attribute
                                         : "\n" + layer.name;
      const bool is_of_wrapper = layer.type == Layer::kOp && is_wrapper(tree[layer.parent]);
      const Index above = is_of_wrapper
                              ? child_of(parent, tree[layer.parent], tree[layer.parent].class_name)
                              : parent;
      place[i] = child_of(above, layer, key);
      add_own(place[i], layer, side, sample);
    }
  }

  void finish(Comparison& result) {
    total_ = own_;
    for (Index i = tree_.size(); --i > 0;) {
      if (tree_[i].type == Layer::kOp || tree_[i].name == kUnlaunched) continue;
      LayerSamples& above = total_[tree_[i].parent];
      const BothSides<std::int64_t> calls = above.calls;
      above.add(total_[i]);
      above.calls = calls;
    }
    const std::vector<LayerGroup> groups = group_repeats(tree_);
    for (std::size_t i = 1; i < groups.size(); ++i) add_rows(groups[i], result.layers);
    result.changed_layer = changed_layer(groups, result.layers);
  }

 private:
  // Such a module is around the model on one side only.
  static bool is_wrapper(const Layer& layer) {
    return layer.type == Layer::kModule &&
           (layer.class_name.ends_with("DataParallel") || layer.class_name == "OptimizedModule" ||
            layer.class_name == "CheckpointWrapper");
  }

  Index child_of(Index parent, const Layer& layer, const std::string& key) {
    const auto [entry, is_new] = children_.try_emplace({parent, key}, tree_.size());
    if (is_new) {
      tree_.add(parent, layer);
      own_.emplace_back(samples_);
    }
    return entry->second;
  }

  void add_own(Index node, const Layer& layer, std::size_t side, std::size_t sample) {
    own_[node].add(side, sample, layer.own, measure_);
    own_[node].calls[side] += layer.calls;
  }

  LayerSamples sum_of(const std::vector<LayerSamples>& figures,
                      const std::vector<Index>& nodes) const {
    LayerSamples sum(samples_);
    for (const Index node : nodes) sum.add(figures[node]);
    return sum;
  }

  double delta_of(const LayerSamples& figures) const {
    return static_cast<double>(
        change_of_samples(by_step_ ? figures.in_step : figures.time).delta().value_or(0));
  }

  RowChange row_of(const std::string& name, const LayerSamples& figures) const {
    RowChange row{
        .name = name, .short_name = name, .reason = std::string(kSameName), .by_step = by_step_};
    row.time = change_of_samples(figures.time);
    if (has_steps_) row.per_step = change_of_samples(figures.in_step);
    for (const std::size_t side : kSides) {
      if (!figures.is_on[side]) {
        row.match = side == kBefore ? Match::Added : Match::Removed;
        row.reason = side == kBefore ? "after only" : "before only";
        continue;
      }
      const std::int64_t calls = figures.calls[side] / std::ssize(samples_[side]);
      const auto shared = std::make_shared<OpRow>();
      (side == kBefore ? row.before : row.after) = shared;
      OpRow& figure = *shared;
      figure.short_name = name;
      if (calls > 0) figure.calls = calls;
      row.members[side] = {{std::make_shared<const std::string>(name), Kind::Other, calls,
                            (side == kBefore ? row.time.before : row.time.after).value_or(0)}};
    }
    return row;
  }

  RowChange layer_row(const std::vector<Index>& members, const std::string& path,
                      const std::vector<LayerSamples>& figures) const {
    const Layer& first = tree_[members[0]];
    const auto label_of = [&](std::string_view shown) {
      if (first.type == Layer::kRest) return first.name;
      const bool is_part = &figures == &own_ && tree_.has_layers_inside(members[0]);
      return module_label(shown, first.class_name) +
             (members.size() > 1 ? fmt::format(" × {}", members.size()) : "") +
             (is_part ? ", own ops" : "");
    };
    RowChange row = row_of(label_of(end_of_path(path)), sum_of(figures, members));
    row.name = label_of(path);
    if (row.match == Match::Same) row.reason = kSameClass;
    row.layer_path = path;
    row.layer_class = first.class_name;
    return row;
  }

  void add_row(const std::vector<Index>& members, const std::string& path, RowChanges& rows) const {
    RowChange row = layer_row(members, path, own_);
    if (row.time.before <= 0 && row.time.after <= 0) return;
    std::map<std::string, std::vector<Index>> ops;
    for (const Index member : members) {
      for (const Index child : tree_[member].children) {
        if (tree_[child].type == Layer::kOp) ops[tree_[child].name].push_back(child);
      }
    }
    for (const auto& [name, nodes] : ops)
      row.children.push_back(row_of(name, sum_of(own_, nodes))).kind = Kind::Op;
    rows.push_back(std::move(row));
  }

  // The member that changed by more than twice as much as all the others together.
  std::optional<Index> changed_alone(const std::vector<Index>& members,
                                     const std::vector<LayerSamples>& figures) const {
    const auto size = [&](Index member) { return std::abs(delta_of(figures[member])); };
    const Index most = std::ranges::max(members, {}, size);
    double others = -size(most);
    for (const Index member : members) others += size(member);
    return members.size() > 1 && size(most) > 2 * others ? std::optional(most) : std::nullopt;
  }

  void add_rows(const LayerGroup& group, RowChanges& rows) const {
    std::vector<Index> members = group.members;
    if (const std::optional<Index> alone = changed_alone(members, own_)) {
      add_row({*alone}, tree_[*alone].path, rows);
      std::erase(members, *alone);
    }
    add_row(members, members.size() == 1 ? tree_[members[0]].path : group.path, rows);
  }

  // Goes inwards for as long as one layer holds most of the change. One block of many says more
  // than a place in all of them. If the change is spread over the model, it is the largest row.
  std::optional<RowChange> changed_layer(const std::vector<LayerGroup>& groups,
                                         const RowChanges& rows) const {
    const double whole = delta_of(total_[LayerTree::kRoot]);
    const auto holds_most = [&](const std::vector<Index>& members) {
      return whole != 0 && delta_of(sum_of(total_, members)) / whole >= 2.0 / 3;
    };
    std::optional<RowChange> found;
    bool is_one_of_many = false;
    std::size_t at = 0;
    for (std::size_t i = 1; i < groups.size(); ++i) {
      const LayerGroup& group = groups[i];
      if (group.parent != at || !holds_most(group.members)) continue;
      if (tree_[group.members[0]].type == Layer::kRest) return std::nullopt;
      const std::optional<Index> alone = changed_alone(group.members, total_);
      if (alone && holds_most({*alone})) {
        found = layer_row({*alone}, tree_[*alone].path, total_);
        is_one_of_many = true;
      } else if (is_one_of_many) {
        break;
      } else if (!group.path.empty() &&
                 (group.members.size() <= 1 || groups[at].members.size() != 1 ||
                  !tree_.has_layers_inside(group.members[0]))) {
        found = layer_row(group.members, group.path, total_);
      } else {
        found.reset();
      }
      at = i;
    }
    if (found) return found;
    for (const RowChange& row : rows) {
      const auto size = [&](const RowChange& each) {
        return static_cast<double>(each.ranked().delta().value_or(0)) * whole;
      };
      const bool is_module = !row.layer_class.empty() || !row.layer_path.empty();
      if (is_module && size(row) > whole * whole / 10 && (!found || size(row) > size(*found)))
        found = row;
    }
    if (found) found->children = {};
    return found;
  }

  const Samples& samples_;
  Measure measure_;
  bool by_step_;
  bool has_steps_;
  LayerTree tree_;
  std::map<std::pair<Index, std::string>, Index> children_;
  std::vector<LayerSamples> own_;
  std::vector<LayerSamples> total_;
};

}  // namespace

void compare_layers(const Samples& samples, const std::stop_token& stop, Comparison& result) {
  if (!all_runs(samples,
                [](const SteppedRun& run) { return PlaceMarks(run.timeline()).has_modules(); }))
    return;
  const Measure measure = result.measure == RowMeasure::GpuSelf ? Measure::Gpu : Measure::Host;
  const std::vector<const SteppedRun*> runs = runs_of(samples);
  std::vector<LayerTree> trees(runs.size());
  parallel_for(runs.size(),
               [&](std::size_t i) { trees[i] = layers_of_run(*runs[i], stop).modules; });
  if (!std::ranges::all_of(
          trees, [&](const LayerTree& tree) { return is_mostly_in_modules(tree, measure); }))
    return;
  LayerUnion all(samples, result, measure);
  auto tree = trees.begin();
  for (const std::size_t side : kSides) {
    for (std::size_t sample = 0; sample < samples[side].size(); ++sample) {
      for (std::size_t rank = 0; rank < samples[side][sample].size(); ++rank)
        all.add(*tree++, side, sample);
    }
  }
  all.finish(result);
}

}  // namespace warpsight
