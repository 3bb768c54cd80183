// A critical path and its graph in words, the same in the window and in every report.

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/index/gpu_activity.h"
#include "analysis/index/track_names.h"
#include "analysis/names/short_name.h"
#include "analysis/path/critical_path.h"
#include "analysis/run/run_state.h"
#include "base/statistics.h"
#include "base/units.h"

namespace warpsight {
namespace {

NodeId start_node_of(const DependencyGraph& graph, std::size_t run, EventId work) {
  for (const GraphLane& lane : graph.lanes) {
    if (lane.run != run || !lane.is_stream() || !lane.track->events.contains(work)) continue;
    const GraphNode* first = graph.nodes.begin() + lane.nodes.first;
    const GraphNode* found =
        std::ranges::lower_bound(first, first + lane.nodes.size(), work, {}, &GraphNode::event);
    if (found != first + lane.nodes.size() && found->event == work)
      return id_at<NodeId>(static_cast<std::size_t>(found - graph.nodes.begin()));
  }
  return kNoNode;
}

}  // namespace

std::string_view measured_noun(const DependencyGraph& graph) {
  return graph.measured().focus.steps == 0 ? "the run" : "the step";
}

std::string path_headline(const CriticalPath& path) {
  const DependencyGraph& graph = *path.graph;
  const Focus& focus = graph.measured().focus;
  const Limit limit = limit_of(path.parts);
  std::string text = fmt::format("{} takes {}{}. Its critical path is {} {}.",
                                 focus.steps == 0   ? "The run"
                                 : focus.steps == 1 ? "The one steady step"
                                                    : "The mean steady step",
                                 format_duration(path.step_time),
                                 focus.has_pauses ? ", with the time to the next" : "",
                                 format_share(limit.share), limit.words);
  if (!path.ranks.empty() && path.ranks[0].time > path.step_time / 2)
    text += fmt::format(" {} has {} of it.", path.ranks[0].name,
                        format_share(share_of(path.ranks[0].time, path.step_time)));
  const auto named = path.rows.begin();
  if (named != path.rows.end() && named->kind && named->time > path.step_time / 20)
    text += fmt::format(" Its largest row is {}, with {}.", named->short_name,
                        format_duration(named->time));
  return text;
}

bool has_many_threads(const DependencyGraph& graph) {
  constexpr std::int64_t kMostInALoop = 4;
  return graph.measured().has_launches &&
         std::ranges::count_if(graph.lanes, [&](const GraphLane& lane) {
           return lane.run == graph.reference && lane.is_thread();
         }) > kMostInALoop;
}

std::string untied_processes(const DependencyGraph& graph) {
  const GraphRun& run = graph.measured();
  if (graph.ranks() != nullptr || run.focus.steps == 0 || !run.steps.thread) return {};
  const Timeline& timeline = run.timeline();
  std::set<ProcessId> launchers;
  for (const Track& stream : tracks_with(timeline, TrackRole::Stream)) {
    if (stream.events.size() == 0) continue;
    if (const auto launcher = launching_process(timeline, id_at<EventId>(stream.events.last - 1)))
      launchers.insert(*launcher);
  }
  const ProcessId own = timeline.threads[index_of(*run.steps.thread)].process;
  if (launchers.erase(own) == 0 || launchers.empty()) return {};
  return fmt::format(
      "The steps and their path are those of process {}. No collective ties the other processes "
      "that use a GPU to it, so their steps may take longer or shorter.",
      timeline.processes[index_of(own)].key);
}

std::vector<std::string> graph_limits(const DependencyGraph& graph) {
  const GraphRun& run = graph.measured();
  std::vector<std::string> limits;
  if (const std::string failure = failure_of(*run.analysed->run); !failure.empty())
    limits.push_back("The program " + failure + ", so this is only of what it did until then.");
  if (run.focus.steps == 0)
    limits.emplace_back("No steady step was found, so this is of the whole run, with its set-up.");
  if (run.focus.steps > 0 && run.steps.is_guessed())
    limits.push_back("The steps are " + run.steps.how + ".");
  if (run.has_gpu_work && !run.has_launches)
    limits.emplace_back(
        "The trace has no launch calls, so whether the GPU waits for the host is unknown.");
  if (has_many_threads(graph))
    limits.emplace_back(
        "Many threads drive the GPU, and what they wait for is mostly guessed. Host work on the "
        "path may be a wait.");
  if (run.steps.lost_share > 0)
    limits.push_back(format_share(run.steps.lost_share) +
                     " of the kernels were launched and are not in the trace.");
  if (graph.job && graph.job->world_size > std::ssize(graph.runs)) {
    limits.push_back(fmt::format(
        "Only {} of the job's {} ranks are open, and waiting for the rest counts as communication.",
        graph.runs.size(), *graph.job->world_size));
  } else if (graph.ranks() != nullptr && graph.ranks()->unmatched() > 0) {
    limits.push_back("Waiting counts as communication in " +
                     format_count(graph.ranks()->unmatched(), "call") +
                     " with no match on another rank.");
  } else if (graph.ranks() == nullptr && communicates(run)) {
    limits.emplace_back(
        "The other ranks are not open, so waiting for them counts as communication.");
  }
  if (std::string untied = untied_processes(graph); !untied.empty())
    limits.push_back(std::move(untied));
  if (graph.inner_job) {
    limits.push_back(fmt::format(
        "Its {} {} are taken as the ranks. Waiting for any others counts as communication.",
        graph.inner_job->members.size(), graph.inner_job->job.is_on_host ? "processes" : "GPUs"));
  }
  if (graph.backward_edges > 0)
    limits.push_back("The clocks disagree: in " + format_count(graph.backward_edges, "place") +
                     ", an effect comes before its cause.");
  if (graph.broken_cycles > 0)
    limits.push_back("Times that disagree made " + format_count(graph.broken_cycles, "cycle") +
                     " of waits, each of which was cut.");
  return limits;
}

LaunchWait wait_after_launch(const DependencyGraph& graph, std::size_t run, EventId work) {
  const NodeId start = start_node_of(graph, run, work);
  if (start == kNoNode) return {};
  const std::span<const Edge> edges = graph.edges_into(start);
  const auto launch = std::ranges::find(edges, EdgeKind::Launch, &Edge::kind);
  if (launch == edges.end()) return {};
  const Nanos wait = graph.nodes[start].time - graph.nodes[launch->from].time;
  if (wait < kLongWait) return {};
  const Timeline& timeline = graph.runs[run].timeline();
  const Edge& edge = *Schedule(graph).deciding_edge(start);
  const std::string head = "Waited " + format_duration(wait) + " after its launch";
  if (edge.kind == EdgeKind::Launch) {
    return {head + (PartFinder(graph).of_lag(start, edge) == PathPart::Copies
                        ? ", while the host staged it."
                        : ", for nothing that the trace shows.")};
  }
  const EventId awaited = graph.nodes[edge.from].event;
  if (awaited == kNoEvent) return {head + ", for work that was launched before the trace began."};
  const Track& stream = *graph.lane_of(edge.from).track;
  const bool is_other_gpu =
      timeline.thread(stream).process != timeline.thread(*graph.lane_of(start).track).process;
  return {
      fmt::format("{}, for {} on {}{}{}{}.", head,
                  short_name(timeline.name(awaited), timeline.kind(awaited)),
                  edge.kind == EdgeKind::Order ? "its own stream"
                                               : mid_sentence(track_caption(timeline, stream).name),
                  is_other_gpu ? " of " + gpu_name(timeline.process(stream)) : "",
                  edge.is_inferred ? " (inferred)" : "",
                  edge.lag < kLongWait ? ""
                                       : ", and then " + format_duration(edge.lag) +
                                             " for nothing that the trace shows"),
      awaited};
}

}  // namespace warpsight
