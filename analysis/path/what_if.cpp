#include "analysis/path/what_if.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "analysis/index/gpu_activity.h"
#include "analysis/path/critical_path.h"
#include "analysis/path/edits.h"
#include "analysis/run/platform.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

// "a, b, c and 4 more"
std::string first_names(const std::vector<std::string>& names) {
  constexpr std::size_t kMostNamed = 3;
  const std::size_t shown = std::min(names.size(), kMostNamed);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

// `ratio` is after over before.
std::string outcome_text(double ratio) {
  if (std::abs(ratio - 1) < 0.005) return "no gain";
  return ratio <= 0 ? "nothing is left" : format_ratio(ratio);
}

// Twice the standard error of the mean.
double chance_in(const std::vector<Nanos>& times) {
  Durations durations;
  for (const Nanos time : times) durations.add(std::max<Nanos>(0, time));
  return 2 * static_cast<double>(std::move(durations).spread().deviation.value_or(0)) /
         std::sqrt(static_cast<double>(times.size()));
}

class Predictor {
 public:
  Predictor(std::shared_ptr<const DependencyGraph> graph, const Changes& changes,
            const std::stop_token& stop)
      : graph_(*graph), changes_(changes), stop_(stop), result_{.graph = std::move(graph)} {}

  Prediction predict() && {
    check_question();
    for (const SpeedUp& each : changes_.speed_ups) selected_.push_back(select(graph_, each.target));
    if (changes_.roofline) find_floors();
    const auto edit = std::make_shared<Edit>(graph_);
    const Applied applied = change(*edit, false, selected_);
    const Nanos least = applied.transfers;
    has_launches_to_capture_ = applied.has_graphs;
    result_.question = changes_;
    result_.edit = edit;
    result_.schedule = std::make_shared<const Schedule>(graph_, *edit);
    const Schedule& schedule = *result_.schedule;
    result_.step_time = graph_.step_time();
    result_.predicted = graph_.per_step(std::max(least, schedule.total()));
    // In a short trace, steps that begin earlier can seem longer.
    const auto slows = [](const SpeedUp& each) { return each.times < 1; };
    if (changes_.gpu_speed.value_or(1) >= 1 && std::ranges::none_of(changes_.speed_ups, slows))
      result_.predicted = std::min(result_.predicted, result_.step_time);
    std::vector<Doubt> doubts;
    parallel_for(2, [&](std::size_t job) {
      if (job == 0) doubts = doubts_about(*edit);
      if (job == 1) find_parts(schedule, least);
    });
    describe_changes();
    set_range(schedule, doubts);
    std::ranges::move(graph_limits(graph_), std::back_inserter(result_.assumptions));
    return std::move(result_);
  }

 private:
  struct Applied {
    Nanos transfers = 0;  // The time that hidden communication needs.
    bool has_graphs = false;
  };
  // How else it could turn out, as after over before. `words` may be empty.
  struct Doubt {
    double ratio = 1;
    std::string_view words;
  };

  [[noreturn]] void refuse(std::string_view question, std::string_view reason) const {
    throw Error(fmt::format("{}: {} cannot be predicted: {}.",
                            graph_.measured().analysed->run->source, question, reason));
  }

  void check_question() const {
    const GraphRun& run = graph_.measured();
    if (!run.has_gpu_work && changes_.gpu_speed) refuse("a faster GPU", "the run has no GPU work");
    if (!run.has_gpu_work && changes_.roofline) refuse("the roofline", "the run has no GPU work");
    if (!run.has_launches && changes_.graphs)
      refuse(in_terms_of(*run.analysed->run, "CUDA graphs"),
             run.has_gpu_work ? "the trace has no launch calls" : "the run has no GPU work");
    if (changes_.overlap && !communicates(run))
      refuse("overlapped communication", "the run has none");
    if (!changes_.no_stragglers) return;
    const Job* job = graph_.ranks();
    if (job == nullptr)
      refuse("a job with no stragglers", "it takes the traces of several ranks of one job");
    if (job->unmatched() > std::ssize(job->collectives) * std::ssize(job->offsets))
      refuse("a job with no stragglers",
             "most of its communication has no sure match on another rank");
  }

  void find_floors() {
    RooflineSum sum;
    for (const GraphRun& run : graph_.runs) {
      const RooflineSum& own =
          rooflines_.emplace_back(roofline_of(*run.analysed->run, changes_.gpu_limits, stop_))
              .total;
      sum = {{}, sum.time + own.time, sum.judged_time + own.judged_time};
    }
    if (sum.judged_time == 0)
      refuse("the roofline", "no op has a floor, and 'warpsight roofline' says why");
    share_with_floor_ = share_of(sum.judged_time, sum.time);
  }

  Applied change(Edit& edit, bool is_cautious, const std::vector<Selected>& targets) const {
    throw_if_stopped(stop_);
    for (std::size_t i = 0; i < targets.size(); ++i)
      apply(graph_, targets[i], 1 / changes_.speed_ups[i].times, edit);
    if (changes_.gpu_speed) make_gpu_faster(graph_, *changes_.gpu_speed, is_cautious, edit);
    if (changes_.roofline) run_at_roofline(graph_, rooflines_, is_cautious, edit);
    const bool has_graphs = changes_.graphs && capture_in_graphs(graph_, is_cautious, edit);
    if (changes_.no_stragglers) remove_stragglers(graph_, edit);
    return {changes_.overlap ? hide_communication(graph_, is_cautious, edit) : 0, has_graphs};
  }

  Nanos total_after(Edit edit, bool is_cautious, const std::vector<Selected>& targets) const {
    const Nanos transfers = change(edit, is_cautious, targets).transfers;
    return std::max(transfers, Schedule(graph_, edit).total());
  }

  // Samples do not show just where a function begins and ends.
  std::optional<Doubt> doubt_about_samples() const {
    constexpr std::int64_t kFewestSamples = 9;
    if (std::ranges::all_of(selected_, [](const Selected& each) { return each.samples == 0; }))
      return std::nullopt;
    std::vector<Selected> widest;
    widest.reserve(selected_.size());
    for (const Selected& each : selected_) widest.push_back(at_its_widest(graph_, each));
    const double ratio =
        share_of(total_after(Edit(graph_), false, widest), graph_.measured().focus.total);
    const bool is_open = std::abs(ratio - share_of(result_.predicted, result_.step_time)) > 0.25;
    for (const Selected& each : selected_) {
      if (is_open && each.samples > 0 && each.samples < kFewestSamples)
        refuse("a change to " + first_names(each.names),
               "with " + format_count(each.samples, "sample") +
                   " of it, which work is its own is unknown. Record more steps, or put a range "
                   "around it");
    }
    return Doubt{ratio,
                 "Samples show only roughly where a function begins and ends. If it reaches as far "
                 "as they allow"};
  }

  void find_parts(const Schedule& schedule, Nanos transfers) {
    if (transfers > schedule.total()) {
      result_.parts[index_of(graph_.measured().has_gpu_work ? PathPart::GpuCommunication
                                                            : PathPart::Communication)] = transfers;
    } else {
      const Chain chain = chain_of(schedule);
      result_.parts = parts_of(schedule, chain);
      for (const PathLink& link : chain.links) {
        if (link.node == kNoNode) before_recording_ += graph_.per_step(link.span.length());
      }
    }
    Nanos sum = 0;
    for (const Nanos time : result_.parts) sum += time;
    Nanos left = result_.predicted;
    for (Nanos& time : result_.parts) {
      time = saturated(std::floor(share_of(time, sum) * static_cast<double>(result_.predicted)));
      left -= time;
    }
    if (sum > 0) *std::ranges::max_element(result_.parts) += left;
    result_.limit = limit_of(result_.parts);
  }

  // What the change does to a program that is not quite the recorded one, as a share of its time.
  double outcome_in(const Edit& other) const {
    const Nanos before = Schedule(graph_, other).total();
    return before <= 0 ? 1 : share_of(total_after(other, false, selected_), before);
  }

  std::vector<Doubt> doubts_about(const Edit& edit) const {
    const GraphRun& run = graph_.measured();
    std::vector<Doubt> doubts;
    if (const std::optional<Doubt> doubt = doubt_about_samples()) doubts.push_back(*doubt);
    if (changes_.gpu_speed || changes_.roofline || changes_.graphs || changes_.overlap)
      doubts.push_back({share_of(total_after(Edit(graph_), true, selected_), run.focus.total)});
    if (std::ranges::any_of(graph_.edges, &Edge::is_inferred) && !changes_.overlap) {
      Edit doubting = edit;
      doubting.doubts_inferred = true;
      doubts.push_back({share_of(Schedule(graph_, doubting).total(), run.focus.total),
                        "Some waits have causes that were inferred from their times. If they keep "
                        "their lengths"});
    }
    if (run.has_launches) {
      Edit unprofiled(graph_);
      take_out_profiler(graph_, unprofiled);
      doubts.push_back({outcome_in(unprofiled),
                        "Without the profiler, if it makes up 30 % of the cost of launching"});
    }
    if (Edit alone(graph_); communicates(run) && take_out_unseen_waits(graph_, alone))
      doubts.push_back({outcome_in(alone), "If unmatched collectives mostly wait for other ranks"});
    if ((run.has_gpu_work && !run.has_launches) || has_many_threads(graph_)) doubts.push_back({1});
    return doubts;
  }

  void set_range(const Schedule& schedule, const std::vector<Doubt>& doubts) {
    const GraphRun& run = graph_.measured();
    const auto step = static_cast<double>(result_.step_time);
    const auto predicted = static_cast<double>(result_.predicted);
    double low = predicted;
    double high = predicted;
    const auto allow = [&](double share, std::string_view doubt) {
      low = std::min(low, share * step);
      high = std::max(high, share * step);
      if (!doubt.empty() && std::abs(share * step - predicted) > predicted / 50)
        result_.assumptions.push_back(fmt::format("{}: {}.", doubt, outcome_text(share)));
    };
    for (const auto& [ratio, words] : doubts) allow(ratio, words);
    if (const Nanos unknown = result_.parts[index_of(PathPart::Unknown)] +
                              result_.parts[index_of(PathPart::LongWait)];
        unknown - before_recording_ > result_.predicted / 20) {
      allow((predicted - static_cast<double>(unknown) * std::max(0.0, 1 - predicted / step)) / step,
            "");
      allow(1, "");
      result_.assumptions.push_back(format_duration(unknown) +
                                    " has a cause that the trace does not show. It is taken to "
                                    "stay as it is, and may also swallow the gain.");
    }
    // No two runs are alike, and no change does only what it is meant to.
    constexpr double kBetweenRuns = 0.05;
    constexpr double kSideEffects = 0.03;
    // Steps that come in bursts only in the replay are uneven, but not by chance.
    const double chance =
        std::min(chance_in(schedule.step_times()), chance_in(Schedule(graph_).step_times()));
    const double margin =
        std::hypot(kBetweenRuns * predicted, kSideEffects * (step - predicted), chance) +
        run.steps.lost_share * step;
    // On a CPU, what comes after a sleep or after other work begins with a cold core and cache.
    constexpr double kWarmerCores = 0.3;
    if (!run.has_gpu_work)
      low = std::min(low, predicted - kWarmerCores * std::clamp(step - predicted, 0.0, predicted));
    result_.range = {saturated(std::max(0.0, low - margin)), saturated(high + margin)};
  }

  void add(std::string change, std::string assumption) {
    result_.changes.push_back(std::move(change));
    result_.assumptions.push_back(std::move(assumption));
  }

  void describe_changes() {
    const bool has_gpu = graph_.measured().has_gpu_work;
    for (std::size_t i = 0; i < selected_.size(); ++i) {
      const double times = changes_.speed_ups[i].times;
      const std::string names = first_names(selected_[i].names);
      const bool is_on_host =
          std::ranges::any_of(selected_[i].spans, [](const auto& spans) { return !spans.empty(); });
      const std::string how = times == kRemoved ? "removed" : fmt::format("{:g}× as fast", times);
      add(fmt::format("{} {}", names, how),
          fmt::format("{}: {}{}{}.", times == kRemoved ? "Removed" : how, names,
                      changes_.speed_ups[i].target.starts_with(kLayerPrefix) ? ", in both passes"
                      : is_on_host && has_gpu ? ", with all that is called and launched inside"
                      : is_on_host            ? ", with all that is called inside"
                                              : "",
                      graph_.ranks() != nullptr ? ", on every rank" : ""));
    }
    if (changes_.gpu_speed) {
      add(fmt::format("a GPU {:g}× as fast", *changes_.gpu_speed),
          fmt::format("Every kernel is {:g}× as fast. Communication, copies to and from the host, "
                      "and the gaps between kernels are not.",
                      *changes_.gpu_speed));
    }
    if (changes_.roofline) {
      add("every op at its roofline",
          fmt::format("Ops with {} of the GPU time have a floor, and reach it. The range allows "
                      "for reaching three quarters of that speed.",
                      format_share(share_with_floor_)));
    }
    if (changes_.graphs) {
      add(in_terms_of(*graph_.measured().analysed->run, "CUDA graphs"),
          has_launches_to_capture_
              ? "Launches within 1 ms of each other can be captured, with the "
                "host's work between them. Blocking calls stay, and end a graph."
              : "No launches are left that a graph could hold.");
    }
    if (changes_.no_stragglers)
      add("no stragglers",
          "All ranks have the same work, and on the way to each collective none takes longer than "
          "the median rank.");
    if (changes_.overlap) {
      add("communication overlapped",
          "All transfers can run beside other work. The range allows for the last of each step "
          "staying exposed, and for the rest slowing what they overlap.");
    }
    result_.assumptions.emplace_back("Everything else takes as long as it did under the profiler.");
    const bool has_workers =
        std::ranges::count(graph_.nodes, NodeRole::Workers, &GraphNode::role) > 0;
    if (has_workers && result_.limit.bound == Bound::DataLoading)
      result_.assumptions.emplace_back(
          "The loader's workers deliver batches no faster than they did, unless the change is to "
          "them.");
  }

  const DependencyGraph& graph_;
  const Changes& changes_;
  const std::stop_token& stop_;
  Prediction result_;
  std::vector<Selected> selected_;
  std::vector<Roofline> rooflines_;
  double share_with_floor_ = 0;
  Nanos before_recording_ = 0;  // On the path. It is unknown, but cannot swallow a later gain.
  bool has_launches_to_capture_ = false;
};

}  // namespace

Prediction predict(std::shared_ptr<const DependencyGraph> graph, const Changes& changes,
                   const std::stop_token& stop) {
  return Predictor(std::move(graph), changes, stop).predict();
}

MaybeNanos time_of_targets(const DependencyGraph& graph, const Changes& changes) {
  if (changes.speed_ups.empty()) return std::nullopt;
  Edit gone(graph);
  for (const SpeedUp& each : changes.speed_ups) apply(graph, select(graph, each.target), 0, gone);
  std::vector<double> by_lane(graph.lanes.size());
  for (const NodeId id : graph.all_nodes()) {
    const GraphNode& node = graph.nodes[id];
    if (node.own == 0 || node.role == NodeRole::Overlap) continue;
    const Interval span = graph.own_span(id);
    const double saved =
        static_cast<double>(node.own) - gone.paces[node.lane].length_of(span) * gone.factors[id];
    if (saved <= 0) continue;
    // The host may be far ahead of the steps' windows.
    const GraphRun& run = graph.run_of(id);
    const std::optional<Interval> on_host =
        graph.lanes[node.lane].thread ? run.steps.steady_extent(&Step::launches) : std::nullopt;
    by_lane[node.lane] +=
        saved * share_of(on_host ? overlap(*on_host, span) : run.focus.time_in(span), node.own);
  }
  std::vector<Nanos> by_run(graph.runs.size());
  for (std::size_t lane = 0; lane < by_lane.size(); ++lane)
    by_run[graph.lanes[lane].run] +=
        std::min(graph.step_time(), graph.per_step(saturated(by_lane[lane])));
  return std::ranges::max(by_run);
}

std::string prediction_headline(const Prediction& prediction) {
  const std::string outcome = outcome_text(share_of(prediction.predicted, prediction.step_time));
  std::string text =
      fmt::format("Predicted: {} would take {} ({} to {}) in place of {}: {}.",
                  measured_noun(*prediction.graph), format_duration(prediction.predicted),
                  format_duration(prediction.range.begin), format_duration(prediction.range.end),
                  format_duration(prediction.step_time), outcome);
  if (prediction.limit.share == 0) return text;
  return fmt::format("{} Its critical path would be {} {}.", text,
                     format_share(prediction.limit.share), prediction.limit.words);
}

}  // namespace warpsight
